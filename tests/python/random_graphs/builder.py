"""Builds a graph node by node, running each node as it is added.

Every value carries its real contents in each scenario (one choice of input sizes and data). So
recipes need no shape rules: they look at what a value is, propose a node, and the proposal is
rejected if ONNX Runtime refuses it.
"""

import random
import warnings
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import onnx
import onnx.reference
from onnx import helper, numpy_helper

import runtime


@dataclass(frozen=True)
class Scenario:
    extents: dict[str, int]
    sign: int = 0  # Makes every input positive or negative, and so masks full or empty.


SCENARIOS = [
    Scenario({"N": 3, "M": 5}),
    Scenario({"N": 4, "M": 2}),
    Scenario({"N": 3, "M": 5}, sign=1),
    Scenario({"N": 3, "M": 5}, sign=-1),
    Scenario({"N": 1, "M": 1}),
    Scenario({"N": 1, "M": 3}),
    Scenario({"N": 2, "M": 1}),
    Scenario({"N": 0, "M": 2}),
    Scenario({"N": 2, "M": 0}),
]
REQUIRED_SCENARIOS = {0, 1}

# Limits that keep graphs quick to run, and rounding errors far below the tolerance.
MAX_ELEMENTS = 4096
MAX_RANK = 5
MAX_MAGNITUDE = 100

# Operators that do not round, so that any correct rewrite reproduces their results bit for bit.
EXACT_OPS = {
    *("Abs", "Cast", "Clip", "Concat", "Expand", "Flatten", "Gather", "GatherND", "Identity"),
    *("Max", "Min", "Neg", "Pad", "Relu", "Reshape", "Slice", "Split", "Squeeze", "Tile"),
    *("Transpose", "Unsqueeze", "Where"),
}

# Operands that were attributes until the given opset.
OPERANDS_SINCE = {
    ("Squeeze", "axes"): 13,
    ("Unsqueeze", "axes"): 13,
    ("Split", "split"): 13,
    ("ReduceSum", "axes"): 13,
    **{(f"Reduce{kind}", "axes"): 18 for kind in ("Mean", "Max", "Min", "L2", "SumSquare")},
}


class RejectedError(Exception):
    """The recipe does not apply to this value."""


def require(condition):
    if not condition:
        raise RejectedError


@dataclass(eq=False)
class Value:
    name: str
    samples: dict[int, np.ndarray]  # By scenario.
    exact: bool = True

    @property
    def example(self):
        return self.samples[0]

    @property
    def dtype(self):
        return self.example.dtype

    @property
    def rank(self):
        return self.example.ndim

    @property
    def shape(self):
        """None stands for a dim that differs between scenarios."""
        columns = zip(*(sample.shape for sample in self.samples.values()), strict=True)
        return [column[0] if len(set(column)) == 1 else None for column in columns]

    @property
    def is_float(self):
        return self.dtype == np.float32

    def info(self, shape=None):
        element_type = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, element_type, shape)

    def output_info(self):
        return self.info([None] * self.rank)


