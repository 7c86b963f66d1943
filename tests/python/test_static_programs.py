"""--static on random programs downstream of a mask, at every count, with the padding poisoned.

ONNXFOLD_PROGRAMS=N runs the first N seeds, and ONNXFOLD_PROGRAMS=A:B those from A up to B.
"""

import os
import re

import numpy as np
import onnx

import command
import masked_programs
import oracle
import runtime
from sweep import sweep

DEFAULT_PROGRAMS = 350
SEEDS = range(*map(int, os.environ.get("ONNXFOLD_PROGRAMS", str(DEFAULT_PROGRAMS)).split(":")))


def check_seed(seed):
    model = masked_programs.generate(seed)
    feeds = runtime.runs_with(model, masked_programs.feeds(seed))
    if not feeds:
        return "original does not run"
    try:
        result = command.optimize(model, "--static")
        oracle.assert_equivalent(model, result, feeds, rtol=2e-3, atol=2e-4)
        oracle.assert_static(result, feeds)
    except (AssertionError, runtime.RunError) as error:
        error.add_note(f"--- ONNXFOLD_PROGRAMS={seed}:{seed + 1}\n{onnx.printer.to_text(model)}")
        raise
    return "checked"


def check_overflow(seed):
    """Within the bound the result is exact. Beyond it, it says so, and still runs."""
    bound = 3
    model = masked_programs.generate(seed)
    selected = next(n.output[0] for n in model.graph.node if "a" in n.input)
    feeds = runtime.runs_with(model, masked_programs.feeds(seed))
    if not feeds or not any(selected in node.input for node in oracle.all_nodes(model)):
        return "not applicable"
    result = command.optimize(model, "--static", "--max-rows", f"{selected}={bound}")
    runs = zip(feeds, runtime.run(model, feeds), runtime.run(result, feeds), strict=True)
    for feed, expected, actual in runs:
        overflows = actual.pop("onnxfold_overflow")
        assert overflows.dtype == np.bool_
        assert overflows.shape == ()
        trimmed = oracle.trim_padding(result, actual)
        if overflows:
            assert feed["m"].sum() > bound, "an overflow is reported within the bound"
        else:
            oracle.assert_same_outputs(expected, trimmed, rtol=2e-3, atol=2e-4)
    return "checked"


def check_bound_on_a_result(seed):
    """However a result's extent comes about, an overflow is reported just where it is exceeded."""
    bound = 4
    model = masked_programs.generate(seed)
    name = model.graph.output[-1].name
    feeds = runtime.runs_with(model, masked_programs.feeds(seed))
    runs = runtime.run(model, feeds) if feeds else []
    if len({expected[name].shape for expected in runs}) < 2:
        return "not applicable"
    result = command.optimize(model, "--static", "--max-rows", f"{name}={bound}")
    axes = [entry["axis"] for entry in oracle.valid_rows(result)[name]]
    for expected, actual in zip(runs, runtime.run(result, feeds), strict=True):
        shape = expected[name].shape
        overflows = actual.pop("onnxfold_overflow")
        assert overflows == any(shape[axis] > bound for axis in axes), f"{overflows} for {shape}"
        if not overflows:
            trimmed = oracle.trim_padding(result, actual)
            oracle.assert_same_outputs(expected, trimmed, rtol=2e-3, atol=2e-4)
    return "checked"


def test_static_programs_are_exact():
    assert sweep(check_seed, SEEDS)["checked"] >= 0.9 * len(SEEDS)


def test_every_operator_with_a_rule_takes_part():
    dispatch = (command.REPOSITORY / "passes/static/dispatch.cc").read_text(encoding="utf-8")
    with_rules = set(re.findall(r"case Op::k(\w+):", dispatch)) - {"Scatter"}  # Its rule refuses.
    assert len(with_rules) > 60
    programs = map(masked_programs.generate, range(DEFAULT_PROGRAMS))
    assert not with_rules - {node.op_type for p in programs for node in oracle.all_nodes(p)}


def test_rows_are_never_lost_silently():
    assert sweep(check_overflow, SEEDS[::3])["checked"] >= len(SEEDS) // 12


def test_no_overflow_is_reported_that_did_not_happen():
    assert sweep(check_bound_on_a_result, SEEDS[::4])["checked"] >= len(SEEDS) // 10
