"""An ONNX graph optimizer that also makes data-dependent shapes static.

>>> result = onnxfold.optimize("model.onnx", static=True)
>>> session = onnxruntime.InferenceSession(result.serialized)
>>> outputs = onnxfold.unpad(session, session.run(None, feed))
"""

from ._api import check, inspect, optimize, verify
from ._native import version as __version__
from ._padding import unpad
from ._result import Result
from ._verification import Verification, VerificationError, VerifyOptions
from .errors import (
    CancelledError,
    Error,
    InternalError,
    InvalidInputError,
    MissingFileError,
    ObstacleError,
    OptionError,
    RowOverflowError,
)

__all__ = [
    "CancelledError",
    "Error",
    "InternalError",
    "InvalidInputError",
    "MissingFileError",
    "ObstacleError",
    "OptionError",
    "Result",
    "RowOverflowError",
    "Verification",
    "VerificationError",
    "VerifyOptions",
    "__version__",
    "check",
    "inspect",
    "optimize",
    "unpad",
    "verify",
]
