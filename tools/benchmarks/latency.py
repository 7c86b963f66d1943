"""How long onnxfold's results take in ONNX Runtime, over what their originals take.

Both models run on one thread, with the runtime's own optimizations on, in turns. The best time of
each data set counts.
"""

import subprocess
import time
from pathlib import Path

import numpy as np
import onnxruntime

from .cases import Feed, count_nodes, read_feeds
from .environments import ONNXFOLD
from .markdown import print_row, start_table
from .process import scratch

TURNS = 30


def open_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def latency_ratio(original: Path, result: Path, feeds: list[Feed]) -> float:
    sessions = [open_session(original), open_session(result)]
    best = np.full((2, len(feeds)), np.inf)
    for turn in range(TURNS):
        for side in (turn % 2, 1 - turn % 2):
            for index, feed in enumerate(feeds):
                start = time.perf_counter()
                sessions[side].run(None, feed)
                best[side, index] = min(best[side, index], time.perf_counter() - start)
    return float(best[1].sum() / best[0].sum())


def print_latency(cases: list[Path], options: list[str]) -> None:
    start_table("Latency", "Model", "Nodes before", "Nodes after", "Latency")
    ratios = []
    for case in cases:
        with scratch() as folder:
            original, result = case / "model.onnx", folder / "model.onnx"
            subprocess.run([ONNXFOLD, original, result, "--quiet", *options], check=True)
            ratios.append(latency_ratio(original, result, read_feeds(case)))
            print_row(case.name, count_nodes(original), count_nodes(result), f"{ratios[-1]:.2f}")
    print_row("Geometric mean", "", "", f"{np.exp(np.log(ratios).mean()):.2f}")
