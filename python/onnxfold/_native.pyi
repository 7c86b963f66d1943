from collections.abc import Callable

version: str

def option_table() -> list[tuple[str, str, str, bool, str]]: ...
def optimize(
    model: bytes | str,
    output: str | None,
    options: str,
    progress: Callable[[str, float], bool | None] | None,
    onnxruntime: str,
    /,
) -> tuple[str, bytes | None]: ...
def optimize_and_verify(
    model: bytes | str,
    output: str | None,
    options: str,
    progress: Callable[[str, float], bool | None] | None,
    verify_options: str,
    /,
) -> tuple[str, bytes | None]: ...
def verify(
    original: bytes | str, result: bytes | str, options: str, verify_options: str, /
) -> str: ...
def inspect(model: bytes | str, options: str, /) -> str: ...
def check(model: bytes | str, options: str, /) -> str: ...
