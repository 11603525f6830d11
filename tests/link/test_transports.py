"""The real uplink and receiver, with their threads, over sockets and pseudo-terminals."""

import random
import socket
import threading

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import common

from groundstation.receiver import Receiver
from groundstation.store import Store
from payload.uplink.journal import Journal
from payload.uplink.pilot import NOTICE_S, PilotNotices
from payload.uplink.uplink import Uplink
from tests.link.field import FLIGHT, KEY, make_alert, wait_for
from tests.link.wires import Autopilot, Radios
from wrackline.errors import DeviceError
from wrackline.formats.flights import Manifest
from wrackline.link.mavlink import GROUND_ID, PAYLOAD_COMPONENT, Connection
from wrackline.link.messages import Health, TrackPoint
from wrackline.link.settings import link_settings
from wrackline.link.transports.ports import Arrival
from wrackline.link.transports.slip import SlipPort

ANY_PORT = link_settings("udp:127.0.0.1:0")


@pytest.fixture
def store():
    with Store(None) as store:
        yield store


def fast(address, **fields):
    return link_settings(address, bytes_per_s=20_000, **fields)


def send_everything(uplink, store):
    crop = np.zeros((200, 300, 3), np.uint8)
    crop[:, 150:] = (200, 60, 20)
    uplink.announce(Manifest(id=FLIGHT, name="flight-0007", drone="gull"))
    for number in range(1, 21):
        uplink.send_alert(FLIGHT, make_alert(number, spectrum=(1.0, 0.5) * 30), cv2.imencode(".jpg", crop)[1].tobytes())
    uplink.send_track(FLIGHT, point := TrackPoint(1.5, 40.7, 8.5, 90, 3.6))
    wait_for(lambda: not uplink.status.waiting)
    wait_for(lambda: uplink.send_health(FLIGHT, Health()) or store.query("SELECT * FROM drones"))
    assert store.alerts(FLIGHT) == [make_alert(number) for number in range(1, 21)]
    assert store.track(FLIGHT) == [point]
    [flight] = store.flights()
    assert (flight.name, flight.drone) == ("flight-0007", "gull")
    key = store.sightings(flight.result.key)[0].key
    assert store.spectrum(key) == [1.0, 0.5] * 30
    picture = cv2.imdecode(np.frombuffer(store.attachment(key, "picture"), np.uint8), cv2.IMREAD_COLOR)
    assert picture.shape == (43, 64, 3)
    assert picture[20, 50].tolist() == pytest.approx((200, 60, 20), abs=10)


def test_udp(tmp_path, store):
    with Receiver(store, [ANY_PORT], [KEY]) as receiver, Uplink(fast(*receiver.addresses), KEY, "gull", tmp_path) as up:
        send_everything(up, store)
        assert up.status.connected
    assert Journal(tmp_path).load() == []


def test_serial_radios_with_noise_and_a_pulled_cable(tmp_path, store):
    radios = Radios(tmp_path)
    receiver = Receiver(store, [link_settings(f"serial:{radios.ground}")], [KEY])
    with Uplink(fast(f"serial:{radios.drone}"), KEY, "gull", tmp_path) as uplink:
        assert wait_for(lambda: uplink.status.problem).endswith("cannot be used: No such file or directory.")
        with radios:
            receiver.start()
            radios.write(1, random.Random(0).randbytes(1000))
            send_everything(uplink, store)
        assert "ground-radio" in wait_for(lambda: receiver.problems)[0]
        uplink.send_alert(FLIGHT, make_alert(21))
        with radios:
            wait_for(lambda: not uplink.status.waiting)
            assert (receiver.problems, uplink.status.problem, len(store.alerts(FLIGHT))) == ([], None, 21)
            receiver.stop()
    assert receiver.counts["forged"]


def test_mavlink_through_an_autopilot_which_is_never_commanded(tmp_path, store):
    with (
        Autopilot(tmp_path) as autopilot,
        Receiver(store, [link_settings(f"mavlink:{autopilot.ground}")], [KEY]),
        Uplink(fast(f"mavlink:{autopilot.drone}", status_text=True), KEY, "gull", tmp_path) as uplink,
    ):
        send_everything(uplink, store)
    from_drone, from_ground = autopilot.heard
    assert {each.get_type() for each in from_drone} == {"HEARTBEAT", "TUNNEL", "STATUSTEXT"}
    assert {each.get_type() for each in from_ground} == {"HEARTBEAT", "TUNNEL"}
    assert (from_drone[-1].get_srcSystem(), from_drone[-1].get_srcComponent()) == (Autopilot.SYSTEM, PAYLOAD_COMPONENT)
    assert {each.get_srcSystem() for each in from_ground} == {GROUND_ID[0]} != {255}
    assert common.MAV_TYPE_GCS not in {each.type for each in from_ground if each.get_type() == "HEARTBEAT"}
    assert all(each.text.startswith("Plastic: ") for each in from_drone if each.get_type() == "STATUSTEXT")


