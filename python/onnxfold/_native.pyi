from collections.abc import Callable

version: str

def option_table() -> list[tuple[str, str, str, bool, str]]: ...
def optimize(
    model: bytes | str,
    output: str | None,
    options: str,
    progress: Callable[[str, float], bool | None] | None,
    onnxruntime: str | None,
    /,
) -> tuple[str, bytes | None]: ...
def inspect(model: bytes | str, options: str, /) -> str: ...
def check(model: bytes | str, options: str, /) -> str: ...
