"""Imports, compiles and runs onnxfold's results in real runtimes, and compares them with the
original in ONNX Runtime. Prints a Markdown table, and exits 1 if a result falls short."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

import command
import oracle
import runtime
from cases import read_case

HERE = Path(__file__).parent
ENVIRONMENTS = command.REPOSITORY / "build/runtimes"
RUNTIMES = ["openvino", "tvm", "litert"]
RIGHT = "static, right"
TIMEOUT_SECONDS = 1200


class RefusedError(Exception):
    pass


def run_in(name, model, feeds):
    """The outputs by name for each feed, and whether the compiled model is static."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        onnx.save(model, folder / "model.onnx")
        for i, feed in enumerate(feeds):
            np.savez(folder / f"input_{i}.npz", *feed.values())
        done = subprocess.run(
            [ENVIRONMENTS / name / "bin/python", HERE / f"adapters/in_{name}.py", folder],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            cwd=folder,
            env={**os.environ, "PYTHONPATH": ""},
        )
        if done.returncode != 0:
            raise RefusedError(f"exit {done.returncode}: {(done.stdout + done.stderr)[-1500:]}")
        names = [output.name for output in model.graph.output]
        runs = [np.load(folder / f"output_{i}.npz").values() for i in range(len(feeds))]
        return [dict(zip(names, run, strict=True)) for run in runs], not (
            folder / "dynamic"
        ).exists()


def as_declared(model, outputs):
    """LiteRT narrows int64 outputs, and gives a scalar as a vector of one."""
    declared = {}
    for info in model.graph.output:
        value, tensor = outputs[info.name], info.type.tensor_type
        if tensor.elem_type == onnx.TensorProto.INT64 and value.dtype == np.int32:
            value = value.astype(np.int64)
        is_scalar = tensor.HasField("shape") and not tensor.shape.dim
        declared[info.name] = value.reshape(()) if is_scalar and value.size == 1 else value
    return declared


def outcome(name, model, feeds, expected):
    """A few words for the table, and the details."""
    try:
        runs, is_static = run_in(name, model, feeds)
    except (RefusedError, subprocess.TimeoutExpired) as error:
        return "fails", str(error)
    try:
        for wanted, outputs in zip(expected, runs, strict=True):
            trimmed = oracle.trim_padding(model, as_declared(model, outputs))
            oracle.assert_same_outputs(wanted, trimmed, rtol=1e-3)
    except AssertionError as error:
        return "wrong", str(error)
    return RIGHT if is_static else "dynamic, right", ""


def pinned(model, feed):
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for info in copy.graph.input:
        if info.name in feed:
            for dim, size in zip(
                info.type.tensor_type.shape.dim, feed[info.name].shape, strict=True
            ):
                dim.dim_value = size
    return copy


def try_case(folder, name, with_original):
    """The cells of one model and runtime: the original's if wanted, and our result's."""
    model, feeds = read_case(folder)
    feeds = oracle.feeds_shaped_like_first(feeds)
    expected = runtime.run(model, feeds)
    cells = [outcome(name, pinned(model, feeds[0]), feeds, expected)[0]] if with_original else []
    try:
        result = command.make_static(model, feeds[0], "--target", name)
        verdict, details = outcome(name, result, feeds, expected)
    except command.CommandError as error:
        verdict, details = "not written", str(error)
    if verdict != RIGHT:
        print(f"{folder.name} in {name}: {verdict}\n{details}\n", file=sys.stderr)
    return [*cells, verdict]


def main():
    parser = argparse.ArgumentParser(prog="tools/test-runtimes", description=__doc__)
    parser.add_argument("runtime", choices=RUNTIMES)
    parser.add_argument("cases", nargs="*", type=Path, help="as in models/, which is the default")
    parser.add_argument("--originals", action="store_true", help="also try each model as it is")
    arguments = parser.parse_intermixed_args()
    folders = arguments.cases or sorted(
        path.parent for path in (command.REPOSITORY / "models").glob("*/model.onnx")
    )
    rows = runtime.map_on_all_cores(
        lambda folder: try_case(folder, arguments.runtime, arguments.originals), folders
    )
    header = ["Model", *["Original"] * arguments.originals, f"--target {arguments.runtime}"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for folder, cells in zip(folders, rows, strict=True):
        print("|", " | ".join([folder.name, *cells]), "|")
    return int(any(cells[-1] != RIGHT for cells in rows))


if __name__ == "__main__":
    sys.exit(main())
