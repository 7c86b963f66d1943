"""Runs `onnxfold verify` and `--verify` on models in ONNX's text syntax."""

import json
import subprocess

import onnx
import onnx.parser

from command import ONNXFOLD, TIMEOUT_SECONDS


def parse(text, opset=18, **initializers):
    imports = f'"": {opset}, "ai.onnx.ml": 3, "test": 1'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> {text}")
    for name, array in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


class Bench:
    """A folder in which the original is a.onnx and the result b.onnx."""

    def __init__(self, folder):
        self.folder = folder
        self.a, self.b = folder / "a.onnx", folder / "b.onnx"

    def run(self, *arguments):
        return subprocess.run(
            [ONNXFOLD, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )

    def report(self, *arguments):
        path = self.folder / "report.json"
        done = self.run(*arguments, "--json", path)
        assert done.returncode in (0, 1), done.stderr
        report = json.loads(path.read_text(encoding="utf-8"))
        path.unlink()
        verdict = report.get("verification", {"verdict": "passed"})["verdict"]
        assert (done.returncode == 0) == (verdict == "passed")
        return report

    def save(self, model, path):
        if model is not None:
            onnx.save(parse(model) if isinstance(model, str) else model, path)

    def verify(self, original, result, *options):
        """A model that is None stays as it is in its file."""
        self.save(original, self.a)
        self.save(result, self.b)
        return self.report("verify", self.a, self.b, *options)["verification"]

    def optimize(self, original, *options):
        self.save(original, self.a)
        return self.report(self.a, self.b, "--verify", *options)["verification"]

    def refusal(self, *options):
        done = self.run("verify", self.a, self.b, *options)
        assert done.returncode == 2, done.stdout
        return done.stderr


def outcomes(verification):
    return {trial["outcome"] for trial in verification["trials"]}


def assert_verdict(verification, verdict, words=""):
    assert verification["verdict"] == verdict, verification["summary"]
    assert words in verification["summary"]
