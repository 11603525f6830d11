import math
import os
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import ValidationError

from payload.devices.clocks import DeviceClock
from payload.devices.ports import SerialPort
from payload.devices.settings import VN200_BAUDS, Vn200Settings
from payload.devices.vn200 import MAX_SILENCE_S, Vn200
from simulator.devices.ports import InProcessPort
from simulator.devices.terminal import pseudo_terminal
from simulator.devices.vn200 import MIDSUMMER_NOON_UNIX_S, NO_ERRORS, Truth, Vn200Peer
from tests.payload.devices.contracts import NavigationContract, Rig, connect, reopen, take
from wrackline.errors import DeviceError
from wrackline.formats.vectornav import Parser, encode_packet


def still_peer(**options):
    """A peer, and what it is shown."""
    shown = SimpleNamespace(truth=Truth(*Rig.lat_lon_height, *Rig.roll_pitch_yaw))
    return Vn200Peer(lambda _: shown.truth, NO_ERRORS, **options), shown


def rig_for(device, peer, shown, **fields):
    def set_fix(fix):
        shown.truth = shown.truth._replace(fix=fix)

    return Rig(device, lambda plugged: setattr(peer, "plugged", plugged), set_fix=set_fix, **fields)


class Bench:
    """The driver and a peer on a simulated clock, with a wire that can be tampered with."""

    def __init__(self, settings=None, **options):
        self.now_s = 100.0
        self.peer, self.shown = still_peer(**options)
        self.sent = b""
        self.tamper = lambda data: data
        self.device = Vn200(settings or Vn200Settings(), self.clock, self.connect)
        self.rig = rig_for(self.device, self.peer, self.shown, clock=self.clock)

    def clock(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds

    def connect(self, name):
        port = InProcessPort(self.peer, self.clock, self.sleep)

        def send(data):
            self.sent += data
            port.send(data)

        def receive(timeout_s, expected_bytes=1):
            return self.tamper(port.receive(timeout_s))

        return SimpleNamespace(send=send, receive=receive, set_baud=port.set_baud, close=port.close)

    def opened(self):
        self.device.open()
        return self


class TestInProcess(NavigationContract):
    @pytest.fixture
    def rig(self):
        return Bench().rig


class TestOverSerialPort(NavigationContract):
    @pytest.fixture
    def rig(self, tmp_path):
        peer, shown = still_peer(stored_baud=230400)
        shown.truth = shown.truth._replace(fix=False)  # until a test says otherwise, as its thread starts at once
        with pseudo_terminal(peer, tmp_path / "ins") as name:
            yield rig_for(Vn200(Vn200Settings(port=name)), peer, shown)

    def test_a_second_reader_is_told_that_the_port_is_taken(self, rig, tmp_path):
        connect(rig)
        with pytest.raises(DeviceError, match="ins is in use by another program"):
            Vn200(Vn200Settings(port=str(tmp_path / "ins"))).open()
        assert take(rig, 1)


def test_a_packet_that_trickles_in_is_waited_for_in_one_sleep(monkeypatch):
    device_end, host_end = os.openpty()
    port, sleeps = SerialPort(os.ttyname(host_end)), []
    port.set_baud(115200)
    monkeypatch.setattr("payload.devices.ports.time", SimpleNamespace(sleep=sleeps.append))
    os.write(device_end, bytes(13))
    assert port.receive(60, 133) == bytes(13)
    assert sleeps == [pytest.approx(120 * 10 / 115200)]
    port.close()
    os.close(device_end)
    os.close(host_end)


def test_a_missing_or_wrong_port_is_named(tmp_path):
    (tmp_path / "plain").touch()
    for name in ("absent", "plain"):
        with pytest.raises(DeviceError, match=f"{name} cannot be used"):
            Vn200(Vn200Settings(port=str(tmp_path / name))).open()


@pytest.mark.parametrize("wired_port", [1, 2])
@pytest.mark.parametrize("baud", VN200_BAUDS)
def test_it_is_found_at_any_baud_rate_on_either_port(baud, wired_port):
    bench = Bench(Vn200Settings(baud=230400, rate_hz=100), stored_baud=baud, wired_port=wired_port).opened()
    first, second = take(bench.rig, 2)
    assert bench.peer.baud == 230400
    assert second.pose.time_s - first.pose.time_s == pytest.approx(0.01)


def test_the_set_up_is_the_documented_one_and_is_never_saved():
    bench = Bench(Vn200Settings(trigger_hz=12.5, antenna_offset_m=(0.1, 0, -0.25))).opened()
    for line in (
        *("$VNASY,0*4F", "$VNWRG,06,0*6C", "$VNWRG,32,3,0,0,0,2,1,63,1000000,0*5F", "$VNRRG,32*"),
        *("$VNWRG,57,0.100,0.000,-0.250*", "$VNWRG,75,1,16,32,03D3,0106,0213*30", "$VNRRG,75*", "$VNASY,1*4E"),
    ):
        assert line.encode() in bench.sent
    assert b"VNWNV" not in bench.sent
    received = bench.device.read(1).received
    assert (received[:8].hex(), len(received)) == ("fa32d30306011302", 133)


@pytest.mark.parametrize("register", [32, 75])
def test_a_setting_that_does_not_hold_is_an_error(register):
    class Forgetful(dict):
        def __setitem__(self, number, values):
            if number != register:
                super().__setitem__(number, values)

    bench = Bench()
    bench.peer.registers = Forgetful(bench.peer.registers)
    with pytest.raises(DeviceError, match=f"holds .* in register {register}"):
        bench.device.open()


def test_a_refusal_a_wrong_model_and_a_mute_device_are_explained():
    bench = Bench()
    del bench.peer.registers[76]
    with pytest.raises(DeviceError, match="refuses register 76: unknown register"):
        bench.device.open()
    bench.peer.registers[1] = ["VN-100T"]
    with pytest.raises(DeviceError, match=r"VN-100T .* has no GNSS"):
        bench.device.open()
    bench.tamper = lambda data: data and b"$GPGGA,some other device\r\n"
    with pytest.raises(DeviceError, match="No VectorNav answers"):
        bench.device.open()


def test_a_lost_reply_is_asked_for_again():
    bench = Bench()
    losses = iter([True, False] * 100)
    bench.tamper = lambda data: b"" if b"$VNWRG" in data and next(losses) else data
    assert take(bench.opened().rig, 1)


def test_noise_costs_only_the_packets_that_it_hits():
    bench = Bench().opened()
    random = np.random.default_rng(0)
    turns = iter(range(10**6))
    bench.tamper = lambda data: data[:50] + b"\xfa$VN" + random.bytes(20) if next(turns) % 4 == 3 else data
    times_s = [sample.pose.time_s for sample in take(bench.rig, 150)]
    assert times_s[-1] - times_s[0] < 200 * 0.02


def test_a_brown_out_is_noticed_and_mended():
    bench = Bench().opened()
    [before] = take(bench.rig, 1)
    bench.peer.reboot(bench.now_s)
    with pytest.raises(DeviceError, match="stopped sending packets"):
        take(bench.rig, 1)
    assert bench.now_s - before.pose.time_s < MAX_SILENCE_S + 0.1
    after = reopen(bench.rig)[-1]
    assert after.unix_s - MIDSUMMER_NOON_UNIX_S == pytest.approx(after.pose.time_s, abs=0.002)


def test_times_are_the_devices_own_however_late_the_bytes_are_read():
    bench = Bench().opened()
    samples = take(bench.rig, 1)
    for delay_s in np.random.default_rng(0).exponential(0.1, 40):
        bench.sleep(delay_s)
        samples += bench.device.read(0).samples
    true_s = [sample.unix_s - MIDSUMMER_NOON_UNIX_S for sample in samples]
    assert [sample.pose.time_s for sample in samples] == pytest.approx(true_s, abs=0.002)
    assert np.diff(true_s) == pytest.approx(0.02, abs=1e-6)


@pytest.mark.parametrize("drift", [-1e-4, 1e-4])
def test_the_clock_follows_a_drifting_crystal_for_an_hour(drift):
    clock, errors_s = DeviceClock(), []
    for index, delay_s in enumerate(np.random.default_rng(0).exponential(0.01, 36000)):
        true_s = index / 10
        clock.observe(5 + true_s * (1 + drift), true_s + delay_s)
        errors_s.append(clock.stamp_s(5 + true_s * (1 + drift)) - true_s)
    assert np.abs(errors_s[100:]).max() < 0.003


def test_the_clock_starts_afresh_with_the_devices():
    clock = DeviceClock()
    clock.observe(500, 1000)
    clock.observe(2, 1010)
    assert clock.stamp_s(2) == 1010


@pytest.mark.parametrize("options", [{"settings": Vn200Settings(trigger_hz=12.5)}, {"pulse_period_s": 0.08}])
def test_trigger_pulses_are_counted_and_timed(options):
    samples = take(Bench(**options).opened().rig, 100, lambda sample: sample.sync_count)
    pulses = sorted({sample.sync_count: sample.sync_time_s for sample in samples}.items())
    assert len(pulses) >= 25
    assert all(later[0] == earlier[0] + 1 for earlier, later in pairwise(pulses))
    assert [math.remainder(time_s, 0.08) for _, time_s in pulses] == pytest.approx([0] * len(pulses), abs=1e-5)


def test_the_heading_is_doubted_until_a_fast_run_aligns_it():
    bench = Bench().opened()
    [slow] = take(bench.rig, 1)
    bench.shown.truth = bench.shown.truth._replace(velocity_ned_m_s=(6, 0, 0))
    [fast] = take(bench.rig, 1)
    assert (slow.pose.ins_mode, slow.pose.heading_sd_deg) == (1, 20)
    assert (fast.pose.ins_mode, fast.pose.heading_sd_deg, fast.pose.speed_m_s) == (2, 2, 6)


@pytest.mark.parametrize(
    ("changes", "placed"),
    [
        ({"ins.status": 0x8284}, True),  # mode 0 with a fix, among bits that mean nothing
        ({"ins.status": 0x0004, "ins.lat_lon_height": (0.0, 0.0, 0.0)}, False),
        ({"ins.status": 0x0007}, False),
        ({"ins.status": 0x0016}, False),
        ({"ins.position_sd": math.nan, "attitude.yaw_pitch_roll_sd": (math.nan,) * 3}, True),
    ],
)
def test_the_traps_of_a_real_device(changes, placed):
    bench = Bench().opened()
    bench.tamper = lambda data: b"".join(encode_packet(each.values | changes) for each in Parser().feed(data))
    [sample] = take(bench.rig, 1)
    assert math.isfinite(sample.pose.lat_deg) == placed
    assert (sample.pose.position_sd_m, sample.pose.tilt_sd_deg) == (1, 0.5)


def test_the_simulated_errors_are_the_published_ones():
    errors = []
    for seed in range(400):
        peer = Vn200Peer(lambda _: Truth(60, 8, 50, 0, 0, 0), seed=seed)
        values = Parser().feed(peer.speak(115200, -0.9))[0].values
        lat_deg, lon_deg, height_m = values["ins.lat_lon_height"]
        off_m = 111_400 * math.hypot(lat_deg - 60, (lon_deg - 8) / 2)
        errors.append([off_m, height_m - 50, *values["attitude.yaw_pitch_roll"]])
    assert np.sqrt(np.square(errors).mean(axis=0)) == pytest.approx([1, 1.5, 2, 0.5, 0.5], rel=0.12)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rate_hz": 100}, "do not fit in 115200 baud"),
        ({"rate_hz": 30}, "800 over a whole number"),
        ({"rate_hz": 5000}, "rate_hz"),
        ({"trigger_hz": 12}, "such as 11.94"),
        ({"trigger_hz": 1e-320}, "trigger_hz"),
        ({"baud": 100000}, "baud must be one of"),
    ],
)
def test_settings_that_the_device_cannot_follow_are_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        Vn200Settings(**fields)
