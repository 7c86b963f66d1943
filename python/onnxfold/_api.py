from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack

from . import _native
from ._arguments import Model, StrPath, onnxruntime_library, options_json, reading_json, source
from ._result import Result
from .options import Options, ReadingOptions


def optimize(
    model: Model,
    output: StrPath | None = None,
    *,
    progress: Callable[[str, float], bool | None] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Optimizes an onnx.ModelProto, its bytes or a file, which is left as it is.

    With `output` the result goes to that file, and no ModelProto is built. `progress` is told the
    stage and the fraction done, and cancels by returning False or raising. The other keywords are
    the command's options, such as static=True and dims={"batch": 1}: see onnxfold.options.
    """
    report, serialized = _native.optimize(
        source(model),
        None if output is None else os.fspath(output),
        options_json(options),
        progress,
        onnxruntime_library(),
    )
    return Result(json.loads(report), serialized or Path(output or "").absolute())


def inspect(model: Model, **options: Unpack[ReadingOptions]) -> dict[str, Any]:
    """Each value's type, dims, bounds and valid rows, as `onnxfold inspect --json` writes them."""
    analysis: dict[str, Any] = json.loads(_native.inspect(source(model), reading_json(options)))
    return analysis


def check(
    model: Model, target: StrPath | Mapping[str, Any], **options: Unpack[ReadingOptions]
) -> list[dict[str, Any]]:
    """What a runtime would refuse or get wrong. Empty if nothing.

    `target` is the name of a built-in profile, the path of one of yours, or that as a dict.
    """
    report = _native.check(source(model), reading_json(options, target=target))
    findings: list[dict[str, Any]] = json.loads(report)["findings"]
    return findings
