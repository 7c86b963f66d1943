"""Small zoos made on the spot, and `onnxfold zoo` run over them."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

from command import ONNXFOLD, TIMEOUT_SECONDS

PLAIN = "g (float[N,2] x) => (float[N,2] y) { a = Identity(x)  y = Relu(a) }"
LONGER = "g (float[N,2] x) => (float[N,2] y) { a = Tanh(x)  y = Relu(a) }"
MASKED = """g (float[N] x) => (float[M] y) <float zero = {0}> {
    mask = Greater(x, zero)  y = Compress(x, mask) }"""
ENDLESS = """g (float[2] x) => (float[2] y) <int64 trips = {4000000000000000000}, bool go = {1}> {
    y = Loop(trips, go, x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {
        d = Identity(c)  w = Sin(v) }> }"""
GREEDY = """g (float[1] x) => (float y) <int64[1] size = {200000000}> {
    big = Expand(x, size)  sines = Sin(big)  y = ReduceSum<keepdims=0>(sines) }"""


def parse(text: str) -> onnx.ModelProto:
    return onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]>' + text)


def write(path: Path, content: str | bytes = PLAIN) -> Path:
    """Writes bytes as they are, and a text as the model that it describes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(parse(content).SerializeToString() if isinstance(content, str) else content)
    return path


def write_truncated(path: Path) -> Path:
    return write(path, parse(PLAIN).SerializeToString()[:30])


def write_data_set(folder: Path, x: Any, y: Any = None) -> None:
    for name, values in (("input_0.pb", x), ("output_0.pb", y)):
        if values is not None:
            tensor = numpy_helper.from_array(np.array(values, np.float32))
            write(folder / name, tensor.SerializeToString())


def write_manifest(folder: Path, *models: Any, **others: Any) -> Path:
    text = json.dumps({"version": 1, "models": models, **others}, indent=1, ensure_ascii=False)
    return write(folder / "zoo.json", text.encode())


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: Any

    @property
    def rows(self) -> dict[str, Any]:
        return {row["name"]: row for row in self.report["models"]}

    @property
    def outcomes(self) -> dict[str, str]:
        """For each model its status or, if it failed, in what way."""
        return {
            name: row["failures"][0]["kind"] + "!" if row["status"] == "failed" else row["status"]
            for name, row in self.rows.items()
        }

    @property
    def problems(self) -> list[str]:
        return [problem["message"] for problem in self.report["problems"]]

    def why(self, name: str) -> str:
        return str(self.rows[name]["failures"][0]["message"])


def zoo(*arguments: Any, report: Path | None = None) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        report = report or Path(folder, "report.json")
        done = subprocess.run(
            [ONNXFOLD, "zoo", *map(str, arguments), "--json", report],
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )
        parsed = json.loads(report.read_text(encoding="utf-8")) if done.returncode < 2 else None
    return Run(done.returncode, done.stdout, done.stderr, parsed)


def refusal(*arguments: Any) -> str:
    run = zoo(*arguments)
    assert run.status == 2, run.stdout
    return run.stderr
