"""The ground station with 50,000 alerts, in Chromium, and its exports. Peers: plain Leaflet, and GDAL's writers."""

import shutil
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyogrio.raw
from playwright.sync_api import Browser, Page, sync_playwright
from pydantic_core import to_json

from benchmarks.harness import Figure, race, run_command, scratch_folder
from groundstation.exports.places import write_kml
from groundstation.exports.rows import feature_collection, item_row
from groundstation.exports.tables import write_csv
from groundstation.plane import Plane
from groundstation.station import Station
from groundstation.store import Store
from groundstation.surveys.items import Item
from payload.uplink.uplink import Uplink
from wrackline.classes import POLYMER_CODES
from wrackline.colours import COLOUR_NAMES
from wrackline.detection.alerts import Alert
from wrackline.link.keys import new_key
from wrackline.link.messages import TrackPoint
from wrackline.link.settings import LinkSettings

ALERTS_PER_FLIGHT = 2500
LEGS, LEG_S, SPEED_M_S, SWATH_M, SPACING_M = 12, 100, 2.0, 3.6, 3.0  # a flight of 20 minutes
FIRST_FLIGHT = f"{1:016x}"
START_S = 1_718_969_400

_UNTIL_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_FILTER = f"""async (polymer) => {{
    const [start, select] = [performance.now(), document.getElementById("filter-polymer")];
    select.value = polymer;
    select.dispatchEvent(new Event("change"));
    await {_UNTIL_PAINTED};
    return performance.now() - start;
}}"""
_WATCH_FRAMES = """() => {
    window.frames_ms = [];
    const next = (now) => requestAnimationFrame(next, frames_ms.push(now));
    requestAnimationFrame(next);
}"""
_PLAIN_LEAFLET = f"""async () => {{
    const {{ L }} = await import("/shared/leaflet.js");
    const link = document.createElement("link");
    Object.assign(link, {{ rel: "stylesheet", href: "/leaflet/leaflet/leaflet.css" }});
    document.body.replaceChildren(link);
    document.body.style.height = "700px";
    const map = L.map(document.body, {{ preferCanvas: true, maxZoom: 25 }});
    const alerts = await (await fetch("/api/alerts")).json();
    const options = {{ pointToLayer: (_, place) => L.circleMarker(place, {{ radius: 4 }}) }};
    let layer = L.geoJSON(alerts, options).addTo(map);
    map.fitBounds(layer.getBounds());
    window.filter = async (polymer) => {{
        const start = performance.now();
        layer.remove();
        const filter = (each) => !polymer || each.properties.polymer === polymer;
        layer = L.geoJSON(alerts, {{ ...options, filter }}).addTo(map);
        await {_UNTIL_PAINTED};
        return performance.now() - start;
    }};
    await {_UNTIL_PAINTED};
}}"""


