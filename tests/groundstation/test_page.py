"""The operator's page in real Chromium."""

import csv
import functools
import http.server
import json
import re
import signal
import subprocess
import sys
import threading
import urllib.request
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from groundstation.station import Station
from groundstation.store import Store
from groundstation.store.values import ReviewState
from payload.uplink.uplink import Uplink
from tests.browser import LAPTOP, TABLET, browser, open_page  # noqa: F401
from tests.groundstation.samples import (
    FLIGHT,
    alert,
    degrees,
    picture,
    put_pass,
    shown,
    track,
    unlocated_alert,
    write_geotiff,
)
from wrackline.formats.flights import Manifest
from wrackline.link.keys import new_key
from wrackline.link.messages import Health
from wrackline.link.settings import LinkSettings
from wrackline.models import load_model

# ruff: noqa: F811
pytestmark = pytest.mark.system
both_sizes = pytest.mark.parametrize("viewport", [LAPTOP, TABLET], ids=["laptop", "tablet"])

KEY = new_key()
MARKUP = '<img src=x onerror="console.error(1)">'
HEALTHY = Health(has_fix=True, ins_mode=2, line_rate_hz=12.5, disk_minutes=90)
COUNT_TONES = """() => {
    window.tones = 0;
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function () { tones++; start.call(this); };
}"""


@pytest.fixture
def station(tmp_path):
    with Station(tmp_path / "station.sqlite", links=[LinkSettings(address="udp:127.0.0.1:0")], keys=[KEY]) as running:
        yield running


@pytest.fixture
def page_of(station, open_page):
    """The page closes before the station does."""
    return functools.partial(open_page, station.url)


def press(page, viewport, name, key):
    """A finger on the tablet, a key on the laptop."""
    if viewport is TABLET:
        page.get_by_role("button", name=name, exact=True).tap()
    else:
        page.keyboard.press(key)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path()


@both_sizes
def test_watching_a_flight_over_the_link(station, page_of, viewport, tmp_path, monkeypatch):
    monkeypatch.setattr("groundstation.page.health.SILENT_AFTER_S", 600)
    page = page_of(viewport)
    state = page.locator("#drones .state")
    expect(state).to_have_text("NO DRONE")
    page.evaluate(COUNT_TONES)
    with Uplink(LinkSettings(address=station.receiver.addresses[0]), KEY, "<b>gull", tmp_path / "outbox") as uplink:

        def report(flight, health, word):
            while state.text_content() != word:  # health is never sent twice, and the link may still be greeting
                uplink.send_health(flight, health)
                page.wait_for_timeout(200)

        report(None, replace(HEALTHY, problems=("The lens cap is on.", MARKUP)), "NOT READY")
        expect(page.locator("#drones .reasons")).to_contain_text(f"The lens cap is on. {MARKUP}")
        report(None, HEALTHY, "READY")
        page.get_by_role("button", name="Sound off").click()
        page.wait_for_timeout(500)  # tones closer together than this are not played
        uplink.announce(Manifest(id=FLIGHT, name="flight-0007", drone="gull"))
        for point in track((0, north_m) for north_m in range(10)):
            uplink.send_track(FLIGHT, point)
        report(FLIGHT, replace(HEALTHY, recording=True, searching=True), "SEARCHING")
        spectrum = tuple(load_model().typical_spectra["PET"].tolist())
        uplink.send_alert(FLIGHT, alert(5, polymer="PET", colour="blue", spectrum=spectrum), picture())
        uplink.send_alert(FLIGHT, unlocated_alert(6))
        expect(page.locator(".row b")).to_have_text(["PE", "blue PET"])
        assert page.evaluate("tones") >= 2
        page.locator(".row").last.click()
        expect(page.locator("#picture img")).to_be_visible()
        expect(page.locator("#spectrum .item")).to_have_attribute("d", re.compile(r"M.+L.+M.+L"))
        uplink.send_alert(FLIGHT, alert(5, polymer="PET", revision=1, length_m=1.5))
        expect(page.locator("#facts")).to_contain_text("1.5 m")

    expect(page.locator(".row").first).to_contain_text("no position")
    expect(page.locator(".aircraft")).to_have_text("<b>gull")
    for part in ("#legend", ".leaflet-control-scale", ".aircraft", "#note", "#open-export"):
        expect(page.locator(part)).to_be_in_viewport()
    monkeypatch.setattr("groundstation.page.health.SILENT_AFTER_S", 0.1)
    expect(page).to_have_title("SILENT · wrackline")
    page.get_by_role("button", name="Dismiss").click()
    expect(state).to_have_text("NO DRONE")


