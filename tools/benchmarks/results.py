"""How small each optimizer's result is, and whether it computes what the original does."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from .cases import Array, count_nodes, read_feeds
from .markdown import print_row, start_table
from .peers import PEERS, RESULT, command_of
from .process import run_once, scratch

Outputs = list[dict[str, Array]]  # One entry for each data set.

OPTIMIZERS = ("onnxfold", *PEERS)

# The largest difference that counts as equal, over an output's largest magnitude.
TOLERANCE = 1e-3

# Some models, such as Kokoro's vocoder, magnify rounding errors without limit. An error within this
# factor of what rounding alone causes says nothing about the optimizer.
NOISE_FACTOR = 4


def run_data_sets(model: Path, case: Path, nudged: bool) -> Outputs:
    """If `nudged`, every float input other than zero moves by one unit in the last place."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    results = []
    for feed in read_feeds(case):
        if nudged:
            feed |= {k: np.nextafter(v, 2 * v) for k, v in feed.items() if v.dtype.kind == "f"}
        results.append(dict(zip(names, session.run(None, feed), strict=True)))
    return results


def run_isolated(model: Path, case: Path, nudged: bool = False) -> Outputs:
    """A broken model can crash ONNX Runtime, which must not end the comparison."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run_data_sets, model, case, nudged).result()


def relative_error(expected: Array, actual: Array) -> float:
    """The largest difference, as a fraction of the largest expected magnitude."""
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return np.inf
    if expected.dtype.kind != "f":
        return 0.0 if np.array_equal(expected, actual) else np.inf
    finite = np.isfinite(expected)
    if not np.array_equal(expected[~finite], actual[~finite], equal_nan=True):
        return np.inf
    if not np.isfinite(actual[finite]).all():
        return np.inf
    difference = float(np.abs(expected[finite] - actual[finite]).max(initial=0))
    return difference / (float(np.abs(expected[finite]).max(initial=0)) or 1.0)


def largest_error(expected: Outputs, actual: Outputs) -> float:
    """Infinite if names, types, shapes or integers differ."""
    errors = [0.0]
    for wanted, got in zip(expected, actual, strict=True):
        if list(wanted) != list(got):
            return np.inf
        errors += [relative_error(wanted[name], got[name]) for name in wanted]
    return max(errors)


def judge(expected: Outputs, result: Path, case: Path, noise: float) -> str:
    """`noise` is the error that the original shows when only its inputs' last bits change."""
    try:
        error = largest_error(expected, run_isolated(result, case))
    except Exception as failure:  # ONNX Runtime's errors share no narrower base.
        print(failure, file=sys.stderr)
        return "**does not run**"
    if error == 0:
        return "identical"
    if error <= TOLERANCE:
        return f"{error:.0e}"
    if np.isfinite(error) and np.isfinite(noise) and error <= NOISE_FACTOR * noise:
        return "inconclusive"
    return f"**differs by {error:.0e}**"


def print_case(case: Path, python: Path) -> None:
    source = case / "model.onnx"
    expected = run_isolated(source, case)
    noise = largest_error(expected, run_isolated(source, case, nudged=True))

    def cell(optimizer: str) -> str | None:
        with scratch() as folder:
            result = folder / RESULT
            if not run_once(command_of(optimizer, python, case), folder) or not result.exists():
                return None
            return f"{count_nodes(result)} ({judge(expected, result, case, noise)})"

    print_row(case.name, count_nodes(source), *map(cell, OPTIMIZERS))


def print_results(cases: list[Path], python: Path) -> None:
    start_table("Nodes and outputs", "Model", "Original", *OPTIMIZERS)
    for case in cases:
        print_case(case, python)
