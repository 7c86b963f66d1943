"""Reductions and products."""

from masked_programs import WIDTH, Value, padded_axes, replaced, step
from masked_steps.operands import codes_of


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
def hardmax(p):
    x, axis = p.pick_with_axis()
    return Value(p.op("Hardmax", p.op("Floor", p.finite(x)), axis=axis), x.dims)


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
def einsum_diagonal(p):
    x = p.pick_rows()
    rows = p.op("Concat", x, p.weights(1, x.dims[1]), axis=0)  # ONNX Runtime crashes on none.
    square = p.op("MatMul", rows, p.op("Transpose", p.op("Cos", rows)))
    return [
        Value(p.op("Einsum", square, equation="ii->i"), [p.extent()]),
        Value(p.op("Einsum", square, rows, equation="ii,ij->j"), [x.dims[1]]),
    ]


@step
def quantized_products(p):
    x, y = (p.op("Concat", v, p.weights(1, WIDTH), axis=0) for v in p.values[1:3])
    left, right = codes_of(p, p.op("Transpose", x)), codes_of(p, y)
    scale, zero = p.floats(0.25), p.constant(20, "uint8")
    zeros = p.random.choice([[], [zero, zero], [zero, p.constant([3, 0, 20, 9], "uint8")]])
    linear = p.op("QLinearMatMul", left, scale, zero, right, scale, zero, scale, zero)
    return [
        Value(p.to_float(p.op("MatMulInteger", left, right, *zeros)), [WIDTH, WIDTH]),
        Value(p.to_float(linear), [WIDTH, WIDTH]),
        Value(p.to_float(p.op("MatMulInteger", right, left, zero, zero)), [p.extent()] * 2),
    ]


@step
def cross_entropy(p):
    x = p.values[1]
    labels = p.op("ArgMax", p.values[2], axis=1, keepdims=0)
    reduction = p.random.choice(["sum", "mean"])
    losses = ["SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"]
    return [Value(p.op(loss, x, labels, reduction=reduction), []) for loss in losses]
