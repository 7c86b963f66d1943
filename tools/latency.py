#!/usr/bin/env python3
"""Time onnxfold's results against their originals in ONNX Runtime, and print a Markdown table.

A case is a folder with model.onnx and test_data_set_*/input_*.pb. Both models run on one thread,
with the runtime's own optimizations on, in turns. The best time of each data set counts.
Arguments after -- go to onnxfold.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

from compare import DEFAULT_ONNXFOLD, Array, count_nodes, print_row, read_feeds


def open_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def latency_ratio(original: Path, result: Path, feeds: list[dict[str, Array]], turns: int) -> float:
    sessions = [open_session(original), open_session(result)]
    best = np.full((2, len(feeds)), np.inf)
    for turn in range(turns):
        for side in (turn % 2, 1 - turn % 2):
            for index, feed in enumerate(feeds):
                start = time.perf_counter()
                sessions[side].run(None, feed)
                best[side, index] = min(best[side, index], time.perf_counter() - start)
    return float(best[1].sum() / best[0].sum())


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--onnxfold", default=DEFAULT_ONNXFOLD)
    parser.add_argument("--turns", type=int, default=30)
    arguments = parser.parse_args(sys.argv[1:split])

    print_row("Model", "Nodes before", "Nodes after", "Latency")
    print_row("---", "--:", "--:", "--:")
    ratios = []
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            original, result = case / "model.onnx", Path(folder, "model.onnx")
            command = [arguments.onnxfold, original, result, "--quiet", *sys.argv[split + 1 :]]
            subprocess.run(command, check=True)
            ratios.append(latency_ratio(original, result, read_feeds(case), arguments.turns))
            print_row(case.name, count_nodes(original), count_nodes(result), f"{ratios[-1]:.2f}")
    print_row("Geometric mean", "", "", f"{np.exp(np.log(ratios).mean()):.2f}")


if __name__ == "__main__":
    main()
