"""The Python package."""

import json
import signal
import sys
import threading
import typing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import numpy_helper

import command
from built import BUILD, onnxfold, run

SELECT = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18]>
    g (float[N,2] x, bool[N] mask) => (float[?,2] rows, float[N,2] all) <float[2] c = {1, 2}> {
        copy = Identity(x)  w = Cos(c)  all = Mul(copy, w)  rows = Compress<axis = 0>(all, mask)
    }""")
STATIC = {"static": True, "dims": {"N": 4}}
FEED = {"x": np.arange(8, dtype=np.float32).reshape(4, 2), "mask": np.array([0, 1, 1, 0], bool)}


def session(model):
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])


@pytest.fixture
def path(tmp_path):
    onnx.save(SELECT, tmp_path / "módel 1.onnx")
    return tmp_path / "módel 1.onnx"


def test_every_form_of_a_model_gives_what_the_command_gives(path, tmp_path):
    report = tmp_path / "report.json"
    expected = command.optimize(SELECT, "--static", "--dim=N=4", "--json", report)
    assert "Cos" not in {node.op_type for node in expected.graph.node}
    data = path.read_bytes()
    for model in SELECT, data, bytearray(data), memoryview(data), path, str(path):
        for output in None, tmp_path / "out.onnx":
            result = onnxfold.optimize(model, output, static=True, dims={"N": np.int64(4)})
            assert result.model == expected
            assert onnx.load_from_string(result.serialized) == expected
            assert result.report == json.loads(report.read_bytes())
            assert result.path == output
    assert SELECT.SerializeToString() == data


@pytest.mark.parametrize("unknown_in", ["model", "graph", "node", "initializer"])
def test_a_large_proto_arrives_whole(unknown_in):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 18], doc_string: "text">
        g (float[1] x) => (float[1100000] y) <float one = {1}> {
            a = Add(x, w)  y = Max(a, one)
        }""")
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.arange(1_100_000, dtype=np.float32), "w"))
    parts = {"model": model, "graph": graph, "node": graph.node[0]}
    unknown_field = b"\xfa\x3f\x06future"
    parts.get(unknown_in, graph.initializer[1]).MergeFromString(unknown_field)
    result = onnxfold.optimize(model).serialized
    assert result == onnxfold.optimize(model.SerializeToString()).serialized
    assert unknown_field in result


def test_a_file_is_optimized_without_importing_onnx(path):
    script = f"""import sys, onnxfold
onnxfold.optimize({str(path)!r}, output={str(path)!r})
print(sys.modules.keys() & {{"onnx", "onnxruntime", "numpy"}})"""
    assert run(sys.executable, "-c", script, cwd=BUILD / "python") == "set()\n"


