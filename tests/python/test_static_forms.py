"""The forms that a target can choose, run where its faults are imitated in ONNX Runtime."""

import itertools
import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import command
import oracle
import runtime

UNSTABLE = {"TopK": {"stable_ties": False}}
NMS_FORMS = {
    "loop": {},
    "unrolled": {"lacks": ["Loop"]},
    "loop without a sort": {"limits": {"TopK": {"max_count": 3}}},
    "unrolled with unstable ties": {"nms": "unrolled", "limits": UNSTABLE},
    "loop with unstable ties in float16's range": {"limits": UNSTABLE, "low_precision": True},
    "loop without ArgMax": {"lacks": ["ArgMax"]},
    "native": {"nms": "native", "limits": {"NonMaxSuppression": {"pads_output": True}}},
    "native in float16's range": {"nms": "native", "low_precision": True},
}


def parse(text):
    return onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + text)


def with_faults(model, profile):
    """TopK takes the last of equal elements, and NMS pads its result, if the profile says so."""
    faulty = onnx.ModelProto()
    faulty.CopyFrom(model)
    shapes = oracle.constant_shapes(model.graph)
    limits = profile.get("limits", {})
    del faulty.graph.node[:], faulty.graph.value_info[:]
    names = (f"fault_{i}" for i in itertools.count())

    def constant(value):
        faulty.graph.initializer.append(numpy_helper.from_array(np.array(value), next(names)))
        return faulty.graph.initializer[-1].name

    def add(op, inputs, output=None, **attributes):
        faulty.graph.node.append(
            helper.make_node(op, inputs, [output or next(names)], **attributes)
        )
        return faulty.graph.node[-1].output[0]

    for original in model.graph.node:
        node = onnx.NodeProto.FromString(original.SerializeToString())
        if node.op_type == "TopK" and not limits.get("TopK", {}).get("stable_ties", True):
            axis = next((a.i for a in node.attribute if a.name == "axis"), -1)
            size = shapes[node.input[0]][axis]
            node.input[0] = add(
                "Gather", [node.input[0], constant(np.arange(size)[::-1])], axis=axis
            )
            node.output[1] = next(names)
            faulty.graph.node.append(node)
            add("Sub", [constant(size - 1), node.output[1]], original.output[1])
        elif node.op_type == "NonMaxSuppression" and "NonMaxSuppression" in limits:
            node.output[0] = next(names)
            faulty.graph.node.append(node)
            add("Pad", [node.output[0], constant([0, 0, 7, 0])], original.output[0])
        else:
            faulty.graph.node.append(node)
    return faulty


def assert_exact(model, profile, feeds):
    result = command.optimize(model, "--static", "--target", json.dumps(profile))
    oracle.assert_as_valid(model, result)
    runs = runtime.run(with_faults(result, profile), feeds)
    for expected, actual in zip(runtime.run(model, feeds), runs, strict=True):
        oracle.assert_same_outputs(expected, oracle.trim_padding(result, actual))
    return result


@pytest.mark.parametrize("form", NMS_FORMS)
@pytest.mark.parametrize(
    ("batches", "classes", "boxes", "centers", "threshold"),
    [(1, 1, 12, 0, ""), (2, 3, 9, 1, ", least"), (1, 2, 600, 0, ", least"), (1, 1, 1, 0, "")],
)
def test_nms_is_exact(form, batches, classes, boxes, centers, threshold):
    model = parse(f"""
        g (float[{batches},{boxes},4] b, float[{batches},{classes},{boxes}] s) => (int64[?,3] y)
            <int64[1] most = {{5}}, float[1] overlap = {{0.2}}, float[1] least = {{-1}}> {{
          y = NonMaxSuppression<center_point_box = {centers}>(b, s, most, overlap{threshold})
        }}""")
    random = np.random.default_rng(boxes)
    # Whole numbers give ties, boxes without area, and boxes turned around.
    feeds = [
        {
            "b": random.integers(-1, spread, (batches, boxes, 4)).astype(np.float32),
            "s": random.choice(np.float32(scores), (batches, classes, boxes)),
        }
        for spread in (2, 4, 9)
        for scores in ([-1], [-2, -1, 0, 1, 2], [-np.inf, -3, 0.5, np.inf])
    ]
    result = assert_exact(model, NMS_FORMS[form], feeds)
    ops = oracle.op_counts(result)
    assert ("NonMaxSuppression" in ops) == form.startswith("native")
    if boxes > 1:
        assert ("Loop" in ops) == form.startswith("loop")


