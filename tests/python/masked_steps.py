"""One step for each kind of operator that has a padding rule. See masked_programs.py."""

from onnx import TensorProto

from masked_programs import ROWS, TO_END, WIDTH, Value, info, need, padded_axes, replaced, step

INT64 = TensorProto.INT64


def as_signal(p):
    """[1, channels, padded]"""
    x = p.pick_rows()
    return p.op("Unsqueeze", p.op("Transpose", x), p.ints([0])), x.dims[1], x.dims[0]


def as_image(p):
    """[1, 1, padded, constant]"""
    x = p.pick_rows()
    return p.op("Unsqueeze", x, p.ints([0, 1])), x.dims


@step
def elementwise(p):
    x = p.pick()
    others = [v for v in p.values if v.dims == x.dims]
    op_type = p.random.choice(["Add", "Mul", "Sub"])
    return Value(p.op("Tanh", p.op(op_type, x, p.random.choice(others))), x.dims)


@step
def broadcast_of_unrelated_extents(p):
    """The original runs only where the counts are equal, or one of them is 1."""
    x, y = p.pick_rows(), p.pick_rows()
    need(x.dims[1] == y.dims[1])
    return Value(p.op("Add", x, y), [p.extent(), x.dims[1]])


@step
def outer_difference(p):
    x, y = p.pick_rows(), p.pick_rows()
    need(x.dims[1] == y.dims[1])
    difference = p.op("Sub", p.op("Unsqueeze", x, p.ints([1])), y)
    return Value(difference, [x.dims[0], *y.dims])


@step
def integer_division(p):
    x = p.pick_rows()
    whole = p.op("Cast", p.op("Clip", p.finite(x), p.floats(-9), p.floats(9)), to=INT64)
    odd = p.op("Add", p.op("Mul", whole, p.ints(2)), p.ints(1))
    divisor = p.random.choice(
        [odd, p.scalar_count(x, 0), p.op("Cast", p.op("Sign", odd), to=INT64)]
    )
    quotient = p.op(p.random.choice(["Div", "Mod"]), p.op("Mul", whole, p.ints(5)), divisor)
    return Value(p.to_float(quotient), x.dims)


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
def trilu(p):
    x = p.pick()
    need(p.opset >= 14 and len(x.dims) >= 2)
    return Value(
        p.op("Trilu", x, p.ints(p.random.randint(-1, 1)), upper=p.random.randint(0, 1)), x.dims
    )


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
def gather(p):
    x, axis = p.pick_with_axis()
    if p.random.random() < 0.3:
        index = p.ints(p.random.choice([0, -1]))
        return Value(p.op("Gather", x, index, axis=axis), replaced(x.dims, axis))
    indices, extent = p.indices_into(x, axis)
    return Value(p.op("Gather", x, indices, axis=axis), replaced(x.dims, axis, extent))


@step
def gather_nd(p):
    x = p.pick()
    indices, extent = p.indices_into(x, 0)
    return Value(
        p.op("GatherND", x, p.op("Unsqueeze", indices, p.ints([1]))), [extent, *x.dims[1:]]
    )


@step
def gather_elements(p):
    x = p.pick_rows()
    indices, extent = p.indices_into(x, 0)
    grid = p.op("Expand", p.op("Unsqueeze", indices, p.ints([1])), p.ints([1, x.dims[1]]))
    return Value(p.op("GatherElements", x, grid, axis=0), [extent, x.dims[1]])


@step
def scatter(p):
    need(p.opset >= 16)
    x = p.random.choice([p.pick_rows(), Value(p.weights(3, WIDTH), [3, WIDTH])])
    indices, _ = p.indices_into(x, 0)
    column = p.op("Unsqueeze", indices, p.ints([1]))
    updates = p.op("Add", p.op("Sin", p.to_float(column)), p.weights(x.dims[1]))
    reduction = p.random.choice(["add", "mul", "max"] if p.opset >= 18 else ["add", "mul"])
    grid = p.op("Expand", column, p.ints([1, x.dims[1]]))
    return [
        Value(p.op("ScatterND", x, column, updates, reduction=reduction), x.dims),
        Value(p.op("ScatterElements", x, grid, updates, axis=0, reduction=reduction), x.dims),
    ]


@step
def scatter_back(p):
    rows = p.op("Softmax", p.values[1], axis=0)
    coordinates = p.op("Transpose", p.op("NonZero", "m"))
    return Value(p.op("ScatterND", p.weights(ROWS, WIDTH), coordinates, rows), [ROWS, WIDTH])


@step
def reduce(p):
    x = p.pick()
    axes = sorted({p.random.choice(padded_axes(x)), p.random.randrange(len(x.dims))})
    kinds = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"]
    kept = p.random.randint(0, 1)
    dims = [1 if a in axes else d for a, d in enumerate(x.dims) if kept or a not in axes]
    bounded = p.op("Tanh", p.finite(x))
    # Over no rows some give an infinity, which later steps cannot all take.
    return [
        Value(p.op("Tanh", p.reduce(f"Reduce{kind}", bounded, axes, kept)), dims)
        for kind in p.random.sample(kinds, 3)
    ]


