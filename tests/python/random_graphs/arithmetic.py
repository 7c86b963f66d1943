"""Elementwise recipes and reductions, with constants that are neutral or nearly so."""

import numpy as np
from onnx import TensorProto, helper

from .builder import require

NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1, "Pow": 1}


def broadcast_shape(g, x):
    """A shape that broadcasts with x, and at times makes the result larger than x."""
    shape = [
        g.pick(1, 1, 2) if dim == 1 else g.pick(1, 1 if dim is None else dim) for dim in x.shape
    ]
    return g.pick([], [], [1], shape[-1:], shape, [1, *shape])


def with_constant(g, x):
    require(x.dtype.kind in "fi")
    op_type = g.pick("Add", "Add", "Sub", "Mul", "Mul", "Div", *(["Pow"] if x.is_float else []))
    contents = np.full(broadcast_shape(g, x), float(NEUTRAL[op_type]))
    kind = g.pick("neutral", "neutral", "near", "one off", "other", "other")
    if kind == "near" and op_type != "Pow":
        contents += 0.004
    elif kind == "one off" and contents.size:
        contents.flat[-1] += 1
    elif kind == "other":
        contents[...] = 2 if op_type == "Pow" else g.pick(-1, 2, 3, 0 if op_type == "Mul" else -2)
    constant = g.constant(contents, x.dtype)
    # Dividing by x, or raising to it, would magnify rounding errors.
    if op_type not in ("Div", "Pow") and g.chance(0.35):
        return g.add(op_type, constant, x)
    return g.add(op_type, x, constant)


def with_weights(g, x):
    require(x.is_float)
    weights = g.weights(*broadcast_shape(g, x), low=0.5, high=2)
    return g.add(g.pick("Add", "Sub", "Mul", "Div"), x, weights)


def broadcasts_with(g, x, dtype):
    def suits(value):
        pairs = zip(value.example.shape[::-1], x.example.shape[::-1], strict=False)
        return value.dtype == dtype and all(a == b or 1 in (a, b) for a, b in pairs)

    return g.other(suits)


def binary(g, x):
    ops = ("And", "Or", "Xor") if x.dtype == bool else ("Add", "Sub", "Mul", "Min", "Max")
    return g.add(g.pick(*ops), *g.rng.sample([x, broadcasts_with(g, x, x.dtype)], 2))


def unary(g, x):
    if x.dtype == bool:
        return g.add("Not", x)
    return g.add(g.pick("Neg", "Neg", "Abs", "Relu", "Relu", "Sigmoid", "Tanh", "LeakyRelu"), x)


def twins(g, x):
    """Two nodes that are duplicates, or differ in one attribute only."""
    alphas = (0.5, g.pick(0.5, 0.25))
    return g.add("Add", *(g.add("LeakyRelu", x, alpha=alpha) for alpha in alphas))


def clamp(g, x):
    require(x.dtype.kind in "fi")
    low, high = (g.constant(g.pick(*ends), x.dtype) for ends in ((-1, 0, 0, 1), (-0.5, 1, 2, 6)))
    way = g.pick("both", "low", "high", "Min", "Max", "Relu")
    operands = {"both": [low, high], "low": [low], "high": [None, high]}
    if way in operands:
        return g.add("Clip", x, *operands[way])
    return g.add("Relu", x) if way == "Relu" else g.add(way, x, high if way == "Min" else low)


def cast(g, x):
    """Casts, most often there and back, which loses information for some types only."""
    to = TensorProto.DataType.Value(g.pick("FLOAT", "DOUBLE", "FLOAT16", "INT32", "INT64", "BOOL"))
    if to == TensorProto.FLOAT16:
        require(x.exact)
    elif to not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        g.require_margin(x, lambda sample: np.abs(sample - np.round(sample)))
    y = g.add("Cast", x, to=to)
    if to == TensorProto.FLOAT16:
        g.values.remove(y)  # Half-precision arithmetic is too coarse to compare.
    elif g.chance(0.3):
        return y
    return g.add("Cast", y, to=helper.np_dtype_to_tensor_dtype(x.dtype))


def threshold(g, x):
    """A mask of x's shape."""
    if x.dtype == bool:
        return x
    limit = np.array(g.pick(0, 0, 0.4, -0.7, 1), x.dtype)
    g.require_margin(x, lambda sample: np.abs(sample - limit))
    ops = ("Greater", "Greater", "Less", *(("GreaterOrEqual",) if g.opset >= 12 else ()))
    mask = g.add(g.pick(*ops), x, g.constant(limit, x.dtype))
    return g.add("Not", mask) if g.chance(0.2) else mask


def where(g, x):
    if g.chance(0.3):
        share = g.pick(0, 0.5, 1)
        condition = g.constant(g.numbers.random(broadcast_shape(g, x)) < share, bool)
    else:
        condition = threshold(g, x)
    other = g.constant(g.pick(0, 1), x.dtype) if g.chance(0.5) else broadcasts_with(g, x, x.dtype)
    return g.add("Where", condition, *g.rng.sample([x, other], 2))


def reduce(g, x):
    op_type = "Reduce" + g.pick("Sum", "Sum", "Mean", "Mean", "Max", "Min", "L2", "SumSquare")
    require(x.is_float or op_type == "ReduceSum")
    axes = [g.spell(axis, x.rank) for axis in g.some_axes(x.rank)]
    y = g.add(op_type, x, axes=None if g.chance(0.1) else axes, keepdims=g.pick(0, 0, 1, None))
    if y.rank == x.rank - len(axes) and g.chance(0.4):
        return g.add("Unsqueeze", y, axes=axes)
    return y


def softmax(g, x):
    axis = None if g.chance(0.2) else g.spell(g.axis(x), x.rank)
    y = g.add("Softmax", x, axis=axis)
    # The logarithm of a tiny probability is all rounding error.
    if g.chance(0.3) and all((y.samples[n] > 1e-4).all() for n in g.alive):
        return g.add("Log", y)
    return y


RECIPES = [
    *(with_constant, with_constant, with_weights, binary, unary, twins, clamp, clamp, cast),
    *(where, reduce, reduce, softmax),
]
