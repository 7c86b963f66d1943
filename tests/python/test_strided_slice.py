"""StridedSlice in and out, against NumPy's indexing."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import command
import oracle
import runtime
from strided_slices import INT64, TENSORFLOW, Batch, decode, keys, ranges

EMIT = "--emit-strided-slice"
INT32 = np.iinfo(np.int32)
EVERY_RANGE = ranges(range(-5, 6), (-3, -2, -1, 1, 2, 3))
SOME_RANGES = ranges((-4, -2, -1, 0, 1, 3), (-2, -1, 1, 2))
MIXED = [slice(None, None, 1), slice(1, None, 1), slice(-2, None, -2), 0, -1]


def assert_indexes_as_numpy(batch, result, shapes):
    onnx.checker.check_model(result, full_check=True)
    feeds = [batch.feed(shape) for shape in shapes]
    for feed, outputs in zip(feeds, runtime.run(result, feeds), strict=True):
        assert outputs.keys() == batch.keys.keys()
        for name, actual in outputs.items():
            expected = batch.expected(name, feed["x"])
            assert np.array_equal(actual, expected), f"{batch.keys[name]} of {feed['x'].shape}"


def assert_lowers(batch, shapes, *options):
    result = command.optimize(batch.model(), *options)
    assert [(o.domain, o.version) for o in result.opset_import] == [("", batch.opset)]
    assert_indexes_as_numpy(batch, result, shapes)
    return result


def sizes(extent):
    return [(n,) for n in range(5)] if extent == "N" else [(extent,)]


@pytest.mark.parametrize("extent", [0, 1, 4, "N"])
def test_lowers_every_range_of_a_vector(extent):
    batch = Batch([extent])
    for entry in EVERY_RANGE:
        batch.add_strided_slice((entry,))
    assert set(oracle.op_counts(assert_lowers(batch, sizes(extent)))) <= {
        "Gather",
        "Identity",
        "Slice",
        "Split",
    }


@pytest.mark.parametrize(("dtype", "limits"), [(np.int32, INT32), (np.int64, INT64)])
@pytest.mark.parametrize("computed", [(), (0, 1), (0, 1, 2)])
def test_lowers_extreme_operands(dtype, limits, computed):
    batch = Batch(["N"])
    for entry in ranges((limits.min, 1, INT32.max, limits.max), (-limits.max, -1, 1, limits.max)):
        batch.add_strided_slice((entry,), dtype, computed)
    assert_lowers(batch, sizes("N"))


@pytest.mark.parametrize(
    ("extent", "computed", "opset"),
    [
        ("N", (0,), 18),
        ("N", (0, 1), 10),
        (3, (0, 1), 13),
        ("N", (0, 1, 2), 11),
        ("N", (), 9),
        ("N", (0, 1, 2), 9),
        (3, (), 7),
    ],
)
def test_lowers_computed_operands_and_at_old_opsets(extent, computed, opset):
    batch = Batch([extent], opset)
    for entry in SOME_RANGES:
        batch.add_strided_slice((entry,), np.int32, computed)
    assert_lowers(batch, sizes(extent))


@pytest.mark.parametrize(
    ("dims", "computed", "longest"),
    [((), (), 3), ((2, 3), (), 4), (("A", 1, "B"), (), 3), (("A", 3, "B"), (0, 1), 3)],
)
def test_lowers_every_combination_of_masks(dims, computed, longest):
    batch = Batch(dims)
    for key in keys(MIXED, len(dims), longest):
        batch.add_strided_slice(key, computed=computed)
    extents = ({"A": 1, "B": 1}, {"A": 2, "B": 4})
    assert_lowers(batch, [[known.get(dim, dim) for dim in dims] for known in extents])


def test_lowers_over_an_unknown_rank():
    batch = Batch([2, 3, 4])
    for key in keys(MIXED[1:4], 3, 3):
        batch.add_strided_slice(key)
        batch.add_strided_slice(key, computed=(0, 1, 2) if ... in key else (0,))
    model = batch.model()
    model.graph.input[0].type.tensor_type.ClearField("shape")
    feed = batch.feed([2, 3, 4])
    for name, actual in runtime.run(command.optimize(model), [feed])[0].items():
        assert np.array_equal(actual, batch.expected(name, feed["x"])), batch.keys[name]


def parse(text, imports='"" : 18'):
    return onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> {text}")


def tail_of(source, domain):
    """source[1:], from the constants of ONES."""
    return f"{domain}{'.' if domain else ''}StridedSlice <end_mask = 1> ({source}, one, one, one)"


ONES = "one = Constant <value = int32[1] {1}> ()"
X = np.arange(4, dtype=np.float32)


@pytest.mark.parametrize("options", [(), ("--opset=21",), ("--static",)])
@pytest.mark.parametrize(
    ("domain", "imports"), [(TENSORFLOW, f', "{TENSORFLOW}" : 1'), ("my.ops", ""), ("", "")]
)
def test_lowers_each_form_in_subgraphs_and_functions(domain, imports, options):
    model = parse(
        f"""g (float[4] x, bool c) => (float[2] y) {{
              {ONES}
              t = local.Tail(x)
              y = If (c) <then_branch = a () => (float[] p) {{ p = {tail_of("t", domain)} }},
                          else_branch = b () => (float[] q) {{ n = Neg(t)
                                                               q = {tail_of("n", domain)} }}>
            }}
            <domain: "local", opset_import: ["" : 18 {imports}]>
            Tail (x) => (y) {{ {ONES} y = {tail_of("x", domain)} }}""",
        f'"" : 18, "local" : 1 {imports}',
    )
    result = command.optimize(model, *options)
    onnx.checker.check_model(result, full_check=True)
    outputs = runtime.run(result, [{"x": X, "c": np.array(c)} for c in (True, False)])
    assert [output["y"].tolist() for output in outputs] == [[2, 3], [-2, -3]]


@pytest.mark.parametrize("options", [(), ("--keep-functions",), ("--keep-functions", EMIT)])
@pytest.mark.parametrize("domain", [TENSORFLOW, "onnxfold"])
def test_a_function_of_that_name_keeps_its_meaning(domain, options):
    model = parse(
        f"""g (float[4] x) => (float[4] y, float[3] z) {{
              {ONES}
              y = {tail_of("x", domain)}
              end = Constant <value = int32[1] {{9}}> ()
              z = Slice(x, one, end)
            }}
            <domain: "{domain}", opset_import: ["" : 18]>
            StridedSlice <end_mask> (x, begin, end, strides) => (y) {{ y = Neg(x) }}""",
        f'"" : 18, "{domain}" : 1',
    )
    oracle.assert_equivalent(model, command.optimize(model, *options), [{"x": X}])


@pytest.mark.parametrize("computed", [(), (0, 1), (0, 1, 2)])
def test_static_pads_a_strided_slice_of_selected_rows(computed):
    batch = Batch([5])
    batch.nodes += parse("""g (float[5] x) => (float[N] rows) {
        limit = Constant <value = float {0}> ()
        mask = Greater(x, limit)
        rows = Compress(x, mask) }""").graph.node
    for entry in ranges((-3, 1), (-2, 1)):
        batch.add_strided_slice((entry, None), computed=computed)
        batch.nodes[-1].input[0] = "rows"
    result = command.optimize(batch.model(), "--static")
    feeds = [batch.feed([5]) for _ in range(6)]
    for count, feed in enumerate(feeds):
        feed["x"][[3, 0, 4, 1, 2][count:]] *= -1
    oracle.assert_static(result, feeds)
    for feed, outputs in zip(feeds, runtime.run(result, feeds), strict=True):
        for name, actual in oracle.trim_padding(result, outputs).items():
            assert np.array_equal(actual, batch.expected(name, feed["x"][feed["x"] > 0]))


def assert_emits(batch, shapes, *options):
    """The bodies compute what the original does, and so do the masks as TensorFlow reads them."""
    model = batch.model()
    result = command.optimize(model, EMIT, *options)
    onnx.checker.check_model(result, full_check=True)
    assert all(f.domain.startswith("onnxfold") and not f.overload for f in result.functions)
    feeds = [batch.feed(shape) for shape in shapes]
    constants = {t.name: numpy_helper.to_array(t) for t in result.graph.initializer}
    # ONNX infers one element for a reversed empty axis, which would stop the original.
    model.graph.input[0].type.tensor_type.ClearField("shape")
    runs = zip(feeds, runtime.run(model, feeds), runtime.run(result, feeds), strict=True)
    for feed, expected, actual in runs:
        values = feed | constants
        for node in result.graph.node:
            if node.op_type == "StridedSlice" and node.input[0] in values:
                values[node.output[0]] = values[node.input[0]][decode(node, constants)]
        for name, value in expected.items():
            assert np.array_equal(actual[name], value), batch.keys[name]
            assert np.array_equal(values.get(name, value), value), batch.keys[name]
    return result


def assert_one_node_for_each_run(result):
    assert set(oracle.op_counts(result)) <= {"StridedSlice", "Identity"}
    assert {n.input[0] for n in result.graph.node if n.op_type == "StridedSlice"} == {"x"}


@pytest.mark.parametrize("extent", [1, 4, "N"])
def test_emits_every_range_of_a_vector(extent):
    batch = Batch([extent])
    for entry in EVERY_RANGE:
        batch.add_run((entry, None))
    result = assert_emits(batch, sizes(extent))
    if extent != "N":
        assert_one_node_for_each_run(result)
        return
    # Only where the start may lie in front of the axis does Slice differ from StridedSlice.
    constants = {t.name: numpy_helper.to_array(t) for t in result.graph.initializer}
    for node in result.graph.node:
        if node.op_type == "Slice":
            start, end, _, step = (constants[name] for name in node.input[1:])
            assert max(start + 1, end, step) < 0


@pytest.mark.parametrize(
    ("dims", "opset"), [((3, 1, 4), 18), (("A", 3, "B"), 13), (("A", 3), 11), (("A", 3), 7)]
)
def test_emits_one_node_for_every_run(dims, opset):
    batch = Batch(dims, opset)
    entries = MIXED[:2] + MIXED[3:] + ([slice(None, None, -2)] if opset >= 10 else [])
    for key in keys(entries, len(dims), 3):
        if ... not in key:
            batch.add_run(key)
    extents = ({"A": 1, "B": 1}, {"A": 2, "B": 5})
    shapes = [[known.get(dim, dim) for dim in dims] for known in extents]
    result = assert_emits(batch, shapes)
    assert_one_node_for_each_run(result)
    assert_indexes_as_numpy(batch, result, shapes)

    assert oracle.op_counts(command.optimize(result, EMIT)) == oracle.op_counts(result)
    plain = command.optimize(result)
    assert not plain.functions
    assert_indexes_as_numpy(batch, plain, shapes)


@pytest.mark.parametrize("extent", [5, "N"])
def test_emits_runs_that_cut_one_axis_twice(extent):
    cuts = ranges((-2, 1), (-1, 1, 2))
    batch = Batch([extent])
    for first, second in itertools.product(cuts, cuts):
        batch.add_run((first, None), (second, 0))
    result = assert_emits(batch, sizes(extent))
    if extent != "N":
        assert_one_node_for_each_run(result)


@pytest.mark.parametrize("extent", [5, "N"])
def test_emits_an_index_into_a_range(extent):
    batch = Batch([extent])
    for entry, index in itertools.product(ranges((-4, -1, 1, 3), (-2, -1, 1, 2)), (0, 1, -1, -2)):
        if all(len(range(n)[entry]) >= 2 for n in (5, 6)):
            batch.add_run((entry,), (index,))
    shapes = [(5,), (6,)] if extent == "N" else [(5,)]
    assert_indexes_as_numpy(batch, assert_emits(batch, shapes), shapes)


def test_a_strided_slice_comes_back_as_one_node():
    batch = Batch(["A", "B"])
    for key in keys(MIXED, 2, 3):
        batch.add_strided_slice(key)
    result = command.optimize(batch.model(), EMIT)
    assert_one_node_for_each_run(result)
    assert_indexes_as_numpy(batch, result, [(1, 1), (4, 3)])


def test_emits_into_a_static_result_of_an_old_ir_version():
    model = parse(
        """g (float[5, 2] x, float[5] s) => (float[N] y) {
             limit = Constant <value = float {0}> ()
             first = Constant <value = int64 {0}> ()
             mask = Greater(s, limit)
             rows = Compress <axis = 0> (x, mask)
             y = Gather <axis = 1> (rows, first) }""",
        '"" : 11',
    )
    model.ir_version = 3
    feeds = [{"x": np.arange(10, dtype="f").reshape(5, 2), "s": np.float32([1, 0, 1, 1, 0])}]
    result = command.optimize(model, "--static", EMIT)
    assert oracle.op_counts(result)["StridedSlice"] > 0
    oracle.assert_equivalent(model, result, feeds)
    oracle.assert_static(result, feeds)
