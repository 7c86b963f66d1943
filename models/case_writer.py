"""Writes an exported idiom model, and inputs for it, as a case folder beside this file."""

import shutil
from pathlib import Path

import numpy as np
import numpy.typing as npt
import onnx

INPUT_SHAPE = (5, 6, 4)
OTHER_BATCH = 2


def sample_inputs(dynamic: bool) -> list[npt.NDArray[np.float32]]:
    """Every mask compares with zero, so these leave it empty, partial and full, in that order."""
    size = int(np.prod(INPUT_SHAPE))
    # Distinct magnitudes, so that no TopK depends on how ties are broken.
    rng = np.random.default_rng(0)
    full = rng.permutation(np.geomspace(0.1, 2.0, size, dtype=np.float32)).reshape(INPUT_SHAPE)
    partial = full * rng.choice(np.array([-1, 1], np.float32), INPUT_SHAPE)
    return [-full, partial, full] + ([partial[-OTHER_BATCH:]] if dynamic else [])


def strip_annotations(graph: onnx.GraphProto) -> None:
    """Exporters record stack traces, and with them the paths of the exporting machine."""
    for group in (
        [graph],
        graph.node,
        graph.input,
        graph.output,
        graph.value_info,
        graph.initializer,
    ):
        for item in group:
            item.ClearField("doc_string")
            item.ClearField("metadata_props")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                strip_annotations(attribute.g)


def write_case(name: str, model: onnx.ModelProto, dynamic: bool) -> None:
    folder = Path(__file__).parent / (f"{name}_dynamic" if dynamic else name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    strip_annotations(model.graph)
    onnx.checker.check_model(model)
    onnx.save(model, folder / "model.onnx")
    for number, values in enumerate(sample_inputs(dynamic)):
        data_set = folder / f"test_data_set_{number}"
        data_set.mkdir()
        tensor = onnx.numpy_helper.from_array(values, model.graph.input[0].name)
        onnx.save_tensor(tensor, data_set / "input_0.pb")
    print(f"{folder.name}: {len(model.graph.node)} nodes")
