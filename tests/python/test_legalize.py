"""Results for strict profiles compute the same, and leave little for `check` to find.

ONNXFOLD_SEEDS works as in test_random_graphs.py, and ONNXFOLD_NODE_CASES as in test_node_suite.py.
"""

import json
import os
import tempfile
from collections import defaultdict
from pathlib import Path

import onnx
import pytest

import command
import oracle
import random_graphs
import runtime
import test_node_suite as node_suite
from sweep import sweep
from test_random_graphs import shown_on_failure, tolerances

SEEDS = range(*map(int, os.environ.get("ONNXFOLD_SEEDS", "40").split(":")))
# The inputs and outputs keep their ranks.
BORDERS = {"Flatten", "Identity", "Reshape", "Shape", "Squeeze", "Unsqueeze"}
PLAIN_INDICES = {"negative_indices": False, "scalar_indices": False}

STRICT = {
    "int64": "narrowed",
    "zero_size_tensors": False,
    "lacks": ["Compress", "GatherElements", "GatherND", "Gemm", "Neg", "Split", "Tile"],
    "limits": {
        "CumSum": {"attributes": {"exclusive": [0], "reverse": [0]}},
        "Gather": PLAIN_INDICES,
        "ScatterElements": PLAIN_INDICES,
        "ScatterND": {"negative_indices": False, "attributes": {"reduction": []}},
        "Slice": {"negative_steps": False, "constant_inputs": [1, 2, 3, 4]},
    },
}
NARROW = {
    "int64": "none",
    "low_precision": True,
    "lacks": ["CumSum", "Expand", "Flatten", "GatherND", "Min", "ScatterND", "Squeeze", "Sub"],
    "limits": {"Gather": PLAIN_INDICES, "Where": {"broadcasts": False}},
}


def legalize(model, profile):
    """The result, and what the target still refuses in it. None if it would get something wrong."""
    target = json.dumps(profile | {"falls_back": True})
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        try:
            result = command.optimize(model, "--target", target, "--json", report)
        except command.CommandError as error:
            if error.status == 1:
                return None, [str(error)]
            raise
        return result, json.loads(report.read_text(encoding="utf-8"))["findings"]


def sweep_random_graphs(profile, rank=None, inevitable=frozenset()):
    def check(seed):
        try:
            graph = runtime.isolated(random_graphs.generate, seed, rank)
        except (runtime.RunError, random_graphs.RejectedError):
            return "original does not run"
        with shown_on_failure(f"the original (ONNXFOLD_SEEDS={seed}:{seed + 1})", graph.model):
            result, findings = legalize(graph.model, profile)
            if result is None:
                return "refused"
            with shown_on_failure("the result", result):
                oracle.assert_equivalent(graph.model, result, graph.feeds, **tolerances(graph))
        return "legal" if {finding["op"] for finding in findings} <= inevitable else "partly legal"

    return sweep(check, SEEDS)


@pytest.mark.parametrize("profile", [STRICT, NARROW], ids=["strict", "narrow"])
def test_random_graphs_become_legal(profile):
    assert sweep_random_graphs(profile)["legal"] >= 0.65 * len(SEEDS)


@pytest.mark.parametrize(("rank", "max_rank"), [(5, 3), (6, 4)])
def test_random_graphs_have_high_ranks_only_at_their_borders(rank, max_rank):
    tally = sweep_random_graphs({"max_rank": max_rank}, rank, inevitable=BORDERS)
    assert tally["legal"] >= 0.65 * len(SEEDS)


DECOMPOSED = """
Abs And ArgMax ArgMin Attention BatchNormalization Ceil Celu CenterCropPad Clip Compress
ConstantOfShape CumSum DepthToSpace Elu Expand Flatten Floor GatherElements GatherND Gelu Gemm
GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual GroupNormalization HardSigmoid HardSwish
InstanceNormalization IsInf IsNaN LayerNormalization LeakyRelu Less LessOrEqual LogSoftmax
LpNormalization Max Mean Min Mish Neg NegativeLogLikelihoodLoss OneHot Or PRelu RMSNormalization
Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceMax ReduceMean ReduceMin ReduceSumSquare Relu
RotaryEmbedding ScatterElements ScatterND Selu Shrink Slice Softmax SoftmaxCrossEntropyLoss Softplus
Softsign SpaceToDepth Split Squeeze Sub Sum Swish ThresholdedRelu Tile Trilu Unsqueeze Xor
""".split()  # noqa: SIM905


INDEXING = {"GatherElements", "GatherND", "ScatterElements", "ScatterND"}


def node_cases_by_operator():
    cases = defaultdict(list)
    for name in node_suite.CASES:
        if "expanded" not in name:
            nodes = onnx.load(node_suite.SUITE / name / "model.onnx").graph.node
            cases[nodes[0].op_type if len(nodes) == 1 else None].append(name)
    return cases


def test_operators_that_a_target_lacks_are_decomposed():
    """A few of each operator's node tests, or all that ONNXFOLD_NODE_CASES names."""
    cases = node_cases_by_operator()
    is_sample = "ONNXFOLD_NODE_CASES" not in os.environ
    names = [
        name
        for op in DECOMPOSED
        for name in cases[op][:: len(cases[op]) // 2 + 1 if is_sample else 1]
    ]
    decomposed = set()

    def check(name):
        model, feed, expected = node_suite.load(name)
        op = model.graph.node[0].op_type
        if op not in INDEXING:  # The integers beside the data are axes and shapes.
            data = feed[model.graph.input[0].name]
            feed = node_suite.freeze_inputs(
                model,
                feed,
                lambda value: value is not data and (value.dtype.kind == "i" or op == "OneHot"),
            )
        result, findings = legalize(model, {"lacks": [op]})
        if findings:
            return "stays"
        try:
            actual = node_suite.run_onnxruntime(result, feed)
        except runtime.RunError:
            if node_suite.reproduces(node_suite.run_onnxruntime, model, feed, expected):
                raise
            return "does not run"
        oracle.assert_as_valid(model, result)
        oracle.assert_same_outputs(expected, actual, **node_suite.TOLERANCES)
        decomposed.add(op)
        return "decomposed"

    sweep(check, names)
    assert not is_sample or decomposed == set(DECOMPOSED)