def test_check_accepts_only_an_nms_that_fills_its_rows(tmp_path):
    model = parse("""
        g (float[1,9,4] b, float[1,2,9] s) => (int64[?,3] y)
            <int64[1] most = {5}, float[1] overlap = {0.2}, float[1] least = {0.1}> {
          y = NonMaxSuppression(b, s, most, overlap, least)
        }""")
    profile = json.dumps({"extends": "migraphx", "nms": "native"})
    result = command.optimize(model, "--target", profile)
    onnx.save(result, tmp_path / "full.onnx")
    command.onnxfold("check", tmp_path / "full.onnx", "--target", profile)

    (nms,) = (node for node in result.graph.node if node.op_type == "NonMaxSuppression")
    result.graph.initializer.append(numpy_helper.from_array(np.float32(1.5), "above_sentinels"))
    nms.input[4] = "above_sentinels"
    onnx.save(result, tmp_path / "short.onnx")
    with pytest.raises(command.CommandError) as refusal:
        command.onnxfold("check", tmp_path / "short.onnx", "--target", profile)
    assert refusal.value.status == 1


@pytest.mark.parametrize("size", [1, 2, 5, 8])
@pytest.mark.parametrize(
    ("profile", "absent"),
    [
        ({"count_type": "float"}, {"TopK"}),
        ({"count_type": "int32"}, {"TopK"}),
        ({"compaction": "topk"}, {"CumSum", "ScatterElements"}),
        ({"lacks": ["CumSum"]}, {"CumSum", "ScatterElements"}),
        ({"compaction": "search"}, {"TopK", "ScatterElements"}),
        ({"lacks": ["ScatterElements"]}, {"TopK", "ScatterElements"}),
    ],
)
def test_compaction_is_exact_for_every_mask(size, profile, absent):
    model = parse(f"g (float[{size}] x, bool[{size}] m) => (float[?] y) {{ y = Compress(x, m) }}")
    x = np.arange(1, size + 1, dtype=np.float32)
    feeds = [{"x": x, "m": np.array(m)} for m in itertools.product([False, True], repeat=size)]
    assert not absent & set(oracle.op_counts(assert_exact(model, profile, feeds)))


@pytest.mark.parametrize("is_sorted", [0, 1])
def test_unique_needs_no_stable_sort(is_sorted):
    model = parse(f"""
        g (int64[9] x) => (int64[?] y, int64[?] first, int64[9] inverse, int64[?] counts) {{
          y, first, inverse, counts = Unique<sorted = {is_sorted}>(x)
        }}""")
    random = np.random.default_rng(0)
    feeds = [{"x": random.integers(0, spread, 9)} for spread in (1, 2, 3, 5, 99)]
    assert_exact(model, {"limits": UNSTABLE}, feeds)


@pytest.mark.parametrize("low_precision", [False, True])
def test_padding_loses_ties_without_a_stable_sort(low_precision):
    model = parse("""
        g (float[2,5] x, bool[5] m) => (float[2,?] values, int64[2,?] indices) {
          kept = Compress<axis = 1>(x, m)
          k = Shape<start = 1>(kept)
          values, indices = TopK(kept, k)
        }""")
    x = np.float32([[3, -np.inf, 1, -np.inf, 2], [-np.inf, 4, 5, 6, 7]])
    feeds = [{"x": x, "m": np.array(m)} for m in itertools.product([False, True], repeat=5)]
    assert_exact(model, {"limits": UNSTABLE, "low_precision": low_precision}, feeds[1:])
