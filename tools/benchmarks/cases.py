"""A case is a folder with model.onnx and test_data_set_*/input_*.pb, like those in models/."""

from pathlib import Path
from typing import Any

import numpy.typing as npt
import onnx

Array = npt.NDArray[Any]
Feed = dict[str, Array]


def count_nodes(path: Path) -> int:
    """Counts subgraphs too, and a local function's body at each call. Constant nodes are free."""
    model = onnx.load(path, load_external_data=False)
    functions = {(function.domain, function.name): function for function in model.functions}

    def count(body: onnx.GraphProto | onnx.FunctionProto) -> int:
        total = 0
        for node in body.node:
            function = functions.get((node.domain, node.op_type))
            total += count(function) if function else node.op_type != "Constant"
            total += sum(count(a.g) for a in node.attribute if a.HasField("g"))
        return total

    return count(model.graph)


def read_feeds(case: Path) -> list[Feed]:
    feeds = []
    for data_set in sorted(case.glob("test_data_set_*")):
        tensors = [onnx.load_tensor(file) for file in data_set.glob("input_*.pb")]
        feeds.append({tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors})
    return feeds


def write_feeds(case: Path, feeds: list[Feed]) -> None:
    for number, feed in enumerate(feeds):
        data_set = case / f"test_data_set_{number}"
        data_set.mkdir(exist_ok=True)
        for position, (name, value) in enumerate(feed.items()):
            tensor = onnx.numpy_helper.from_array(value, name)
            onnx.save_tensor(tensor, data_set / f"input_{position}.pb")