def test_mavlink_over_udp(tmp_path, store):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        where = "{}:{}".format(*probe.getsockname())
    with (
        Receiver(store, [link_settings(f"mavlink:udpin:{where}")], [KEY]) as receiver,
        Uplink(fast(f"mavlink:udpout:{where}"), KEY, "gull", tmp_path) as uplink,
    ):
        send_everything(uplink, store)
    assert receiver.counts["replayed"] == 0


def test_mavlink_over_tcp_hears_only_its_own_autopilot_and_asks_only_for_rates():
    with socket.create_server(("127.0.0.1", 0)) as server:
        connection = Connection("tcp:{}:{}".format(*server.getsockname()), 57600)
        connection.system_id = 3
        feed = connection.subscribe({"ATTITUDE"})
        with server.accept()[0] as wire, wire.makefile("wb", buffering=0) as file:
            for system in (2, 3):
                autopilot = common.MAVLink(file, system, 1)
                autopilot.heartbeat_send(common.MAV_TYPE_QUADROTOR, common.MAV_AUTOPILOT_PX4, 0, 0, 4)
                autopilot.attitude_send(system, 0, 0, 0, 0, 0, 0)
            assert [heard.message.time_boot_ms for heard in feed.read(60)] == [3]
            connection.request_rate(common.MAVLINK_MSG_ID_ATTITUDE, 25)
            feed.close()
            with wire.makefile("rb") as sent:
                messages = autopilot.parse_buffer(sent.read())
    [request] = [each for each in messages if each.get_type() != "HEARTBEAT"]
    assert (request.command, request.target_system, request.param1, request.param2) == (511, 3, 30, 40_000)


def test_alerts_get_through_a_flood(tmp_path, store):
    with (
        Receiver(store, [ANY_PORT], [KEY]) as receiver,
        Uplink(fast(*receiver.addresses), KEY, "gull", tmp_path) as uplink,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as noisy,
    ):
        noisy.connect(("127.0.0.1", int(receiver.addresses[0].rpartition(":")[2])))
        uplink.send_alert(FLIGHT, make_alert(1))

        def flood():
            for size in range(0, 200):
                noisy.send(random.randbytes(size))
            return receiver.counts["forged"] > 2000 and not uplink.status.waiting

        wait_for(flood)
        assert store.alerts(FLIGHT) == [make_alert(1)]


def test_a_port_in_use_is_refused_by_name(store):
    with Receiver(store, [ANY_PORT], [KEY]) as first, pytest.raises(DeviceError, match=r"udp:127.*already in use"):
        Receiver(store, [link_settings(*first.addresses)], [KEY]).start()


def test_a_stuck_disk_holds_up_nothing(tmp_path, store, monkeypatch):
    unstuck, save = threading.Event(), Journal.save
    monkeypatch.setattr(Journal, "save", lambda *arguments: unstuck.wait() and save(*arguments))
    with Receiver(store, [ANY_PORT], [KEY]) as receiver, Uplink(fast(*receiver.addresses), KEY, "gull", tmp_path) as up:
        try:
            send_everything(up, store)
            assert up.status.unsaved
        finally:
            unstuck.set()


def test_a_failing_disk_is_reported_and_caught_up(tmp_path):
    (folder := tmp_path / "outbox").write_text("in the way")
    with Uplink(fast(f"serial:{tmp_path}/no-radio"), KEY, "gull", folder) as uplink:
        uplink.send_alert(FLIGHT, make_alert(1), b"not a picture")
        wait_for(lambda: "cannot keep the link's queue" in (uplink.status.problem or ""))
        folder.unlink()
        wait_for(lambda: not uplink.status.unsaved)
        assert [slot.number for slot, _ in Journal(folder).load()] == [1]


def test_without_a_link_nothing_is_queued(tmp_path):
    with Uplink(link_settings("none"), KEY, "gull", tmp_path) as uplink:
        uplink.send_alert(FLIGHT, make_alert(1))
    assert (uplink.status.waiting, list(tmp_path.iterdir())) == (0, [])


def test_the_pilot_is_told_of_new_items_sparingly():
    notices = PilotNotices()
    notices.add(make_alert(1, polymer="PE", length_m=0.32))
    assert notices.take(0) == "Plastic: PE 32 cm"
    for alert in (make_alert(2), make_alert(1, revision=1), make_alert(3, polymer="PET", length_m=None)):
        notices.add(alert)
    assert [notices.take(NOTICE_S * share) for share in (0.9, 1, 3)] == [None, "Plastic: PET and 1 more", None]


class Loop:
    def __init__(self, step):
        self.data, self.step = b"", step

    def write(self, data):
        self.data += data

    def read(self):
        piece, self.data = self.data[: self.step], self.data[self.step :]
        return [Arrival(piece)]


@given(
    st.lists(st.lists(st.sampled_from(b"\xc0\xdb\xdc\xddA"), min_size=1, max_size=128).map(bytes)), st.integers(1, 99)
)
def test_serial_framing_holds_however_the_bytes_are_split(packets, step):
    stream, back = Loop(step), []
    port = SlipPort(stream)
    for packet in packets:
        port.write(packet)
    while stream.data:
        back += [data for data, _ in port.read()]
    assert back == packets