@step
def arg_extreme(p):
    x, axis = p.pick_with_axis()
    op_type = p.random.choice(["ArgMax", "ArgMin"])
    # Real rows hold the very value that the padding is masked with.
    worst = p.floats(float("-inf") if op_type == "ArgMax" else float("inf"))
    x_or_worst = p.op("Where", p.op("Greater", x, p.floats(0.6)), x, worst)
    found = p.op(op_type, x_or_worst, axis=axis, select_last_index=p.random.randint(0, 1))
    return Value(p.to_float(found), replaced(x.dims, axis, 1))


@step
def softmax_or_cumsum(p):
    x, axis = p.pick_with_axis()
    op_type = p.random.choice(["Softmax", "LogSoftmax"])
    flags = {"reverse": p.random.randint(0, 1), "exclusive": p.random.randint(0, 1)}
    return [
        Value(p.op(op_type, x, axis=axis), x.dims),
        Value(p.op("CumSum", x, p.ints(axis), **flags), x.dims),
    ]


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
def matrix_products(p):
    x = p.pick_rows()
    y = p.random.choice([v for v in p.values if v.dims == x.dims])
    rows, width = x.dims
    return [
        Value(p.op("MatMul", x, p.op("Transpose", y)), [rows, rows]),
        Value(p.op("Gemm", x, y, p.weights(width), transA=1), [width, width]),
        Value(p.op("Gemm", x, p.weights(width, 3), p.weights(3)), [rows, 3]),
    ]


@step
def einsum(p):
    x = p.pick_rows()
    return Value(p.op("Einsum", x, x, equation="ni,nj->ij"), [x.dims[1]] * 2)


@step
def convolution(p):
    signal, channels, _ = as_signal(p)
    op_type = p.random.choice(["Conv", "ConvTranspose"])
    window = {"strides": [p.random.randint(1, 2)], "pads": [p.random.randint(0, 1)] * 2}
    weights = p.weights(channels, channels, 3)
    return Value(
        p.op(op_type, signal, weights, p.weights(channels), **window), [1, channels, p.extent()]
    )


@step
def convolution_of_a_batch(p):
    x = p.pick_rows()
    batch = p.op("Unsqueeze", x, p.ints([1]))
    return Value(p.op("Conv", batch, p.weights(2, 1, 3), pads=[1, 1]), [x.dims[0], 2, x.dims[1]])


@step
def pooling(p):
    signal, channels, _ = as_signal(p)
    op_type = p.random.choice(["MaxPool", "AveragePool"])
    window = {"kernel_shape": [3], "strides": [p.random.randint(1, 2)], "pads": [1, 1]}
    whole = p.op(
        p.random.choice(["GlobalAveragePool", "GlobalMaxPool"]),
        p.op("Concat", signal, p.weights(1, channels, 1), axis=2),
    )
    return [
        Value(p.op(op_type, signal, **window), [1, channels, p.extent()]),
        Value(whole, [1, channels, 1]),
    ]


@step
def normalization(p):
    signal, channels, length = as_signal(p)
    dims = [1, channels, length]
    parameters = [p.weights(channels), p.weights(channels)]
    statistics = [p.weights(channels), p.floats([0.5] * channels)]
    made = [
        p.op("InstanceNormalization", signal, *parameters, epsilon=0.1),
        p.op("BatchNormalization", signal, *parameters, *statistics),
        p.op("LpNormalization", p.op("Exp", p.op("Tanh", signal)), axis=2),
    ]
    if p.opset >= 17:
        scale = p.op("Gather", signal, p.ints(0), axis=1)
        made.append(
            p.op("LayerNormalization", signal, p.op("Squeeze", scale, p.ints([0])), epsilon=0.1)
        )
    if p.opset >= 21:
        made.append(p.op("GroupNormalization", signal, *parameters, num_groups=1, epsilon=0.1))
    return [Value(name, dims) for name in made]


@step
def resize(p):
    image, (_, width) = as_image(p)
    attributes = {
        "mode": p.random.choice(["nearest", "linear", "cubic"]),
        "nearest_mode": p.random.choice(
            ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]
        ),
        "coordinate_transformation_mode": p.random.choice(
            ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
        ),
    }
    height = p.op("Add", p.count(p.pick_rows(), 0), p.ints([1]))
    sizes = p.op("Concat", p.ints([1, 1]), height, p.ints([2 * width]), axis=0)
    operands = p.random.choice([["", "", sizes], ["", p.floats([1, 1, 2, 2])]])
    return Value(p.op("Resize", image, *operands, **attributes), [1, 1, p.extent(), 2 * width])


