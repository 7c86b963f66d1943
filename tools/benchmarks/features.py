"""Every feature through every interface that has it."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .cases import read_feeds
from .environments import HERE, ONNXFOLD
from .markdown import print_row, start_table
from .process import Command, measure

BUILD = ONNXFOLD.parent

# Each takes a verb, a model and options as JSON.
CALLERS: dict[str, Command] = {
    "C++": [BUILD / "cpp_caller"],
    "C": [BUILD / "c_caller"],
    "Python": ["env", f"PYTHONPATH={BUILD / 'python'}", sys.executable, HERE / "callers/call.py"],
}


@dataclass
class Feature:
    name: str
    arguments: Command = ()  # Empty if the command does not have it.
    verb: str = ""
    options: dict[str, object] = field(default_factory=dict)
    libraries: tuple[str, ...] = tuple(CALLERS)

    def commands(self, model: Path) -> Iterator[Command]:
        """One for each interface, and empty where that lacks the feature."""
        yield self.arguments and [ONNXFOLD, *self.arguments]
        for name, caller in CALLERS.items():
            call: Command = [*caller, self.verb, model, json.dumps(self.options)]
            yield call if name in self.libraries else []


def features_of(case: Path) -> list[Feature]:
    model = case / "model.onnx"
    shapes = {name: value.shape for name, value in read_feeds(case)[0].items()}
    pins = [f"--input-shape={name}:{','.join(map(str, dims))}" for name, dims in shapes.items()]
    optimize: Command = [model, "result.onnx"]
    target = "openvino"
    data = str(case / "test_data_set_0")
    return [
        Feature("default", optimize, "optimize"),
        Feature("in memory", verb="optimize-in-memory"),
        Feature(
            "`--static`",
            [*optimize, "--static", *pins],
            "optimize",
            {"static": True, "input_shapes": shapes},
        ),
        Feature(
            f"`--target {target}`",
            [*optimize, "--target", target, *pins],
            "optimize",
            {"target": target, "input_shapes": shapes},
        ),
        Feature("`inspect`", ["inspect", model], "inspect"),
        Feature("`check`", ["check", model, "--target", target], "check", {"target": target}),
        Feature(
            "`--verify`",
            [*optimize, "--verify", "--data", data],
            "optimize",
            {"verify": {"data": [data]}},
            libraries=("Python",),
        ),
        Feature("`zoo`", ["zoo", case], libraries=()),
    ]


def print_features(cases: list[Path]) -> None:
    start_table("Features and interfaces", "Model, feature", "Command", *CALLERS)
    for case in map(Path.absolute, cases):
        for feature in features_of(case):
            statuses = (0, 1) if feature.verb == "check" else (0,)  # 1 is for a finding.
            commands = feature.commands(case / "model.onnx")
            costs = (measure(command, statuses=statuses) if command else "" for command in commands)
            print_row(f"{case.name}, {feature.name}", *costs)
