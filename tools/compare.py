#!/usr/bin/env python3
"""Compare onnxfold with other ONNX optimizers, and print a Markdown table.

A case is a folder with model.onnx and test_data_set_*/input_*.pb, such as those in models/ and
those that tools/fetch_models.py writes. Each optimizer runs as a whole process with its default
settings. Run this in a Python environment with onnx, onnxruntime, onnxsim and onnxslim.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime

Array = npt.NDArray[Any]
Outputs = list[dict[str, Array]]  # One entry for each data set.

OPTIMIZERS = ("onnxfold", "onnxsim", "onnxslim", "onnxruntime")
DEFAULT_ONNXFOLD = Path(__file__).resolve().parents[1] / "build/release/onnxfold"

# Some models, such as Kokoro's vocoder, magnify rounding errors without limit. An error within this
# factor of what rounding alone causes says nothing about the optimizer.
NOISE_FACTOR = 4

ONNXRUNTIME_OFFLINE = """
import sys, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.optimized_model_filepath = sys.argv[2]
onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
"""

# A child's peak memory starts from its parent's, so the command is started by a bare interpreter
# (under 10 MB) and not by this process, which holds models.
LAUNCHER = """
import os, sys, time
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass
class Cost:
    seconds: float
    peak_megabytes: float


class OptimizerError(Exception):
    pass


def command_of(optimizer: str, onnxfold: str) -> list[str]:
    """The command, less its last two arguments: the input and the output file."""
    if optimizer == "onnxfold":
        return [onnxfold]
    if optimizer == "onnxruntime":
        return [sys.executable, "-c", ONNXRUNTIME_OFFLINE]
    return [sys.executable, "-m", optimizer]


def version_of(optimizer: str, onnxfold: str) -> str:
    if optimizer == "onnxfold":
        return subprocess.check_output([onnxfold, "--version"], text=True).split()[-1]
    return version(optimizer)


def measure(command: list[str]) -> Cost:
    launched = subprocess.run(
        [sys.executable, "-I", "-S", "-c", LAUNCHER, *command],
        capture_output=True,
        text=True,
        errors="replace",
    )
    status, *cost = launched.stdout.split() or ["unknown"]
    if status != "0":
        print(launched.stderr[-2000:], file=sys.stderr)
        raise OptimizerError(f"failed (exit {status})")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(float(cost[0]), int(cost[1]) * bytes_per_unit / 2**20)


def count_nodes(path: Path) -> int:
    """Counts subgraphs too, and a local function's body at each call. Constant nodes are free."""
    model = onnx.load(path, load_external_data=False)
    functions = {(function.domain, function.name): function for function in model.functions}

    def count(body: onnx.GraphProto | onnx.FunctionProto) -> int:
        total = 0
        for node in body.node:
            function = functions.get((node.domain, node.op_type))
            total += count(function) if function else node.op_type != "Constant"
            total += sum(count(a.g) for a in node.attribute if a.HasField("g"))
        return total

    return count(model.graph)


def read_feeds(case: Path) -> list[dict[str, Array]]:
    feeds = []
    for data_set in sorted(case.glob("test_data_set_*")):
        tensors = [onnx.load_tensor(file) for file in data_set.glob("input_*.pb")]
        feeds.append({tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors})
    return feeds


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


def judge(expected: Outputs, result: Path, case: Path, tolerance: float, noise: float) -> str:
    """`noise` is the error that the original shows when only its inputs' last bits change."""
    try:
        error = largest_error(expected, run_isolated(result, case))
    except Exception as failure:  # ONNX Runtime's errors share no narrower base.
        print(failure, file=sys.stderr)
        return "**does not run**"
    if error == 0:
        return "identical"
    if error <= tolerance:
        return f"equal ({error:.0e})"
    if np.isfinite(error) and np.isfinite(noise) and error <= NOISE_FACTOR * noise:
        return f"inconclusive ({error:.0e})"
    return f"**differ ({error:.0e})**"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare_case(case: Path, arguments: argparse.Namespace) -> None:
    source = case / "model.onnx"
    expected = run_isolated(source, case)
    noise = largest_error(expected, run_isolated(source, case, nudged=True))
    remark = f"moves by {noise:.0e} on rounding alone" if noise > arguments.tolerance else ""
    print_row(case.name, "original", count_nodes(source), "", "", remark)
    for optimizer in arguments.optimizers:
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder) / "model.onnx"
            command = [*command_of(optimizer, arguments.onnxfold), str(source), str(result)]
            try:
                costs = [measure(command) for _ in range(arguments.repeat)]
                if not result.exists():
                    raise OptimizerError("wrote nothing")
            except OptimizerError as error:
                print_row("", optimizer, "", "", "", f"**{error}**")
                continue
            print_row(
                "",
                optimizer,
                count_nodes(result),
                f"{min(cost.seconds for cost in costs):.2f}",
                f"{min(cost.peak_megabytes for cost in costs):.0f}",
                judge(expected, result, case, arguments.tolerance, noise),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="cases, or folders of cases")
    parser.add_argument("--optimizers", nargs="+", choices=OPTIMIZERS, default=OPTIMIZERS)
    parser.add_argument(
        "--onnxfold", default=os.environ.get("ONNXFOLD", str(DEFAULT_ONNXFOLD)), help="the binary"
    )
    parser.add_argument("--repeat", type=int, default=1, help="report the best of this many runs")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=1e-3,
        help="the largest difference that counts as equal, over an output's largest magnitude",
    )
    arguments = parser.parse_args()
    cases = [m.parent for folder in arguments.cases for m in sorted(folder.rglob("model.onnx"))]
    if not cases:
        parser.error("found no model.onnx")
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    try:
        versions = [f"{o} {version_of(o, arguments.onnxfold)}" for o in arguments.optimizers]
    except (OSError, ImportError) as error:
        parser.error(f"an optimizer is missing: {error}")

    print(", ".join(versions), end="\n\n")
    print_row("Model", "Optimizer", "Nodes", "Seconds", "Peak MB", "Outputs (largest error)")
    print_row("---", "---", "--:", "--:", "--:", "---")
    for case in cases:
        compare_case(case, arguments)


if __name__ == "__main__":
    main()
