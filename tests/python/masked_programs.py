"""Random programs downstream of masks, for testing --static.

Each program selects rows of its inputs and computes on them. A masked axis keeps the rows that the
mask left out as its padding, so filling those with NaN and huge numbers poisons the padding itself.
"""

import random
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

ROWS = 6
WIDTH = 4
POISON = [np.nan, np.inf, -np.inf, 3e38, -3e38]
TO_END = 2**63 - 1
INT64 = TensorProto.INT64
STEPS = []


@dataclass
class Value:
    """A float tensor. A dim is a number, or a name that equal data-dependent extents share."""

    name: str
    dims: list


class DoesNotApplyError(Exception):
    pass


def need(condition):
    if not condition:
        raise DoesNotApplyError


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([13, 17, 18, 21, 23])
        self.nodes, self.constants, self.values, self.results = [], [], [], []
        self.names = 0

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def extent(self):
        return self.fresh("n")

    def constant(self, value, dtype=None):
        name = self.fresh("c")
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def ints(self, value):
        return self.constant(value, np.int64)

    def floats(self, value):
        return self.constant(value, np.float32)

    def weights(self, *dims):
        return self.floats(np.random.default_rng(self.names).uniform(-1, 1, dims))

    def op(self, op_type, *inputs, outputs=1, **attributes):
        names = [self.fresh("t") for _ in range(outputs)]
        inputs = [x.name if isinstance(x, Value) else x for x in inputs]
        self.nodes.append(helper.make_node(op_type, inputs, names, **attributes))
        return names[0] if outputs == 1 else names

    def to_float(self, x):
        return self.op("Cast", x, to=TensorProto.FLOAT)

    def reduce(self, op_type, x, axes, keepdims=0):
        if op_type == "ReduceSum" or self.opset >= 18:
            return self.op(op_type, x, self.ints(axes), keepdims=keepdims)
        return self.op(op_type, x, axes=axes, keepdims=keepdims)

    def count(self, x, axis):
        """As a vector of one element."""
        return self.op("Gather", self.op("Shape", x), self.ints([axis]))

    def scalar_count(self, x, axis):
        return self.op("Gather", self.op("Shape", x), self.ints(axis))

    def pick(self, rank=None):
        """A value with a padded axis, more likely a recent one."""
        pool = [v for v in self.values if padded_axes(v) and rank in (None, len(v.dims))]
        need(pool)
        return self.random.choice(pool[-2:] + pool)

    def pick_with_axis(self, rank=None):
        x = self.pick(rank)
        return x, self.random.choice(padded_axes(x) * 3 + list(range(len(x.dims))))

    def pick_rows(self):
        """A value of the shape [padded, constant]."""
        pool = [v for v in self.values if len(v.dims) == 2 and padded_axes(v) == [0]]
        return self.random.choice(pool)

    def indices_into(self, x, axis):
        """Padded indices, some negative, that are in range unless the axis is empty."""
        source = self.pick_rows()
        numbers = self.op("Mul", self.op("Gather", source, self.ints(0), axis=1), self.floats(7))
        numbers = self.op("Clip", self.finite(numbers), self.floats(-99), self.floats(99))
        extent = self.op("Max", self.scalar_count(x, axis), self.ints(1))
        indices = self.op("Mod", self.op("Cast", numbers, to=TensorProto.INT64), extent)
        if self.random.random() < 0.4:
            indices = self.op("Sub", indices, extent)
        return indices, source.dims[0]

    def is_odd(self, count):
        """A choice that data makes, and of which inference knows nothing."""
        return self.op("Equal", self.op("Mod", count, self.ints(2)), self.ints(1))

    def finite(self, x):
        """For operators on whose NaN inputs ONNX makes no promise."""
        return self.op("Where", self.op("IsNaN", x), self.floats(0), x)

    def subgraph(self, inputs, build):
        outer, self.nodes = self.nodes, []
        try:
            outputs = build()
            return helper.make_graph(self.nodes, self.fresh("g"), inputs, outputs)
        finally:
            self.nodes = outer


def padded_axes(x):
    return [axis for axis, dim in enumerate(x.dims) if isinstance(dim, str)]


def replaced(dims, axis, *new):
    return [*dims[:axis], *new, *dims[axis + 1 :]]


def info(name, dtype=TensorProto.FLOAT, dims=None):
    return helper.make_tensor_value_info(name, dtype, dims)


def step(function):
    """Registers a function that extends a program, and returns its new values."""
    STEPS.append(function)
    return function


def select(program, data, mask):
    if program.random.random() < 0.5:
        return program.op("Compress", data, mask, axis=0)
    coordinates = program.op("Transpose", program.op("NonZero", mask), perm=[1, 0])
    return program.op("GatherND", data, coordinates)


def generate(seed):
    """Step `seed` modulo their number comes last, so that every one takes part."""
    import masked_steps  # noqa: F401 (it registers the steps, and needs this module's names)

    program = Program(seed)
    program.values = [
        Value(select(program, data, mask), [f"count_{mask}", WIDTH])
        for data, mask in [("b", "k"), ("a", "m"), ("c", "m")]
    ]
    chosen = [
        *program.random.choices(STEPS, k=program.random.randint(0, 4)),
        STEPS[seed % len(STEPS)],
    ]
    for function in chosen:
        kept = len(program.nodes)
        try:
            made = function(program)
        except DoesNotApplyError:
            del program.nodes[kept:]
            continue
        made = made if isinstance(made, list) else [made]
        program.results += made
        program.values += [v for v in made if len(v.dims) <= 4 and len(padded_axes(v)) <= 2]

    inputs = [info(name, dims=[ROWS, WIDTH]) for name in "abc"]
    inputs += [info(name, TensorProto.BOOL, [ROWS]) for name in "mk"]
    outputs = [info(v.name, dims=[None] * len(v.dims)) for v in program.results or program.values]
    graph = helper.make_graph(program.nodes, "masked", inputs, outputs, program.constants)
    opsets = [helper.make_opsetid("", program.opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=11)


def feeds(seed, poison=POISON):
    """One for each count of the first mask, and two more. Real rows sometimes tie."""
    rng = np.random.default_rng(seed)
    for count, other in [
        *zip(range(ROWS + 1), rng.permutation(ROWS + 1), strict=True),
        (0, 0),
        (3, 3),
    ]:
        masks = {"m": rng.permutation(ROWS) < count, "k": rng.permutation(ROWS) < other}
        feed = dict(masks)
        for data, mask in [("a", "m"), ("b", "k"), ("c", "m")]:
            real = (
                rng.integers(-8, 9, (ROWS, WIDTH)) / 4
                if seed % 2
                else rng.uniform(-2, 2, (ROWS, WIDTH))
            )
            left_out = rng.choice(poison, (ROWS, WIDTH))
            feed[data] = np.where(masks[mask][:, None], real, left_out).astype(np.float32)
        yield feed
