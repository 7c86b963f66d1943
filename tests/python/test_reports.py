"""That names stay text in the terminal, JSON, JUnit XML and Markdown."""

import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from hostile_names import MARKUP, write_hostile_zoo
from zoos import Run, write, write_manifest, write_truncated, zoo

Reports = tuple[Run, Path, str]


@pytest.fixture(scope="module")
def reports(tmp_path_factory: pytest.TempPathFactory) -> Reports:
    folder = tmp_path_factory.mktemp("hostile")
    shown = write_hostile_zoo(folder)
    files = ["--junit", folder / "junit.xml", "--markdown", folder / "summary.md"]
    return zoo(folder, "--static", *files), folder, shown


def test_the_terminal_gets_no_control_character(reports: Reports) -> None:
    run, _, shown = reports
    assert f"passed    {shown}.onnx: " in run.stdout
    assert {c for c in run.stdout + run.stderr if unicodedata.category(c)[0] == "C"} == {"\n"}


def test_json_stays_valid(reports: Reports) -> None:
    run, _, shown = reports
    assert run.outcomes == {f"{shown} broken.onnx": "optimize!", f"{shown}.onnx": "passed"}
    (output,) = run.rows[f"{shown}.onnx"]["report"]["padded_outputs"]
    assert output["name"].startswith("y" + MARKUP)


def test_junit_stays_well_formed(reports: Reports) -> None:
    _, folder, shown = reports
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    assert [case.get("name") for case in cases] == [f"{shown} broken.onnx", f"{shown}.onnx"]


def test_markdown_shows_names_as_they_are(reports: Reports) -> None:
    _, folder, shown = reports
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse((folder / "summary.md").read_text(encoding="utf-8"))
    spans = [span for token in tokens for span in token.children or []]
    assert {span.type for span in spans} <= {"text", "softbreak"}
    texts = [span.content for span in spans]
    assert (texts.count(f"{shown} broken.onnx"), texts.count(f"{shown}.onnx")) == (2, 1)


def test_junit_skips_a_known_failure(tmp_path: Path) -> None:
    write(tmp_path / "good.onnx")
    write_truncated(tmp_path / "bad.onnx")
    manifest = write_manifest(tmp_path, "good.onnx", {"path": "bad.onnx", "known_failure": "cut"})
    assert zoo(manifest, "--junit", tmp_path / "new/junit.xml").status == 0
    suite = ElementTree.parse(tmp_path / "new/junit.xml").getroot()[0]
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["2", "0", "1"]
    assert [case.get("name") for case in suite.findall("testcase[skipped]")] == ["bad.onnx"]
