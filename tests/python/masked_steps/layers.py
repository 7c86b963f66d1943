"""Normalizations and recurrent layers."""

from masked_programs import Value, step
from masked_steps.operands import as_signal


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
def other_normalization(p):
    x = p.pick_rows()
    rows = p.op("Concat", p.op("Tanh", x), p.floats([[2] * x.dims[1], [-2] * x.dims[1]]), axis=0)
    dims = [p.extent(), x.dims[1]]
    made = [p.op("MeanVarianceNormalization", rows, axes=[0])]
    if p.opset >= 23:
        made.append(p.op("RMSNormalization", rows, p.op("Cos", rows), axis=0, epsilon=0.1))
    return [Value(name, dims) for name in made]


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
