"""Subgraphs, and the sequences that pass through them."""

from onnx import TensorProto, helper

from masked_programs import (
    INT64,
    WIDTH,
    Value,
    info,
    need,
    step,
)

TENSOR = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
SEQUENCE = helper.make_sequence_type_proto(TENSOR)


def loop(p, trips, carried, build, stacked=0):
    """`carried` pairs each first value with its type. `build` gives the body's results."""
    index, again = p.fresh("i"), p.fresh("i")
    inner = [helper.make_value_info(p.fresh("i"), type_) for _, type_ in carried]

    def body():
        results = build(index, *(value.name for value in inner))
        types = [type_ for _, type_ in carried] + [TENSOR] * stacked
        again_info = info(p.op("Identity", again), TensorProto.BOOL, [])
        return [again_info, *map(helper.make_value_info, results, types)]

    inputs = [info(index, INT64, []), info(again, TensorProto.BOOL, []), *inner]
    initial = [value for value, _ in carried]
    graph = p.subgraph(inputs, body)
    return p.op("Loop", trips, p.constant(True), *initial, body=graph, outputs=len(inner) + stacked)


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


@step
def loop_stacks_padded_rows(p):
    x = p.pick_rows()
    counted = p.op("Add", p.scalar_count(p.values[0], 0), p.ints(1))

    def build(index):
        inner = p.op("Compress", p.op("Add", "b", p.to_float(index)), "k", axis=0)
        column = p.op("Gather", p.values[0], p.ints(0), axis=1)
        selected_here = p.op("Compress", inner, p.op("Greater", column, p.floats(0)), axis=0)
        return [p.op("Mul", x, p.to_float(index)), selected_here]

    made = loop(p, p.random.choice([p.ints(9), counted]), [], build, stacked=2)
    return [Value(made[0], [p.extent(), *x.dims]), Value(made[1], [p.extent(), p.extent(), WIDTH])]


@step
def range_up_to_the_counter(p):
    def build(index, total):
        numbers = p.to_float(p.op("Range", p.ints(0), index, p.ints(1)))
        return [p.op("Add", total, p.reduce("ReduceSumSquare", numbers, [0]))]

    return Value(loop(p, p.scalar_count(p.pick_rows(), 0), [(p.floats(1), TENSOR)], build), [])


@step
def scan(p):
    x, y = p.pick_rows(), p.pick_rows()
    rows = p.op("Concat", x, p.weights(1, x.dims[1]), axis=0)
    axis = p.random.randint(0, 1)
    state, row = p.fresh("i"), p.fresh("i")

    def body():
        mean = p.reduce("ReduceMean", row, [0])
        return [
            info(p.op("Tanh", p.op("Add", state, mean))),
            info(p.op("Add", row, p.reduce("ReduceSum", state, [0, 1]))),
        ]

    made = p.op(
        "Scan",
        p.op("Concat", y, p.weights(1, y.dims[1]), axis=0),
        rows,
        body=p.subgraph([info(state), info(row)], body),
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_output_axes=[axis],
        scan_input_directions=[p.random.randint(0, 1)],
        scan_output_directions=[p.random.randint(0, 1)],
        outputs=2,
    )
    return [Value(made[0], [p.extent(), y.dims[1]]), Value(made[1], [p.extent(), x.dims[1]])]


@step
def list_comprehension(p):
    """As scripted PyTorch exports torch.cat([f(piece) for piece in pieces if test(piece)])."""
    x, y = p.values[1], p.values[0]
    sizes = p.op("Concat", p.count(y, 0), p.count(x, 0), axis=0)
    sources = [
        lambda: p.op("SplitToSequence", x),
        lambda: p.op("SplitToSequence", x, p.ints(2)),
        lambda: p.op("SplitToSequence", p.op("Concat", x, y, axis=0), sizes),
        lambda: p.op("SequenceConstruct", x, y, p.weights(2, WIDTH)),
    ]
    pieces = p.random.choice(sources)()

    def build(index, made):
        piece = p.op("SequenceAt", pieces, index)
        shares = p.op("Softmax", piece, axis=0)
        if p.random.random() < 0.5:
            return [p.op("SequenceInsert", made, shares)]

        def branch(*node):
            return p.subgraph([], lambda: [helper.make_value_info(p.op(*node), SEQUENCE)])

        test = p.op("Greater", p.reduce("ReduceSum", piece, [0, 1]), p.floats(0.1))
        append, keep = branch("SequenceInsert", made, shares), branch("Identity", made)
        return [p.op("If", test, then_branch=append, else_branch=keep)]

    first = p.random.choice([("SequenceEmpty",), ("SequenceConstruct", y)])
    made = loop(p, p.op("SequenceLength", pieces), [(p.op(*first), SEQUENCE)], build)
    return Value(p.op("ConcatFromSequence", made, axis=0), [p.extent(), WIDTH])
