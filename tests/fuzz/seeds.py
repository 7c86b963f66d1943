"""Writes the fuzzers' first inputs: seeds.py OUT [FOLDER...].

They are the small models of models/ and of each FOLDER, the onnx package's node tests, and the
models that the C++ tests spell as text, which between them make every rule fire.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import onnx
import onnx.parser

REPOSITORY = Path(__file__).resolve().parents[2]
LARGEST_SEED = 6000


def stored_models(folder: Path) -> Iterator[onnx.ModelProto]:
    for path in sorted(folder.rglob("*.onnx")):
        if path.stat().st_size <= LARGEST_SEED and "_expanded" not in str(path):
            yield onnx.load(path, load_external_data=False)


def models_in_tests() -> Iterator[onnx.ModelProto]:
    for path in sorted(REPOSITORY.glob("tests/**/*_test.cc")):
        for text in re.findall(r'R"\((.*?)\)"', path.read_text(encoding="utf-8"), re.DOTALL):
            header = '<ir_version: 10, opset_import: ["" : 18]>'
            with suppress(onnx.parser.ParseError):  # It is a fragment, or not a model.
                yield onnx.parser.parse_model(text if text.lstrip()[:1] == "<" else header + text)


def write(folder: Path, contents: bytes) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(contents).hexdigest()).write_bytes(contents)


def main(out: Path, folders: list[Path]) -> None:
    node_tests = Path(onnx.__file__).parent / "backend/test/data"
    models = list(models_in_tests())
    for folder in [REPOSITORY / "models", node_tests, *folders]:
        models += stored_models(folder)
    for number, model in enumerate(models):
        if number % 10 == 0 or model.functions:
            for form in ["protobuf", "textproto", "json", "onnxtxt"]:
                write(out / "loader", onnx.serialization.registry.get(form).serialize_proto(model))
        # pipeline.cc takes its options from the version: 1 is --static, and 2 and 3 are targets.
        selects = {node.op_type for node in model.graph.node} & {"NonZero", "Compress", "Unique"}
        model.model_version = 1 if selects and number % 2 else number % 40
        write(out / "pipeline", model.SerializeToString())


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]])
