"""Operators that move, repeat or drop rows."""

from onnx import TensorProto

from masked_programs import INT64, TO_END, Value, need, padded_axes, replaced, step


@step
def transpose(p):
    x = p.pick()
    perm = p.random.sample(range(len(x.dims)), len(x.dims))
    return Value(p.op("Transpose", x, perm=perm), [x.dims[i] for i in perm])


@step
def flatten_and_restore(p):
    x = p.pick()
    flat = p.op("Reshape", x, p.ints([-1]))
    need(p.opset >= 14)
    order = p.random.sample(range(len(x.dims)), len(x.dims))
    shape = p.op("Gather", p.op("Shape", x), p.ints(order))
    restored = p.op("Reshape", p.op("Neg", flat), shape, allowzero=1)
    return [Value(flat, [p.extent()]), Value(restored, [x.dims[i] for i in order])]


@step
def regroup(p):
    x = p.pick_rows()
    need(x.dims[1] % 2 == 0)
    halves = p.op("Reshape", x, p.ints([-1, x.dims[1] // 2]))
    flat = p.op("Flatten", x, axis=0)
    return [Value(halves, [p.extent(), x.dims[1] // 2]), Value(flat, [1, p.extent()])]


@step
def reshape_to_data(p):
    """Nothing is known of the target's elements, and some are 0 or -1."""
    x = p.pick_rows()
    rows = p.op("Concat", x, p.weights(1, x.dims[1]), axis=0)
    count, width = p.count(rows, 0), x.dims[1]
    targets = [
        p.op("Concat", p.ints([width]), count, axis=0),
        p.ints([0, -1]),
        p.ints([-1, 1]),
        p.op("Concat", count, p.ints([width]), axis=0),
    ]
    target = p.op("Where", p.is_odd(count), *p.random.sample(targets, 2))
    return Value(p.op("Reshape", rows, target), [p.extent(), p.extent()])


@step
def expand_or_tile(p):
    x, y = p.pick_rows(), p.pick_rows()
    shape = p.op("Concat", p.count(y, 0), p.ints([1, 1]), axis=0)
    repeats = p.random.choice([p.ints([2, 2]), p.op("Concat", p.count(y, 0), p.ints([2]), axis=0)])
    return [
        Value(p.op("Expand", x, shape), [y.dims[0], *x.dims]),
        Value(p.op("Tile", x, repeats), [p.extent(), 2 * x.dims[1]]),
    ]


@step
def concat(p):
    x, axis = p.pick_with_axis()
    fitting = [v for v in p.values if len(v.dims) == len(x.dims)]
    fitting = [v for v in fitting if replaced(v.dims, axis) == replaced(x.dims, axis)]
    pieces = [x, p.random.choice(fitting)]
    if padded_axes(x) == [axis] and p.random.random() < 0.5:
        pieces.append(Value(p.weights(*replaced(x.dims, axis, 2)), replaced(x.dims, axis, 2)))
    p.random.shuffle(pieces)
    extents = [piece.dims[axis] for piece in pieces]
    total = sum(extents) if all(isinstance(e, int) for e in extents) else p.extent()
    return Value(p.op("Concat", *pieces, axis=axis), replaced(x.dims, axis, total))


@step
def slice_(p):
    x = p.pick()
    axis = p.random.choice(padded_axes(x))
    stride = p.random.choice([1, 1, 2, -1, -2])
    count = p.count(p.pick_rows(), 0)
    bounds = [p.ints([b]) for b in (0, 1, 3, -1, -2, -99, 99)]
    bounds += [count, p.op("Sub", count, p.ints([3]))]
    start = p.random.choice(bounds)
    end = p.random.choice(
        [*bounds[:7], p.ints([-TO_END])] if stride < 0 else [*bounds, p.ints([TO_END])]
    )
    sliced = p.op("Slice", x, start, end, p.ints([axis]), p.ints([stride]))
    return Value(sliced, replaced(x.dims, axis, p.extent()))


@step
def slice_by_data(p):
    x, axis = p.pick_with_axis()
    is_odd = p.is_odd(p.count(p.pick_rows(), 0))

    def either(*options):
        return p.op("Where", is_odd, *(p.ints([n]) for n in p.random.sample(options, 2)))

    start = either(0, 1, -1, -2, 99, -99)
    end = either(0, 3, -1, -4, TO_END, -TO_END, 2**31 - 1)
    stride = p.random.choice([either(1, -1, 2, -3, TO_END), p.ints([-1])])
    sliced = p.op("Slice", x, start, end, p.ints([axis]), stride)
    return Value(sliced, replaced(x.dims, axis, p.extent()))


@step
def first_rows(p):
    """The cut is the only reader of some work on single rows, so it moves in front of that."""
    x, y = p.pick_rows(), p.pick_rows()
    need(x.dims[1] == y.dims[1])
    width = x.dims[1]
    k = p.count(x, 0)
    sources = [
        lambda: p.op("Add", x, p.op("Cos", x)),
        lambda: p.op("Concat", p.op("Cos", x), p.op("Sin", y), axis=0),
        lambda: p.op("TopK", p.finite(x), k, axis=0, outputs=2)[0],
        lambda: p.op("Expand", p.weights(width), p.op("Shape", x)),
        lambda: p.op("Add", p.op("ConstantOfShape", p.op("Shape", x)), p.weights(width)),
    ]
    rows = p.op("MatMul", p.random.choice(sources)(), p.weights(width, 6))
    rows = p.op("Transpose", p.op("Reshape", rows, p.ints([0, 2, 3])), perm=[1, 0, 2])
    start, end = p.ints([p.random.randint(0, 1)]), p.ints([p.random.randint(1, 4)])
    return Value(p.op("Slice", rows, start, end, p.ints([1])), [2, p.extent(), 3])


@step
def split_by_counts(p):
    x, y = p.pick_rows(), p.pick_rows()
    need(x.dims[1] == y.dims[1])
    joined = p.op("Sin", p.op("Concat", x, y, axis=0))
    sizes = p.op("Concat", p.count(y, 0), p.count(x, 0), axis=0)
    first, second = p.op("Split", joined, sizes, outputs=2)
    return [Value(first, y.dims), Value(second, x.dims)]


@step
def pad(p):
    x = p.pick_rows()
    mode = p.random.choice(["constant", "constant", "edge", "reflect"])
    before = p.count(p.pick_rows(), 0) if mode == "constant" else p.ints([1])
    pads = p.op("Concat", before, p.ints([0, 1, 0]), axis=0)
    if mode == "reflect":  # ONNX Runtime gives garbage where it has too few rows to reflect.
        x = Value(p.op("Concat", x, p.weights(2, x.dims[1]), axis=0), x.dims)
    return Value(p.op("Pad", x, pads, p.floats(0.5), mode=mode), [p.extent(), x.dims[1]])


@step
def crop_and_repeat(p):
    x = p.pick_rows()
    rows = p.op("Concat", x, p.weights(4, x.dims[1]), axis=0)
    amounts = p.op("Where", p.is_odd(p.count(x, 0)), p.ints([-1, 0, 2, 0]), p.ints([2, 0, -1, 0]))
    pads = p.op("Mul", amounts, p.ints([1, 0, 1, 0]))
    mode = p.random.choice(["constant", "edge", "reflect"])
    return Value(p.op("Pad", rows, pads, mode=mode), [p.extent(), p.extent()])


@step
def trilu(p):
    x = p.pick()
    need(p.opset >= 14 and len(x.dims) >= 2)
    return Value(
        p.op("Trilu", x, p.ints(p.random.randint(-1, 1)), upper=p.random.randint(0, 1)), x.dims
    )


@step
def eye_like(p):
    x = p.pick(rank=2)
    return Value(p.op("EyeLike", x, k=p.random.randint(-1, 1)), x.dims)


@step
def rows_of_strings(p):
    whole = p.op("Cast", p.op("Clip", p.finite("a"), p.floats(-9), p.floats(9)), to=INT64)
    rows = p.op("Compress", p.op("Cast", whole, to=TensorProto.STRING), "m", axis=0)
    turned = p.op("Slice", rows, p.ints([-1]), p.ints([-TO_END]), p.ints([0]), p.ints([-1]))
    return Value(p.to_float(turned), p.values[1].dims)
