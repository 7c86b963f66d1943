from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack

from . import _native
from ._arguments import Model, StrPath, onnxruntime_library, options_json, reading_json, source
from ._result import Result
from ._verification import (
    Verification,
    VerificationError,
    VerifyKeywords,
    VerifyOptions,
    verify_json,
)
from .options import Options, ReadingOptions


def optimize(
    model: Model,
    output: StrPath | None = None,
    *,
    verify: bool | VerifyOptions | None = False,
    progress: Callable[[str, float], bool | None] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Optimizes an onnx.ModelProto, its bytes or a file, which is left as it is.

    With `output` the result goes to that file, and no ModelProto is built. `verify`, which is True
    or a dict of options for `onnxfold.verify`, raises unless the result equals the original.
    `progress` is told the stage and the fraction done, and cancels by returning False or raising.
    The other keywords are the command's options, such as static=True: see onnxfold.options.
    """
    path = None if output is None else os.fsdecode(output)
    arguments = source(model), path, options_json(options), progress
    if verify is False or verify is None:
        text, serialized = _native.optimize(*arguments, onnxruntime_library())
    else:
        with verify_json({} if verify is True else verify) as verify_options:
            text, serialized = _native.optimize_and_verify(*arguments, verify_options)
    report = json.loads(text)
    if "verification" in report:
        report["verification"] = Verification(report["verification"])
        if not report["verification"]:
            raise VerificationError(report["verification"])
    return Result(report, serialized or Path(path or "").absolute())


def verify(
    original: Model, result: Model | Result, **options: Unpack[VerifyKeywords]
) -> Verification:
    """Whether `result` computes what `original` does in ONNX Runtime. A static one may be padded.

    What comes back is true only if so. Options that pin or cut a model apply to the original.
    """
    if isinstance(result, Result):
        result = result.path or result.serialized
    own = {key: value for key, value in options.items() if key in VerifyOptions.__annotations__}
    reading = reading_json({key: value for key, value in options.items() if key not in own})
    with verify_json(own) as verify_options:
        text = _native.verify(source(original), source(result), reading, verify_options)
    return Verification(json.loads(text))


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
