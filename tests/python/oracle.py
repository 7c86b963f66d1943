"""What must hold between a model and its optimized form, as assertions."""

import json
from collections import Counter

import numpy as np
import onnx

import command
import runtime
from cases import required_inputs

DATA_DEPENDENT_OPS = {"NonZero", "Compress", "Unique", "NonMaxSuppression"}
VALID_ROWS_KEY = "onnxfold.valid_rows"

# The inputs whose contents decide the shape of the output.
SHAPE_OPERANDS = {
    "ConstantOfShape": {0},
    "Expand": {1},
    "OneHot": {1},
    "Pad": {1, 3},
    "Range": {0, 1, 2},
    "Reshape": {1},
    "Resize": {2, 3},
    "Slice": {1, 2, 3, 4},
    "Split": {1},
    "Squeeze": {1},
    "Tile": {1},
    "TopK": {1},
    "Unsqueeze": {1},
}


def all_graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_graphs(attribute.g)


def all_nodes(model):
    return [node for graph in all_graphs(model.graph) for node in graph.node]


def op_counts(model):
    return Counter(node.op_type for node in all_nodes(model) if node.op_type != "Constant")


def node_list(model):
    """The nodes in a form that compares, and prints, well."""
    return [
        (
            node.op_type,
            list(node.input),
            list(node.output),
            sorted(
                onnx.helper.printable_attribute(a) for a in node.attribute if not a.HasField("g")
            ),
        )
        for node in all_nodes(model)
    ]


