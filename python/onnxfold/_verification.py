from __future__ import annotations

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from ._arguments import StrPath, onnxruntime_library, to_json
from .errors import Error
from .options import ReadingOptions

Feed: TypeAlias = Mapping[str, Any]


class VerifyOptions(TypedDict, total=False):
    """As the options of `onnxfold verify`."""

    data: StrPath | Feed | Sequence[StrPath | Feed] | None
    """Your inputs: dicts of arrays by name, test_data_set_N folders, or .npz and .npy files."""
    trials: int | None
    seed: int | None
    rtol: float | Mapping[str, float] | None
    """For all outputs, or by names and globs."""
    atol: float | Mapping[str, float] | None
    onnxruntime: StrPath | None
    custom_op_libraries: Sequence[StrPath] | None
    run_timeout: float | None
    save_input: StrPath | None


class VerifyKeywords(VerifyOptions, ReadingOptions, total=False):
    """All that `verify` takes."""


class Verification(dict[str, Any]):
    """As the command's --json writes it. It is true only if the verdict is "passed"."""

    @property
    def passed(self) -> bool:
        return bool(self["verdict"] == "passed")

    def __bool__(self) -> bool:
        return self.passed


class VerificationError(Error):
    """With verify=True, the result was not shown to equal the original, so there is none."""

    def __init__(self, verification: Verification) -> None:
        super().__init__(verification)
        self.verification = verification

    def __str__(self) -> str:
        return "{verdict}: {summary}".format_map(self.verification)


def _save(feed: Feed, path: Path) -> Path:
    """numpy.savez would take an input named "file" for its own argument."""
    import numpy

    with zipfile.ZipFile(path, "w") as archive:
        for name, value in feed.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                numpy.save(member, value, allow_pickle=False)
    return path


@contextlib.contextmanager
def verify_json(options: Mapping[str, Any]) -> Iterator[str]:
    """The options for the native module, which reads arrays from files that last this long."""
    given = {key: value for key, value in options.items() if value is not None}
    given.setdefault("onnxruntime", onnxruntime_library())
    for tolerance in given.keys() & {"rtol", "atol"}:
        if not isinstance(given[tolerance], Mapping):
            given[tolerance] = {"*": given[tolerance]}
    data = given.get("data", [])
    with tempfile.TemporaryDirectory(prefix="onnxfold-") as folder:
        given["data"] = [
            _save(each, Path(folder, f"data[{i}].npz")) if isinstance(each, Mapping) else each
            for i, each in enumerate(
                [data] if isinstance(data, str | os.PathLike | Mapping) else data
            )
        ]
        yield to_json(given)
