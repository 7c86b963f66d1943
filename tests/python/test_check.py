"""`onnxfold check`, and profiles as people save them."""

import json
import subprocess

import onnx
import pytest

import command

RETINANET = command.REPOSITORY / "models/retinanet/model.onnx"
LOW_LIGHT = command.REPOSITORY / "models/low_light/model.onnx"
PROFILE = '{\n  // A comment.\n  "name": "Grüße",\n  "lacks": ["Conv",],\n}\n'


def check(*arguments):
    return subprocess.run(
        [command.ONNXFOLD, "check", *arguments], capture_output=True, encoding="utf-8"
    )


def test_names_the_gathers_that_would_read_padding(tmp_path):
    done = check(RETINANET, "--target", "migraphx", "--json", tmp_path / "findings.json")
    assert done.returncode == 1
    findings = json.loads((tmp_path / "findings.json").read_text())["findings"]
    named = {f["node"] for f in findings if "read the padding" in f["reason"] and f["is_silent"]}
    gathers = {n.name for n in onnx.load(RETINANET).graph.node if n.op_type == "GatherND"}
    assert gathers
    assert {f'GatherND "{name}"' for name in gathers} <= named
    assert all(name in done.stdout for name in gathers)

    command.onnxfold(RETINANET, tmp_path / "out.onnx", "--target", "migraphx")
    assert check(tmp_path / "out.onnx", "--target", "migraphx").returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_profile_reads_the_same_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "мой профиль.json"
    path.write_text(PROFILE, encoding, newline="\r\n")
    done = check(LOW_LIGHT, "--target", path)
    assert done.returncode == 1, done.stderr
    assert "Grüße has no Conv" in done.stdout


def test_a_profile_in_a_code_page_is_named_as_such(tmp_path):
    path = tmp_path / "profile.json"
    path.write_text(PROFILE, "cp1252")
    done = check(LOW_LIGHT, "--target", path)
    assert done.returncode == 2
    assert "line 3: the text is neither UTF-8 nor UTF-16" in done.stderr
