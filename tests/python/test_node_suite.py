"""The onnx package's backend node tests: as they are, as constants, and with symbolic dims.

ONNXFOLD_NODE_CASES=GLOB runs only some, such as 'test_gathernd_*', and waives the floors.
"""

import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnx.reference
import pytest

import command
import inference
import oracle
import runtime
from cases import read_case, read_values
from sweep import sweep

SUITE = Path(onnx.__file__).parent / "backend/test/data/node"
SELECTION = os.environ.get("ONNXFOLD_NODE_CASES", "*")
CASES = sorted(model.parent.name for model in SUITE.glob(f"{SELECTION}/model.onnx"))
TOLERANCES = {"rtol": 1e-3, "atol": 1e-5}


def load(name):
    """The model, and the inputs and expected outputs of its first data set."""
    model, feeds = read_case(SUITE / name)
    expected = read_values(SUITE / name / "test_data_set_0", "output", model.graph.output)
    return model, feeds[0], expected


def assert_floor(checked, floor):
    """Guards against a sweep that passes because it checked next to nothing."""
    assert checked >= (floor if SELECTION == "*" else 0)
    assert CASES


def is_tensor(info):
    return info.type.HasField("tensor_type")


def freeze_inputs(model, feed, should_freeze):
    """Turns some tensor inputs into initializers, and returns the feed for the others."""
    model.ir_version = max(model.ir_version, 4)  # Before 4, every initializer is also an input.
    remaining = dict(feed)
    for info in list(model.graph.input):
        if info.name in feed and is_tensor(info) and should_freeze(feed[info.name]):
            value = remaining.pop(info.name)
            model.graph.initializer.append(onnx.numpy_helper.from_array(value, info.name))
            model.graph.input.remove(info)
    return remaining


def run_onnxruntime(model, feed):
    return runtime.run(model, [feed])[0]


def evaluate_reference(model, feed):
    warnings.simplefilter("ignore")
    try:
        evaluator = onnx.reference.ReferenceEvaluator(model)
        return dict(zip(evaluator.output_names, evaluator.run(None, feed), strict=True))
    except Exception as error:  # The reference fails in whatever way numpy does.
        raise runtime.RunError(f"onnx.reference: {error}") from None


def run_reference(model, feed):
    return runtime.isolated(evaluate_reference, model, feed)


def reproduces(run, model, feed, outputs):
    try:
        oracle.assert_same_outputs(outputs, run(model, feed), **TOLERANCES)
    except (AssertionError, runtime.RunError):
        return False
    return True


def is_unchanged(model, result):
    return (
        model.graph.node == result.graph.node
        and model.graph.initializer == result.graph.initializer
        and model.functions == result.functions
    )


def check_result(model, feed, expected):
    result = command.optimize(model)
    oracle.assert_same_interface(model, result)
    oracle.assert_as_valid(model, result)

    if not result.graph.node:
        known = {t.name: onnx.numpy_helper.to_array(t) for t in result.graph.initializer} | feed
        outputs = {name: known[name] for name in expected}
        try:
            oracle.assert_same_outputs(expected, outputs, **TOLERANCES)
        except AssertionError:
            # Where ONNX Runtime departs from the suite, keeping its answer is no fault of ours.
            if reproduces(run_onnxruntime, model, feed, outputs):
                return "as ONNX Runtime"
            raise
        return "folded"
    if is_unchanged(model, result):
        return "unchanged"
    # Only an evaluator that gets the original right can speak against the result.
    for run in (run_onnxruntime, run_reference):
        if reproduces(run, model, feed, expected):
            oracle.assert_same_outputs(expected, run(result, feed), **TOLERANCES)
            return "ran"
    return "no evaluator"


def check_as_it_is(name):
    return check_result(*load(name))


def check_with_constant_inputs(name):
    model, feed, expected = load(name)
    return check_result(model, freeze_inputs(model, feed, lambda value: True), expected)


def is_small_integer(value):
    return value.dtype in (np.int32, np.int64) and value.ndim <= 1 and value.size <= 16


def check_with_symbolic_dims(name, constant_operands):
    model, feed, expected = load(name)
    if constant_operands:
        remaining = freeze_inputs(model, feed, is_small_integer)
        if len(remaining) == len(feed):
            return "no such operand"
    for position, info in enumerate(model.graph.input):
        for axis, dim in enumerate(info.type.tensor_type.shape.dim):
            dim.dim_param = f"in{position}_{axis}"
    # The declared dims would give the answers away.
    del model.graph.value_info[:]
    for info in model.graph.output:
        for dim in info.type.tensor_type.shape.dim:
            dim.Clear()

    extents = inference.bind_input_symbols(model, feed)
    evaluated = inference.assert_inferred_truly(command.inspect(model), extents, expected)
    return "evaluated" if evaluated else "no dim to evaluate"


def test_as_they_are():
    tally = sweep(check_as_it_is, CASES)
    assert_floor(tally["folded"] + tally["unchanged"] + tally["ran"], 1740)


def test_folded_constants_equal_the_expected_outputs():
    assert_floor(sweep(check_with_constant_inputs, CASES)["folded"], 1300)


@pytest.mark.parametrize(("constant_operands", "floor"), [(False, 1360), (True, 350)])
def test_inferred_dims_evaluate_to_the_real_extents(constant_operands, floor):
    check = partial(check_with_symbolic_dims, constant_operands=constant_operands)
    assert_floor(sweep(check, CASES)["evaluated"], floor)
