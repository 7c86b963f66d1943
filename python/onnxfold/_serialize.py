"""Serializes a ModelProto, in less than half of protobuf's time if it is large.

Protobuf builds a message in one buffer, which it copies each time that it grows. Here the
initializers go one by one through a buffer that stays small.
"""

import io
import math
from typing import Any

import onnx
from google.protobuf.message import EncodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from .errors import InvalidInputError

LARGEST_MESSAGE = 2**31 - 1
MANY_ELEMENTS = 2**20


def _header(field: int, length: int, width: int = 1) -> bytes:
    """What precedes a message field, with a length of at least `width` bytes."""
    width = max(width, math.ceil(length.bit_length() / 7))
    groups = [(length >> 7 * i) & 0x7F for i in range(width)]
    return bytes([field << 3 | 2, *(group | 0x80 for group in groups[:-1]), groups[-1]])


def _without(message: Any, name: str) -> bytes | None:
    """None if a copy would lose something: an unknown field, or text that is not UTF-8."""
    fields = {field.name: value for field, value in message.ListFields() if field.name != name}
    if len(UnknownFieldSet(message)) > 0 or bytes in map(type, fields.values()):
        return None
    return bytes(type(message)(**fields).SerializeToString())


def _in_pieces(model: onnx.ModelProto) -> bytes | None:
    if sum(math.prod(tensor.dims) for tensor in model.graph.initializer) < MANY_ELEMENTS:
        return None
    outer, inner = _without(model, "graph"), _without(model.graph, "initializer")
    if outer is None or inner is None:
        return None
    # The graph's length is filled in last.
    stream = io.BytesIO()
    start = stream.write(outer + _header(onnx.ModelProto.GRAPH_FIELD_NUMBER, 0, width=5))
    stream.write(inner)
    for tensor in model.graph.initializer:
        data = tensor.SerializeToString()
        stream.writelines([_header(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, len(data)), data])
        if stream.tell() > LARGEST_MESSAGE:
            raise EncodeError
    length = stream.tell() - start
    stream.seek(len(outer))
    stream.write(_header(onnx.ModelProto.GRAPH_FIELD_NUMBER, length, width=5))
    return stream.getvalue()


def serialize(model: onnx.ModelProto) -> bytes:
    try:
        return _in_pieces(model) or model.SerializeToString()
    except EncodeError as error:
        raise InvalidInputError(
            "a ModelProto of over 2 GB cannot be handed over: pass its path, or load it with "
            "load_external_data=False and set external_data_dir"
        ) from error
