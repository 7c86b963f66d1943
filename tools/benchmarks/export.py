"""usage: python -m benchmarks.export FOLDER/NAME, in the environment of exporter.yml."""

import sys
from collections.abc import Callable
from pathlib import Path

from . import full_width, published
from .cases import Feed, write_feeds

# Each writes the model to the given path and returns its data sets.
MODELS: dict[str, Callable[[Path], list[Feed]]] = {
    "resnet50": full_width.resnet50,
    "swin_t": full_width.swin_t,
    "retinanet_resnet50_fpn": full_width.retinanet,
    "bert_base": full_width.bert_base,
    "gpt2": full_width.gpt2,
    "all-MiniLM-L6-v2": published.minilm,
    "piper-ljspeech-medium": published.piper,
    "Kokoro-82M": published.kokoro,
    "distilgpt2": published.distilgpt2,
    "whisper-tiny": published.whisper,
    "detr-resnet-50": published.detr,
}


def write_case(case: Path) -> None:
    """model.onnx appears last, so that a case that has one is whole."""
    case.mkdir(parents=True, exist_ok=True)
    partial = case / "partial.onnx"
    write_feeds(case, MODELS[case.name](partial))
    partial.rename(case / "model.onnx")


if __name__ == "__main__":
    write_case(Path(sys.argv[1]))
