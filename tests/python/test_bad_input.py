"""Every command that reads a model refuses a bad one with exit 2 and a line that says why."""

import gzip
import os
import pickle

import onnx
import pytest
from onnx import TensorProto

import command
from files import adder, assert_refused, names_in, parse, save_with_data

LFS_POINTER = b"version https://git-lfs.example/spec/v1\noid sha256:00\nsize 1\n"


def graph(body, inputs="float[2] x", opset=18):
    return parse(f"g ({inputs}) => (float[2] y) {{ {body} }}", opset).SerializeToString()


def weight(**fields):
    return adder(TensorProto(name="w", **{"data_type": 1, **fields})).SerializeToString()


def nested(depth):
    """Built by hand, since protobuf refuses to copy a message that is too deep."""
    model = parse("g (bool c, float[2] x) => (float[2] y) { }")
    inner, name = model.graph, "y"
    for level in range(depth):
        node = inner.node.add(op_type="If", input=["c"], output=[name])
        name = f"y{level}"
        for branch in ["else_branch", "then_branch"]:
            inner = node.attribute.add(name=branch, type=onnx.AttributeProto.GRAPH).g
            inner.output.add(name=name)
            if branch == "else_branch":
                inner.node.add(op_type="Abs", input=["x"], output=[name])
    inner.node.add(op_type="Neg", input=["x"], output=[name])
    return model.SerializeToString()


def calls(depth, body, last="y = Neg(x)", attribute=""):
    """Functions f0 to f`depth`, each of which may call the next as NEXT."""
    text = f"g (bool c, float[2] x) => (float[2] y) {{ y = local.f0{attribute}(c, x) }}"
    for level in range(depth + 1):
        nodes = body.replace("NEXT", f"local.f{level + 1}") if level < depth else last
        text += f"""<domain: "local", opset_import: ["" : 18, "local" : 1]>
            f{level} <a> (c, x) => (y) {{ {nodes} }}"""
    return parse(text).SerializeToString()


DOUBLING = "t = NEXT(c, x) y = NEXT(c, t)"
BRANCHING = """y = If(c) <then_branch = a () => (t) { t = NEXT(c, x) },
                          else_branch = b () => (e) { e = Abs(x) }>"""
LONG_TEXT = '<a = "' + "x" * 100_000 + '">'