def test_external_data_is_inlined_from_a_path_and_referred_to_from_memory(tmp_path):
    weight = np.arange(1000, dtype=np.float32)
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 18]>
        g (float[1000] x) => (float[1000] y) { y = Add(x, w) }""")
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    assert onnxfold.optimize(tmp_path / "m.onnx").model.graph.initializer[0].raw_data == bytes(
        weight
    )

    written = onnxfold.optimize(tmp_path / "m.onnx", tmp_path / "out.onnx")
    assert bytes(weight) in written.serialized

    bare = onnx.load(tmp_path / "m.onnx", load_external_data=False)
    for folder in None, tmp_path:
        (kept,) = onnxfold.optimize(bare, external_data_dir=folder).model.graph.initializer
        assert not kept.raw_data
        np.testing.assert_array_equal(numpy_helper.to_array(kept, str(tmp_path)), weight)


def test_inspect_and_check(path):
    assert onnxfold.inspect(SELECT) == command.inspect(SELECT)
    assert onnxfold.inspect(path, dims={"N": 4})["values"][-1]["bounds"] == [4, 2]
    assert "Compress" in {finding["op"] for finding in onnxfold.check(path, "tensorrt")}
    assert onnxfold.check(onnxfold.optimize(path, **STATIC).model, target="tensorrt") == []
    own = {"version": 1, "lacks": ["Cos"]}
    assert [finding["op"] for finding in onnxfold.check(SELECT, own)] == ["Cos"]
    with pytest.raises(onnxfold.OptionError, match="only optimize"):
        onnxfold.inspect(path, static=True)


def test_verify_is_true_only_for_equal_models(path):
    result = onnxfold.optimize(path, verify={"seed": 7}, **STATIC)
    assert result.report["verification"]["seed"] == 7
    assert result.serialized == onnxfold.optimize(path, **STATIC).serialized
    assert [t["outcome"] for t in onnxfold.verify(SELECT, result, data=FEED)["trials"]] == [
        "matched"
    ]

    other = onnx.ModelProto.FromString(SELECT.SerializeToString())
    other.graph.initializer[0].float_data[0] = 1.01
    verification = onnxfold.verify(path, other, data=[FEED])
    assert not verification
    assert verification["verdict"] == "mismatch"
    assert onnxfold.verify(path, other, data=[FEED], rtol=0.1, atol={"a*": 0.1})
    with pytest.raises(onnxfold.OptionError, match='"trials" must be'):
        onnxfold.verify(path, path, trials="many")
    with pytest.raises(onnxfold.Error, match="pip install onnxruntime"):
        onnxfold.verify(path, path, onnxruntime=path)


def test_a_result_that_fails_verification_is_not_written(tmp_path):
    everything = FEED | {"mask": np.ones(4, bool)}
    with pytest.raises(onnxfold.VerificationError, match=r"^overflow") as caught:
        onnxfold.optimize(
            SELECT, tmp_path / "out", verify={"data": everything}, max_rows={"rows": 1}, **STATIC
        )
    assert not caught.value.verification.passed
    assert not list(tmp_path.iterdir())


def test_unpad_gives_the_outputs_of_the_original():
    expected = session(SELECT.SerializeToString()).run(None, FEED)
    result = onnxfold.optimize(SELECT, **STATIC)
    static = session(result.serialized)
    padded = static.run(None, FEED)
    assert padded[0].shape == (4, 2)
    for model in static, result, result.model, result.serialized:
        np.testing.assert_equal(onnxfold.unpad(model, padded), expected)
    some = {"rows": padded[0], "rows_count": padded[2]}
    np.testing.assert_equal(onnxfold.unpad(static, some), {"rows": expected[0]})
    with pytest.raises(onnxfold.InvalidInputError, match="rows_count"):
        onnxfold.unpad(static, {"rows": padded[0]})
    np.testing.assert_equal(onnxfold.unpad(SELECT, expected), expected)


def test_unpad_refuses_to_lose_rows():
    static = session(onnxfold.optimize(SELECT, **STATIC, max_rows={"rows": 2}).serialized)
    assert len(onnxfold.unpad(static, static.run(None, FEED))) == 2
    with pytest.raises(onnxfold.RowOverflowError):
        onnxfold.unpad(static, static.run(None, FEED | {"mask": np.ones(4, bool)}))


@pytest.mark.parametrize(
    ("model", "options", "error", "cause"),
    [
        ("absent.onnx", {}, FileNotFoundError, "absent.onnx"),
        (b"", {}, onnxfold.InvalidInputError, "empty"),
        (b"\xff" * 99, {}, onnxfold.InvalidInputError, "not an ONNX model"),
        (SELECT.graph, {}, TypeError, "GraphProto"),
        (SELECT, {"statik": True}, TypeError, 'did you mean "static"'),
        (SELECT, {"dims": {"N": 1.5}}, onnxfold.OptionError, "whole number"),
        (SELECT, {"dims": {"M": 1}}, ValueError, 'no input has a dim "M"'),
        (SELECT, {"max_rows": {"rows": 1}}, ValueError, "^max_rows needs static"),
        (SELECT, {"static": True}, onnxfold.ObstacleError, "input_shapes"),
        (SELECT, {"progress": lambda *_: False}, onnxfold.CancelledError, "cancelled"),
    ],
)
def test_errors_name_their_cause_and_write_nothing(model, options, error, cause, tmp_path):
    with pytest.raises(error, match=cause) as caught:
        onnxfold.optimize(model, tmp_path / "out.onnx", **options)
    assert isinstance(caught.value, onnxfold.Error)
    assert not list(tmp_path.iterdir())


def test_progress_is_told_of_each_stage_and_may_raise():
    stages = {}
    onnxfold.optimize(SELECT, progress=stages.__setitem__, **STATIC)
    assert list(stages) == ["load", "simplify", "make static", "finish", "save"]
    # A shell starts background jobs with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            onnxfold.optimize(SELECT, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    finally:
        signal.signal(signal.SIGINT, previous)


def test_other_threads_run_meanwhile(tmp_path):
    """The model comes through a pipe, which only another Python thread can fill."""
    pipe = tmp_path / "pipe"
    run("mkfifo", pipe)
    writer = threading.Timer(0.1, pipe.write_bytes, [SELECT.SerializeToString()])
    writer.start()
    assert onnxfold.optimize(pipe).model == onnxfold.optimize(SELECT).model


def test_threads_get_the_same_results():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: onnxfold.optimize(SELECT, **STATIC).serialized, range(16))
    assert len(set(results)) == 1


def test_each_keyword_is_an_option_of_the_command():
    keywords = typing.get_type_hints(onnxfold.options.Options)
    usage = run(command.ONNXFOLD, "--help")
    assert {"static", "dims", "target"} <= keywords.keys()
    for keyword in keywords:
        assert "--" + keyword.replace("_", "-").removesuffix("s") in usage


def test_the_package_and_its_example_pass_a_type_checker():
    """Here and not in tools/lint, since the build writes one of the modules."""
    example = command.REPOSITORY / "examples/pytorch/export_static.py"
    run("mypy", BUILD / "python/onnxfold", example, cwd=command.REPOSITORY)


def test_a_name_may_hold_a_comma():
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 18]>
        g (float[2] x) => (float[2] y) { "a,b" = Relu(x)  c = Exp("a,b")  y = Neg(c) }""")
    cut = command.optimize(model, "--outputs", r"a\,b,c")
    assert [output.name for output in cut.graph.output] == ["a,b", "c"]
    assert cut == onnxfold.optimize(model, outputs=["a,b", "c"]).model
