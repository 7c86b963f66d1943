"""Graphs of any size, each in a shape that could make an optimizer quadratic."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import onnx
import onnx.parser

ROWS = "float[N, 8] x"


def parse(inputs: str, outputs: Iterable[str], lines: Iterable[str]) -> onnx.ModelProto:
    """Every output is a float matrix."""
    declared = ", ".join(f"float[?, ?] {name}" for name in outputs)
    body = "\n".join(lines)
    return onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        scale ({inputs}) => ({declared})
        <int64 zero = {{0}}, int64[1] first = {{0}}, int64[1] rest = {{-1}}> {{ {body} }}""")


def chain(nodes: int, link: str, inputs: str = ROWS) -> onnx.ModelProto:
    """Repeats `link`, which has one node a line, reads {x}, writes {y} and ends names in {i}."""
    links = nodes // len(link.strip().splitlines())
    lines = (link.format(i=i, x=f"x{i or ''}", y=f"x{i + 1}") for i in range(links))
    return parse(inputs, [f"x{links}"], lines)


def branches(count: int, branch: str) -> tuple[list[str], list[str]]:
    """The lines and results of branches that start from x, each with a number {c} of its own."""
    lines = [f"c{i} = Constant <value_float = {i + 2}.0> ()" for i in range(count)]
    lines += [branch.format(i=i, c=f"c{i}", y=f"y{i}") for i in range(count)]
    return lines, [f"y{i}" for i in range(count)]


def deep_chain(nodes: int) -> onnx.ModelProto:
    return chain(nodes, "a{i} = Tanh({x}) \n b{i} = Identity(a{i}) \n {y} = Add(b{i}, {x})")


def vanishing_chain(nodes: int) -> onnx.ModelProto:
    return chain(nodes, "a{i} = Transpose({x}) \n b{i} = Neg(a{i}) \n {y} = Transpose(b{i})")


def shape_plumbing(nodes: int) -> onnx.ModelProto:
    link = """s{i} = Shape({x})
        n{i} = Gather(s{i}, zero)
        u{i} = Unsqueeze(n{i}, first)
        t{i} = Concat <axis = 0> (u{i}, rest)
        r{i} = Reshape({x}, t{i})
        {y} = Softmax(r{i})"""
    return chain(nodes, link)


