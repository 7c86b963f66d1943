"""What makes `onnxfold zoo` pass and fail: baselines, known failures and shards."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from command import ONNXFOLD, REPOSITORY
from zoos import ENDLESS, LONGER, PLAIN, refusal, write, write_manifest, write_truncated, zoo


@pytest.fixture
def models(tmp_path: Path) -> Path:
    write(tmp_path / "models/a.onnx", PLAIN)
    write(tmp_path / "models/b.onnx", LONGER)
    return tmp_path / "models"


@pytest.fixture
def baseline(models: Path) -> Path:
    path = models.parent / "baseline.json"
    assert zoo(models, "--baseline", path, "--update-baseline").status == 0
    return path


def rows_of(baseline: Path) -> Any:
    return json.loads(baseline.read_text())["models"]


def edit(baseline: Path, name: str, **measures: Any) -> None:
    rows = rows_of(baseline)
    rows[name] = {**rows["a.onnx"], **rows.get(name, {}), **measures}
    baseline.write_text(json.dumps({"version": 1, "models": rows}))


def shards(models: Path, count: int, *options: Any) -> list[Path]:
    reports = [models.parent / f"shard-{index + 1}.json" for index in range(count)]
    for index, report in enumerate(reports):
        zoo(models, "--shard", f"{index + 1}/{count}", *options, report=report)
    return reports


def test_a_truncated_model_a_hang_and_a_regression_cost_one_row_each(
    models: Path, baseline: Path, tmp_path: Path
) -> None:
    write(models / "a.onnx", LONGER)
    write_truncated(models / "truncated.onnx")
    write(models / "hangs.onnx", ENDLESS)
    manifest = write_manifest(
        models, "a.onnx", "b.onnx", "truncated.onnx", {"path": "hangs.onnx", "timeout": 1}
    )
    run = zoo(manifest, "--baseline", baseline, "--junit", tmp_path / "junit.xml")
    assert run.status == 1
    assert run.outcomes == {
        "a.onnx": "baseline!",
        "b.onnx": "passed",
        "hangs.onnx": "timeout!",
        "truncated.onnx": "optimize!",
    }
    assert "nodes 1 → 2" in run.why("a.onnx")
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("failures")) == ("4", "3")
    failed = [case.get("name") for case in suite.findall("testcase[failure]")]
    assert failed == ["a.onnx", "hangs.onnx", "truncated.onnx"]


def test_a_baseline_is_stable_and_has_one_figure_a_line(models: Path, baseline: Path) -> None:
    text = baseline.read_text()
    assert text.startswith(
        '{\n  "version": 1,\n  "models": {\n    "a.onnx": {\n      "nodes": 1,\n'
    )
    assert zoo(models, "--baseline", baseline).outcomes == {"a.onnx": "passed", "b.onnx": "passed"}
    baseline.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    zoo(models, "--baseline", baseline, "--update-baseline", "--jobs", 1)
    assert baseline.read_text() == text


@pytest.mark.parametrize(
    ("was", "outcome"),
    [
        ({"nodes": 1}, "baseline!"),
        ({"bytes": 50}, "baseline!"),
        ({"dynamic_dims": 0}, "baseline!"),
        ({"ops": {"Relu": 2}}, "baseline!"),
        ({"nodes": 3, "dynamic_dims": 0}, "baseline!"),
        ({"nodes": 3, "ops": {"Exp": 3}}, "improved"),
        ({"bytes": 5000}, "improved"),
        ({"dynamic_dims": 2}, "improved"),
    ],
)
def test_worse_fails_and_better_passes(
    models: Path, baseline: Path, was: Any, outcome: str
) -> None:
    edit(baseline, "b.onnx", **was)
    run = zoo(models, "--baseline", baseline)
    assert (run.outcomes["b.onnx"], run.status) == (outcome, int(outcome != "improved"))


def test_finding_no_model_fails(models: Path, baseline: Path, tmp_path: Path) -> None:
    empty = tmp_path / "empty"
    empty.mkdir()
    for arguments in [[empty], [write_manifest(tmp_path)], [models, "--only=a", "--only=typo"]]:
        run = zoo(*arguments, "--junit", tmp_path / "junit.xml")
        assert run.status == 1
        assert "no model" in run.problems[0]
        assert ElementTree.parse(tmp_path / "junit.xml").find(".//failure") is not None
    assert zoo(write_manifest(tmp_path, "empty")).outcomes == {"empty": "file!"}
    assert zoo(empty, "--baseline", baseline, "--update-baseline").status == 1
    assert list(rows_of(baseline)) == ["a.onnx", "b.onnx"]


def test_a_baseline_row_without_a_model_fails(models: Path, baseline: Path) -> None:
    (models / "b.onnx").unlink()
    for shard in ["1/1", "2/2"]:
        run = zoo(models, "--baseline", baseline, "--shard", shard)
        assert (run.status, len(run.problems)) == (1, 1)
        assert "b.onnx" in run.problems[0]
    assert zoo(models, "--baseline", baseline, "--only", "a*").status == 0
    zoo(models, "--baseline", baseline, "--update-baseline")
    assert list(rows_of(baseline)) == ["a.onnx"]


def test_a_model_without_a_baseline_row_fails(models: Path, baseline: Path) -> None:
    write(models / "new.onnx")
    run = zoo(models, "--baseline", baseline)
    assert (run.status, run.outcomes["new.onnx"]) == (1, "baseline!")


def test_a_baseline_that_is_absent_or_misspelt_is_refused(models: Path, baseline: Path) -> None:
    assert "does not exist" in refusal(models, "--baseline", models / "nothing.json")
    edit(baseline, "a.onnx", node=1)
    assert 'did you mean "nodes"' in refusal(models, "--baseline", baseline, "--update-baseline")


def test_an_update_keeps_the_row_of_a_model_that_fails(models: Path, baseline: Path) -> None:
    before = rows_of(baseline)
    write_truncated(models / "b.onnx")
    assert zoo(models, "--baseline", baseline, "--update-baseline").status == 1
    assert rows_of(baseline) == before


def test_a_known_failure_must_fail_and_must_exist(models: Path, baseline: Path) -> None:
    def outcome(name: str, **more: str) -> tuple[int, str]:
        manifest = write_manifest(models, {"path": name, "known_failure": "cut short", **more})
        run = zoo(manifest, "--baseline", baseline, "--only", name)
        return run.status, run.outcomes[name]

    write_truncated(models / "bad.onnx")
    assert outcome("bad.onnx") == (0, "known_failure")
    assert outcome("a.onnx") == (1, "known_failure!")
    assert outcome("absent.onnx") == (1, "file!")
    assert outcome("bad.onnx", sha256="0" * 64) == (1, "file!")


def test_shards_are_balanced_by_size_also_before_git_lfs_has_pulled(tmp_path: Path) -> None:
    for name, size in [("a", 3000), ("b", 1000), ("c", 2000), ("d", 6000)]:
        write(tmp_path / f"{name}.onnx", bytes(size))

    def share(shard: str) -> list[str]:
        command = [ONNXFOLD, "zoo", str(tmp_path), "--list", "--shard", shard]
        return [
            Path(line).stem for line in subprocess.check_output(command, text=True).splitlines()
        ]

    assert (share("1/2"), share("2/2")) == (["d"], ["a", "c", "b"])
    write(tmp_path / "d.onnx", b"version https://git-lfs.example/spec/v1\noid x\nsize 6000\n")
    assert (share("1/2"), share("2/2")) == (["d"], ["a", "c", "b"])


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "1/x", "1/2/3"])
def test_a_shard_counts_from_one(models: Path, shard: str) -> None:
    assert "expected I/N" in refusal(models, "--shard", shard)


def test_merged_shards_are_the_whole_run(models: Path, baseline: Path) -> None:
    def without_timings(report: Any) -> Any:
        for row in report["models"]:
            del row["seconds"], row["peak_bytes"]
        return report

    write(models / "a.onnx", LONGER.replace("a = Tanh(x)", "b = Identity(x)  a = Tanh(b)"))
    merged = zoo("--merge", *reversed(shards(models, 3, "--baseline", baseline)))
    assert (merged.status, merged.outcomes) == (1, {"a.onnx": "baseline!", "b.onnx": "passed"})
    whole = zoo(models, "--baseline", baseline)
    assert without_timings(merged.report) == without_timings(whole.report)


def test_a_shard_that_is_missing_twice_there_or_foreign_fails(models: Path) -> None:
    def problems(*reports: Path) -> list[str]:
        run = zoo("--merge", *reports)
        assert run.status == (1 if run.problems else 0)
        return run.problems

    first, second = shards(models, 2)
    assert problems(first, second) == []
    assert problems(first) == ["shard 2/2 is missing"]
    assert problems(first, first) == ["shard 1/2 is there twice", "shard 2/2 is missing"]
    zoo(models, "--shard", "2/2", "--opset", 18, report=second)
    assert problems(first, second) == ["shard 2/2 differs from the first in the options"]
    write(models / "b.onnx", LONGER.replace("g (", "g" * 99 + " ("))
    zoo(models, "--shard", "2/2", report=second)
    assert problems(first, second) == ['"a.onnx" ran in 2 shards', '"b.onnx" ran in 0 shards']
    second.write_text('{"version": 1}')
    assert "is not what onnxfold zoo --json writes" in refusal("--merge", first, second)


def test_a_shard_updates_only_its_own_rows(models: Path, baseline: Path) -> None:
    right = rows_of(baseline)
    for name in ["a.onnx", "b.onnx", "gone.onnx"]:
        edit(baseline, name, nodes=99)
    stale = rows_of(baseline)
    (own,) = zoo(models, "--baseline", baseline, "--update-baseline", "--shard", "1/2").rows
    assert rows_of(baseline) == {**stale, own: right[own]}


def test_a_merge_compares_and_updates_the_whole_baseline(models: Path, baseline: Path) -> None:
    right = rows_of(baseline)
    edit(baseline, "b.onnx", nodes=1)
    edit(baseline, "gone.onnx")
    stale = rows_of(baseline)
    reports = shards(models, 2)
    run = zoo("--merge", *reports, "--baseline", baseline)
    assert (run.outcomes["b.onnx"], len(run.problems)) == ("baseline!", 1)
    assert zoo("--merge", reports[0], "--baseline", baseline, "--update-baseline").status == 1
    assert rows_of(baseline) == stale
    assert zoo("--merge", *reports, "--baseline", baseline, "--update-baseline").status == 0
    assert rows_of(baseline) == right


def test_the_examples_in_the_docs_are_valid(tmp_path: Path) -> None:
    manual = (REPOSITORY / "docs/zoo.md").read_text(encoding="utf-8")
    (workflow,) = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)
    manifest, baseline = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    run = zoo(
        write(tmp_path / "zoo.json", manifest.encode()),
        *("--baseline", write(tmp_path / "baseline.json", baseline.encode())),
    )
    assert set(run.outcomes.values()) == {"file!"}
