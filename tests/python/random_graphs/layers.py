"""Recipes for layers with constant weights, and the neighbours that fuse into them."""

from . import arithmetic
from .builder import require


def channels(x, ranks):
    require(x.is_float and x.rank in ranks and x.shape[1])
    return x.shape[1]


def batch_norm(g, x):
    size = channels(x, (2, 3, 4))
    scale, bias, mean = (g.weights(size) for _ in range(3))
    variance = g.weights(size, low=0.5, high=2)
    return g.add("BatchNormalization", x, scale, bias, mean, variance, epsilon=g.pick(None, 0.1))


def per_channel(g, x):
    shape = [channels(x, (2, 3, 4))] + [1] * (x.rank - 2)
    weights = g.weights(*g.pick(shape, [1, *shape]), low=0.5, high=2)
    op_type = g.pick("Add", "Mul", "Sub", "Div")
    return g.add(op_type, *([weights, x] if op_type != "Div" and g.chance(0.3) else [x, weights]))


def epilogue(g, x):
    """What usually follows a layer. Some of it fuses, and some only looks as if it did."""
    for _ in range(g.pick(0, 1, 1, 2)):
        per_channel_recipes = [batch_norm, per_channel] if x.rank in (2, 3, 4) else []
        x = g.pick(*per_channel_recipes, arithmetic.with_weights, arithmetic.clamp)(g, x)
    return x


def matmul(g, x):
    require(x.is_float and x.rank > 0 and x.shape[-1] is not None)
    width = g.pick(1, 2, 3, 4)
    if g.chance(0.2):
        y = g.add("MatMul", x, g.add("Transpose", g.weights(width, x.shape[-1]), perm=[1, 0]))
    else:
        y = g.add("MatMul", x, g.weights(*g.pick([], [], [], [1]), x.shape[-1], width))
    return epilogue(g, g.add("Add", y, g.weights(width)) if g.chance(0.6) else y)


def gram(g, x):
    require(x.is_float and x.rank >= 2)
    swapped = g.add("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    return g.add("MatMul", *g.rng.sample([x, swapped], 2))


def gemm(g, x):
    require(x.is_float and x.rank == 2)
    if g.chance(0.3):
        x = g.add("Transpose", x, perm=[1, 0])
    trans_a, trans_b, width = g.pick(0, 0, 1), g.pick(0, 1), g.pick(1, 2, 3)
    depth = x.shape[1 - trans_a]
    require(depth)
    weights = g.weights(width, depth) if trans_b else g.weights(depth, width)
    bias = [g.weights(*g.pick([width], [1, width], []))] if g.chance(0.7) else []
    scales = {"alpha": g.pick(None, 0.5), "beta": g.pick(None, 2.0)}
    return epilogue(g, g.add("Gemm", x, weights, *bias, transA=trans_a, transB=trans_b, **scales))


def window(g, x):
    """Pads x at times, and returns it with the attributes of a window that fits it."""
    spatial = x.rank - 2
    if g.chance(0.4):
        before, after = ([0, 0, *g.rng.choices([0, 1], k=spatial)] for _ in range(2))
        fill = [g.constant(g.pick(0, 1), x.dtype)] if g.chance(0.4) else []
        x = g.add("Pad", x, before + after, *fill, mode=g.pick(None, None, None, "edge"))
    # ONNX Runtime and the standard disagree on a window that is larger than its input.
    room = [min(x.samples[n].shape[2 + k] for n in (0, 1)) for k in range(spatial)]
    require(all(room))
    kernel = [g.rng.randint(1, min(size, 3)) for size in room]
    g.keep_scenarios(
        {
            n
            for n in g.alive
            if all(a >= b for a, b in zip(x.samples[n].shape[2:], kernel, strict=True))
        }
    )
    attributes = {"kernel_shape": kernel, "strides": g.pick(None, [g.pick(1, 2)] * spatial)}
    if g.chance(0.4):
        attributes["pads"] = [g.rng.randrange(size) for size in kernel * 2]
    elif g.chance(0.25) and not attributes["strides"]:
        attributes["auto_pad"] = g.pick("SAME_UPPER", "SAME_LOWER", "VALID")
    return x, attributes


def conv(g, x):
    size = channels(x, (3, 4))
    x, attributes = window(g, x)
    group = g.pick(1, 1, size)
    width = group * g.pick(1, 2, 3)
    if g.chance(0.2):
        attributes.pop("auto_pad", None)
        attributes.pop("pads", None)
        op_type, shape = "ConvTranspose", (size, width // group)
    else:
        op_type, shape = "Conv", (width, size // group)
    weights = g.weights(*shape, *attributes["kernel_shape"])
    bias = [g.weights(width)] if g.chance(0.5) else []
    return epilogue(g, g.add(op_type, x, weights, *bias, group=group, **attributes))


def pool(g, x):
    channels(x, (3, 4))
    if g.chance(0.2):
        return g.add(g.pick("GlobalAveragePool", "GlobalMaxPool"), x)
    x, attributes = window(g, x)
    if g.chance(0.5):
        return g.add("MaxPool", x, **attributes)
    return g.add("AveragePool", x, count_include_pad=g.pick(0, 1), **attributes)


RECIPES = [matmul, matmul, gram, gemm, gemm, conv, conv, conv, pool, pool, batch_norm, per_channel]
