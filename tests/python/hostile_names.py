"""A model whose every name tries to be markup, a control sequence or bad UTF-8."""

from pathlib import Path

from onnx import TensorProto, helper

from zoos import write

MARKUP = "</title></svg><script>alert(1)</script><img src=x onerror=alert(1)>\"'&amp;]]>"
MARKUP += "|`*a*`[b](c)_d_{{ 1 }}"
# In a model, `~~` stands for two bytes that are not UTF-8.
CONTROLS = "\x1b[2J\x07\n::error::\u009b\u202e\uffff~~"
SHOWN_CONTROLS = r"\x1b[2J\x07\x0a::error::\u009b\u202e\uffff\xff\xc3"
NAME = MARKUP + CONTROLS
SHOWN = MARKUP + SHOWN_CONTROLS


def write_hostile_model(path: Path) -> Path:
    """It has a node to remove, and an output for --static to pad."""
    x, a, mask, y = (f"{prefix}{NAME}" for prefix in "xamy")
    nodes = [
        helper.make_node("Identity", [x], [a], name=NAME),
        helper.make_node("Greater", [a, "zero"], [mask]),
        helper.make_node("Compress", [a, mask], [y], name="c" + NAME),
    ]
    graph = helper.make_graph(
        nodes,
        NAME,
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, [6])],
        [helper.make_tensor_value_info(y, TensorProto.FLOAT, [NAME])],
        [helper.make_tensor("zero", TensorProto.FLOAT, [], [0])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return write(path, model.SerializeToString().replace(b"~~", b"\xff\xc3"))


def write_hostile_zoo(folder: Path) -> str:
    """Two files with such names, of which one is broken. Returns how the names' stem is shown."""
    stem = NAME.replace("/", "").replace("~~", "\udcff\udcc3")
    write_hostile_model(folder / f"{stem}.onnx")
    write(folder / f"{stem} broken.onnx", b"\xff" * 9)
    return SHOWN.replace("/", "")