@step
def sampling(p):
    need(p.opset >= 16)
    boxes = p.values[1]
    image = p.weights(1, 2, 5, 5)
    batch = p.op("Cast", p.op("ConstantOfShape", p.count(boxes, 0)), to=INT64)
    pooled = p.op("RoiAlign", image, p.op("Abs", boxes), batch, output_height=2, output_width=2)
    grid = p.op("Reshape", p.op("Tanh", boxes), p.ints([1, -1, 2, 2]))
    return [
        Value(pooled, [boxes.dims[0], 2, 2, 2]),
        Value(p.op("GridSample", image, grid), [1, 2, boxes.dims[0], 2]),
    ]


@step
def short_time_fourier(p):
    need(p.opset >= 17)
    signal = p.op("Reshape", p.pick_rows(), p.ints([1, -1, 1]))
    signal = p.op("Concat", signal, p.weights(1, 4, 1), axis=1)
    return Value(p.op("STFT", signal, p.ints(2), p.weights(4), p.ints(4)), [1, p.extent(), 3, 2])


@step
def one_hot(p):
    x = p.pick_rows()
    indices, extent = p.indices_into(x, 0)
    depth = p.random.choice([p.ints(ROWS), p.op("Max", p.scalar_count(x, 0), p.ints(1))])
    return Value(p.op("OneHot", indices, depth, p.floats([0, 1])), [extent, p.extent()])


@step
def recurrent(p):
    x = p.pick_rows()
    op_type, gates = p.random.choice([("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    direction = p.random.choice(["forward", "reverse", "bidirectional"])
    ways = 2 if direction == "bidirectional" else 1
    time_is_padded = p.random.random() < 0.7
    # ONNX Runtime crashes on an empty sequence or batch.
    rows = p.op("Concat", x, p.weights(1, x.dims[1]), axis=0)
    sequence = p.op("Unsqueeze", rows, p.ints([1 if time_is_padded else 0]))
    weights = [p.weights(ways, 2 * gates, x.dims[1]), p.weights(ways, 2 * gates, 2)]
    every, last = p.op(op_type, sequence, *weights, hidden_size=2, direction=direction, outputs=2)
    steps, batch = (p.extent(), 1) if time_is_padded else (1, p.extent())
    return [Value(every, [steps, ways, batch, 2]), Value(last, [ways, batch, 2])]


@step
def cross_entropy(p):
    x = p.values[1]
    labels = p.op("ArgMax", p.values[2], axis=1, keepdims=0)
    reduction = p.random.choice(["sum", "mean"])
    return Value(p.op("SoftmaxCrossEntropyLoss", x, labels, reduction=reduction), [])


@step
def quantize(p):
    x = p.random.choice(p.values[:3])
    scale, zero = p.floats(0.037), p.constant(128, "uint8")
    return Value(
        p.op("DequantizeLinear", p.op("QuantizeLinear", x, scale, zero), scale, zero), x.dims
    )


@step
def random_like(p):
    x = p.pick()
    noise = p.op("RandomUniformLike", x, low=1.0, high=1.5)
    return Value(p.op("Floor", noise), x.dims)


@step
def branch(p):
    x, y = p.pick_rows(), p.pick_rows()
    need(x.dims[1] == y.dims[1])
    branches = {
        "then_branch": p.subgraph([], lambda: [info(p.op("Softmax", x, axis=0))]),
        "else_branch": p.subgraph([], lambda: [info(p.op("Concat", y, p.op("Neg", x), axis=0))]),
    }
    condition = p.op("Greater", p.scalar_count(x, 0), p.ints(2))
    return Value(p.op("If", condition, **branches), [p.extent(), x.dims[1]])


@step
def loop_over_rows(p):
    x = p.pick_rows()
    width = x.dims[1]
    index, again, total, grown = (p.fresh("i") for _ in range(4))

    def body():
        row = p.op("Gather", x, index)
        more = p.op("Concat", grown, p.op("Unsqueeze", row, p.ints([0])), axis=0)
        carried = [info(p.op("Add", total, row), dims=[width]), info(more, dims=[None, width])]
        return [
            info(p.op("Identity", again), TensorProto.BOOL, []),
            *carried,
            info(p.op("Mul", total, row), dims=[width]),
        ]

    inputs = [
        info(index, INT64, []),
        info(again, TensorProto.BOOL, []),
        info(total, dims=[width]),
        info(grown, dims=[None, width]),
    ]
    initial = [p.weights(width), p.weights(1, width)]
    made = p.op(
        "Loop",
        p.scalar_count(x, 0),
        p.constant(True),
        *initial,
        body=p.subgraph(inputs, body),
        outputs=3,
    )
    return [Value(made[0], [width]), Value(made[1], [p.extent(), width]), Value(made[2], x.dims)]
