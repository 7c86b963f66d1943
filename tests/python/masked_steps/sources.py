"""Operators that make new data-dependent extents."""

from masked_programs import INT64, ROWS, TO_END, WIDTH, Value, padded_axes, step


@step
def mask_again(p):
    x = p.pick()
    mask = p.op("Greater", x, p.floats(0.1))
    if p.random.random() < 0.5:
        return Value(p.op("Compress", x, p.op("Reshape", mask, p.ints([-1]))), [p.extent()])
    return Value(p.to_float(p.op("NonZero", mask)), [len(x.dims), p.extent()])


@step
def compress_by_shorter_condition(p):
    x, y = p.pick_rows(), p.pick_rows()
    condition = p.op("Greater", p.op("Gather", y, p.ints(0), axis=1), p.floats(0.1))
    return Value(p.op("Compress", x, condition, axis=0), [p.extent(), x.dims[1]])


@step
def sized_by_count(p):
    x = p.pick()
    axis = p.random.choice(padded_axes(x))
    numbers = p.op("Range", p.ints(1), p.op("Size", x), p.ints(3))
    ones = p.op("ConstantOfShape", p.op("Shape", x))
    positions = p.op("Range", p.floats(0), p.to_float(p.scalar_count(x, axis)), p.floats(1))
    return [
        Value(p.to_float(numbers), [p.extent()]),
        Value(p.op("Add", ones, x), x.dims),
        Value(positions, [x.dims[axis]]),
    ]


@step
def range_of_floats(p):
    total = p.reduce("ReduceSum", p.random.choice(p.values[:3]), [0, 1])
    limit = p.op("Clip", total, p.floats(-2), p.floats(3))
    delta = p.floats(p.random.choice([0.75, -0.5]))
    return Value(p.op("Range", p.floats(0.125), limit, delta), [p.extent()])


@step
def top_k(p):
    x = p.random.choice(p.values[:3])
    k = p.op("Min", p.count(x, 0), p.random.choice([p.ints([3]), p.count(p.values[0], 0)]))
    scores = p.op("Where", p.op("Greater", x, p.floats(-0.9)), x, p.floats(float("-inf")))
    best, positions = p.op("TopK", scores, k, axis=0, largest=p.random.randint(0, 1), outputs=2)
    dims = [p.extent(), WIDTH]
    return [Value(p.op("Tanh", best), dims), Value(p.to_float(positions), dims)]


@step
def unique(p):
    x = p.random.choice(p.values[:3])
    axis = p.random.choice([{}, {"axis": 0}])
    coarse = p.op(
        "Cast", p.op("Greater" if axis else "Floor", x, *[p.floats(-1)] * len(axis)), to=INT64
    )
    found = p.op("Unique", coarse, sorted=p.random.randint(0, 1), outputs=4, **axis)
    count = p.extent()
    shapes = [[count, WIDTH] if axis else [count], [count], [p.extent()], [count]]
    return [Value(p.to_float(name), dims) for name, dims in zip(found, shapes, strict=True)]


@step
def non_max_suppression(p):
    batches, classes = p.random.choice([(1, 1), (1, 4), (2, 2)])
    boxes = p.op("Unsqueeze", p.values[1], p.ints([0]))
    if batches == 2:
        boxes = p.op("Concat", boxes, p.op("Abs", boxes), axis=0)
    scores = p.op(
        "Gather",
        p.op("Transpose", p.values[2]),
        p.ints([[0]] if classes == 1 else [[0, 1, 2, 3]] if batches == 1 else [[0, 1], [2, 3]]),
    )
    limit = p.random.choice([p.ints([2]), p.ints([TO_END]), p.count(p.values[0], 0)])
    thresholds = [p.floats([p.random.choice([0, 0.1, 0.25, 1])]), p.floats([-0.5])][
        : p.random.randint(1, 2)
    ]
    kept = p.op(
        "NonMaxSuppression",
        boxes,
        scores,
        limit,
        *thresholds,
        center_point_box=p.random.randint(0, 1),
    )
    return Value(p.to_float(kept), [p.extent(), 3])


@step
def one_hot(p):
    x = p.pick_rows()
    indices, extent = p.indices_into(x, 0)
    depth = p.random.choice([p.ints(ROWS), p.op("Max", p.scalar_count(x, 0), p.ints(1))])
    return Value(p.op("OneHot", indices, depth, p.floats([0, 1])), [extent, p.extent()])


@step
def one_hot_of_float_depth(p):
    x = p.pick_rows()
    indices, extent = p.indices_into(x, 0)
    depth = p.op("Add", p.to_float(p.scalar_count(x, 0)), p.floats(1.5))
    return Value(p.op("OneHot", indices, depth, p.floats([-1, 2]), axis=0), [p.extent(), extent])
