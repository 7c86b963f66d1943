"""Convolutions, pools and resampling."""

from masked_programs import INT64, Value, need, step
from masked_steps.operands import as_image, as_signal, codes_of


def some_window(p, rank=1):
    """Padding that moves the windows, or a last window that sticks out."""
    window = {
        "kernel_shape": [p.random.randint(2, 4) for _ in range(rank)],
        "strides": [p.random.randint(1, 3) for _ in range(rank)],
    }
    if p.random.random() < 0.5:
        window["strides"] = list(map(min, window["strides"], window["kernel_shape"]))
        return window | {"auto_pad": p.random.choice(["SAME_UPPER", "SAME_LOWER"])}
    return window | {"pads": [1] * 2 * rank}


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
def same_convolution(p):
    signal, channels, _ = as_signal(p)
    stride = p.random.randint(2, 3)
    window = {
        "strides": [stride],
        "auto_pad": p.random.choice(["SAME_UPPER", "SAME_LOWER"]),
    }
    weights = p.weights(2, channels, p.random.randint(stride - 1, 4))
    return Value(p.op("Conv", signal, weights, p.weights(2), **window), [1, 2, p.extent()])


@step
def quantized_convolution(p):
    image = codes_of(p, p.op("Unsqueeze", p.values[1], p.ints([0, 1])))
    window = some_window(p, 2)
    weights = codes_of(p, p.weights(2, 1, *window["kernel_shape"]))
    scale, zero = p.floats(0.25), p.constant(20, "uint8")
    made = [
        p.op("ConvInteger", image, weights, zero, zero, **window),
        p.op("QLinearConv", image, scale, zero, weights, scale, zero, scale, zero, **window),
    ]
    return [Value(p.to_float(name), [1, 2, p.extent(), p.extent()]) for name in made]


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
def pooling_by_count(p):
    signal, channels, _ = as_signal(p)
    window = some_window(p)
    made = [p.op("LpPool", signal, **window)]
    if "pads" in window:
        window["ceil_mode"] = p.random.randint(0, 1)
    made += [p.op("AveragePool", signal, count_include_pad=n, **window) for n in (0, 1)]
    made.append(p.op("MaxPool", p.finite(signal), **window))
    return [Value(name, [1, channels, p.extent()]) for name in made]


@step
def pooling_with_indices(p):
    x = p.random.choice(p.values[:3])
    shape = p.random.choice([[1, 2, -1, 2], [2, 1, 2, -1], [-1, 1, 2, 2]])
    image = p.op("Reshape", x, p.ints(shape))
    order = p.random.randint(0, 1)
    made = p.op("MaxPool", image, storage_order=order, outputs=2, **some_window(p, 2))
    return [Value(p.to_float(name), [p.extent() for _ in shape]) for name in made]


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
def resize_by_data(p):
    image, (_, width) = as_image(p)
    attributes = {"mode": p.random.choice(["nearest", "linear", "cubic"])}
    if p.opset >= 18 and attributes["mode"] != "nearest":
        attributes["antialias"] = p.random.randint(0, 1)
    if attributes["mode"] == "cubic":
        attributes["exclude_outside"] = p.random.randint(0, 1)
    if p.opset >= 19 and p.random.random() < 0.3:
        attributes["coordinate_transformation_mode"] = "half_pixel_symmetric"
    is_odd = p.is_odd(p.count(p.pick_rows(), 0))
    factors = [p.floats([f]) for f in p.random.sample([0.4, 0.75, 1, 1.25, 1.3, 2.5], 2)]
    scale = p.random.choice([p.op("Where", is_odd, *factors), factors[0]])
    scales = p.op("Concat", p.floats([1, 1]), scale, p.floats([1]), axis=0)
    sizes = p.ints([1, 1, 2, width])
    operands = p.random.choice([["", scales], ["", scales], ["", "", sizes]])
    return Value(p.op("Resize", image, *operands, **attributes), [1, 1, p.extent(), width])


@step
def sampling(p):
    need(16 <= p.opset < 22)  # ONNX Runtime has no later RoiAlign.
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
