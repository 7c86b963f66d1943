"""Small models on disk, and ways to run the command on them."""

import ctypes
import resource
import subprocess

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import command

WEIGHT = np.arange(3000, dtype=np.float32)
LIBC = ctypes.CDLL(None)


def parse(text, opset=18):
    imports = f'["" : {opset}, "local" : 1]'
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}>{text}")


def adder(weight=None):
    graph = helper.make_graph(
        [
            helper.make_node("Identity", ["x"], ["same"]),
            helper.make_node("Add", ["same", "w"], ["y"], "add"),
        ],
        "g",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 1])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", 3000])],
        [weight or numpy_helper.from_array(WEIGHT, "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def save_with_data(path, location, values=WEIGHT):
    path.parent.mkdir(parents=True, exist_ok=True)
    model = adder(numpy_helper.from_array(values, "w"))
    onnx.save(model, path, save_as_external_data=True, location=location)


def weight_of(path):
    (weight,) = onnx.load(path).graph.initializer
    return numpy_helper.to_array(weight)


def cached_model(folder):
    """As huggingface_hub leaves a model and its data."""
    path = folder / "snapshots/revision/onnx/model.onnx"
    save_with_data(path, "model.onnx.data")
    (folder / "blobs").mkdir()
    for link, blob in [(path, "aa"), (path.with_name("model.onnx.data"), "bb")]:
        link.rename(folder / "blobs" / blob)
        link.symlink_to(f"../../../blobs/{blob}")
    return path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def limited(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


def without_privileges():
    """Makes even root heed a file's mode, from the next exec on."""
    drop_capability, override_modes = 24, 1
    LIBC.prctl(drop_capability, override_modes, 0, 0, 0)


def run(*arguments, **options):
    return subprocess.run(
        [command.ONNXFOLD, *map(str, arguments)],
        capture_output=True,
        timeout=command.TIMEOUT_SECONDS,
        **options,
    )


def assert_refused(arguments, *words, **options):
    done = run(*arguments, **options)
    assert done.returncode == 2
    (line,) = done.stderr.decode().splitlines()
    for word in words:
        assert word in line
