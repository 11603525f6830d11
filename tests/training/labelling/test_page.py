"""The labelling page in real Chromium."""

# ruff: noqa: F811 (imported fixtures)
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser import TABLET, browser, open_page  # noqa: F401
from tests.cubes import write_envi
from tests.training.scenes import LINES, PATCHES, SAMPLES, WAVELENGTHS_NM, scene
from training.labelling.app import label_server

pytestmark = pytest.mark.system
MARGIN_PX = 24


@pytest.fixture
def served(tmp_path):
    server, path = label_server(write_envi(tmp_path / "beach.hdr", scene()[0], WAVELENGTHS_NM))
    with server:
        yield server.url, lambda: np.array(Image.open(path))


def at(page, line, sample):
    """Where a point of the small cube is on the screen, when it fills the view."""
    box = page.locator("#map").bounding_box()
    scale = min((box["width"] - 2 * MARGIN_PX) / SAMPLES, (box["height"] - 2 * MARGIN_PX) / LINES)
    middle_x, middle_y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    return middle_x + (sample - SAMPLES / 2) * scale, middle_y + (line - LINES / 2) * scale


def ready(page):
    page.locator("#map .leaflet-tile-loaded").nth(1).wait_for(state="attached")
    return page


def expect_count(page, code, text):
    expect(page.locator(f"#count-{code}")).to_have_text(text)


def test_growing_drawing_undoing_and_reloading(served, open_page):
    url, saved = served
    page = ready(open_page(url))
    page.mouse.move(*at(page, 22.5, 10.5))
    expect(page.locator("#pixel")).to_have_text("Line 22, sample 10: unlabelled.")
    assert page.locator("#spectrum .now").get_attribute("d").count("L") == 58

    page.get_by_role("button", name=re.compile(r"^PE\b")).click()
    page.mouse.click(*at(page, 22.5, 10.5))
    expect_count(page, 2, "96")
    assert (saved()[PATCHES[2]] == 2).all()

    page.keyboard.press("8")
    page.keyboard.press("p")
    for corner, place in enumerate([(6, 28), (6, 40), (14, 40), (14, 28)], 1):
        page.mouse.move(*at(page, *place))
        page.mouse.click(*at(page, *place))
        expect(page.locator(".leaflet-marker-pane > div:not(.leaflet-mouse-marker)")).to_have_count(corner)
        page.evaluate("new Promise((done) => setTimeout(done, 100))")  # Leaflet.draw ignores clicks for 50 ms
    page.mouse.click(*at(page, 6, 28))
    expect_count(page, 8, "96")
    assert (saved()[PATCHES[8]] == 8).all()

    page.keyboard.press("0")
    page.keyboard.press("b")
    page.mouse.move(*at(page, 18, 2))
    page.mouse.down()
    page.mouse.move(*at(page, 24, 24), steps=3)
    page.mouse.up()
    expect_count(page, 2, "48")
    page.keyboard.press("Control+z")
    expect_count(page, 2, "96")
    page.get_by_role("button", name="Redo").click()
    expect_count(page, 2, "48")
    assert np.count_nonzero(saved() == 2) == 48

    page.get_by_label("Site").fill("north <b>beach")
    page.get_by_label("Site").press("Enter")
    expect(page.locator("#status")).to_have_text("Saved to beach.labels.png")
    page.reload()
    expect_count(page, 8, "96")
    expect(page.get_by_label("Site")).to_have_value("north <b>beach")


def test_the_models_result_is_corrected_on_a_tablet(served, open_page):
    url, saved = served
    page = ready(open_page(url, viewport=TABLET))
    with page.expect_response("**/api/tiles/varied/**"):
        page.get_by_label("False colour").select_option("varied")
    page.get_by_role("button", name="Start from the model's result").tap()
    expect_count(page, 1, "96")
    page.get_by_role("button", name="PS").tap()
    page.get_by_role("button", name="Fill").tap()
    page.touchscreen.tap(*at(page, 6.5, 8.5))
    expect_count(page, 5, "96")
    assert (saved()[PATCHES[1]] == 5).all()
    assert (saved()[0, 0], saved()[3, 8]) == (9, 0)


def test_a_long_flight_loads_only_what_is_in_view(tmp_path, open_page):
    values = np.tile(scene()[0][:, :, :16], (375, 1, 1))
    server, _ = label_server(write_envi(tmp_path / "long.hdr", values, WAVELENGTHS_NM))
    with server:
        page = ready(open_page(server.url))
        assert page.locator("#map img").count() <= 4
        with page.expect_response(f"**/api/tiles/plastics/0/0/{14_990 // 64}?*"):
            page.get_by_role("slider", name="Line").fill("14990")
        expect(page.locator("#line-text")).to_have_text("Line 14,990 of 15,000")
        with page.expect_response("**/api/tiles/plastics/5/**"):
            page.locator("#map").hover()
            for _ in range(15):
                page.mouse.wheel(0, 300)
                page.evaluate("new Promise((done) => setTimeout(done, 300))")
        page.close()
