"""The HTML reports, in Chromium. Without it these are skipped, except in CI."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from selenium import webdriver

from command import ONNXFOLD, REPOSITORY
from hostile_names import SHOWN, write_hostile_model, write_hostile_zoo
from zoos import LONGER, PLAIN, write, zoo

PAGES = ["retinanet", "hostile", "mismatch", "zoo"]

# What is wrong with the drawings: text that leaves its box, and boxes that overlap or are cut off.
FAULTS_OF_DRAWINGS = """
    const faults = [], edges = element => element.getBoundingClientRect();
    const within = (a, b) =>
        a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    for (const svg of document.querySelectorAll('svg')) {
      const boxes = [...svg.querySelectorAll('rect')];
      for (const box of boxes) {
        const texts = [...box.parentNode.querySelectorAll('text')];
        if (!within(edges(box), edges(svg)) || texts.some(t => !within(edges(t), edges(box))) ||
            boxes.some(other => other != box && meet(edges(other), edges(box)))) {
          faults.push(box.parentNode.textContent);
        }
      }
    }
    return faults;
"""


@pytest.fixture(scope="module")
def browser() -> Iterator[webdriver.Chrome]:
    driver = shutil.which("chromedriver")
    if driver is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def pages(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("pages")

    def run(page: str, status: int, *arguments: Any) -> None:
        files = ["--html", f"{page}.html", "--json", f"{page}.json"]
        command = [ONNXFOLD, *arguments, *files]
        assert subprocess.run(command, cwd=folder, capture_output=True).returncode == status

    run("retinanet", 0, REPOSITORY / "models/retinanet/model.onnx", "out.onnx", "--static")
    hostile = write_hostile_model(folder / "hostile.onnx")
    run("hostile", 0, hostile, "out.onnx", "--static", "--verify", "--explain")
    run("mismatch", 1, "verify", write(folder / "a.onnx", PLAIN), write(folder / "b.onnx", LONGER))
    write_hostile_zoo(folder / "zoo")
    run("zoo", 1, "zoo", "zoo", "--static")
    return folder


def show(browser: webdriver.Chrome, page: Path, width: int = 1280, scheme: str = "light") -> None:
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get(page.with_suffix(".html").as_uri())
    browser.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")


def texts(browser: webdriver.Chrome, selector: str) -> list[str]:
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
    return list(browser.execute_script(script, selector))


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_inert_and_fits_a_phone(
    browser: webdriver.Chrome, pages: Path, page: str
) -> None:
    show(browser, pages / page, width=360)
    assert texts(browser, "script, img, a, iframe, [src], [onerror]") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert browser.execute_script(FAULTS_OF_DRAWINGS) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_follow_the_scheme(browser: webdriver.Chrome, pages: Path, scheme: str) -> None:
    def is_light(selector: str, colour: str) -> bool:
        value = browser.find_element("css selector", selector).value_of_css_property(colour)
        return int(value.split(",")[1]) > 128

    show(browser, pages / "hostile", scheme=scheme)
    assert is_light("body", "background-color") == is_light("rect", "fill") == (scheme == "light")
    assert is_light("body", "color") == is_light("text", "fill") == (scheme == "dark")


def test_the_page_shows_the_report(browser: webdriver.Chrome, pages: Path) -> None:
    report = json.loads((pages / "retinanet.json").read_text(encoding="utf-8"))
    show(browser, pages / "retinanet")
    assert sorted(texts(browser, "#rewrites h3 code")) == sorted(report["rules_fired"])
    assert len(texts(browser, "#rewrites svg:has(rect)")) == 2 * len(report["rules_fired"])
    cells = texts(browser, "#operators td")
    at = cells.index("NonZero")
    assert cells[at + 1 : at + 3] == [str(report["before"]["ops"]["NonZero"]), "0"]
    (padding,) = texts(browser, "#padding")
    assert all(bound["reason"] in padding for bound in report["bounds"])
    assert report["cost"]["largest_tensor"] in padding


def test_names_stay_text(browser: webdriver.Chrome, pages: Path) -> None:
    show(browser, pages / "hostile")
    for section in ["#verification", "#padding"]:
        assert f"y{SHOWN}" in texts(browser, f"{section} code")
    assert any(title.startswith(f"x{SHOWN[:80]}") for title in texts(browser, "svg title"))
    show(browser, pages / "zoo")
    stem = SHOWN.replace("/", "")
    assert texts(browser, "summary .name") == [f"{stem} broken.onnx", f"{stem}.onnx"]
    assert texts(browser, "summary .badge") == ["failed", "passed"]


def test_a_mismatch_is_the_first_thing_shown(browser: webdriver.Chrome, pages: Path) -> None:
    summary = json.loads((pages / "mismatch.json").read_text())["verification"]["summary"]
    show(browser, pages / "mismatch")
    assert texts(browser, ".banner") == [f"Mismatch: {summary}"]


def test_merged_shards_give_the_same_page(pages: Path) -> None:
    write(pages / "plain/a.onnx")
    zoo(pages / "plain", "--html", pages / "direct.html", report=pages / "plain.json")
    zoo("--merge", pages / "plain.json", "--html", pages / "merged.html")
    assert (pages / "merged.html").read_text() == (pages / "direct.html").read_text()
