"""Which models `onnxfold zoo` finds in folders and manifests, and with which settings."""

import hashlib
import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

import onnx
import pytest

from command import ONNXFOLD
from zoos import (
    LONGER,
    MASKED,
    PLAIN,
    parse,
    refusal,
    write,
    write_data_set,
    write_manifest,
    write_truncated,
    zoo,
)

POINTER = b"version https://git-lfs.example/spec/v1\noid sha256:00\nsize 5000000\n"


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_folder_has_loose_files_and_cases_at_any_depth(tmp_path: Path) -> None:
    for name in ["a.onnx", "b/model.onnx", "c d/模型.ONNX", ".git/x.onnx", "._a.onnx"]:
        write(tmp_path / name)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    (tmp_path / "gone.onnx").symlink_to(tmp_path / "nowhere")
    assert zoo(tmp_path).outcomes == {
        "a.onnx": "passed",
        "b": "passed",
        "c d/模型.ONNX": "passed",
        "gone.onnx": "file!",
    }


def test_stored_outputs_are_compared(tmp_path: Path) -> None:
    for name, stored in [("right", [[0, 2]]), ("wrong", [[0, 2.1]])]:
        write(tmp_path / name / "model.onnx")
        write_data_set(tmp_path / name / "test_data_set_0", [[-1, 2]], stored)
    run = zoo(tmp_path, "--output-dir", tmp_path / ".out")
    assert (run.status, run.outcomes) == (1, {"right": "passed", "wrong": "verify!"})
    saved = Path(run.rows["wrong"]["report"]["verification"]["saved_input"])
    assert list((tmp_path / ".out/wrong").rglob("*")) == [saved, saved / "input_0.pb"]
    repeated = [ONNXFOLD, *shlex.split(run.rows["wrong"]["command"])[1:]]
    assert (
        run.why("wrong")
        in subprocess.run(repeated, cwd=tmp_path, capture_output=True, text=True).stderr
    )
    trials = [trial["name"] for trial in run.rows["right"]["report"]["verification"]["trials"]]
    assert "test_data_set_0" in trials[0]
    assert "generated" in trials[-1]

    assert zoo(write_manifest(tmp_path, {"path": "wrong", "atol": {"y": 0.2}})).status == 0
    assert zoo(write_manifest(tmp_path, {"path": "wrong", "atol": {"y": 0.01}})).status == 1


def test_static_takes_the_shapes_of_the_first_data_set(tmp_path: Path) -> None:
    write(tmp_path / "fed/model.onnx", MASKED)
    write_data_set(tmp_path / "fed/test_data_set_0", [1, -1, 2], [1, 2])
    write_data_set(tmp_path / "fed/test_data_set_1", [1, -1], [1])
    write(tmp_path / "unfed.onnx", MASKED)
    run = zoo(tmp_path, "--static")
    assert run.outcomes == {"fed": "passed", "unfed.onnx": "optimize!"}
    assert run.why("unfed.onnx").startswith('cannot be made static: input "x"')
    assert run.rows["fed"]["result"]["dynamic_dims"] == 0
    assert run.rows["fed"]["report"]["padded_outputs"][0]["rows"] == 3


def test_a_pin_for_all_holds_where_a_model_has_that_dim(tmp_path: Path) -> None:
    write(tmp_path / "n.onnx")
    write(tmp_path / "other.onnx", PLAIN.replace("N", "batch"))
    run = zoo(tmp_path, "--dim", "N=3")
    assert [row["result"]["dynamic_dims"] for row in run.rows.values()] == [0, 1]
    own = write_manifest(tmp_path, {"path": "other.onnx", "options": {"dims": {"N": 3}}})
    assert zoo(own).outcomes == {"other.onnx": "optimize!"}


def test_a_model_overrides_the_command_line_and_that_the_defaults(tmp_path: Path) -> None:
    write(tmp_path / "m.onnx", MASKED)
    manifest = write_manifest(
        tmp_path,
        "m.onnx",
        {"path": "m.onnx", "name": "own", "options": {"dims": {"N": 7}}},
        {"path": "m.onnx", "name": "dynamic", "options": {"static": False}},
        defaults={"options": {"static": True, "dims": {"N": 3}}},
    )

    def rows(*options: str) -> dict[str, list[int]]:
        return {
            name: [output["rows"] for output in row["report"]["padded_outputs"]]
            for name, row in zoo(manifest, *options).rows.items()
        }

    assert rows() == {"m.onnx": [3], "own": [7], "dynamic": []}
    assert rows("--dim", "N=5") == {"m.onnx": [5], "own": [7], "dynamic": []}


def test_a_target_holds_for_all_or_for_one(tmp_path: Path) -> None:
    write(tmp_path / "m.onnx")
    options = {"target": "tensorrt"}
    manifest = write_manifest(
        tmp_path, "m.onnx", {"path": "m.onnx", "name": "t", "options": options}
    )
    rows = zoo(manifest, "--target", "migraphx", "--dim", "N=1").rows
    assert [row["report"]["target"] for row in rows.values()] == ["migraphx", "tensorrt"]


