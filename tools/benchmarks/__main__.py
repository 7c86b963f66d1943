"""Measures onnxfold, and prints the tables of docs/benchmarks.md. Exits with 1 if a goal is missed.

A folder of models has one folder for each, with model.onnx and test_data_set_*/input_*.pb.
ONNXFOLD may name the program to measure, with the rest of its build folder beside it.
"""

import argparse
import shlex
import sys
from functools import cached_property
from pathlib import Path

from . import features, latency, peers, results, scale
from .environments import FULL_WIDTH, HOME, PUBLISHED, ROOT, cases_in, exported, python_of

USUAL_TABLES = ("full-width", "small", "scale", "features", "published")
TABLES = (*USUAL_TABLES, "results", "latency")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)

    def add_path(option: str, purpose: str, default: Path | None = None) -> None:
        parser.add_argument(option, type=Path, metavar="FOLDER", default=default, help=purpose)

    parser.add_argument(
        "--tables",
        nargs="+",
        choices=TABLES,
        default=USUAL_TABLES,
        help="by default the first five",
    )
    parser.add_argument(
        "more", nargs="*", type=Path, metavar="FOLDER", help="models to add to the published ones"
    )
    add_path("--small", "the models for the tables small and latency", ROOT / "models")
    add_path("--full-width", "where those models are, or are to be written", HOME / "full-width")
    add_path("--published", "the same for the published ones", HOME / "published")
    add_path("--peers", "a Python environment with the peers, in place of a new one")
    add_path("--exporter", "the same with PyTorch, torchvision, transformers and timm")
    parser.add_argument(
        "--patience",
        type=float,
        metavar="N",
        help="stop a peer at N times the fastest peer's time, or with 0 never; "
        "by default 0 on full-width models, and 2 on others",
    )
    parser.add_argument("--nodes", type=int, default=20_000, help="the smaller size, for scale")
    parser.add_argument(
        "--options", type=shlex.split, default=[], help="for latency, as in --options=--static"
    )
    arguments = parser.parse_args()
    for folder in (*arguments.more, arguments.small):
        if not cases_in([folder]):
            parser.error(f"found no model.onnx in {folder}")
    return arguments


class Bench:
    """Makes an environment or a model only when a table needs it."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.small = cases_in([arguments.small])

    @cached_property
    def python(self) -> Path:
        python = python_of("peers", self.arguments.peers)
        peers.print_versions(python)
        return python

    def full_width(self, *names: str) -> list[Path]:
        return exported(self.arguments.full_width, names, self.arguments.exporter)

    def published(self) -> list[Path]:
        own = exported(self.arguments.published, PUBLISHED, self.arguments.exporter)
        return own + cases_in(self.arguments.more)

    def patience(self, default: float) -> float:
        return default if self.arguments.patience is None else float(self.arguments.patience)

    def print_table(self, table: str) -> bool:
        """Returns whether its goals, if it has any, are met."""
        match table:
            case "full-width":
                cases = self.full_width(*FULL_WIDTH)
                return peers.print_full_width(cases, self.python, self.patience(0))
            case "small":
                return peers.print_small(self.small, self.python, self.patience(2))
            case "scale":
                return scale.print_scale(self.arguments.nodes)
            case "features":
                large = self.full_width("retinanet_resnet50_fpn")
                features.print_features([ROOT / "models/retinanet", *large])
            case "published":
                cases = self.published()
                peers.print_large("Published models", cases, self.python, self.patience(2))
            case "results":
                results.print_results(self.published(), self.python)
            case "latency":
                latency.print_latency(self.small, self.arguments.options)
        return True


if __name__ == "__main__":
    bench = Bench(parse_arguments())
    are_met = [bench.print_table(table) for table in bench.arguments.tables]
    sys.exit(0 if all(are_met) else 1)
