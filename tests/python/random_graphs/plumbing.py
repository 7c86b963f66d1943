"""Recipes whose operands are computed from shapes, as exporters write them for dynamic models."""

import numpy as np
from onnx import TensorProto, numpy_helper

from .builder import require


def dim_of(g, x, axis):
    """One extent of x, as int64[1]."""
    way = g.pick("scalar", "scalar", "vector", "slice", "attributes")
    if way == "attributes" and g.opset >= 15:
        return g.add("Shape", x, start=g.spell(axis, x.rank), end=axis + 1)
    shape = g.add("Shape", x)
    if way == "slice":
        return g.add("Slice", shape, [axis], [axis + 1])
    if way == "vector":
        return g.add("Gather", shape, [g.spell(axis, x.rank)])
    scalar = g.add("Gather", shape, g.spell(axis, x.rank))
    if g.chance(0.2):
        scalar = g.add("Cast", g.add("Cast", scalar, to=TensorProto.INT32), to=TensorProto.INT64)
    return g.add("Unsqueeze", scalar, axes=[0])


def dims_of(g, x):
    require(x.rank > 0)
    return [
        g.constant([dim]) if dim is not None and g.chance(0.5) else dim_of(g, x, axis)
        for axis, dim in enumerate(x.shape)
    ]


def dim_arithmetic(g, x):
    """Some expression of an extent. It can be negative, where Div and Mod differ from floor."""
    value = dim_of(g, x, g.axis(x))
    for _ in range(g.pick(1, 1, 2, 3)):
        op_type = g.pick("Add", "Sub", "Sub", "Mul", "Div", "Mod", "Min", "Max")
        if op_type in ("Div", "Mod"):
            value = g.add(op_type, value, [g.pick(1, 2, 2, 3, -2)])
        else:
            operand = dim_of(g, x, g.axis(x)) if g.chance(0.3) else [g.pick(0, 1, 2, 3, -1)]
            value = g.add(op_type, *g.rng.sample([value, operand], 2))
    return value


def computed_reshape(g, x):
    dims = dims_of(g, x)
    at = g.rng.randrange(len(dims))
    move = g.pick("merge", "merge", "shuffle", "insert", "keep")
    if move == "merge" and at + 1 < len(dims):
        dims[at : at + 2] = [g.add("Mul", dims[at], dims[at + 1])]
    elif move == "shuffle":
        g.rng.shuffle(dims)
    elif move == "insert":
        dims.insert(at, [1])
    if g.chance(0.3):
        dims[g.rng.randrange(len(dims))] = [-1]
    allowzero = g.pick(None, 1) if g.opset >= 14 else None
    return g.add("Reshape", x, g.add("Concat", *dims, axis=0), allowzero=allowzero)


def reshape_like(g, x):
    def has_as_many(value):
        return all(value.samples[n].size == x.samples[n].size for n in g.alive)

    return g.add("Reshape", x, g.add("Shape", g.other(has_as_many)))


def expand_like(g, x):
    return g.add("Expand", x, g.add("Shape", g.other(lambda value: value.rank >= x.rank)))


def pytorch_expand(g, x):
    """`x.expand(...)`, where Equal and Where turn each -1 into a 1."""
    dims = [[-1] if g.chance(0.4) else dim for dim in dims_of(g, x)]
    target = g.add("Concat", *g.pick([], [[2]], [dim_of(g, x, 0)]), *dims, axis=0)
    one = numpy_helper.from_array(np.ones(1, np.int64))
    ones = g.add("ConstantOfShape", g.add("Shape", target), value=one)
    is_kept = g.add("Equal", target, g.add("Mul", ones, -1))
    return g.add("Expand", x, g.add("Where", is_kept, ones, target))


def computed_slice(g, x):
    bound = dim_arithmetic(g, x)
    start, end = g.pick(([0], bound), ([1], bound), (bound, [2**31]))
    return g.add("Slice", x, start, end, [g.axis(x)], [g.pick(1, 1, 2)])


def gather_range(g, x):
    axis = g.axis(x)
    limit = g.add("Squeeze", dim_of(g, x, axis), axes=[0])
    return g.add("Gather", x, g.add("Range", g.pick(0, 0, 1), limit, g.pick(1, 1, 2)), axis=axis)


def filled_like(g, x):
    fill = numpy_helper.from_array(np.array([g.pick(0, 1, 2)], x.dtype))
    filled = g.add("ConstantOfShape", g.add("Shape", x), value=fill)
    return g.add(g.pick("Add", "Mul"), filled, x if g.chance(0.7) else g.constant(1, x.dtype))


def scale_by_size(g, x):
    require(x.is_float)
    size = g.add("Size", x) if g.chance(0.3) else dim_arithmetic(g, x)
    return g.add(g.pick("Add", "Mul"), x, g.add("Cast", size, to=TensorProto.FLOAT))


RECIPES = [
    *(computed_reshape, computed_reshape, reshape_like, expand_like, pytorch_expand),
    *(computed_slice, gather_range, filled_like, scale_by_size),
]
