"""A recipe for If, with branches that read values of the enclosing graph."""

import numpy as np
from onnx import helper

from . import arithmetic, indexing, layout
from .builder import Value, require
from .plumbing import dim_of


def condition(g, x):
    way = g.pick("constant", "shape", "data")
    if way == "constant":
        return g.constant(g.chance(0.5), bool)
    if way == "shape":
        return g.add(g.pick("Equal", "Greater"), dim_of(g, x, g.axis(x)), [g.pick(0, 1, 3)])
    return arithmetic.threshold(g, g.add("ReduceSum", x, keepdims=0))


def branch(g, x):
    recipes = [arithmetic.with_constant, arithmetic.clamp, arithmetic.unary, indexing.slice_]
    with g.subgraph() as nodes:
        y = x
        for _ in range(g.pick(0, 1, 2)):
            y = g.pick(*recipes, layout.transpose, if_)(g, y)
        y = g.add("Identity", y) if y is x or g.chance(0.3) else y
    return y, helper.make_graph(nodes, g.fresh_name("branch"), [], [y.output_info()])


def if_(g, x):
    chosen = condition(g, x)
    (then, then_graph), (otherwise, else_graph) = branch(g, x), branch(g, x)
    require(then.rank == otherwise.rank)
    samples = {n: (then if np.all(chosen.samples[n]) else otherwise).samples[n] for n in g.alive}
    y = Value(g.fresh_name("if"), samples, then.exact and otherwise.exact)
    branches = {"then_branch": then_graph, "else_branch": else_graph}
    g.nodes.append(helper.make_node("If", [chosen.name], [y.name], **branches))
    g.values.append(y)
    return y


RECIPES = [if_]
