"""How time and memory grow with the number of nodes."""

import math

import onnx

from .environments import ONNXFOLD
from .graphs import SHAPES, Shape
from .markdown import print_goals, print_row, start_table
from .process import Command, Cost, measure, scratch

GROWTH = 10
MOST_COST_GROWTH = 12
LONGEST_SECONDS = 60


def cost_of(shape: Shape, nodes: int) -> Cost | None:
    with scratch() as folder:
        onnx.save(shape.make(nodes), folder / "model.onnx")
        command: Command = [ONNXFOLD, folder / "model.onnx", "result.onnx", *shape.options]
        return measure(command, limit=LONGEST_SECONDS)


def print_scale(nodes: int) -> bool:
    sizes = (nodes, GROWTH * nodes)
    start_table("Scale", "Graph", *(f"{n:,} nodes" for n in sizes), "Time", "Memory")
    worst = (0.0, "")
    for shape in SHAPES:
        small, large = (cost_of(shape, size) for size in sizes)
        growths = [math.inf, math.inf]
        if small and large and not large.was_stopped:
            growths = [large.seconds / small.seconds, large.megabytes / small.megabytes]
        print_row(shape, small, large, *(f"{growth:.1f}" for growth in growths))
        worst = max(worst, (max(growths), str(shape)))
    claim = f"{GROWTH} times the nodes cost at most {MOST_COST_GROWTH} times the time and memory"
    growth, name = worst
    return print_goals(
        (f"{claim} (the most is {growth:.1f}, for {name})", growth <= MOST_COST_GROWTH)
    )
