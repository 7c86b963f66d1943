"""Seeded random graphs, dense in the patterns that an optimizer rewrites and in their near misses.

A recipe is a function `(builder, value) -> value` that adds a few nodes, or raises RejectedError.
To cover a new rule, add a recipe to the RECIPES of the fitting module; one listed twice is drawn
twice as often.
"""

from dataclasses import dataclass

import numpy as np
import onnx

import runtime
from . import arithmetic, control, indexing, layers, layout, masks, plumbing
from .builder import Builder, RejectedError

OPSETS = (11, 13, 17, 18, 21)
FAMILY_WEIGHTS = {
    layout: 4,
    indexing: 4,
    arithmetic: 6,
    layers: 4,
    plumbing: 3,
    masks: 3,
    control: 1,
}
MAX_ATTEMPTS = 100


@dataclass
class RandomGraph:
    model: onnx.ModelProto
    feeds: list[dict[str, np.ndarray]]  # Inputs on which the model runs.
    values: list[dict[str, np.ndarray]]  # For each feed, the values of the main graph.


def pick_family(g):
    return g.rng.choices(list(FAMILY_WEIGHTS), list(FAMILY_WEIGHTS.values()))[0]


def add_inputs(g, theme, rank):
    symbolic_share = g.pick(0, 0.3, 0.3, 0.6)
    dims = [
        g.pick("N", "M") if g.chance(symbolic_share) else g.pick(1, 1, 2, 2, 3, 4, 4, 6)
        for _ in range(rank or g.pick(1, 2, 2, 3, 3, 4, 4))
    ]
    if theme is layers:  # Weights need a known number of channels.
        spatial = [g.pick("M", 1, 3, 4, 5) for _ in range(g.pick(0, 1, 2, 2))]
        dims = [g.pick("N", "N", 1, 2), g.pick(1, 2, 3, 4), *spatial]
    elif g.chance(0.05):
        dims[g.rng.randrange(len(dims))] = 0
    if g.chance(0.4):  # A second input, for the first to broadcast with.
        g.input([g.pick(dim, dim, 1) for dim in dims[g.pick(0, 0, 1) :]])
    return g.input(dims)


def grow(g, tip, theme):
    """Applies recipes, mostly to the latest result and mostly of the theme, as those fuse."""
    results, steps = [tip], g.rng.randint(3, 9)
    recipe = None
    for _ in range(MAX_ATTEMPTS):
        if recipe is None or g.chance(0.75):
            recipe = g.pick(*(theme if g.chance(0.6) else pick_family(g)).RECIPES)
        nodes, initializers, values = list(g.nodes), list(g.initializers), list(g.values)
        alive = set(g.alive)
        x = results[-1] if g.chance(0.8) else g.pick(*results, g.pick(*g.values))
        try:
            y = recipe(g, x)
            # Everything after an always-empty value would be empty too, so keep those rare.
            if x.example.size and not y.example.size and g.chance(0.8):
                raise RejectedError
        except RejectedError:
            g.nodes, g.initializers, g.values, g.alive = nodes, initializers, values, alive
            recipe = None
            continue
        results.append(y)
        if len(results) > steps:
            break


def choose_outputs(g):
    """Most values that nothing reads (the rest are dead code), and a few inner ones."""
    read = {name for node in g.nodes for name in node.input}
    computed = g.values[len(g.inputs) :]
    outputs = [v for v in computed[:-1] if g.chance(0.06 if v.name in read else 0.9)]
    return [*outputs, computed[-1] if computed else g.add("Identity", g.values[0])]


def generate(seed, rank=None):
    """Runs ONNX Runtime, which can crash: call it through `runtime.isolated`."""
    g = Builder(seed, OPSETS[seed % len(OPSETS)])
    theme = pick_family(g)
    grow(g, add_inputs(g, theme, rank), theme)
    outputs = [value.output_info() for value in choose_outputs(g)]
    model = g.model(g.nodes, g.inputs, outputs, g.initializers)
    if g.chance(0.3):  # Exporters differ in whether they declare inner shapes.
        model = onnx.shape_inference.infer_shapes(model)

    values = [{value.name: value.samples[n] for value in g.values} for n in sorted(g.alive)]
    feeds = [{info.name: known[info.name] for info in g.inputs} for known in values]
    runtime.run_in_this_process(model, feeds)  # Raises if the whole does not run as its nodes did.
    return RandomGraph(model, feeds, values)
