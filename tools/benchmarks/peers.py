"""onnxfold's time and memory beside those of cp and of other optimizers."""

import math
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .environments import ONNXFOLD
from .markdown import print_goals, print_row, start_table
from .process import Command, Cost, measure

ONNXRUNTIME = """
import sys, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.optimized_model_filepath = sys.argv[2]
onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
"""

ONNXSCRIPT = """
import sys, onnx_ir, onnxscript.optimizer
onnx_ir.save(onnxscript.optimizer.optimize(onnx_ir.load(sys.argv[1])), sys.argv[2])
"""

# Python's arguments, before the input and the output. The one that is mostly fastest comes first.
PEERS = {
    "onnxruntime": ("-c", ONNXRUNTIME),
    "onnxscript": ("-c", ONNXSCRIPT),
    "onnxslim": ("-m", "onnxslim"),
    "onnxsim": ("-m", "onnxsim"),
}

RESULT = "result.onnx"


def command_of(optimizer: str, python: Path, case: Path) -> Command:
    """It writes RESULT to the current folder."""
    program: Command = [ONNXFOLD] if optimizer == "onnxfold" else [python, *PEERS[optimizer]]
    return [*program, case.absolute() / "model.onnx", RESULT]


def print_versions(python: Path) -> None:
    script = "import sys, importlib.metadata as m; print(*map(m.version, sys.argv[1:]))"
    versions = subprocess.check_output([python, "-c", script, *PEERS], text=True).split()
    ours = subprocess.check_output([ONNXFOLD, "--version"], text=True).strip()
    print(ours, *map("{} {}".format, PEERS, versions), sep=", ")


@dataclass
class Race:
    name: str
    copy: Cost | None
    ours: Cost | None
    peers: dict[str, Cost | None]

    def lead(self, figure: str) -> float:
        """The best peer's figure over ours. 0 if there is nothing to compare."""
        theirs = [getattr(cost, figure) for cost in self.peers.values() if cost]
        return float(min(theirs, default=0) / getattr(self.ours, figure)) if self.ours else 0


def race(case: Path, python: Path, patience: float) -> Race:
    """Unless `patience` is 0, a peer is stopped at that many times the fastest peer's time."""
    copy = measure(["cp", *sorted(case.absolute().glob("model.onnx*")), "."])
    ours = measure(command_of("onnxfold", python, case))
    peers: dict[str, Cost | None] = {}
    for peer in PEERS:
        fastest = min((cost.seconds for cost in peers.values() if cost), default=0)
        peers[peer] = measure(command_of(peer, python, case), limit=patience * fastest)
    return Race(case.name, copy, ours, peers)


def least(races: list[Race], figure: str, goal: float, claim: str) -> tuple[str, bool]:
    worst = min(races, key=lambda race: race.lead(figure))
    lead = worst.lead(figure)
    return f"{claim} on each (the least lead is {lead:.1f}, on {worst.name})", lead >= goal


def print_large(title: str, cases: list[Path], python: Path, patience: float) -> list[Race]:
    start_table(title, "Model", "`cp`", "onnxfold", *PEERS, "Times as fast", "Times as lean")
    races = []
    for case in cases:
        races.append(row := race(case, python, patience))
        print_row(
            row.name,
            row.copy and f"{row.copy.seconds:.3f}",
            row.ours,
            *row.peers.values(),
            f"{row.lead('seconds'):.1f}",
            f"{row.lead('megabytes'):.1f}",
        )
    return races


def print_full_width(cases: list[Path], python: Path, patience: float) -> bool:
    races = print_large("Full-width models", cases, python, patience)
    leads = [race.lead("seconds") for race in races]
    mean = statistics.geometric_mean(leads) if all(leads) else 0
    return print_goals(
        least(races, "seconds", 5, "5 times the fastest peer's speed"),
        (f"10 times as a geometric mean (it is {mean:.1f})", mean >= 10),
        least(races, "megabytes", 3, "a third of the leanest peer's memory"),
    )


def print_small(cases: list[Path], python: Path, patience: float) -> bool:
    start_table("Small models", "Model", "onnxfold", "Fastest peer", "Which", "Times as fast")
    races = []
    for case in cases:
        races.append(row := race(case, python, patience))
        peer, cost = min(row.peers.items(), key=lambda p: p[1].seconds if p[1] else math.inf)
        print_row(row.name, row.ours, cost, peer, f"{row.lead('seconds'):.1f}")
    return print_goals(least(races, "seconds", 3, "3 times the fastest peer's speed"))
