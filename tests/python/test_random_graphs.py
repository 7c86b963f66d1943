"""Properties that hold for any graph, tried on seeded random ones.

ONNXFOLD_SEEDS=N runs the first N seeds, and ONNXFOLD_SEEDS=A:B those from A up to B.
"""

import os
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import onnx

import command
import inference
import oracle
import random_graphs
import runtime
from sweep import sweep

SEEDS = range(*map(int, os.environ.get("ONNXFOLD_SEEDS", "400").split(":")))


@lru_cache(maxsize=2000)
def graph_of(seed):
    """None for the few graphs that ONNX Runtime cannot run."""
    try:
        return runtime.isolated(random_graphs.generate, seed)
    except runtime.RunError:
        return None


def tolerances(graph):
    """Cancellation leaves errors in proportion to the largest value on the way to an output."""
    floats = [v for values in graph.values for v in values.values() if v.dtype.kind == "f"]
    return {"rtol": 1e-4, "atol": 5e-6 * max(np.abs(value).max(initial=1) for value in floats)}


@contextmanager
def shown_on_failure(title, model):
    try:
        yield
    except (AssertionError, runtime.RunError) as error:
        error.add_note(f"--- {title}\n{onnx.printer.to_text(model)}")
        raise


def sweep_seeds(check):
    def check_seed(seed):
        graph = graph_of(seed)
        if graph is None:
            return "original does not run"
        with shown_on_failure(f"the original (ONNXFOLD_SEEDS={seed}:{seed + 1})", graph.model):
            return check(graph)

    return sweep(check_seed, SEEDS)


def check_optimized(graph):
    result = command.optimize(graph.model)
    with shown_on_failure("the result", result):
        oracle.assert_equivalent(graph.model, result, graph.feeds, **tolerances(graph))
        oracle.assert_fixed_point(result)
    return "checked"


def check_inferred(graph):
    report = command.inspect(graph.model)
    evaluated = []
    for feed, values in zip(graph.feeds, graph.values, strict=True):
        extents = inference.bind_input_symbols(graph.model, feed)
        evaluated += inference.assert_inferred_truly(report, extents, values)
    return "checked" if evaluated else "no dim to evaluate"


def check_static(graph):
    if not oracle.DATA_DEPENDENT_OPS & set(oracle.op_counts(graph.model)):
        return "not data-dependent"
    feeds = oracle.feeds_shaped_like_first(graph.feeds)
    try:
        result = command.make_static(graph.model, feeds[0])
    except command.CommandError as error:
        if error.status == 1:  # Refusing is allowed; a wrong result is not.
            return "refused"
        raise
    with shown_on_failure("the result", result):
        oracle.assert_equivalent(graph.model, result, feeds, **tolerances(graph))
        oracle.assert_static(result, feeds)
    return "checked"


def test_outputs_stay_the_same_and_a_second_run_changes_nothing():
    assert sweep_seeds(check_optimized)["checked"] >= 0.9 * len(SEEDS)


def test_inferred_shapes_are_true():
    assert sweep_seeds(check_inferred)["checked"] >= 0.9 * len(SEEDS)


def test_static_results_are_static_and_exact():
    tally = sweep_seeds(check_static)
    assert tally["checked"] >= len(SEEDS) // 20
