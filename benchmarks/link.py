"""The radio link: alerts a second within a radio's budget, the time to the page, and the cost of a flood."""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.harness import Figure, race, scratch_folder
from groundstation.receiver import Receiver
from groundstation.receiver.gate import Gate, Routed
from groundstation.station import Station
from groundstation.store import Store
from payload.uplink.uplink import Uplink
from wrackline.detection.alerts import Alert
from wrackline.link.keys import new_key
from wrackline.link.messages import Health, TrackPoint
from wrackline.link.packets import MAX_PACKET_BYTES
from wrackline.link.settings import RADIO_BYTES_PER_S, LinkSettings

KEY, FLIGHT = new_key(), "0123456789abcdef"
HEALTH = Health(recording=True, searching=True, has_fix=True, ins_mode=2, line_rate_hz=12.5, disk_minutes=600)
SECONDS = 12
LATENCY_ALERTS = 20
FLOOD_PACKETS = 20_000
_SHOWS = "count => parseInt(document.getElementById('count').textContent) === count"


def figures() -> Iterator[Figure]:
    with scratch_folder(0) as folder:
        where = f"127.0.0.1:{_free_port()}"
        for name, ground, drone in (
            ("UDP", f"udp:{where}", f"udp:{where}"),
            ("MAVLink", f"mavlink:udpin:{where}", f"mavlink:udpout:{where}"),
        ):
            rate = _alerts_per_s(folder / name, ground, drone)
            yield Figure(f"Alerts beside health and track at 500 B/s, {name}", rate, "alerts/s", at_least=5)
        delays_s = list(_delays_s(folder))
        yield Figure("Alert from the uplink to the page, loopback: median", statistics.median(delays_s), "s")
        yield Figure("Alert from the uplink to the page, loopback: worst", max(delays_s), "s", at_most=0.5)
        yield Figure("`wrackline demo`: from the command to its first alert", _first_alert_s(folder), "s", at_most=10)
    flood = [Routed(os.urandom(MAX_PACKET_BYTES), None) for _ in range(FLOOD_PACKETS)]
    gate = Gate(Store(None), [KEY])
    yield Figure("Forged packets refused", FLOOD_PACKETS / race({"flood": lambda: gate.take(flood, 0)})["flood"], "1/s")


def _alert(number: int) -> Alert:
    """Every field is set, with values from late in a long flight."""
    line = 12_000 + number
    return Alert(
        id=1000 + number,
        unix_s=time.time(),
        polymer="PET",
        confidence=0.987,
        lat_deg=40.7 + number * 1e-5,
        lon_deg=-122.5,
        error_m=3.456,
        area_m2=0.0456,
        length_m=0.312,
        ins_mode=2,
        line=line,
        sample=120,
        box=(line - 1, 110, line + 1, 130),
        pixels=90,
        spectrum=tuple(1 - band / 100 for band in range(60)),
        colour="blue",
    )


def _alerts_per_s(folder: Path, ground: str, drone: str) -> float:
    radio = LinkSettings(address=drone, bytes_per_s=RADIO_BYTES_PER_S)
    with (
        Store(folder / "store.sqlite") as store,
        Receiver(store, [LinkSettings(address=ground)], [KEY]),
        Uplink(radio, KEY, "drone", folder) as uplink,
    ):
        while not uplink.status.connected:
            time.sleep(0.01)
        start_s = time.monotonic()
        for number in range(20 * SECONDS):
            uplink.send_alert(FLIGHT, _alert(number))
        for second in range(SECONDS):
            uplink.send_track(FLIGHT, TrackPoint(1000 + second, 40.7, -122.5, 90, 3.6, 10))
            uplink.send_health(FLIGHT, HEALTH)
            time.sleep(1)
        return len(store.alerts(FLIGHT)) / (time.monotonic() - start_s)


def _delays_s(folder: Path) -> Iterator[float]:
    links = [LinkSettings(address="udp:127.0.0.1:0")]
    with (
        Station(folder / "store.sqlite", links=links, keys=[KEY]) as station,
        Uplink(LinkSettings(address=station.receiver.addresses[0]), KEY, "drone", folder) as uplink,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(station.url)
        uplink.send_alert(FLIGHT, _alert(0))  # once it shows, the page has loaded and the link is up
        page.wait_for_function(_SHOWS, arg=1)
        for number in range(1, LATENCY_ALERTS + 1):
            uplink.send_health(FLIGHT, HEALTH)
            start_s = time.perf_counter()
            uplink.send_alert(FLIGHT, _alert(number))
            page.wait_for_function(_SHOWS, arg=number + 1)
            yield time.perf_counter() - start_s
            page.wait_for_timeout(170)


def _first_alert_s(folder: Path) -> float:
    start_s, command = time.perf_counter(), [sys.executable, "-m", "wrackline", "demo", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as demo:
        next(line for line in demo.stdout or () if line.startswith("Alert"))
        demo.kill()
        return time.perf_counter() - start_s


def _free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
