"""Gathers and scatters."""

from masked_programs import ROWS, WIDTH, Value, need, replaced, step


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
