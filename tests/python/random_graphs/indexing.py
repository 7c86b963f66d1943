"""Recipes that take a tensor apart or put one together, by constant positions."""

import numpy as np

from .builder import require

END = np.iinfo(np.int64).max


def extent(x, axis):
    """The positions that are valid in both required scenarios."""
    return min(x.samples[0].shape[axis], x.samples[1].shape[axis])


def position(g, x, axis):
    size = extent(x, axis)
    require(size > 0)
    return g.pick(0, -1, g.rng.randrange(-size, size))


def slice_(g, x):
    axes = g.some_axes(x.rank)
    steps = [g.pick(1, 1, 1, 1, 2, 3, -1, -2) for _ in axes]
    starts = [g.pick(0, 0, 1, 2, -1, -2, -9) if s > 0 else g.pick(-1, -1, 2, END) for s in steps]
    ends = [
        g.pick(END, END, 2**31 - 1, 5, 3, 2, -1) if s > 0 else g.pick(-END, -9, 0) for s in steps
    ]
    operands = [starts, ends, [g.spell(axis, x.rank) for axis in axes], steps]
    if set(steps) == {1} and g.chance(0.5):
        operands = operands[: g.pick(2, 3, 3)]
    return g.add("Slice", x, *operands)


def gather(g, x):
    axis = g.axis(x)
    first, step = position(g, x, axis), g.pick(1, 1, 2, -1, 0)
    indices = g.pick(
        first,
        [first],
        [first + step * k for k in range(g.pick(2, 3))],
        list(range(extent(x, axis))),
        [position(g, x, axis) for _ in range(3)],
        [[first], [position(g, x, axis)]],
    )
    indices = g.constant(indices, g.pick(np.int64, np.int64, np.int32))
    return g.add("Gather", x, indices, axis=g.spell(axis, x.rank))


def gather_unsqueeze(g, x):
    axis = g.axis(x)
    y = g.add("Gather", x, position(g, x, axis), axis=g.spell(axis, x.rank))
    restored = axis if g.chance(0.75) else g.axis(x)
    return g.add("Unsqueeze", y, axes=[g.spell(restored, x.rank)])


def gather_nd(g, x):
    batch_dims = int(g.opset >= 12 and x.rank >= 2 and bool(x.shape[0]) and g.chance(0.3))
    require(x.rank > batch_dims)
    axes = range(batch_dims, g.rng.randint(batch_dims + 1, x.rank))
    rows = x.shape[0] if batch_dims else g.pick(1, 2, 3)
    indices = [[position(g, x, axis) for axis in axes] for _ in range(rows)]
    return g.add("GatherND", x, indices, batch_dims=batch_dims or None)


def scatter_nd(g, x):
    require(x.rank > 0 and extent(x, 0) > 0)
    start = g.rng.randrange(extent(x, 0))
    rows = list(range(start, g.rng.randint(start + 1, extent(x, 0)), g.pick(1, 1, 2)))
    if g.chance(0.2):
        rows.reverse()
    updates = g.add("Neg", g.add("Gather", x, rows))
    reduction = g.pick(None, None, "add") if g.opset >= 16 else None
    return g.add("ScatterND", x, [[row] for row in rows], updates, reduction=reduction)


def pieces(g, x, axis):
    """Consecutive parts of x along the axis, from a Split, Slices or Gathers."""
    size, spelled = x.shape[axis], g.spell(axis, x.rank)
    cut = g.rng.randint(0, extent(x, axis))
    way = g.pick("split", "even", "slices", "gathers") if size else "slices"
    if way == "split":
        return g.add("Split", x, outputs=2, axis=spelled, split=[cut, size - cut])
    if way == "even":
        return g.add("Split", x, outputs=2, axis=spelled, num_outputs=2 if g.opset >= 18 else None)
    if way == "gathers" and size <= 4:
        return [g.add("Gather", x, [k], axis=spelled) for k in range(size)]
    resume = cut + g.pick(0, 0, 0, 1, -1)  # At times a gap or an overlap.
    return [g.add("Slice", x, [a], [b], [spelled]) for a, b in ((0, cut), (resume, END))]


def split(g, x):
    return g.pick(*pieces(g, x, g.axis(x)))


def split_and_concat(g, x):
    axis = g.axis(x)
    parts = pieces(g, x, axis)
    if g.chance(0.25):
        parts.reverse()
    return g.add("Concat", *parts, axis=g.spell(axis if g.chance(0.85) else g.axis(x), x.rank))


def concat(g, x):
    axis = g.axis(x)

    def across(value):
        return [dim for k, dim in enumerate(value.shape) if k != axis]

    def fits(value):
        return (value.dtype, value.rank) == (x.dtype, x.rank) and across(value) == across(x)

    parts = [x, *(g.other(fits) for _ in range(g.pick(0, 1, 1, 2)))]
    if None not in across(x) and g.chance(0.4):
        shape = [g.pick(0, 0, 1, 2) if k == axis else dim for k, dim in enumerate(x.shape)]
        parts.append(g.constant(np.ones(shape), x.dtype))
    g.rng.shuffle(parts)
    return g.add("Concat", *parts, axis=g.spell(axis, x.rank))


def pad(g, x):
    require(x.rank > 0)
    mode = g.pick(None, None, None, "edge", "reflect")
    amounts = g.pick([0], [0, 0, 1, 2], [0, 0, 1, 2], [0, 1] if mode else [0, 0, 1, -1])
    names_axes = g.opset >= 18 and g.chance(0.3)
    axes = g.some_axes(x.rank) if names_axes else list(range(x.rank))
    pads = g.rng.choices(amounts, k=2 * len(axes))
    if mode:  # ONNX Runtime reads out of bounds when asked to mirror more than there is.
        room = [max(min(x.samples[n].shape[axis] for n in g.alive) - 1, 0) for axis in axes]
        pads = list(map(min, pads, room * 2))
    fill = [g.constant(g.pick(0, 1), x.dtype)] if g.chance(0.5) else []
    if names_axes:
        spelled = [g.spell(axis, x.rank) for axis in axes]
        return g.add("Pad", x, pads, *(fill or [None]), spelled, mode=mode)
    return g.add("Pad", x, pads, *fill, mode=mode)


RECIPES = [
    *(slice_, slice_, gather, gather_unsqueeze, gather_nd, scatter_nd, split, split_and_concat),
    *(concat, pad),
]
