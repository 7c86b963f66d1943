"""Five architectures at their published size, with seeded random weights."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers

from .cases import Feed
from .published import export

AXES = {0: "batch", 1: "sequence"}


def untrained(make: Callable[[], torch.nn.Module]) -> torch.nn.Module:
    """The usual zeros and ones would make biases and norms equal, which trained ones are not."""
    torch.manual_seed(0)
    model = make().eval()
    for tensor in model.state_dict().values():
        if tensor.is_floating_point() and tensor.dim() == 1:
            tensor += 0.1 * torch.rand_like(tensor)
    return model


def export_vision(
    model: torch.nn.Module, path: Path, side: int, outputs: list[str], folds: bool = True
) -> list[Feed]:
    """Unless it `folds`, the exporter leaves each BatchNorm as a node."""
    image = torch.rand(1, 3, side, side)
    torch.onnx.export(
        model,
        (image,),
        path,
        dynamo=False,
        opset_version=17,
        input_names=["image"],
        output_names=outputs,
        do_constant_folding=folds,
    )
    return [{"image": image.numpy()}]


def export_text(
    model: torch.nn.Module, path: Path, inputs: list[str], outputs: dict[str, dict[int, str]]
) -> list[Feed]:
    feed = {name: np.ones((1, 16), np.int64) for name in inputs}
    feed["input_ids"] = np.random.default_rng(0).integers(0, 30_000, (1, 16))
    export(model, path, feed, dict.fromkeys(inputs, AXES), outputs)
    return [feed]


def resnet50(path: Path) -> list[Feed]:
    return export_vision(untrained(torchvision.models.resnet50), path, 224, ["logits"], folds=False)


def swin_t(path: Path) -> list[Feed]:
    return export_vision(untrained(torchvision.models.swin_t), path, 224, ["logits"])


def retinanet(path: Path) -> list[Feed]:
    make = torchvision.models.detection.retinanet_resnet50_fpn
    model = untrained(lambda: make(weights_backbone=None, min_size=640, max_size=640))
    return export_vision(model, path, 640, ["boxes", "scores", "labels"])


def bert_base(path: Path) -> list[Feed]:
    model = untrained(lambda: transformers.BertModel(transformers.BertConfig()))
    inputs = ["input_ids", "attention_mask", "token_type_ids"]
    return export_text(
        model, path, inputs, {"last_hidden_state": AXES, "pooler_output": {0: "batch"}}
    )


def gpt2(path: Path) -> list[Feed]:
    config = transformers.GPT2Config(use_cache=False)
    model = untrained(lambda: transformers.GPT2LMHeadModel(config))
    return export_text(model, path, ["input_ids", "attention_mask"], {"logits": AXES})
