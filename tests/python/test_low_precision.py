"""Static results for targets that run in fp16 or int8: still exact, finite, and no wider in range.

ONNXFOLD_PROGRAMS selects the seeds, as in test_static_programs.py.
"""

import copy
import json
import os
from functools import cache

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.transformers import float16

import command
import masked_programs
import oracle
import runtime
from cases import read_case
from sweep import sweep

SEEDS = range(*map(int, os.environ.get("ONNXFOLD_PROGRAMS", "130").split(":")))
LARGEST_FP16 = 65504


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    """A target that has every operator, so that only its precision matters."""
    path = tmp_path_factory.mktemp("profile") / "npu.json"
    path.write_text(json.dumps({"version": 1, "shapes": "static", "low_precision": True}))
    return path


def float_tensors(model, feeds):
    """For each feed, the floats that the nodes of the main graph compute, by name."""
    exposed = copy.deepcopy(model)
    outputs = {info.name for info in model.graph.output}
    inner = [name for node in model.graph.node for name in node.output if name not in outputs]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner if name)
    return [
        {name: x for name, x in run.items() if getattr(x, "dtype", None) == np.float32}
        for run in runtime.run(exposed, feeds)
    ]


def misfits(tensors):
    return [name for name, x in tensors.items() if not (np.abs(x) <= LARGEST_FP16).all()]


def float_constants(model):
    tensors = [t for graph in oracle.all_graphs(model.graph) for t in graph.initializer]
    return {t.name: numpy_helper.to_array(t) for t in tensors if t.data_type == t.FLOAT}


def assert_within(name, actual, expected):
    """As ranges for calibration, which always include 0."""
    least, most = min(np.min(expected), 0), max(np.max(expected), 0)
    slack = 1e-3 * (most - least) + 1e-4
    assert least - slack <= np.min(actual) <= np.max(actual) <= most + slack, (
        f"{name} spans {np.min(actual)} to {np.max(actual)}, and not {least} to {most}"
    )


def check_seed(seed, profile):
    model = masked_programs.generate(seed)
    poisoned = runtime.runs_with(model, masked_programs.feeds(seed))
    if not poisoned:
        return "original does not run"
    result = command.optimize(model, "--target", profile)
    oracle.assert_equivalent(model, result, poisoned, rtol=2e-3, atol=2e-4)
    if misfits(float_constants(model)) or "RandomUniformLike" in oracle.op_counts(model):
        return "exact"
    assert not misfits(float_constants(result))

    # What the masks leave out is finite here, but far from the rows that they select.
    feeds = runtime.runs_with(model, masked_programs.feeds(seed, poison=[-99, 99]))
    runs = zip(float_tensors(model, feeds), float_tensors(result, feeds), strict=True)
    for expected, actual in runs:
        if misfits(expected):
            continue
        assert not misfits(actual), f"{misfits(actual)} do not fit in fp16"
        if all(x.size for x in expected.values()):
            for name in expected.keys() & actual.keys():
                assert_within(name, actual[name], expected[name])
    return "checked"


def test_programs_stay_exact_finite_and_in_range(profile):
    assert sweep(lambda seed: check_seed(seed, profile), SEEDS)["checked"] >= 0.7 * len(SEEDS)


@cache
def detector(profile):
    model, feeds = read_case(command.REPOSITORY / "models/retinanet")
    return model, command.optimize(model, "--target", profile), feeds


class Reader(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def calibrate(model, feeds, folder):
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    calibrator = quantization.create_calibrator(
        folder / "model.onnx", augmented_model_path=folder / "augmented.onnx"
    )
    calibrator.collect_data(Reader(feeds))
    return {name: np.hstack(data.range_value) for name, data in calibrator.compute_data().items()}


def test_detector_calibrates_like_the_original(profile, tmp_path):
    model, result, feeds = detector(profile)
    oracle.assert_equivalent(model, result, feeds)
    expected = calibrate(model, feeds[1:], tmp_path / "original")
    actual = calibrate(result, feeds[1:], tmp_path / "static")
    assert not misfits(actual)
    shared = expected.keys() & actual.keys()
    assert {"boxes", "scores"} <= shared
    for name in shared:
        assert_within(name, actual[name], expected[name])


def assert_finds_the_same(expected, actual, pixels, share):
    """Near ties may come in another order, or fall on the other side of a limit."""
    assert len(actual["boxes"]) == len(expected["boxes"])
    assert np.isfinite(actual["scores"]).all()
    if len(expected["boxes"]):
        distances = np.abs(expected["boxes"][:, None] - actual["boxes"]).max(axis=2).min(axis=1)
        assert np.mean(distances <= pixels) >= share


def test_detector_runs_in_fp16(profile):
    model, result, feeds = detector(profile)
    # The converter breaks a subgraph that holds an operator which it is to leave in float.
    half = float16.convert_float_to_float16(
        copy.deepcopy(result), keep_io_types=True, op_block_list=[]
    )
    for expected, actual in zip(runtime.run(model, feeds), runtime.run(half, feeds), strict=True):
        assert_finds_the_same(expected, oracle.trim_padding(result, actual), pixels=1, share=0.9)


def test_detector_runs_in_int8(profile, tmp_path):
    """The weights are random, so the backbone alone loses a quarter of the boxes to int8."""
    model, result, feeds = detector(profile)
    quantization.quantize_static(copy.deepcopy(result), tmp_path / "int8.onnx", Reader(feeds[1:]))
    runs = runtime.run(onnx.load(tmp_path / "int8.onnx"), feeds)
    for expected, actual in zip(runtime.run(model, feeds), runs, strict=True):
        assert_finds_the_same(expected, oracle.trim_padding(result, actual), pixels=4, share=0.6)
