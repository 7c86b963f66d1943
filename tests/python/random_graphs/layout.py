"""Recipes that change a shape but keep every element: Reshape, Transpose and their kin."""

import math

import numpy as np

from .builder import require


def transpose(g, x):
    require(x.rank >= 2)
    return g.add(
        "Transpose", x, perm=None if g.chance(0.1) else g.rng.sample(range(x.rank), x.rank)
    )


def transpose_there_and_back(g, x):
    require(x.rank >= 2)
    perm = g.rng.sample(range(x.rank), x.rank)
    y = g.add("Transpose", x, perm=perm)
    if g.chance(0.6):
        y = g.add(g.pick("Relu", "Neg", "Abs"), y)
    return g.add("Transpose", y, perm=np.argsort(perm).tolist() if g.chance(0.8) else perm)


def reshape(g, x):
    """Merges, splits or inserts dims, and says the rest with constants, 0 and -1."""
    target = [0 if dim is None or g.chance(0.2) else dim for dim in x.shape]
    at = g.rng.randint(0, x.rank)
    move = g.pick("merge", "split", "insert", "keep", "flat")
    tail = [-1 if dim is None else dim for dim in x.shape[at:]]
    if move == "merge" and len(tail) >= 2:
        target[at:] = [-1 if -1 in tail[:2] or g.chance(0.3) else math.prod(tail[:2]), *tail[2:]]
    elif move == "split" and tail and tail[0] > 0:
        factor = g.pick(*(f for f in range(1, tail[0] + 1) if tail[0] % f == 0))
        target[at:] = [factor, tail[0] // factor, *tail[1:]]
    elif move == "insert":
        target[at:] = [1, *tail]
    elif move == "flat":
        target = g.pick([-1], [1, -1], [-1, 1], [0, -1])
    if target and -1 not in target and g.chance(0.3):
        target[g.rng.randrange(len(target))] = -1
    return g.add("Reshape", x, target, allowzero=1 if g.opset >= 14 and g.chance(0.1) else None)


def flatten(g, x):
    return g.add("Flatten", x, axis=g.rng.randint(-x.rank, x.rank))


def unsqueeze(g, x):
    rank = x.rank + g.pick(1, 1, 2)
    axes = g.rng.sample(range(rank), rank - x.rank)
    return g.add("Unsqueeze", x, axes=[g.spell(axis, rank) for axis in axes])


def squeeze(g, x):
    units = [axis for axis, dim in enumerate(x.shape) if dim == 1]
    require(units)
    axes = g.rng.sample(units, g.rng.randint(1, len(units)))
    return g.add("Squeeze", x, axes=[g.spell(axis, x.rank) for axis in axes])


def squeeze_all(g, x):
    """Without axes, the rank depends on whether a symbolic dim happens to be 1."""
    if None not in x.shape:
        return g.add("Squeeze", x)
    return g.add("Shape", g.add("Squeeze", x, any_rank=True))


def expand(g, x):
    target = [g.pick(1, 2, 3) if dim == 1 else g.pick(1, dim or 1) for dim in x.shape]
    target = g.pick(target, target, target[1:], [g.pick(1, 2), *target])
    return g.add("Expand", x, target)


def tile(g, x):
    require(x.rank > 0)
    return g.add("Tile", x, [g.pick(1, 1, 1, 2, 3) for _ in range(x.rank)])


def identity(g, x):
    return g.add(g.pick("Identity", "Dropout") if x.is_float else "Identity", x)


RECIPES = [
    *(transpose, transpose, transpose_there_and_back, reshape, reshape, flatten, unsqueeze),
    *(squeeze, squeeze_all, expand, tile, identity),
]
