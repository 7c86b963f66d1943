"""From what callers pass to what the native module takes."""

from __future__ import annotations

import functools
import importlib.util
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from . import _native
from .errors import MissingFileError, OptionError

if TYPE_CHECKING:
    import onnx

StrPath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = "onnx.ModelProto | bytes | bytearray | memoryview | StrPath"


def source(model: Model) -> bytes | str:
    """A serialized model, or a path."""
    if isinstance(model, str | os.PathLike):
        if not os.path.exists(model):
            raise MissingFileError(f"cannot open {os.fsdecode(model)}: No such file or directory")
        return os.fsdecode(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)  # Copies only what another thread could change meanwhile.

    import onnx

    from ._serialize import serialize

    if not isinstance(model, onnx.ModelProto):
        raise OptionError(f"a model is an onnx.ModelProto, bytes or a path, not {type(model)}")
    return serialize(model)


def _plain(value: object) -> object:
    """Stands in for what JSON lacks, such as a path, a NumPy integer or a set."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise OptionError(f"no option takes {type(value)}")


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain)


def options_json(options: Mapping[str, object]) -> str:
    if isinstance(profile := options.get("target"), Mapping):
        options = {**options, "target": to_json(profile)}
    return to_json(options)


def reading_json(options: Mapping[str, object], **others: object) -> str:
    """The same, for a function that only reads a model."""
    for key, _, _, is_reading, _ in _native.option_table():
        if key in options and not is_reading:
            raise OptionError(f'only optimize takes the option "{key}"')
    return options_json({**options, **others})


@functools.cache
def onnxruntime_library() -> str:
    """The shared library of the onnxruntime package, which is found but not imported, or ""."""
    spec = importlib.util.find_spec("onnxruntime")
    if spec is None or spec.origin is None:
        return ""
    libraries = Path(spec.origin).parent.glob("capi/libonnxruntime.so*")
    return next(map(str, libraries), "")