def wide_fan_out(nodes: int) -> onnx.ModelProto:
    lines, results = branches(nodes // 2, "m{i} = Mul(x, {c}) {y} = Sin(m{i})")
    return parse(ROWS, ["y"], [*lines, f"y = Sum({', '.join(results)})"])


def wide_broadcast(nodes: int) -> onnx.ModelProto:
    lines, results = branches(nodes, "{y} = Expand({c}, shape)")
    return parse(ROWS, ["y"], ["shape = Shape(x)", *lines, f"y = Sum(x, {', '.join(results)})"])


def duplicates(nodes: int) -> onnx.ModelProto:
    return chain(nodes, "a{i} = Sigmoid(x) \n {y} = Div({x}, a{i})")


def sibling_attributes(nodes: int) -> onnx.ModelProto:
    return chain(nodes, "a{i} = Elu <alpha = {i}.5> (x) \n {y} = Div({x}, a{i})")


def sibling_slices(nodes: int) -> onnx.ModelProto:
    link = """k{i} = Constant <value_int = {i}> ()
        g{i} = Gather(table, k{i})
        {y} = Div({x}, g{i})"""
    return chain(nodes, link, f"{ROWS}, float[{nodes}, 8] table")


def huge_concat(nodes: int) -> onnx.ModelProto:
    lines, results = branches(nodes // 2, "p{i} = Pow(x, {c}) {y} = Identity(p{i})")
    return parse(ROWS, ["y"], [*lines, f"y = Concat <axis = 1> ({', '.join(results)})"])


def many_outputs(nodes: int) -> onnx.ModelProto:
    lines, results = branches(nodes // 2, "p{i} = Pow(x, {c}) {y} = Identity(p{i})")
    return parse(ROWS, results, lines)


def many_inputs(nodes: int) -> onnx.ModelProto:
    inputs = ", ".join([ROWS, *(f"float[N, 8] in{i}" for i in range(nodes // 2))])
    return chain(nodes, "a{i} = Div({x}, in{i}) \n {y} = Tanh(a{i})", inputs)


def equal_sized_weights(nodes: int) -> onnx.ModelProto:
    """They differ only in their last element, and each has a twin."""
    model = chain(nodes, "a{i} = MatMul({x}, w{i}) \n {y} = Tanh(a{i})", "float[N, 16] x")
    weight = np.eye(16, dtype=np.float32)
    for i in range(nodes // 2):
        weight[-1, -1] = i // 2
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, f"w{i}"))
    return model


def many_subgraphs(nodes: int) -> onnx.ModelProto:
    link = """{y} = If(flag) <
        then_branch = a{i} () => (float[N, 8] t{i}) {{ s{i} = Sigmoid(x)
            t{i} = Add({x}, s{i}) }},
        else_branch = b{i} () => (float[N, 8] e{i}) {{ n{i} = Identity({x})
            e{i} = Tanh(n{i}) }}>"""
    return chain(nodes, link, f"{ROWS}, bool flag")


def padded_extents(nodes: int) -> onnx.ModelProto:
    link = """s{i} = ReduceMax <axes = [1], keepdims = 0> ({x})
        m{i} = Greater(s{i}, limit)
        r{i} = Compress <axis = 0> ({x}, m{i})
        t{i} = ReduceSum(r{i}, first)
        {y} = Sub({x}, t{i})"""
    return chain(nodes, link, "float[16, 8] x, float limit")


def padded_outputs(nodes: int) -> onnx.ModelProto:
    branch = "m{i} = Less(v, {c}) r{i} = Compress <axis = 0> (x, m{i}) t{i} = Tanh(r{i}) "
    lines, results = branches(nodes // 5, branch + "s{i} = Sin(t{i}) {y} = Add(s{i}, r{i})")
    return parse("float[100, 8] x, float[100] v", results, lines)


def wide_padded_sum(nodes: int) -> onnx.ModelProto:
    lines, results = branches(nodes, "{y} = Pow(rows, {c})")
    lines += ["rows = Compress <axis = 0> (x, mask)", f"y = Sum({', '.join(results)})"]
    return parse("float[100, 8] x, bool[100] mask", ["y"], lines)


def nested_extents(nodes: int) -> onnx.ModelProto:
    """Each selection is made from the one before."""
    link = """s{i} = ReduceMax <axes = [1], keepdims = 0> ({x})
        m{i} = Greater(s{i}, limit)
        r{i} = Compress <axis = 0> ({x}, m{i})
        {y} = Tanh(r{i})"""
    return chain(nodes, link, "float[16, 8] x, float limit")


@dataclass(frozen=True)
class Shape:
    name: str
    make: Callable[[int], onnx.ModelProto]  # From about how many nodes it is to have.
    options: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}, `{' '.join(self.options)}`" if self.options else self.name


SHAPES = (
    Shape("deep chain", deep_chain),
    Shape("chain that cancels", vanishing_chain),
    Shape("shape plumbing", shape_plumbing),
    Shape("wide fan-out", wide_fan_out),
    Shape("wide Sum of broadcasts", wide_broadcast),
    Shape("duplicate nodes", duplicates),
    Shape("siblings by attribute", sibling_attributes),
    Shape("slices of one tensor", sibling_slices),
    Shape("one huge Concat", huge_concat),
    Shape("many outputs", many_outputs),
    Shape("many inputs", many_inputs),
    Shape("equal-sized weights", equal_sized_weights),
    Shape("many subgraphs", many_subgraphs),
    Shape("padded extents", padded_extents, ("--static",)),
    Shape("nested extents", nested_extents, ("--static",)),
    Shape("padded outputs", padded_outputs, ("--static",)),
    Shape("wide padded Sum", wide_padded_sum, ("--static",)),
    Shape("shape plumbing", shape_plumbing, ("--explain",)),
    Shape("wide fan-out", wide_fan_out, ("--target", "tensorrt")),
)
