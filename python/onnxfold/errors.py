"""What onnxfold raises. Each message names the cause, and where there is one the remedy."""

import re

from . import _native


class Error(Exception):
    """The base of all the others."""


class InvalidInputError(Error, ValueError):
    """A file is unreadable, unwritable or no valid model, or an option does not fit the model."""


class MissingFileError(InvalidInputError, FileNotFoundError):
    """There is no model at the path."""


class OptionError(InvalidInputError, TypeError):
    """There is no such option, or an argument has the wrong type."""


class ObstacleError(Error):
    """The model cannot be made static, raised to the opset, or made fit for the target."""

    @property
    def obstacles(self) -> list[str]:
        return [line.strip() for line in str(self).splitlines()[1:]] or [str(self)]


class RowOverflowError(Error, OverflowError):
    """A run had more rows than max_rows allowed, so some are lost."""


class CancelledError(Error):
    """The progress callback returned False."""


class InternalError(Error):
    """A fault of onnxfold's own."""


_BY_KIND: dict[str, type[Exception]] = {
    "CANCELLED": CancelledError,
    "FAILED_PRECONDITION": ObstacleError,
    "INTERNAL": InternalError,
    "INVALID_ARGUMENT": InvalidInputError,
    "OPTION": OptionError,
    "RESOURCE_EXHAUSTED": MemoryError,
}


def _error(kind: str, message: bytes) -> Exception:
    """The exception for a status of the library, which advises in the command's words."""
    keywords = {flag: key for key, flag, *_ in _native.option_table()}
    text = message.decode(errors="backslashreplace")
    text = re.sub(r"(?<!\S)--[a-z-]+", lambda flag: keywords.get(flag[0], flag[0]), text)
    return _BY_KIND.get(kind, Error)(text)