BAD_FILES = {
    "empty": (b"", "empty"),
    "truncated": (adder().SerializeToString()[:5000], "truncated"),
    "zeros": (bytes(1000), "zeros"),
    "lfs": (LFS_POINTER, "Git LFS pointer"),
    "html": (b"\n<!DOCTYPE html><html>Not found</html>", "web page"),
    "html from Windows": ("<HTML>Not found</HTML>".encode("utf-16"), "web page"),
    "xml": (b'<?xml version="1.0"?><Error>AccessDenied</Error>', "error page"),
    "plain error": (b"Entry not found", '"Entry not found"'),
    "zip": (b"PK\x03\x04" + bytes(40), "zip"),
    "pickle": (pickle.dumps({"weight": [1.0]}, 2), "PyTorch checkpoint"),
    "gzip": (gzip.compress(adder().SerializeToString()), "unpack"),
    "ort": (b"\x14\x00\x00\x00ORTM" + bytes(40), ".ort"),
    "safetensors": (b'\x08\0\0\0\0\0\0\0{"w":{}}', "safetensors"),
    "new opset": (graph("y = Neg(x)", opset=99), "opset 99 is newer"),
    "cycle": (graph("a = Neg(y) y = Add(x, a)"), "depends on its own output"),
    "never produced": (graph("y = Add(x, ghost)"), '"ghost", which nothing produces'),
    "produced twice": (graph("y = Neg(x) y = Abs(x)"), '"y" is defined twice'),
    "attribute type": (graph("y = Softmax<axis = 1.5>(x)"), "axis"),
    "operand count": (graph("y = Add(x)"), "input size 1"),
    "short data": (weight(dims=[3000], raw_data=b"1234"), '"w" does not fit'),
    "long data": (weight(dims=[3000], raw_data=bytes(20_000)), '"w" has 20000 bytes'),
    "overflow": (weight(dims=[2**62, 8]), '"w"'),
    "negative dim": (weight(dims=[-1]), '"w" has a negative dim'),
    "element type": (weight(data_type=999), "element type 999"),
    "weight rank": (weight(dims=[1] * 65, float_data=[1]), "limit of 64"),
    "input rank": (graph("y = Neg(x)", f"float{[1] * 65} x"), "limit of 64"),
    "nesting": (nested(31), "limit of 30"),
    "nesting beyond protobuf's": (nested(45), "limit of 30"),
    "nesting far beyond": (nested(500), "limit of 30"),
    "nesting by calls": (calls(40, BRANCHING), "limit of 30"),
    "recursion": (calls(1, "y = NEXT(c, x)", "y = local.f0(c, x)"), "ycle"),
    "long chain of calls": (calls(200, "y = NEXT(c, x)"), "limit (100)"),
    "doubling calls": (calls(90, DOUBLING), "limit of 1000000 nodes"),
    "doubling constants": (calls(15, DOUBLING, f"y = local.Op{LONG_TEXT}(x)"), "1 GB"),
    "doubling attributes": (
        calls(15, DOUBLING.replace("NEXT", "NEXT<a: string = @a>"), attribute=LONG_TEXT),
        "1 GB",
    ),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_and_out_stays(tmp_path, name):
    contents, cause = BAD_FILES[name]
    source, result = tmp_path / "bad.onnx", tmp_path / "out.onnx"
    source.write_bytes(contents)
    result.write_bytes(b"old")
    assert_refused([source, result], str(source), cause)
    assert_refused(["inspect", "/dev/stdin"], cause, input=contents)
    assert_refused(["check", source, "--target", "tensorrt"], str(source), cause)
    assert_refused(["verify", source, source], str(source), cause)
    assert result.read_bytes() == b"old"
    assert names_in(tmp_path) == ["bad.onnx", "out.onnx"]


def test_a_checkpoint_is_named_whatever_its_size(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"PK\x03\x04")
    os.truncate(tmp_path / "model.pt", 5 << 30)
    assert_refused(["inspect", tmp_path / "model.pt"], "PyTorch checkpoint")
    (tmp_path / "model.pt").unlink()


@pytest.mark.parametrize("contents", [nested(30), calls(5, DOUBLING)], ids=["nesting", "calls"])
def test_a_model_within_the_limits_gives_one_that_protobuf_reads(contents):
    assert command.optimize(onnx.load_from_string(contents)).graph.output[0].name == "y"


def test_functions_too_large_to_inline_can_be_kept():
    model = onnx.load_from_string(calls(90, DOUBLING))
    assert len(command.optimize(model, "--keep-functions").functions) == 91


def test_external_data_that_is_not_there(tmp_path):
    source, data = tmp_path / "in.onnx", tmp_path / "weights"
    arguments = [source, tmp_path / "out.onnx"]
    save_with_data(source, "weights")
    data.write_bytes(b"short")
    assert_refused(arguments, "weights", "too short")
    data.write_bytes(LFS_POINTER)
    assert_refused(arguments, "weights", "Git LFS pointer")
    data.unlink()
    assert_refused(arguments, "weights", "missing")
    os.mkfifo(data)
    assert_refused(arguments, "weights", "not a regular file")


@pytest.mark.parametrize(
    "location", ["../secret", "a/../../secret", "{}/secret", "link", "up/secret"]
)
def test_external_data_may_not_leave_the_folder(tmp_path, location):
    source = tmp_path / "folder/in.onnx"
    save_with_data(source, "weights")
    source.with_name("weights").rename(tmp_path / "secret")
    source.with_name("link").symlink_to("../secret")
    source.with_name("up").symlink_to("..")
    model = onnx.load(source, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location.format(tmp_path)
    source.write_bytes(model.SerializeToString())
    assert_refused([source, tmp_path / "out.onnx"], "not inside the model's folder")
