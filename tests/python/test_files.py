"""The command on files as people have them, and on bad ones."""

import json
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import command
import oracle

WEIGHT = np.arange(3000, dtype=np.float32)
RETINANET = command.REPOSITORY / "models/retinanet/model.onnx"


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


def save_with_data(path, location):
    path.parent.mkdir(exist_ok=True)
    onnx.save(adder(), path, save_as_external_data=True, location=location)


def weight_of(path):
    (weight,) = onnx.load(path).graph.initializer
    return numpy_helper.to_array(weight)


def run(*arguments, **options):
    return subprocess.run([command.ONNXFOLD, *map(str, arguments)], capture_output=True, **options)


def assert_refused(arguments, *words):
    done = run(*arguments, text=True)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    for word in words:
        assert word in line


def test_what_is_not_modelled_passes_through(tmp_path):
    unknown_field = b"\xfa\x3e\x03abc"
    model = adder()
    model.graph.node.append(helper.make_node("Mystery", ["y"], ["z"], domain="custom", mode="fast"))
    model.graph.output.append(helper.make_tensor_value_info("z", TensorProto.FLOAT, [2]))
    model.opset_import.append(helper.make_opsetid("custom", 3))
    custom = model.graph.node[-1]
    parts = [model, model.graph, custom, model.graph.initializer[0], model.graph.input[0]]
    for part in [*parts, custom.attribute[0]]:
        part.doc_string = "kept"
        part.MergeFromString(unknown_field)
    for part in parts:
        part.metadata_props.add(key="note", value="kept")

    result = command.optimize(model)
    assert result.graph.node[-1] == custom
    assert result.graph.input == model.graph.input
    assert result.graph.initializer == model.graph.initializer
    assert result.SerializeToString().count(unknown_field) == 6
    assert (result.doc_string, result.graph.doc_string) == ("kept", "kept")
    assert result.metadata_props == result.graph.metadata_props == model.metadata_props


@pytest.mark.parametrize("data_type", sorted(set(TensorProto.DataType.values()) - {0}))
@pytest.mark.parametrize("size", [0, 5, 9001])
def test_every_type_survives_in_its_typed_field(data_type, size):
    dtype = helper.tensor_dtype_to_np_dtype(data_type)
    values = (
        np.array([b"a"] * size, object)
        if dtype.kind == "O"
        else (np.arange(size) % 2).astype(dtype)
    )
    if data_type == TensorProto.FLOAT8E8M0:
        values = np.ones(size, dtype)
    weight = helper.make_tensor("w", data_type, [size], values)
    graph = helper.make_graph(
        [], "g", [], [helper.make_tensor_value_info("w", data_type, [size])], [weight]
    )
    (kept,) = command.optimize(helper.make_model(graph)).graph.initializer
    assert kept.data_type == data_type
    assert numpy_helper.to_array(kept).tolist() == numpy_helper.to_array(weight).tolist()


@pytest.mark.parametrize("opset", range(1, onnx.defs.onnx_opset_version() + 1))
def test_every_opset_loads_and_stays(opset):
    model = onnx.parser.parse_model(
        f'<ir_version: {3 if opset < 9 else onnx.IR_VERSION}, opset_import: ["" : {opset}]>'
        "g (float[2] x) => (float[2] y) { y = Tanh(x) }"
    )
    result = command.optimize(model)
    assert (result.ir_version, result.opset_import) == (model.ir_version, model.opset_import)
    assert oracle.node_list(result) == oracle.node_list(model)


def test_external_data_is_rewritten_in_place(tmp_path):
    path = tmp_path / "модель 1.onnx"
    save_with_data(path, f"{path.name}.data")
    for _ in range(2):
        command.onnxfold(path, path)
        assert sorted(p.name for p in tmp_path.iterdir()) == [path.name, f"{path.name}.data"]
        np.testing.assert_array_equal(weight_of(path), WEIGHT)


def test_another_models_data_file_is_not_overwritten(tmp_path):
    save_with_data(tmp_path / "in.onnx", "out.onnx.data")
    command.onnxfold(tmp_path / "in.onnx", tmp_path / "out.onnx")
    command.onnxfold(tmp_path / "in.onnx", tmp_path / "out.onnx")
    for name in ("in.onnx", "out.onnx"):
        np.testing.assert_array_equal(weight_of(tmp_path / name), WEIGHT)


