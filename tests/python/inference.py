"""Checks the report of `onnxfold inspect --json` against the values of a real run."""

import numpy as np
import onnx

DIM_FUNCTIONS = {
    "min": min,
    "max": max,
    "broadcast": lambda a, b: b if a == 1 else a,
    "nonzero_or": lambda a, b: a if a != 0 else b,
}
TYPE_CODES = {name.lower(): code for name, code in onnx.TensorProto.DataType.items() if code}


def bind_input_symbols(model, feed):
    """The extent that each named input dim has in `feed`."""
    return {
        dim.dim_param: feed[info.name].shape[axis]
        for info in model.graph.input
        for axis, dim in enumerate(info.type.tensor_type.shape.dim)
        if dim.dim_param
    }


def evaluate(dim, extents, symbols):
    """The value of a dim, or None if it has a symbol that is known only at run time."""
    expression = compile(str(dim), "<dim>", "eval")
    unbound = set(expression.co_names) - set(DIM_FUNCTIONS) - set(extents)
    assert unbound <= symbols, f"{dim} has symbols that the report does not list"
    return None if unbound else eval(expression, {"__builtins__": DIM_FUNCTIONS}, extents)


def assert_inferred_truly(report, extents, values):
    """Checks types, ranks, dims and bounds of `values`. Returns the dims that were evaluated."""
    symbols = {symbol["name"] for symbol in report["symbols"]}
    evaluated = []
    for entry in report["values"]:
        name, dims = entry["name"], entry["dims"]
        value = values.get(name)
        if not isinstance(value, np.ndarray):
            continue
        claim = f"{name} is {value.dtype}{list(value.shape)} at {extents}, but inferred as {entry}"
        if entry["type"] in TYPE_CODES:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(TYPE_CODES[entry["type"]])
            assert dtype == value.dtype, claim
        if dims is None:
            continue
        assert len(dims) == value.ndim, claim
        bounds = entry["bounds"] or [None] * len(dims)
        for dim, bound, extent in zip(dims, bounds, value.shape, strict=True):
            assert bound is None or extent <= bound, claim
            inferred = evaluate(dim, extents, symbols)
            if inferred is not None:
                assert inferred == extent, claim
                evaluated.append(dim)
    return evaluated