class Builder:
    def __init__(self, seed, opset):
        self.rng = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = opset
        self.alive = set(range(len(SCENARIOS)))  # The scenarios in which every node so far runs.
        self.inputs = []
        self.initializers = []
        self.nodes = []
        self.values = []  # Those that a new node may read.
        self._names = 0

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def axis(self, value):
        require(value.rank > 0)
        return self.rng.randrange(value.rank)

    def some_axes(self, rank):
        require(rank > 0)
        return self.rng.sample(range(rank), min(rank, self.pick(1, 1, 1, 2, 2, 3)))

    def spell(self, axis, rank):
        """The axis, at times counted from the back."""
        return axis - rank if self.chance(0.35) else axis

    def other(self, suits):
        """Some value already in the graph for which `suits` holds."""
        candidates = [value for value in self.values if suits(value)]
        require(candidates)
        return self.rng.choice(candidates)

    def fresh_name(self, stem):
        self._names += 1
        return f"{stem.lower()}{self._names}"

    def input(self, dims):
        samples = {}
        for number, scenario in enumerate(SCENARIOS):
            shape = [scenario.extents.get(dim, dim) for dim in dims]
            data = self.numbers.uniform(-3, 3, shape)
            data = scenario.sign * np.abs(data) if scenario.sign else data
            samples[number] = np.asarray(data, np.float32)
        value = Value(self.fresh_name("x"), samples)
        self.inputs.append(value.info(dims))
        self.values.append(value)
        return value

    def constant(self, contents, dtype=np.int64):
        array = np.array(contents, dtype)
        value = Value(self.fresh_name("c"), dict.fromkeys(self.alive, array))
        tensor = numpy_helper.from_array(array, value.name)
        if array.size <= 32 and array.dtype != np.float16:  # Typed fields print legibly.
            tensor = helper.make_tensor(value.name, tensor.data_type, array.shape, array.flatten())
        if self.chance(0.25):
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
        else:
            self.initializers.append(tensor)
        return value

    def weights(self, *shape, low=-1.0, high=1.0):
        return self.constant(self.numbers.uniform(low, high, shape).round(2), np.float32)

    def add(self, op_type, *inputs, outputs=1, any_rank=False, **attributes):
        """Adds a node. An input is a Value, None if left out, or the contents of an int64 constant.

        Operands that became inputs in some opset are given as attributes, and spelled to suit.
        """
        attributes = {key: value for key, value in attributes.items() if value is not None}
        for key in list(attributes):
            if self.opset >= OPERANDS_SINCE.get((op_type, key), np.inf):
                inputs = (*inputs, attributes.pop(key))
        inputs = [i if i is None or isinstance(i, Value) else self.constant(i) for i in inputs]
        names = [self.fresh_name(op_type) for _ in range(outputs)]
        node = helper.make_node(op_type, [i.name if i else "" for i in inputs], names, **attributes)

        operands = list({i.name: i for i in inputs if i}.values())
        runs = self._run(node, operands)
        require(0 in runs)
        if not any_rank:
            runs = {number: run for number, run in runs.items() if run[0].ndim == runs[0][0].ndim}
        self.keep_scenarios(set(runs))

        exact = op_type in EXACT_OPS and all(operand.exact for operand in operands)
        results = [
            Value(
                name, {n: run[k] for n, run in runs.items()}, exact or runs[0][k].dtype.kind != "f"
            )
            for k, name in enumerate(names)
        ]
        self.nodes.append(node)
        if not any_rank:
            self.values.extend(results)
        return results[0] if outputs == 1 else results

    def keep_scenarios(self, survivors):
        """Rejects most proposals that would cost a scenario, so that edge sizes stay tested."""
        require(survivors >= REQUIRED_SCENARIOS)
        require(survivors >= self.alive or self.chance(0.25))
        self.alive &= survivors

    def require_margin(self, value, distance):
        """Guards a step, such as a comparison, that a rounding error in `value` could flip."""
        if not value.exact:
            require(all((distance(value.samples[n]) > 1e-2).all() for n in self.alive))

    @contextmanager
    def subgraph(self):
        """Collects the nodes added inside the block. Their values are not visible after it."""
        outer = self.nodes, self.values
        self.nodes, self.values = [], list(self.values)
        try:
            yield self.nodes
        finally:
            self.nodes, self.values = outer

    def model(self, nodes, inputs, outputs, initializers=()):
        graph = helper.make_graph(nodes, "random", inputs, outputs, initializers)
        opsets = [helper.make_opsetid("", self.opset)]
        ir_version = helper.find_min_ir_version_for(opsets)
        return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)

    def _run(self, node, operands):
        """The node's outputs in each scenario where they are well defined."""
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
        model = self.model([node], [operand.info() for operand in operands], outputs)
        try:
            session = runtime.open_session(model)
        except Exception:  # ONNX Runtime's errors share no narrower base.
            raise RejectedError from None
        runs = {}
        for number in sorted(self.alive):
            feed = {operand.name: operand.samples[number] for operand in operands}
            try:
                run = session.run(None, feed)
            except Exception:
                continue
            has_empty = any(array.size == 0 for array in [*feed.values(), *run])
            if all(map(is_tame, run)) and (not has_empty or reference_agrees(model, feed, run)):
                runs[number] = run
        return runs


def is_tame(array):
    small = array.size <= MAX_ELEMENTS and array.ndim <= MAX_RANK
    return small and (array.dtype.kind != "f" or bool((np.abs(array) <= MAX_MAGNITUDE).all()))


def reference_agrees(model, feed, run):
    """On empty tensors ONNX Runtime at times departs from the standard, so ask a second opinion."""
    try:
        with warnings.catch_warnings(action="ignore"):
            reference = onnx.reference.ReferenceEvaluator(model).run(None, feed)
    except Exception:  # The reference fails in whatever way numpy does.
        return False
    pairs = zip(run, reference, strict=True)
    return all(a.shape == np.shape(b) and np.allclose(a, b, atol=1e-4) for a, b in pairs)