@both_sizes
def test_reviewing_filtering_and_undoing(station, page_of, viewport):
    put_pass(station.store, [alert(1), alert(2, polymer="PET", colour="blue"), alert(3, confidence=0.6)], length_m=4)
    page = page_of(viewport)
    count, badge = page.locator("#count"), page.locator("#title .badge")
    expect(count).to_have_text("3 alerts")
    page.locator(".row").nth(1).click()
    box = page.locator(".leaflet-marker-pane path").last.bounding_box()  # the ring around the selected alert
    page.locator(".row").last.click()
    expect(page.locator("#title")).to_have_text("PE #1")
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#title")).to_have_text("blue PET #2")

    press(page, viewport, "Confirm", "c")
    expect(badge).to_have_text("confirmed")
    press(page, viewport, "PP", "4")
    press(page, viewport, "Collected", "g")
    page.get_by_label("Note").fill(MARKUP)
    page.locator(".row").first.click()  # the note belongs to the alert that was open
    expect(page.locator(".row").nth(1)).to_contain_text(MARKUP)
    assert shown(station.store)[2].review == ReviewState("confirmed", "PP", True, MARKUP)

    for name, key in (("Not plastic", "n"), ("Not litter", "l"), ("Duplicate", "d")):
        press(page, viewport, name, key)
        expect(badge).to_have_text(name.lower())
        expect(count).to_have_text("2 of 3 alerts")
        press(page, viewport, "Undo", "u")
        expect(count).to_have_text("3 alerts")
    assert shown(station.store)[3].review == ReviewState()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#title")).to_contain_text("blue PP #2")

    for label, option, kinds in (
        ("Polymer", "PP", ["blue PP"]),
        ("Colour", "blue", ["blue PP"]),
        ("Status", "To collect", ["PE", "PE"]),
        ("Least confidence", "70% or more", ["blue PP", "PE"]),
    ):
        page.get_by_label(label, exact=True).select_option(label=option)
        expect(page.locator(".row b")).to_have_text(kinds)
        page.get_by_label(label, exact=True).select_option(index=0)


