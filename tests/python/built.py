"""The build that the command under test is part of, with its libraries and its Python package."""

import subprocess
import sys
from pathlib import Path

from command import ONNXFOLD, REPOSITORY

BUILD = Path(ONNXFOLD).resolve().parent
RETINANET = REPOSITORY / "models/retinanet/model.onnx"

sys.path.insert(0, str(BUILD / "python"))

import onnxfold  # noqa: E402

__all__ = ["BUILD", "RETINANET", "onnxfold", "run"]


def run(*command, **keywords):
    """What a command prints. It must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
