"""The C API, called as another language would. examples/c_caller.c calls it from C."""

import ctypes
import json
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p

import onnx
import onnx.parser
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

import command
from built import BUILD

OK, FALLS_SHORT, BAD_INPUT, CANCELLED = range(4)
PROGRESS = CFUNCTYPE(c_int, c_void_p, c_char_p, c_double)
EVALUATE = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p)

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18]>
    g (float[N] x) => (float[N] y) <float c = {0}> {
        a = Identity(x)  w = Cos(c)  y = Add(a, w)
    }""")
BYTES = (MODEL.SerializeToString(), c_size_t(MODEL.ByteSize()))

library = ctypes.CDLL(BUILD / "libonnxfold_c.so")
library.onnxfold_message.restype = library.onnxfold_report.restype = c_char_p
library.onnxfold_model.restype = c_void_p
library.onnxfold_model.argtypes = (c_void_p, POINTER(c_size_t))
library.onnxfold_add_output.argtypes = (c_void_p, c_char_p, c_size_t)


class Options(ctypes.Structure):
    """The first version, and one member that no version has."""

    _fields_ = (
        ("size", c_size_t),
        ("json", c_char_p),
        ("user_data", c_void_p),
        ("progress", PROGRESS),
        ("evaluate", EVALUATE),
        ("from_the_future", c_size_t),
    )


class Call:
    def __init__(self, function, *arguments, size=Options.from_the_future.offset, **options):
        result, length = c_void_p(), c_size_t()
        self.status = getattr(library, f"onnxfold_{function}")(
            *arguments, ctypes.byref(Options(size, **options)), ctypes.byref(result)
        )
        self.message = library.onnxfold_message(result).decode()
        self.report = json.loads(library.onnxfold_report(result) or "null")
        data = library.onnxfold_model(result, length)
        self.model = data and onnx.load_from_string(ctypes.string_at(data, length.value))
        library.onnxfold_free(result)


def test_bytes_and_files_give_the_same(tmp_path):
    call = Call("optimize_bytes", *BYTES, json=b'{"dims": {"N": 3}}')
    assert (call.status, call.message) == (OK, "")
    assert call.report["after"]["ops"] == {"Add": 1, "Cos": 1}
    path = tmp_path / "model.onnx"
    onnx.save(MODEL, path)
    assert Call("inspect_file", bytes(path)).report == command.inspect(MODEL)
    assert Call("inspect_bytes", *BYTES).report == command.inspect(MODEL)
    assert Call("optimize_file", bytes(path), bytes(path), json=b'{"dims": {"N": 3}}').status == OK
    assert onnx.load(path) == call.model
    assert library.onnxfold_optimize_file(bytes(path), bytes(path), None, None) == OK


def test_the_caller_evaluates_constants():
    @EVALUATE
    def evaluate(_, model, size, outputs):
        for value in ReferenceEvaluator(ctypes.string_at(model, size)).run(None, {}):
            tensor = numpy_helper.from_array(value).SerializeToString()
            library.onnxfold_add_output(outputs, tensor, len(tensor))
        return 0

    graph = Call("optimize_bytes", *BYTES, evaluate=evaluate).model.graph
    assert [node.op_type for node in graph.node] == ["Add"]
    assert numpy_helper.to_array(graph.initializer[0]) == 1


def test_check_falls_short_with_its_findings():
    profile = json.dumps({"target": json.dumps({"version": 1, "lacks": ["Cos"]})})
    call = Call("check_bytes", *BYTES, json=profile.encode())
    assert call.status == FALLS_SHORT
    assert [finding["op"] for finding in call.report["findings"]] == ["Cos"]


@pytest.mark.parametrize(
    ("model", "options", "status", "cause"),
    [
        (BYTES, {"json": b'{"static": true}'}, FALLS_SHORT, "static"),
        (BYTES, {"json": b"{"}, BAD_INPUT, "not JSON"),
        (BYTES, {"size": 0}, BAD_INPUT, "ONNXFOLD_OPTIONS_INIT"),
        (BYTES, {"size": ctypes.sizeof(Options)}, OK, ""),
        (BYTES, {"size": ctypes.sizeof(Options), "from_the_future": 1}, BAD_INPUT, "not have"),
        (BYTES, {"progress": PROGRESS(lambda _, stage, __: stage == b"save")}, CANCELLED, "cancel"),
        ((None, c_size_t(9)), {}, BAD_INPUT, "NULL"),
        ((None, c_size_t(0)), {}, BAD_INPUT, "empty"),
    ],
)
def test_statuses(model, options, status, cause):
    call = Call("optimize_bytes", *model, **options)
    assert call.status == status
    assert cause in call.message
    assert (call.model is not None) == (status == OK)
