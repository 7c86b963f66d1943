from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import onnx


class Result:
    """What `optimize` gives."""

    report: dict[str, Any]
    """As the command's --json writes it."""
    path: Path | None
    """Where the model was written, if `output` was given."""

    def __init__(self, report: dict[str, Any], model: bytes | Path) -> None:
        self.report = report
        self.path = model if isinstance(model, Path) else None
        self._model = model

    @functools.cached_property
    def model(self) -> onnx.ModelProto:
        """The optimized model, which is parsed when first asked for."""
        import onnx

        if isinstance(self._model, Path):
            return onnx.load(self._model)
        return onnx.load_from_string(self._model)

    @property
    def serialized(self) -> bytes:
        """The same as bytes, which onnxruntime.InferenceSession takes without that parse."""
        if isinstance(self._model, Path):  # The file may be text, or lack its weights.
            return bytes(self.model.SerializeToString())
        return self._model

    def __repr__(self) -> str:
        before, after = (sum(self.report[side]["ops"].values()) for side in ("before", "after"))
        return f"<onnxfold.Result: {before} nodes to {after}>"
