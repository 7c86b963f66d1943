"""Writes onnxfold/options.py from the table of options in the module that was just built."""

import sys
from pathlib import Path

import _native

HEAD = '''"""The keywords that are options. The build writes this from their table."""

import os
from collections.abc import Mapping, Sequence
from typing import TypedDict
'''


def fields(reading: bool) -> str:
    return "".join(
        f'    {key}: {annotation} | None\n    """{summary}. The command has it as {flag}."""\n'
        for key, flag, annotation, is_reading, summary in _native.option_table()
        if is_reading == reading
    )


Path(sys.argv[1]).write_text(
    f"{HEAD}\n\nclass ReadingOptions(TypedDict, total=False):\n{fields(reading=True)}"
    f"\n\nclass Options(ReadingOptions, total=False):\n{fields(reading=False)}",
    encoding="utf-8",
)
