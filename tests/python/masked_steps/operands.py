"""Operands that several families need."""


def as_signal(p):
    """[1, channels, padded]"""
    x = p.pick_rows()
    return p.op("Unsqueeze", p.op("Transpose", x), p.ints([0])), x.dims[1], x.dims[0]


def as_image(p):
    """[1, 1, padded, constant]"""
    x = p.pick_rows()
    return p.op("Unsqueeze", x, p.ints([0, 1])), x.dims


def codes_of(p, x):
    """Small enough for products that no runtime saturates."""
    return p.op("QuantizeLinear", x, p.floats(0.25), p.constant(20, "uint8"))
