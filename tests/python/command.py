"""Runs the command under test: $ONNXFOLD, or else the release build."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import onnx

REPOSITORY = Path(__file__).resolve().parents[2]
ONNXFOLD = os.environ.get("ONNXFOLD", str(REPOSITORY / "build/release/onnxfold"))
TIMEOUT_SECONDS = 120


class CommandError(AssertionError):
    def __init__(self, status, message):
        super().__init__(f"onnxfold exited with {status}: {message}")
        self.status = status


def onnxfold(*arguments):
    try:
        done = subprocess.run(
            [ONNXFOLD, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise AssertionError(f"onnxfold ran for over {TIMEOUT_SECONDS} s") from None
    if done.returncode != 0:
        raise CommandError(done.returncode, done.stderr.strip())


def optimize(model, *options):
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        onnx.save(model, source)
        onnxfold(source, result, *options)
        return onnx.load(result)


def make_static(model, feed, *options):
    """Optimizes with --static, the inputs pinned to the shapes they have in `feed`."""
    pins = [
        f"--input-shape={name}:{','.join(map(str, value.shape))}"
        for name, value in feed.items()
        if value.ndim
    ]
    return optimize(model, "--static", *pins, *options)


def inspect(model):
    with tempfile.TemporaryDirectory() as folder:
        source, report = Path(folder, "in.onnx"), Path(folder, "report.json")
        onnx.save(model, source)
        onnxfold("inspect", source, "--json", report)
        return json.loads(report.read_text(encoding="utf-8"))
