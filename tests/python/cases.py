"""Reads case folders: model.onnx, and test_data_set_N with input_K.pb and perhaps output_K.pb."""

import onnx
from onnx import numpy_helper

_READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def required_inputs(model):
    initialized = {tensor.name for tensor in model.graph.initializer}
    return [info for info in model.graph.input if info.name not in initialized]


def read_values(data_set, prefix, infos):
    """Reads `<prefix>_K.pb` as the value of the K-th of `infos`."""
    values = {}
    for position, info in enumerate(infos):
        message, convert = _READERS[info.type.WhichOneof("value")]
        stored = (data_set / f"{prefix}_{position}.pb").read_bytes()
        values[info.name] = convert(message.FromString(stored))
    return values


def read_case(folder):
    """The model, and one feed for each data set."""
    model = onnx.load(folder / "model.onnx")
    data_sets = sorted(folder.glob("test_data_set_*"))
    return model, [read_values(d, "input", required_inputs(model)) for d in data_sets]
