import contextlib
import math
import stat
from dataclasses import asdict, replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.link.field import FLIGHT, KEY, make_alert
from wrackline.errors import DeviceError, FormatError
from wrackline.link.codec import MAX_RECORD_BYTES, data_body, decode, encode, read_data_body, split
from wrackline.link.fields import MalformedError
from wrackline.link.keys import new_key, read_key, write_key
from wrackline.link.messages import Announcement, Findings, Health, Spectrum, Thumbnail, TrackPoint
from wrackline.link.packets import WINDOW_PACKETS, Kind, Packet, Window, counters_in, seal
from wrackline.link.settings import link_settings


def optional(low, high):
    return st.none() | st.floats(low, high)


@given(
    st.fixed_dictionaries(
        {
            "lat_deg": optional(-90, 90),
            "lon_deg": optional(-180, 180),
            "unix_s": optional(0, 5e9),
            "area_m2": optional(0, 1e6),
            "error_m": optional(0, 1e4),
            "merged_into": st.none() | st.integers(1, 10**7),
            "ended": st.booleans(),
            "box": st.tuples(*[st.integers(0, 10**8)] * 4),
            "colour": st.sampled_from([None, "clear or white"]),
        }
    )
)
def test_an_alert_keeps_its_values_and_fits_one_packet(fields):
    assume((fields["lat_deg"] is None) == (fields["lon_deg"] is None))
    alert = make_alert(1, **fields)
    [back] = decode(encode(alert))
    assert len(encode(alert)) <= MAX_RECORD_BYTES
    for name, value in asdict(alert).items():
        step = {"lat_deg": 1e-7, "lon_deg": 1e-7, "area_m2": 1e-6}.get(name, 1e-3)
        assert getattr(back, name) == (pytest.approx(value, abs=0.51 * step) if isinstance(value, float) else value)


@pytest.mark.parametrize(
    "message",
    [
        Announcement("vol n° 7", None, True),
        Health(recording=True, ins_mode=0, line_rate_hz=12.5, dropped_lines=3, saturated_share=0.0125, disk_minutes=0),
        Findings(("<b>no fix</b>",), ("old profile", "low sun")),
        TrackPoint(12.25, -33.9, 179.9999999, -90, 0, None),
        Spectrum(3, (0.5,) * 60),
        Thumbnail(3, b"\0\xff"),
    ],
)
def test_other_messages_come_back_as_sent(message):
    assert read_data_body(data_body(FLIGHT, [encode(message)] * 2)) == (FLIGHT, [message] * 2)


def test_wild_numbers_and_long_texts_do_not_stop_a_message():
    [back] = decode(encode(make_alert(1, lat_deg=math.nan, error_m=math.inf, area_m2=1e308)))
    assert replace(back, area_m2=None) == make_alert(1, lat_deg=None, lon_deg=None, error_m=None, area_m2=None)
    [findings] = decode(encode(Findings(("\udcff" + "x" * 10_000,) * 100)))
    assert [len(each) for each in findings.problems] == [240] * 8


def test_the_bytes_of_this_version_stay_as_they_are():
    packet = Packet(Kind.DATA, b"ticket", 7, data_body(FLIGHT, [encode(make_alert(1))]))
    assert seal(packet, KEY).hex() == (
        "127469636b65740700000000c0dbfd00ff12340203010100e1c8e285e368048908b59a938403d88e"
        "a09009f93487a70cdf0305df8c01f101dd8c01dd0105295d07019950f23162178f"
    )


@given(st.integers(0, 5000), st.integers(0, 2**20 - 1))
def test_parts_fit_a_packet_and_add_up(size, serial):
    record = encode(Thumbnail(1, bytes(size)))
    parts = split(record, serial)
    assert max(map(len, parts)) <= MAX_RECORD_BYTES
    assert parts == [record] or b"".join(decode(part)[0].data for part in parts) == record


@given(st.integers(0, 9), st.binary(max_size=120))
def test_any_bytes_are_read_or_refused(kind, data):
    with contextlib.suppress(MalformedError):
        assert decode(bytes([kind]) + data)


@given(st.lists(st.integers(0, 2 * WINDOW_PACKETS), min_size=1))
def test_the_window_admits_each_counter_once_and_reports_just_those(counters):
    window, admitted = Window(), set()
    for counter in counters * 2:
        expected = counter not in admitted and max(admitted, default=0) - counter < WINDOW_PACKETS
        assert window.admit(counter) == expected
        admitted |= {counter} if expected else set()
    assert set(counters_in(window.summary(0))) == {each for each in admitted if max(admitted) - each < WINDOW_PACKETS}


def test_a_key_is_private_and_survives_being_pasted(tmp_path):
    key, path = new_key(), tmp_path / "link.key"
    write_key(path, key)
    assert (read_key(path), stat.S_IMODE(path.stat().st_mode)) == (key, 0o600)
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(f" {key.hex().upper()} \r\n\r\n", encoding=encoding)
        assert read_key(path) == key
    for text in ("", key.hex()[:-2], "secret"):
        path.write_text(text)
        with pytest.raises(FormatError, match=r"link\.key is not a link key"):
            read_key(path)


@pytest.mark.parametrize(
    "address", ["", "udp:14600", "udp:host:70000", "/dev/ttyUSB0", "serial:socket://x:1", "tcp:x:1"]
)
def test_an_unknown_address_is_refused_with_the_known_forms(address):
    with pytest.raises(DeviceError, match="udp:HOST:PORT, serial:DEVICE"):
        link_settings(address)
