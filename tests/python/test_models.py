"""The cases in models/, optimized by default and with --static."""

from functools import cache

import onnx
import pytest

import command
import oracle
from cases import read_case

MODELS = command.REPOSITORY / "models"


def cases(*patterns):
    return sorted(m.parent.name for p in patterns for m in MODELS.glob(f"{p}/model.onnx"))


def is_data_dependent(name):
    model = onnx.load(MODELS / name / "model.onnx")
    return bool(oracle.DATA_DEPENDENT_OPS & set(oracle.op_counts(model)))


@cache
def optimized(name):
    return command.optimize(onnx.load(MODELS / name / "model.onnx"))


@pytest.mark.parametrize("name", cases("*"))
def test_outputs_stay_the_same(name):
    model, feeds = read_case(MODELS / name)
    oracle.assert_equivalent(model, optimized(name), feeds)


@pytest.mark.parametrize("name", cases("*"))
def test_second_run_changes_nothing(name):
    oracle.assert_fixed_point(optimized(name))


@pytest.mark.parametrize("name", [name for name in cases("*") if is_data_dependent(name)])
def test_static_result_is_static_and_exact(name):
    model, feeds = read_case(MODELS / name)
    feeds = oracle.feeds_shaped_like_first(feeds)
    result = command.make_static(model, feeds[0])
    oracle.assert_equivalent(model, result, feeds)
    oracle.assert_static(result, feeds)


@pytest.mark.parametrize("name", cases("masked_loss", "select_*", "count_*", "constant_mask_*"))
def test_no_nonzero_is_left(name):
    assert "NonZero" not in oracle.op_counts(optimized(name))


@pytest.mark.parametrize("name", cases("count_*", "constant_mask_*"))
def test_counts_and_constant_masks_need_no_compress(name):
    assert "Compress" not in oracle.op_counts(optimized(name))


@pytest.mark.parametrize("name", cases("gather_unsqueeze_*"))
@pytest.mark.parametrize("output", ["restored", "evenly_spaced"])
def test_gather_becomes_one_slice(name, output):
    (producer,) = (node for node in optimized(name).graph.node if output in node.output)
    assert producer.op_type in ("Slice", "Split")
    assert producer.input[0] == "x"