@both_sizes
def test_importing_naming_and_exporting(station, page_of, open_page, viewport, tmp_path):
    put_pass(station.store, [alert(1), alert(2)])
    with Store(other := tmp_path / "other.sqlite") as store:
        put_pass(store, [alert(5), alert(9, polymer="PS")], "b2", day=1, name=MARKUP)
    station.add_background(write_geotiff(tmp_path / "rgb.tif"))
    page = page_of(viewport)
    expect(page.locator("img.leaflet-tile-loaded").first).to_be_attached()

    page.get_by_role("button", name="Flights").click()
    page.get_by_placeholder("Path").fill(f'"{other}"')
    page.get_by_role("button", name="Import").click()
    page.get_by_label(f"site of {MARKUP}").fill("=Cala")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#filter-flights")).to_contain_text("=Cala, 2024-06-22")
    page.get_by_label("Flights shown").select_option(label="=Cala, 2024-06-22")
    expect(page.locator("#count")).to_have_text("2 of 4 alerts")

    page.get_by_role("button", name="Survey", exact=True).click()
    expect(page.locator("#surveys .tile b").first).to_have_text("2")
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Export").click()
    rows = csv.DictReader(download(page, "CSV").read_text("utf-8-sig").splitlines())
    assert [(row["id"], row["site"]) for row in rows] == [("5", "'=Cala"), ("9", "'=Cala")]
    for name, start in (("GPX", b"<?xml"), ("KML", b"<?xml"), ("GeoJSON", b"{"), ("GeoPackage", b"SQLite")):
        assert download(page, name).read_bytes().startswith(start)

    shore = {"type": "LineString", "coordinates": [degrees(-9, -100), degrees(-9, 100)]}
    upload = {"name": "shore.geojson", "mimeType": "application/json", "buffer": json.dumps(shore).encode()}
    page.get_by_label("Shoreline").set_input_files(upload)
    page.get_by_label("background picture").set_checked(viewport is TABLET)
    report = open_page(download(page, "Survey report").rename(tmp_path / "report.html").as_uri(), viewport)
    expect(report.locator(".tile", has_text="per 100 m").locator("b")).to_have_text("4")
    expect(report.get_by_role("cell", name=MARKUP)).to_be_visible()
    assert report.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_a_long_list_holds_few_rows_and_keeps_its_place(station, page_of):
    put_pass(station.store, [alert(id, id % 5, id / 40, line=id, length_m=id) for id in range(1, 2001)])
    page = page_of()
    expect(page.locator("#count")).to_have_text("2,000 alerts")
    page.locator("#list").evaluate("(list) => list.scrollTop = 1000 * 52")
    expect(page.locator(".row").first).to_contain_text("1000.0 m")
    station.store.put_alerts(FLIGHT, [alert(3000, north_m=1, line=3000)])
    expect(page.locator("#count")).to_have_text("2,001 alerts")
    expect(page.locator(".row").first).to_contain_text("1000.0 m")
    assert page.locator(".row").count() < 30


def test_another_website_can_neither_read_nor_change_anything(station, open_page, tmp_path):
    put_pass(station.store, [alert(1)])
    station.store.put_thumbnail(FLIGHT, 1, picture())
    (tmp_path / "index.html").write_text('<link rel="icon" href="data:,">another site')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = open_page(f"http://localhost:{site.server_port}/", expected_errors=("CORS", "Failed to load"))
        outcomes = page.evaluate(
            """async (url) => {
                const body = JSON.stringify({ key: 1, verdict: "duplicate" });
                await fetch(`${url}api/review`, { method: "POST", mode: "no-cors", body }).catch(() => {});
                const image = Object.assign(new Image(), { src: `${url}api/alerts/1/picture` });
                const attempts = await Promise.allSettled([fetch(`${url}api/alerts`), image.decode()]);
                return attempts.map((each) => each.status);
            }""",
            station.url,
        )
        site.shutdown()
    assert outcomes == ["rejected", "rejected"]
    assert shown(station.store)[1].review == ReviewState()


def test_the_command_serves_geojson_and_the_page_tells_when_it_ends(open_page, tmp_path):
    with Store(path := tmp_path / "station.sqlite") as store:
        put_pass(store, [alert(1), unlocated_alert(2), alert(3, merged_into=1)])
    command = [sys.executable, "-m", "wrackline", "ground", "--store", path, "--port", "0", "--link", "none"]
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            with urllib.request.urlopen(f"{url}api/alerts") as response:
                located, unlocated = json.load(response)["features"]
            assert located["geometry"] == {"type": "Point", "coordinates": degrees(0, 1)}
            assert (unlocated["geometry"], unlocated["properties"]["polymer"]) == (None, "PE")
            page = open_page(url, expected_errors=("ERR_CONNECTION", "ERR_EMPTY_RESPONSE"))
            page.locator(".row").first.click()
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    expect(page.locator("#offline")).to_be_visible()
    page.keyboard.press("c")
    expect(page.locator("#toast")).to_contain_text("Not saved")
