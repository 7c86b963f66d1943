"""Models as text and as JSON, in and out."""

import codecs

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import command
from files import WEIGHT, adder, assert_refused, parse, run, save_with_data, weight_of

pytestmark = pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")

FORMS = ["onnxtxt", "textproto", "json"]
SAVINGS = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "blank lines": lambda text: f"\n \n\t{text}\n\n".encode(),
}


def text_of(model, form):
    return onnx.serialization.registry.get(form).serialize_proto(model).decode()


def optimized(contents):
    return run("/dev/stdin", "/dev/stdout", input=contents, check=True).stdout


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMS)
def test_text_reads_as_the_binary_form_however_it_is_saved(form, saving):
    model = parse('g (float[2] "größe") => (float[2] y) { a = Identity("größe") y = Neg(a) }')
    model.doc_string = "two\nlines, 两行"
    assert optimized(SAVINGS[saving](text_of(model, form))) == optimized(model.SerializeToString())


@pytest.mark.parametrize("form", FORMS)
def test_the_extension_of_out_chooses_its_form_and_numbers_stay_exact(tmp_path, form):
    arrays = [
        np.array([0.1, 1 / 3, -0.0, 3.4028235e38, -np.inf, 16_777_216], np.float32),
        np.array([1 / 3, np.float32(0.1)], np.float64),
        np.array([-(2**63), 2**63 - 1], np.int64),
        np.array([2**64 - 1], np.uint64),
        np.array([-128], np.int8),
        np.array([True, False]),
    ]
    model = parse("g (float x) => (float y) { y = Elu<alpha = -0.0>(x) }")
    for number, array in enumerate(arrays):
        model.graph.initializer.append(numpy_helper.from_array(array, f"/w:{number}"))
        model.graph.output.add(name=f"/w:{number}")
    onnx.save(model, tmp_path / "in.onnx")
    command.onnxfold(tmp_path / "in.onnx", tmp_path / f"out.{form}")
    result = onnx.load(tmp_path / f"out.{form}").graph
    kept = [numpy_helper.to_array(each).tobytes() for each in result.initializer]
    assert kept == [array.tobytes() for array in arrays]
    assert np.signbit(result.node[0].attribute[0].f)


@pytest.mark.parametrize("form", FORMS)
def test_text_may_have_external_data(tmp_path, form):
    save_with_data(tmp_path / "in.onnx", "weights")
    for source, result in [("in.onnx", f"out.{form}"), (f"out.{form}", "back.onnx")]:
        command.onnxfold(tmp_path / source, tmp_path / result)
        np.testing.assert_array_equal(weight_of(tmp_path / result), WEIGHT)


def test_text_can_be_verified(tmp_path):
    onnx.save(adder(), tmp_path / "in.textproto")
    command.onnxfold(tmp_path / "in.textproto", tmp_path / "out.json", "--verify")
    command.onnxfold("verify", tmp_path / "in.textproto", tmp_path / "out.json")


@pytest.mark.parametrize("form", FORMS)
def test_an_exported_model_survives_being_text(tmp_path, form):
    source = command.REPOSITORY / "models/select_torchscript/model.onnx"
    command.onnxfold(source, tmp_path / "direct.onnx")
    command.onnxfold(source, tmp_path / f"out.{form}")
    direct, text = (onnx.load(tmp_path / name) for name in ["direct.onnx", f"out.{form}"])
    assert [node.output for node in text.graph.node] == [node.output for node in direct.graph.node]


def test_what_a_form_cannot_hold_is_refused_and_not_dropped(tmp_path):
    source, result = tmp_path / "in.onnx", tmp_path / "out.onnxtxt"
    onnx.save(adder(numpy_helper.from_array(WEIGHT.astype(np.float16), "w")), source)
    assert_refused([source, result], 'float16 tensor "w"', ".textproto")
    model = adder()
    model.graph.quantization_annotation.add(tensor_name="y")
    onnx.save(model, source)
    assert_refused([source, result], "quantization_annotation")
    assert not result.exists()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"<ir_version: 10>\ng (float x) => (float y) {\n y = Neg(x\n}", "line: 4"),
        (b"<ir_version: 99999999999999999999>", "number"),
        (b"<ir_version: 10> g (" + b"seq(" * 100_000, "limit of 30"),
        (b"ir_version: 10\ngraph {\n nod {}\n}", "line 3"),
        (b"ir_version: 10 graph {" + b"node { attribute { g {" * 10_000, "too deep"),
        (b'{"ir_version": 10, "graph": ' + b'{"node": [{"attribute": [{"g": ' * 10_000, "deep"),
        (b'{"ir_version": 10, "graph": {', "JSON"),
        (b'{"architectures": ["BertModel"]}', "architectures"),
        ('ir_version: 10\ndoc_string: "größe"\n'.encode("cp1252"), "line 2 is neither UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_text_is_refused_with_its_cause(contents, cause):
    assert_refused(["inspect", "/dev/stdin"], cause, input=contents)
