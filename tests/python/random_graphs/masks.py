"""Recipes for NonZero chains: selection, update, count, and a threshold before TopK."""

import numpy as np
from onnx import TensorProto

from .arithmetic import threshold
from .builder import require


def leading_mask(g, x, rank):
    """A mask over the first `rank` axes of x."""
    if None not in x.shape[:rank] and g.chance(0.2):
        return g.constant(g.numbers.random(x.shape[:rank]) < g.pick(0, 0.5, 0.5, 1), bool)
    for _ in range(x.rank - rank):
        x = g.add("Gather", x, 0, axis=rank)
    return threshold(g, x)


def coordinates(g, mask):
    """int64[count, rank]"""
    return g.add("Transpose", g.add("NonZero", mask), perm=[1, 0])


def positions(g, mask):
    """int64[count] for a mask of rank 1, in one of the exporters' spellings."""
    way = g.pick("squeeze", "column", "reshape", "row")
    if way == "row":
        found = g.add("Gather", g.add("NonZero", mask), 0, axis=0)
    elif way == "squeeze":
        found = g.add("Squeeze", coordinates(g, mask), axes=[g.pick(1, -1)])
    elif way == "column":
        found = g.add("Gather", coordinates(g, mask), 0, axis=1)
    else:
        found = g.add("Reshape", coordinates(g, mask), [-1])
    return g.add("Cast", found, to=TensorProto.INT32) if g.chance(0.15) else found


def select(g, x):
    mask = leading_mask(g, x, g.axis(x) + 1)
    if g.chance(0.2):  # A mask smaller than the data: fine for GatherND, wrong for a flat Compress.
        x = g.add("Concat", x, x, axis=g.axis(x))
    return g.add("GatherND", x, coordinates(g, mask))


def select_along_axis(g, x):
    axis = g.axis(x)
    perm = [axis, *(k for k in range(x.rank) if k != axis)]
    mask = leading_mask(g, g.add("Transpose", x, perm=perm) if axis else x, 1)
    if g.chance(0.2):
        return g.add("Compress", x, mask, axis=g.spell(axis, x.rank))
    return g.add("Gather", x, positions(g, mask), axis=g.spell(axis, x.rank))


def update(g, x):
    require(x.is_float)
    mask = leading_mask(g, x, g.pick(x.rank, g.axis(x) + 1))
    where = coordinates(g, mask)
    selected = g.add("GatherND", x, where)
    way = g.pick("map", "map", "scale", "fill", "center", "running sum")
    if way == "map":
        updates = g.add(g.pick("Neg", "Tanh", "Relu"), selected)
    elif way == "scale":
        updates = g.add(g.pick("Add", "Mul"), selected, g.constant(1.5, np.float32))
    elif way == "fill":
        updates = g.add("Expand", g.constant(0.5, np.float32), g.add("Shape", selected))
    elif way == "center":  # This and the next mix rows, so they cannot run on the rows left out.
        updates = g.add("Sub", selected, g.add("ReduceSum", selected, axes=[0]))
    else:
        updates = g.add("CumSum", selected, 0)
    target = g.add("Abs", x) if g.chance(0.5) else x
    where = coordinates(g, mask) if g.chance(0.4) else where
    reduction = g.pick(None, None, "add") if g.opset >= 16 else None
    return g.add("ScatterND", target, where, updates, reduction=reduction)


def count(g, x):
    require(x.rank > 0)
    # NonZero takes numbers as well as masks.
    found = g.add("NonZero", x if x.exact and g.chance(0.3) else threshold(g, x))
    return g.add("Size", found) if g.chance(0.2) else g.add("Gather", g.add("Shape", found), 1)


def threshold_topk(g, x):
    # Exact scores keep their order; ties go to the lower index.
    require(x.is_float and x.exact and g.opset >= 12)
    scores = g.add("Reshape", x, [-1])
    found = positions(g, threshold(g, scores))
    candidates = g.add("Gather", scores, found)
    k = g.add("Min", g.add("Shape", candidates), [g.pick(1, 3, 50)])
    best, order = g.add("TopK", candidates, k, outputs=2, largest=g.pick(None, None, 0))
    g.add("Gather", found, order)
    return best


RECIPES = [select, select, select_along_axis, update, update, count, threshold_topk]