def fill(store: Store, flights: int) -> None:
    """One survey of lawnmower flights side by side, whose legs overlap."""
    random, plane = np.random.default_rng(0), Plane(8.5, 40.7)
    spectrum = tuple(np.linspace(1, 0.5, 60).tolist())
    for flight in range(flights):

        def places(times_s: np.ndarray, aside_m: np.ndarray | float = 0, flight: int = flight) -> np.ndarray:
            leg, along_s = np.divmod(times_s, LEG_S)
            north_m = np.where(leg % 2, LEG_S - along_s, along_s) * SPEED_M_S + flight // 10 * LEG_S * SPEED_M_S
            east_m = (leg + flight % 10 * LEGS) * SPACING_M + aside_m
            return plane.to_degrees(np.column_stack([east_m, north_m]))

        ticks_s = np.arange(LEGS * LEG_S)
        track = zip(ticks_s.tolist(), places(ticks_s).tolist(), strict=True)
        times_s = np.sort(random.uniform(0, LEGS * LEG_S, ALERTS_PER_FLIGHT))
        found = places(times_s, random.uniform(-SWATH_M / 2, SWATH_M / 2, len(times_s)))
        name, start_s = f"{flight + 1:016x}", START_S + flight * 1300
        store.put_flight(name, drone="gull", name=f"flight-{flight:04}", started_unix_s=start_s)
        store.put_track(name, [TrackPoint(t, lat, lon, t // LEG_S % 2 * 180, SWATH_M) for t, (lon, lat) in track])
        store.put_alerts(
            name,
            (
                Alert(
                    id=number,
                    unix_s=round(start_s + time_s, 3),
                    polymer=list(POLYMER_CODES)[random.integers(6)],
                    colour=COLOUR_NAMES[random.integers(10)],
                    confidence=round(random.uniform(0.5, 1), 3),
                    lat_deg=round(lat_deg, 9),
                    lon_deg=round(lon_deg, 9),
                    error_m=2.4,
                    area_m2=0.03,
                    length_m=round(random.uniform(0.05, 0.5), 3),
                    line=(line := round(time_s * 12.5)),
                    sample=120,
                    box=(line, 115, line + 1, 125),
                    pixels=20,
                    spectrum=spectrum,
                )
                for number, (time_s, (lon_deg, lat_deg)) in enumerate(
                    zip(times_s.tolist(), found.tolist(), strict=True), 1
                )
            ),
        )


def figures(flights: int = 20) -> Iterator[Figure]:
    alerts = flights * ALERTS_PER_FLIGHT
    with scratch_folder(needed_gb=0.5) as folder:
        with Store(path := folder / "station.sqlite") as store:
            fill(store, flights)
            yield from _writers(store, folder)
        cost = run_command(["export", path, "--out", folder / "out"])
        yield Figure(f"export of {alerts:,} alerts on {flights * LEGS} passes, all formats", cost.seconds, "s")
        yield from _page(path, folder, alerts)


def _writers(store: Store, folder: Path) -> Iterator[Figure]:
    flights = {flight.id: flight for flight in store.flights()}
    sightings = (each for flight in flights.values() for each in store.sightings(flight.result.key))
    rows = [item_row(Item.seen_as([each]), flights) for each in sightings]
    (folder / "rows.geojson").write_bytes(to_json(feature_collection(rows)))
    about, _, shapes, columns = pyogrio.raw.read(folder / "rows.geojson")
    ours = {
        "GeoJSON": lambda path: path.write_bytes(to_json(feature_collection(rows))),
        "CSV": lambda path: write_csv(path, rows),
        "KML": lambda path: write_kml(path, {"survey": rows}),
    }
    for driver, write in ours.items():
        own_path, peer_path = (folder / f"{name}.{driver.lower()}" for name in ("ours", "GDAL"))
        options = {"driver": driver, "crs": about["crs"], "geometry_type": "Point"}
        points = None if driver == "CSV" else shapes
        peer = partial(pyogrio.raw.write, str(peer_path), points, columns, about["fields"], **options)
        seconds = race({"ours": partial(write, own_path), "GDAL": peer}, rounds=1)
        yield Figure(f"writing {driver}, against GDAL", seconds["GDAL"] / seconds["ours"], "x", at_least=2)


def _page(path: Path, folder: Path, alerts: int) -> Iterator[Figure]:
    key, link = new_key(), LinkSettings(address="udp:127.0.0.1:0")
    with Station(path, links=[link], keys=[key]) as station, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = _fresh_page(browser, station.url)
        start = time.perf_counter()
        page.goto(station.url + "shared/dom.js")
        page.evaluate(_PLAIN_LEAFLET)
        plain_open_s = time.perf_counter() - start
        plain_filter_ms = statistics.mean(page.evaluate("(name) => filter(name)", name) for name in ("PE", ""))
        page.close()

        page = _fresh_page(browser, station.url)
        start = time.perf_counter()
        page.goto(station.url)
        _wait_for_count(page, alerts)
        open_s = time.perf_counter() - start
        filter_ms = statistics.mean(page.evaluate(_FILTER, name) for name in ("PE", "") * 3)
        yield Figure(f"page opens with {alerts:,} alerts", open_s, "s", at_most=2)
        yield Figure("  against plain Leaflet circles from GeoJSON", plain_open_s / open_s, "x", at_least=2)
        yield Figure("a filter takes effect", filter_ms, "ms", at_most=200)
        yield Figure("  against plain Leaflet", plain_filter_ms / filter_ms, "x", at_least=2)
        yield Figure("panning, without a graphics card", _panning_hz(page), "frames/s", at_least=30)

        delays_s, first = [], station.store.alerts(FIRST_FLIGHT)[0]
        with Uplink(LinkSettings(address=station.receiver.addresses[0]), key, "gull", folder / "outbox") as uplink:
            for number in range(1, 22):
                start = time.perf_counter()
                uplink.send_alert(FIRST_FLIGHT, replace(first, id=alerts + number))
                _wait_for_count(page, alerts + number)
                delays_s.append(time.perf_counter() - start)
                time.sleep(0.13)
        # The first also waits for the link's greeting.
        yield Figure("alert from uplink to page over loopback, slowest of 20", max(delays_s[1:]), "s", at_most=0.5)
        browser.close()


def _fresh_page(browser: Browser, url: str) -> Page:
    """With an empty cache, in a browser that has finished starting."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(url + "aircraft.svg")
    time.sleep(1)
    return page


def _wait_for_count(page: Page, count: int) -> None:
    page.wait_for_function(f"() => document.getElementById('count').textContent === '{count:,} alerts'")
    page.evaluate(_UNTIL_PAINTED)


def _panning_hz(page: Page) -> float:
    page.click(".leaflet-control-zoom-in")
    time.sleep(1)
    page.evaluate(_WATCH_FRAMES)
    for start, stop in ((900, 350), (350, 900), (350, 900), (900, 350)):
        page.mouse.move(start, 400)
        page.mouse.down()
        page.mouse.move(stop, 420, steps=30)
        page.mouse.up()
    frames_ms = page.evaluate("frames_ms")
    return (len(frames_ms) - 1) / (frames_ms[-1] - frames_ms[0]) * 1000
