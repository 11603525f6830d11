"""Runs the commands of docs/tutorial.md as written, and does in Chromium what it says to do on the page."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser import browser, open_page  # noqa: F401
from tests.docs.pages import DOCS, follow
from wrackline.formats.recordings import Recording
from wrackline.models import load_model


def label(arguments, open_one):
    command = [sys.executable, "-m", "wrackline", *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = open_one(server.stdout.readline().split()[-1])
            page.get_by_role("button", name="Start from the model's result").click()
            expect(page.locator("#status")).to_have_text("Saved to lines.labels.png")
            page.get_by_role("button", name=re.compile("^white")).click()
            line, sample = np.argwhere(np.array(Image.open("true-labels.png")) == 7).mean(axis=0) + 0.5
            tile = page.locator('#map img[src*="plastics/0/0/0?"]').bounding_box()
            page.mouse.click(tile["x"] + tile["width"] * sample / 512, tile["y"] + tile["height"] * line / 64)
            expect(page.locator("#count-7")).not_to_be_empty()
            page.wait_for_load_state("networkidle")
            page.close()
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


@pytest.mark.system
def test_the_tutorial(wrackline, open_page, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    follow(DOCS / "tutorial.md", lambda *words: label(words, open_page) if words[0] == "label" else wrackline(*words))

    drawn, true = (np.array(Image.open(path)) for path in ("flights/site-1/lines.labels.png", "true-labels.png"))
    assert (drawn[true == 7] == 7).mean() > 0.9
    assert (drawn[true == 9] == 9).mean() > 0.9
    scores = json.loads(Path("evaluation/scores.json").read_text())
    assert len(scores["models"][0]["results"]) == 7
    assert scores["mean_kappa"] > 0.88
    assert load_model("tomorrow/model.npz").digest == load_model("coast.npz").digest
    assert list(Recording(Path("tomorrow")).flight.alerts())
    assert open_page(Path("evaluation/report.html").resolve().as_uri()).locator("#kappa tbody tr").count() == 7
