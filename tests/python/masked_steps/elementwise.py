"""Operators that compute each element by itself."""

from masked_programs import INT64, Value, need, step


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
def partial_functions(p):
    """Each is defined on the valid rows, and not on zeros or on what the mask left out."""
    x = p.random.choice(p.values[:3])
    positive = p.op("Sub", p.op("Abs", p.op("Add", x, p.floats(9))), p.floats(4))
    small = p.op("Div", p.floats(2), positive)
    made = [p.op(op_type, positive) for op_type in ("Log", "Sqrt", "Reciprocal", "Acosh")]
    made += [p.op(op_type, small) for op_type in ("Acos", "Asin", "Atanh")]
    made.append(p.op("Pow", positive, p.floats(0.3)))
    sums = p.reduce("ReduceLogSum", positive, [1])
    return [*(Value(name, x.dims) for name in made), Value(sums, x.dims[:1])]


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