def test_sha256_pins_a_model(tmp_path: Path) -> None:
    digest = sha256(write(tmp_path / "same.onnx"))
    write(tmp_path / "other.onnx", LONGER)
    models = [{"path": name, "sha256": digest.upper()} for name in ["same.onnx", "other.onnx"]]
    run = zoo(write_manifest(tmp_path, *models))
    assert run.outcomes == {"same.onnx": "passed", "other.onnx": "file!"}
    assert sha256(tmp_path / "other.onnx") in run.why("other.onnx")


def test_the_onnx_model_zoo_is_read_over_a_checkout(tmp_path: Path) -> None:
    def entry(name: str) -> dict[str, Any]:
        metadata = {"model_sha": digest, "model_bytes": 100, "tags": ["vision"], "io_ports": {}}
        path = f"validated/vision/{name}.onnx"
        return {"model": "Net", "model_path": path, "opset_version": 17, "metadata": metadata}

    digest = sha256(write(tmp_path / "validated/vision/pulled.onnx"))
    write(tmp_path / "validated/vision/edited.onnx", LONGER)
    write(tmp_path / "validated/vision/pointer.onnx", POINTER)
    names = ["pulled", "pulled", "edited", "pointer", "absent"]
    manifest = write(tmp_path / "ONNX_HUB_MANIFEST.json", json.dumps([*map(entry, names)]).encode())
    run = zoo(manifest)
    assert list(run.outcomes.values()) == ["file!", "file!", "file!", "passed"]
    assert "git lfs pull" in run.why("validated/vision/pointer.onnx")
    assert zoo(manifest, "--only", "pulled").status == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path: Path, encoding: str) -> None:
    write(tmp_path / "sub/größe.onnx")
    text = '// Ours.\r\n{"version": 1,\r\n "models": [{"path": "sub\\\\größe.onnx"},]}\r\n'
    manifest = write(tmp_path / "zoo.json", text.encode(encoding))
    assert zoo(manifest).outcomes == {"sub/größe.onnx": "passed"}


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        ({"known_failur": "x"}, 'did you mean "known_failure"'),
        ({"options": {"statik": True}}, 'did you mean "static"'),
        ({"timeout": "soon"}, '"timeout" must be'),
        ({"timeout": 0}, '"timeout" must be at least'),
        ({"seed": -1}, '"seed" must be'),
        ({"rtol": {"y": -1}}, '"rtol" must be'),
        ({"sha256": "abc"}, "64 hexadecimal digits"),
        ({"name": "../outside"}, "within the output folder"),
        ({"name": "m.onnx"}, "two models are called"),
        ({"known_failure": ""}, "the reason"),
    ],
)
def test_a_mistake_in_a_manifest_is_named(tmp_path: Path, model: Any, complaint: str) -> None:
    write(tmp_path / "m.onnx")
    manifest = write_manifest(tmp_path, "m.onnx", {"path": "m.onnx", "name": "n", **model})
    assert complaint in refusal(manifest)


def test_a_manifest_states_a_version_that_we_know(tmp_path: Path) -> None:
    assert "newer onnxfold" in refusal(write_manifest(tmp_path, version=2))
    assert 'lacks "version"' in refusal(write(tmp_path / "zoo.json", b'{"models": []}'))


@pytest.mark.parametrize(
    ("glob", "names"),
    [("a", ["a.onnx"]), ("sub/*", ["sub/ab"]), ("a*", ["a.onnx", "sub/ab"]), ("*/", None)],
)
def test_only_selects_by_name(tmp_path: Path, glob: str, names: list[str] | None) -> None:
    for name in ["a.onnx", "b.onnx", "sub/ab/model.onnx"]:
        write(tmp_path / name)
    assert list(zoo(tmp_path, "--only", glob).rows) == (names or ["a.onnx", "b.onnx", "sub/ab"])


def test_the_output_folder_mirrors_the_zoo_and_is_no_part_of_it(tmp_path: Path) -> None:
    write(tmp_path / "case/model.onnx")
    write_truncated(tmp_path / "bad.onnx")
    weights = "<float[512] w = {" + ",".join(map(str, range(512))) + "}>"
    model = parse(f"g (float[512] x) => (float[512] y) {weights} {{ y = Add(x, w) }}")
    values = onnx.numpy_helper.to_array(model.graph.initializer[0])
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(values, "w"))
    onnx.save(model, tmp_path / "big.onnx", save_as_external_data=True, location="weights")
    out = tmp_path / "out"
    for _ in range(2):
        assert len(zoo(tmp_path, "--output-dir", out).rows) == 3
    files = sorted(str(path.relative_to(out)) for path in out.rglob("*"))
    assert files == ["big.onnx", "big.onnx.data", "case", "case/model.onnx"]
    kept = onnx.load(out / "big.onnx").graph.initializer[0]
    assert (onnx.numpy_helper.to_array(kept) == values).all()


def test_no_input_is_overwritten(tmp_path: Path) -> None:
    model = write(tmp_path / "m.onnx")
    manifest = write_manifest(tmp_path, "m.onnx")
    before = model.read_bytes(), manifest.read_bytes()
    for option in [("--output-dir", tmp_path), ("--html", model), ("--junit", manifest)]:
        assert "would overwrite" in refusal(manifest, *option)
    assert (model.read_bytes(), manifest.read_bytes()) == before