def test_a_model_and_its_data_may_be_links(tmp_path):
    save_with_data(tmp_path / "blobs/model.onnx", "weights")
    (tmp_path / "snapshot").mkdir()
    for name, blob in [("model.onnx", "aa"), ("weights", "bb")]:
        (tmp_path / "blobs" / name).rename(tmp_path / "blobs" / blob)
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{blob}")
    command.onnxfold(tmp_path / "snapshot/model.onnx", tmp_path / "out.onnx")
    np.testing.assert_array_equal(weight_of(tmp_path / "out.onnx"), WEIGHT)


def test_pipes():
    done = run("/dev/stdin", "/dev/stdout", input=adder().SerializeToString())
    assert [node.op_type for node in onnx.load_from_string(done.stdout).graph.node] == ["Add"]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (adder().SerializeToString()[:5000], "truncated"),
        (b"version https://git-lfs.example/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><html>Not found</html>", "web page"),
        (b"PK\x03\x04" + bytes(40), "zip"),
        (b"\x14\x00\x00\x00ORTM" + bytes(40), ".ort"),
        (
            adder(
                TensorProto(name="w", data_type=1, dims=[3000], raw_data=b"1234")
            ).SerializeToString(),
            '"w"',
        ),
        (adder(TensorProto(name="w", data_type=1, dims=[2**62, 8])).SerializeToString(), '"w"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_and_out_stays(tmp_path, contents, cause):
    source, result = tmp_path / "bad.onnx", tmp_path / "out.onnx"
    source.write_bytes(contents)
    result.write_bytes(b"old")
    assert_refused([source, result], str(source), cause)
    assert result.read_bytes() == b"old"
    assert len(list(tmp_path.iterdir())) == 2


def test_external_data_that_is_short_missing_or_elsewhere(tmp_path):
    source = tmp_path / "folder/in.onnx"
    arguments = [source, tmp_path / "out.onnx"]
    save_with_data(source, "weights")
    data = source.with_name("weights")
    data.write_bytes(b"short")
    assert_refused(arguments, "weights", "too short")
    data.rename(tmp_path / "weights")
    assert_refused(arguments, "weights", "No such file")
    model = onnx.load(source, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../weights"
    source.write_bytes(model.SerializeToString())
    assert_refused(arguments, "not inside the model's folder")


@pytest.mark.parametrize(
    "option",
    ["--dim=batch=2", "--input-shape=x:2,1", "--input-shape=x:[2, 1]", "--input-shape=x:2x1"],
)
def test_pinning_reaches_the_outputs(option):
    (output,) = command.optimize(adder(), option).graph.output
    assert [dim.dim_value for dim in output.type.tensor_type.shape.dim] == [2, 3000]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--dim=size=2", "the named dims are batch"),
        ("--dim=batch=many", "expected NAME=N"),
        ("--input-shape=input:0:2,1", 'no input "input:0"'),
        ("--input-shape=x:2", "has 2 dims"),
        ("--input-shape=x:2,5", "is fixed at 1"),
        ("--max-rows=y=5", "--static"),
        ("--frobnicate", "--frobnicate"),
    ],
)
def test_bad_usage_names_its_cause(tmp_path, option, cause):
    onnx.save(adder(), tmp_path / "in.onnx")
    assert_refused([tmp_path / "in.onnx", tmp_path / "out.onnx", option], cause)
    assert not (tmp_path / "out.onnx").exists()


def test_the_summary_and_the_report_agree(tmp_path):
    done = run(
        RETINANET, tmp_path / "out.onnx", "--static", "--json", tmp_path / "r.json", text=True
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["after"]["bytes"] == (tmp_path / "out.onnx").stat().st_size
    assert ["NonZero", "10", "0"] in [line.split() for line in done.stdout.splitlines()]
    assert f"threshold-topk {report['rules_fired']['threshold-topk']}" in done.stdout


def test_inspect_shows_bounds_and_where_counts_come_from():
    text = run("inspect", RETINANET, text=True).stdout
    assert "float[≤100, 4]" in text
    assert 'from NonZero "/model/NonZero"' in text


def test_a_name_cannot_steer_the_terminal(tmp_path):
    model = adder()
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = "\x1b[2Jsame"
    onnx.save(model, tmp_path / "in.onnx")
    for arguments in (
        ["inspect", tmp_path / "in.onnx"],
        [tmp_path / "in.onnx", tmp_path / "out.onnx", "--explain"],
    ):
        printed = run(*arguments).stdout
        assert b"[2Jsame" in printed
        assert b"\x1b" not in printed