def assert_same_value(name, expected, actual, rtol=2e-4, atol=None):
    """Same type and shape, and the same elements but for rounding. NaN equals NaN.

    By default `atol` follows the typical magnitude, which one huge element cannot inflate.
    """
    if expected is None:
        assert actual is None, f"{name} should be an empty optional"
        return
    if isinstance(expected, list):
        assert isinstance(actual, list), f"{name} should be a sequence"
        assert len(actual) == len(expected), f"{name} has {len(actual)} of {len(expected)} items"
        for position, pair in enumerate(zip(expected, actual, strict=True)):
            assert_same_value(f"{name}[{position}]", *pair, rtol, atol)
        return

    expected, actual = np.asarray(expected), np.asarray(actual)
    if expected.dtype.kind in "OU":
        expected, actual = expected.astype(str).astype(object), actual.astype(str).astype(object)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (
        f"{name} is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    )
    if "float" not in expected.dtype.name:
        np.testing.assert_array_equal(actual, expected, err_msg=name)
        return
    half_precision = expected.dtype.itemsize == 2
    expected, actual = expected.astype(np.float64), actual.astype(np.float64)
    if atol is None:
        magnitudes = np.abs(expected[np.isfinite(expected)])
        atol = 1e-5 + (1e-4 * np.median(magnitudes) if magnitudes.size else 0)
    if half_precision:
        rtol, atol = max(rtol, 1e-2), max(atol, 1e-3)
    np.testing.assert_allclose(actual, expected, rtol, atol, equal_nan=True, err_msg=name)


def assert_same_outputs(expected, actual, **tolerances):
    assert list(actual) == list(expected), f"the outputs are {list(actual)}, not {list(expected)}"
    for name in expected:
        assert_same_value(name, expected[name], actual[name], **tolerances)


def checker_error(model, full_check):
    try:
        onnx.checker.check_model(model, full_check)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return error
    return None


def assert_as_valid(original, result):
    """The result passes every level of the checker that the original passes."""
    for full_check in (False, True):
        if error := checker_error(result, full_check):
            assert checker_error(original, full_check), f"the result is invalid: {error}"
            return


def assert_same_interface(original, result):
    """Inputs, outputs and opset stay; a static result also has its counts as last outputs."""

    def signature(infos):
        return [(info.name, info.type.tensor_type.elem_type) for info in infos]

    def opsets(model):
        return {o.version for o in model.opset_import if o.domain in ("", "ai.onnx")}

    inputs = signature(required_inputs(result))
    assert inputs == signature(required_inputs(original)), f"the inputs became {inputs}"
    outputs, kept = signature(result.graph.output), len(original.graph.output)
    assert outputs[:kept] == signature(original.graph.output), f"the outputs became {outputs}"
    counts = {axis["count"] for axes in valid_rows(result).values() for axis in axes}
    assert {name for name, _ in outputs[kept:]} == counts, f"the outputs became {outputs}"
    if opsets(original):
        assert opsets(result) <= opsets(original), f"the opset became {opsets(result)}"


def assert_fixed_point(result):
    """A second run changes nothing."""
    first, second = node_list(result), node_list(command.optimize(result))
    assert first == second, (
        f"a second run removed {[node for node in first if node not in second]} "
        f"and added {[node for node in second if node not in first]} (if neither, it reordered)"
    )


def valid_rows(model):
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    return json.loads(metadata.get(VALID_ROWS_KEY, "{}"))


def trim_padding(model, outputs):
    """What the original would return: no counts, and each padded output cut to its count."""
    trimmed = dict(outputs)
    for name, axes in valid_rows(model).items():
        for entry in axes:
            count, axis = outputs[entry["count"]], entry["axis"]
            assert (count.dtype, count.shape) == (np.int64, ()), f"{entry['count']} is no int64[]"
            assert 0 <= count <= trimmed[name].shape[axis], f"{entry['count']} is {count}"
            trimmed[name], padding = np.split(trimmed[name], [count], axis)
            assert not padding.any(), f"the padding of {name} is not zero"
            trimmed.pop(entry["count"], None)
    return trimmed


def constant_shapes(graph):
    """The shapes that `graph` declares, where every dim is a constant."""
    shapes = {}
    for info in [*graph.input, *graph.value_info, *graph.output]:
        tensor = info.type.tensor_type
        dims = [d.dim_value if d.HasField("dim_value") else -1 for d in tensor.shape.dim]
        if tensor.HasField("shape") and all(dim >= 0 for dim in dims):
            shapes[info.name] = tuple(dims)
    return shapes


def assert_static(model, feeds):
    """Every tensor has a constant shape, declared truly, and no shape is decided at run time."""
    left = DATA_DEPENDENT_OPS & set(op_counts(model))
    assert not left, f"{sorted(left)} left in a static result"

    graphs = list(all_graphs(model.graph))
    constants = {tensor.name for graph in graphs for tensor in graph.initializer}
    constants |= {node.output[0] for node in all_nodes(model) if node.op_type == "Constant"}
    for graph in graphs:
        shapes = constant_shapes(graph)
        computed = [name for node in graph.node for name in node.output if name]
        for name in [*(info.name for info in graph.input), *computed]:
            assert name in shapes or name in constants, f"{name} has no constant shape"
        for node in graph.node:
            for position, name in enumerate(node.input):
                if name and position in SHAPE_OPERANDS.get(node.op_type, ()):
                    assert name in constants, f"{node.op_type} takes its shape from {name}"

    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    inner = {name for node in model.graph.node for name in node.output}
    inner -= {info.name for info in model.graph.output}
    exposed.graph.output.extend(info for info in model.graph.value_info if info.name in inner)
    declared = constant_shapes(model.graph)
    for outputs in runtime.run(exposed, feeds):
        for name, value in outputs.items():
            assert value.shape == declared.get(name), (
                f"{name} is {value.shape} but declared {declared.get(name)}"
            )


def assert_equivalent(original, result, feeds, **tolerances):
    """The result is a valid stand-in for the original on these feeds, padding aside."""
    assert_same_interface(original, result)
    assert_as_valid(original, result)
    runs = zip(runtime.run(original, feeds), runtime.run(result, feeds), strict=True)
    for feed, (expected, actual) in zip(feeds, runs, strict=True):
        try:
            assert_same_outputs(expected, trim_padding(result, actual), **tolerances)
        except AssertionError as error:
            raise AssertionError(f"with inputs of {shapes_of(feed)}: {error}") from None


def shapes_of(feed):
    return {name: value.shape for name, value in feed.items()}


def feeds_shaped_like_first(feeds):
    """The feeds that a model pinned to the first one accepts."""
    return [feed for feed in feeds if shapes_of(feed) == shapes_of(feeds[0])]
