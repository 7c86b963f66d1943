"""Reads the outputs of a static result."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, overload, runtime_checkable

from ._arguments import Model, source
from ._result import Result
from .errors import InvalidInputError, RowOverflowError

VALID_ROWS = "onnxfold.valid_rows"
OVERFLOW = "onnxfold_overflow"


@runtime_checkable
class Session(Protocol):
    """Such as onnxruntime.InferenceSession."""

    def get_outputs(self) -> Any: ...
    def get_modelmeta(self) -> Any: ...


def _interface(model: Result | Session | Model) -> tuple[list[str], Mapping[str, str]]:
    """The names of the outputs, and the metadata."""
    if isinstance(model, Session):
        return [o.name for o in model.get_outputs()], model.get_modelmeta().custom_metadata_map

    import onnx

    proto = model.model if isinstance(model, Result) else model
    if not isinstance(proto, onnx.ModelProto):
        given = source(proto)
        proto = (
            onnx.load_from_string(given)
            if isinstance(given, bytes)
            else onnx.load(given, load_external_data=False)
        )
    return [o.name for o in proto.graph.output], {m.key: m.value for m in proto.metadata_props}


@overload
def unpad(model: Result | Session | Model, outputs: Mapping[str, Any]) -> dict[str, Any]: ...
@overload
def unpad(model: Result | Session | Model, outputs: Sequence[Any]) -> list[Any]: ...
def unpad(
    model: Result | Session | Model, outputs: Mapping[str, Any] | Sequence[Any]
) -> dict[str, Any] | list[Any]:
    """Cuts the outputs of a static result to their counts, which gives those of the original.

    `outputs` is all of them in order, or a dict by name, and the same kind comes back without the
    counts. Nothing is copied. Raises RowOverflowError if the run exceeded a bound of `max_rows`.
    """
    names, metadata = _interface(model)
    if isinstance(outputs, Mapping):
        return _cut(outputs, names, metadata)
    if len(outputs) != len(names):
        raise InvalidInputError(f"the model has {len(names)} outputs, not {len(outputs)}")
    cut = _cut(dict(zip(names, outputs, strict=True)), names, metadata)
    return [cut[name] for name in names if name in cut]


def _cut(
    outputs: Mapping[str, Any], names: Sequence[str], metadata: Mapping[str, str]
) -> dict[str, Any]:
    def scalar(name: str) -> int:
        if name not in outputs:
            raise InvalidInputError(f'cutting these outputs needs the output "{name}" too')
        return int(outputs[name])

    if OVERFLOW in names and scalar(OVERFLOW):
        raise RowOverflowError("this input gives more rows than max_rows allowed")
    padded = json.loads(metadata.get(VALID_ROWS, "{}"))
    added = {OVERFLOW} | {axis["count"] for axes in padded.values() for axis in axes}
    cut = {name: value for name, value in outputs.items() if name not in added}
    for name in cut.keys() & padded.keys():
        for axis in padded[name]:
            cut[name] = cut[name][(slice(None),) * axis["axis"] + (slice(scalar(axis["count"])),)]
    return cut
