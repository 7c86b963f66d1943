"""Published models, downloaded or exported, each with two data sets of different sizes."""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

from .cases import Feed

SENTENCES = [
    ["The quick brown fox jumps over the lazy dog, and then it runs home.", "Rain is likely."],
    ["A graph optimizer must never change what a model computes."],
]
PHONEMES = [
    "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ.",  # noqa: RUF001
    "həlˈoʊ wˈɜːld.",  # noqa: RUF001
]


def tokenize(repository: str) -> list[Feed]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return [dict(tokenizer(batch, padding=True, return_tensors="np")) for batch in SENTENCES]


def export(
    model: torch.nn.Module,
    path: Path,
    example: Feed,
    inputs: dict[str, dict[int, str]],
    outputs: dict[str, dict[int, str]],
) -> None:
    """Exports a transformers model; `inputs` and `outputs` map names to their dynamic axes."""

    class Positional(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: torch.Tensor) -> tuple[torch.Tensor, ...]:
            result = self.model(**dict(zip(inputs, values, strict=True)))
            return tuple(result[name] for name in outputs)

    torch.onnx.export(
        Positional().eval(),
        tuple(torch.from_numpy(example[name]) for name in inputs),
        path,
        dynamo=False,
        opset_version=17,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes=inputs | outputs,
    )


def minilm(path: Path) -> list[Feed]:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    return tokenize("sentence-transformers/all-MiniLM-L6-v2")


def piper(path: Path) -> list[Feed]:
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", voice), path)
    config = Path(hf_hub_download("rhasspy/piper-voices", f"{voice}.json"))
    ids = json.loads(config.read_text(encoding="utf-8"))["phoneme_id_map"]
    feeds: list[Feed] = []
    for phonemes in PHONEMES:
        tokens = [ids[symbol][0] for symbol in "_".join(f"^{phonemes}$")]
        feeds.append(
            {
                "input": np.array([tokens], np.int64),
                "input_lengths": np.array([len(tokens)], np.int64),
                # Noise, length and duration noise. Without noise the voice is deterministic.
                "scales": np.array([0, 1, 0], np.float32),
            }
        )
    return feeds


def kokoro(path: Path) -> list[Feed]:
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), path)
    tokenizer = Path(hf_hub_download(repository, "tokenizer.json"))
    ids = json.loads(tokenizer.read_text(encoding="utf-8"))["model"]["vocab"]
    # A seeded draw stands in for a voice file.
    style = np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32)
    return [
        {
            "input_ids": np.array([[0, *(ids[symbol] for symbol in phonemes), 0]], np.int64),
            "style": style,
            "speed": np.ones(1, np.float32),
        }
        for phonemes in PHONEMES
    ]


def distilgpt2(path: Path) -> list[Feed]:
    repository = "distilbert/distilgpt2"
    feeds = tokenize(repository)
    model = transformers.AutoModelForCausalLM.from_pretrained(repository, use_cache=False)
    axes = {0: "batch", 1: "sequence"}
    export(model, path, feeds[0], {"input_ids": axes, "attention_mask": axes}, {"logits": axes})
    return feeds


def whisper(path: Path) -> list[Feed]:
    repository = "openai/whisper-tiny"
    processor = transformers.WhisperProcessor.from_pretrained(repository)
    rate = 16_000
    seconds = np.arange(3 * rate) / rate
    feeds: list[Feed] = []
    for pitches, text in zip(([120, 210], [160]), SENTENCES, strict=True):
        # Rising harmonic tones stand in for speech.
        phases = [2 * np.pi * pitch * seconds * (1 + seconds / 10) for pitch in pitches]
        audio = [sum(np.sin(k * phase) / k for k in range(1, 9)) / 4 for phase in phases]
        features = processor.feature_extractor(audio, sampling_rate=rate, return_tensors="np")
        tokens = processor.tokenizer(text, padding=True, return_tensors="np")
        feeds.append(
            {"input_features": features["input_features"], "decoder_input_ids": tokens["input_ids"]}
        )
    model = transformers.WhisperForConditionalGeneration.from_pretrained(repository)
    model.config.use_cache = False
    axes = {0: "batch", 1: "sequence"}
    inputs = {"input_features": {0: "batch"}, "decoder_input_ids": axes}
    export(model, path, feeds[0], inputs, {"logits": axes})
    return feeds


def detr(path: Path) -> list[Feed]:
    rng = np.random.default_rng(0)
    feeds: list[Feed] = []
    for batch, height, width in ((2, 320, 416), (1, 480, 352)):
        # Coloured blocks with some grain, at the scale of normalized photographs.
        blocks = rng.normal(0, 1, (batch, 3, height // 32, width // 32))
        image = blocks.repeat(32, 2).repeat(32, 3) + rng.normal(0, 0.1, (batch, 3, height, width))
        feeds.append({"pixel_values": image.astype(np.float32)})
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    inputs = {"pixel_values": {0: "batch", 2: "height", 3: "width"}}
    export(model, path, feeds[0], inputs, {"logits": {0: "batch"}, "pred_boxes": {0: "batch"}})
    return feeds
