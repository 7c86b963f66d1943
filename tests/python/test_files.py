"""The command on files as people have them."""

import json
import resource

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import command
import oracle
from files import (
    WEIGHT,
    adder,
    assert_refused,
    cached_model,
    limited,
    names_in,
    run,
    save_with_data,
    weight_of,
    without_privileges,
)

RETINANET = command.REPOSITORY / "models/retinanet/model.onnx"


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


@pytest.mark.parametrize(
    "name", ["my model (1).onnx", "модель/模型.onnx", "a%s$b'c", "caf\udce9.onnx"]
)
def test_any_path_will_do(tmp_path, name):
    source = tmp_path / name
    source.parent.mkdir(exist_ok=True)
    save_with_data(tmp_path / "in.onnx", "weights")
    (tmp_path / "in.onnx").rename(source)
    (tmp_path / "weights").rename(source.with_name("weights"))
    for arguments in [["inspect", source], [source, tmp_path / "out.onnx"]]:
        assert run(*arguments, "--json", tmp_path / "report.json").returncode == 0
    np.testing.assert_array_equal(weight_of(tmp_path / "out.onnx"), WEIGHT)


def test_a_folder_that_is_read_only(tmp_path):
    source = tmp_path / "locked/in.onnx"
    save_with_data(source, "weights")
    source.parent.chmod(0o555)
    assert run(source, tmp_path / "out.onnx", preexec_fn=without_privileges).returncode == 0
    assert_refused([source, source], "cannot write", "denied", preexec_fn=without_privileges)
    assert names_in(source.parent) == ["in.onnx", "weights"]


def test_a_model_in_the_hugging_face_cache(tmp_path):
    command.onnxfold(cached_model(tmp_path), tmp_path / "out.onnx", "--verify")
    np.testing.assert_array_equal(weight_of(tmp_path / "out.onnx"), WEIGHT)


def test_the_cache_serves_a_model_from_a_pipe_too(tmp_path):
    cached = cached_model(tmp_path)
    arguments = ["/dev/stdin", tmp_path / "out.onnx"]
    assert_refused(arguments, "--external-data-dir", input=cached.read_bytes())
    run(*arguments, "--external-data-dir", cached.parent, input=cached.read_bytes(), check=True)
    np.testing.assert_array_equal(weight_of(tmp_path / "out.onnx"), WEIGHT)


def test_more_data_files_than_may_be_open(tmp_path):
    names = [f"w{i}" for i in range(1, 200)]
    weights = [numpy_helper.from_array(WEIGHT + i, name) for i, name in enumerate(names, 1)]
    model = adder()
    model.graph.node[1].CopyFrom(helper.make_node("Max", ["same", "w", *names], ["y"]))
    model.graph.initializer.extend(weights)
    expected = {w.name: numpy_helper.to_array(w) for w in model.graph.initializer}
    onnx.save(
        model, tmp_path / "in.onnx", save_as_external_data=True, all_tensors_to_one_file=False
    )
    few = limited(resource.RLIMIT_NOFILE, 64)
    run(tmp_path / "in.onnx", tmp_path / "out.onnx", preexec_fn=few, check=True)
    kept = onnx.load(tmp_path / "out.onnx").graph.initializer
    np.testing.assert_equal({w.name: numpy_helper.to_array(w) for w in kept}, expected)


def test_pipes():
    done = run("/dev/stdin", "/dev/stdout", input=adder().SerializeToString())
    assert [node.op_type for node in onnx.load_from_string(done.stdout).graph.node] == ["Add"]


def test_descriptors_that_stand_for_files(tmp_path):
    save_with_data(tmp_path / "in.onnx", "weights")
    with (tmp_path / "in.onnx").open("rb") as source, (tmp_path / "out.onnx").open("wb") as result:
        descriptors = [source.fileno(), result.fileno()]
        run(*[f"/dev/fd/{each}" for each in descriptors], pass_fds=descriptors, check=True)
    assert names_in(tmp_path) == ["in.onnx", "out.onnx", "weights"]
    np.testing.assert_array_equal(weight_of(tmp_path / "out.onnx"), WEIGHT)


def test_a_model_may_look_like_another_format():
    model = adder()
    model.producer_name = "ORTModule"
    assert model.SerializeToString()[4:8] == b"ORTM"
    assert command.optimize(model).producer_name == "ORTModule"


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
