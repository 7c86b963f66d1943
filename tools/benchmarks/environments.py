"""Where the programs and the models come from."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
HOME = ROOT / "build/bench"
ONNXFOLD = Path(os.environ.get("ONNXFOLD", ROOT / "build/release/onnxfold")).absolute()

FULL_WIDTH = ("resnet50", "swin_t", "retinanet_resnet50_fpn", "bert_base", "gpt2")
PUBLISHED = (
    "all-MiniLM-L6-v2",
    "piper-ljspeech-medium",
    "Kokoro-82M",
    "distilgpt2",
    "whisper-tiny",
    "detr-resnet-50",
)


def python_of(name: str, given: Path | None) -> Path:
    """The interpreter of the environment `given`, or else of one made from `name`.yml."""
    prefix = given or HOME / name
    recipe = HERE / f"{name}.yml"
    made_from = prefix / recipe.name
    if not given and not (made_from.exists() and made_from.read_text() == recipe.read_text()):
        print(f"Setting up {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        create = [os.environ["CONDA"], "env", "create", "--yes", "--quiet"]
        subprocess.run([*create, "--prefix", prefix, "--file", recipe], stdout=2, check=True)
        shutil.copyfile(recipe, made_from)
    return prefix.absolute() / "bin/python"


def exported(folder: Path, names: Iterable[str], exporter: Path | None) -> list[Path]:
    """The cases of these names in `folder`. Those that it lacks are written first."""
    cases = [folder / name for name in names]
    for case in cases:
        if not (case / "model.onnx").exists():
            print(f"Writing {case}", file=sys.stderr)
            command = [python_of("exporter", exporter), "-m", "benchmarks.export", case]
            subprocess.run(list(map(str, command)), stdout=2, check=True)
    return cases


def cases_in(folders: Iterable[Path]) -> list[Path]:
    return [model.parent for folder in folders for model in sorted(folder.rglob("model.onnx"))]
