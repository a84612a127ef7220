"""The report in a real browser, with no network."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from surgikey.geometry.nearest import NearestSurface
from surgikey.report import plots
from surgikey.report.mesh_view import display_mesh

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture
def visit(tmp_path):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--enable-unsafe-swiftshader"])
        page = browser.new_context(offline=True).new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

        def opened(report):
            page.goto(Path(shutil.copy(report, tmp_path)).as_uri())
            page.wait_for_selector("#mesh .annotation-text")
            return page

        yield opened
        browser.close()
    assert not faults


def mesh_picture(page):
    return cv2.imdecode(np.frombuffer(page.locator("#mesh").screenshot(), np.uint8), cv2.IMREAD_COLOR)[:, :-100]


def test_a_sweeps_page_shows_its_parts_and_keeps_names_as_text(visit, swept):
    page = visit(swept.results[0]["report"])
    assert page.inner_text("h1") == "<i>study" and page.locator("i, td > b:has-text('é')").count() == 0
    assert "junk.stl holds no triangles" in page.inner_text("#failures")
    assert "=<b>é $x$" in page.inner_text("#best") and "under half of the test images" in page.inner_text("body")
    assert "=<b>é $x$ train.weights=unset" in page.locator("figure:has-text('Figure 2') text").all_text_contents()
    assert "52.21" in page.inner_text("#table") and "sift" in page.inner_text("#baseline")

    page.click("#runs a:has-text('manual')")
    page.wait_for_selector("#mesh .annotation-text:has-text('screw')")
    assert page.locator("#mesh .annotation-text").all_text_contents() == ["</script><i>tip", "screw", "a", "b"]
    assert "</script><i>tip" in page.locator("#shown svg text").all_text_contents()
    assert page.eval_on_selector_all("#shown img", "all => all.map(image => image.naturalWidth)") == [480, 480]


def test_one_runs_page_has_its_score_and_a_coloured_mesh_that_turns(visit, learned):
    page = visit(learned.report)
    assert float(page.locator("#runs td.n").first.inner_text()) == pytest.approx(learned.epe_px, rel=0.01)
    before = mesh_picture(page)
    hue, saturation, _ = cv2.split(cv2.cvtColor(before, cv2.COLOR_BGR2HSV))
    assert ((saturation > 100) & (hue > 20) & (hue < 140)).sum() > 5000
    box = page.locator("#mesh").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 160, steps=3)
    page.mouse.up()
    assert (mesh_picture(page) != before).any(axis=2).sum() > 10_000


def test_the_worst_images_are_those_with_the_largest_errors(learned):
    table = np.genfromtxt(learned.errors, delimiter=",", names=True, dtype=None, encoding="utf-8")
    means = {image: table["error_px"][table["image"] == image].mean() for image in table["image"]}
    worst = json.loads(learned.errors.with_name("score.json").read_text())["worst"]
    assert [means[each["image"]] for each in worst] == pytest.approx(sorted(means.values())[:-5:-1], abs=1e-3)


def test_plots_are_saved_as_pdf(swept):
    readers = {Path(path).name: PdfReader(path) for path in swept.results[0]["plots"]}
    assert "scissors" in readers["epe_sift.pdf"].pages[0].extract_text()
    assert len(readers["keypoint_errors.pdf"].pages) == 5


def test_the_shown_mesh_keeps_the_shape_in_small_triangles(scissors):
    mesh = display_mesh(scissors)
    assert NearestSurface.of(scissors.mesh).distances_mm(mesh.vertices).max() < 0.5
    assert mesh.edges_unique_length.max() < 2 and mesh.area == pytest.approx(scissors.mesh.area, rel=0.1)


def test_a_name_that_is_not_text_can_be_plotted(tmp_path):
    with plots.pdf_file(tmp_path / "a.pdf") as add:
        svg = add(plots.error_by_keypoint("caf\udce9", ["\x01", "_鑷子 $"], [1.0, None]))
    assert all(text in svg for text in (">caf\ufffd<", ">_鑷子 $<"))
