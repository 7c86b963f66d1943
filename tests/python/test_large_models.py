"""Gigabytes of weights. Only the inputs are sparse: `pytest -m large` needs 9 GB."""

import os
import shutil
import subprocess
import sys

import onnx
import pytest
from google.protobuf.internal.encoder import _VarintBytes
from onnx import TensorProto, helper

import command
from files import parse

MB = 1 << 20


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def save_layers(path, count, side, layers):
    """The last two weights are equal, and the others differ from them only in their last byte."""
    size = side * side * 4
    model = helper.make_model(
        helper.make_graph(
            [
                node
                for i in range(count)
                for node in layers[i % len(layers)](f"x{i}", f"w{i}", f"x{i + 1}")
            ],
            "g",
            [helper.make_tensor_value_info("x0", TensorProto.FLOAT, [1, side])],
            [helper.make_tensor_value_info(f"x{count}", TensorProto.FLOAT, [1, side])],
        ),
        opset_imports=[helper.make_opsetid("", 18)],
    )
    with path.with_name("weights").open("wb") as data:
        for i in range(count):
            weight = model.graph.initializer.add(
                name=f"w{i}", data_type=1, dims=[side, side], data_location=TensorProto.EXTERNAL
            )
            weight.external_data.add(key="location", value="weights")
            weight.external_data.add(key="offset", value=str(i * size))
            os.pwrite(data.fileno(), bytes([48 + min(i, count - 2)]), (i + 1) * size - 1)
    onnx.save(model, path)


def product(x, w, y):
    return [helper.make_node("MatMul", [x, w], [y])]


def transposed_product(x, w, y):
    return [helper.make_node("Transpose", [w], [f"{w}t"]), *product(x, f"{w}t", y)]


def negated_product(x, w, y):
    return [helper.make_node("Neg", [w], [f"{w}n"]), *product(x, f"{w}n", y)]


def scaled_product(x, w, y):
    half = helper.make_node("Constant", [], [f"{w}c"], value_float=0.5)
    return [half, *product(x, w, f"{y}p"), helper.make_node("Mul", [f"{y}p", f"{w}c"], [y])]


def peak_memory(*arguments):
    """Through a small process, since a child starts with the peak of its parent."""
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True);"
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    line = [sys.executable, "-c", measure, command.ONNXFOLD, "--quiet", *arguments]
    return int(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout) * 1024


def test_no_weight_is_in_memory_as_a_whole(folder):
    save_layers(folder / "in.onnx", 3, 4096, [product])
    assert peak_memory(folder / "in.onnx", folder / "out.onnx") < 64 * MB
    assert (folder / "out.onnx.data").stat().st_size == 2 * 64 * MB


@pytest.mark.large
@pytest.mark.parametrize(("count", "side"), [(8, 16384), (128, 4096)])
def test_8_gb_of_weights_take_under_300_mb(folder, count, side):
    layers = [product, transposed_product, scaled_product, negated_product]
    save_layers(folder / "in.onnx", count, side, layers)
    assert peak_memory(folder / "in.onnx", folder / "out.onnx") < 300 * MB
    assert (folder / "out.onnx.data").stat().st_size >= (count - 1) * side * side * 4


@pytest.mark.large
def test_a_result_above_2_gb_gets_external_data_by_itself(folder):
    """The file is just under 2 GB, and folding the Range adds 48 KB."""
    size = 2048 * MB - 10_000
    model = parse(f"""g () => (uint8[{size}] w, int64[6000] r)
        <int64 a = {{0}}, int64 b = {{6000}}, int64 c = {{1}}> {{ r = Range(a, b, c) }}""")
    weight = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[size]).SerializeToString()
    weight += b"\x4a" + _VarintBytes(size)  # Its raw_data, which is the rest of the file.
    for tag in [b"\x2a", b"\x3a"]:  # An initializer, of the graph.
        weight = tag + _VarintBytes(len(weight) + size) + weight
    head = model.SerializeToString() + weight
    (folder / "in.onnx").write_bytes(head)
    os.truncate(folder / "in.onnx", len(head) + size)
    command.onnxfold(folder / "in.onnx", folder / "out.onnx")
    assert (folder / "out.onnx.data").stat().st_size > size
    onnx.checker.check_model(folder / "out.onnx")
