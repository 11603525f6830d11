import csv
import json
import math
from binascii import crc_hqx

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrackline.errors import FormatError
from wrackline.formats.vectornav import Packet, Parser, Sentence, captures, encode_packet, encode_sentence, read_capture
from wrackline.formats.vectornav.fields import FIELDS_BY_BIT, FIELDS_BY_NAME, GNSS_FIX
from wrackline.formats.vectornav.sentences import MAX_SENTENCE_BYTES
from wrackline.formats.vectornav.solutions import valid_position, valid_unix_s

HEADERS = {
    "sdk_example_mixed.bin": {"fa0601000e00": 27, "fa1201000201": 27},
    "vn100_logger_F00294.bin": {"fa143e003a00": 99},
    "vn310_fixed_reframed.bin": {"fa7a4d02ff3f0601ff07ff3f": 12},
    "vn310_variable_reframed.bin": {"fa7aff0318d00100fe01ff0718d00100": 70},
    "sentences.txt": {},
}
GNSS_SIZES = [8, 8, 2, 1, 1, 24, 24, 12, 12, 12, 4, 4, 2, 28, 2, 12, 2, 8]
SIZES = [
    [8, 8, 8, 12, 16, 12, 24, 12, 12, 24, 20, 28, 2, 4, 8],
    [8, 8, 8, 2, 8, 8, 8, 4, 4, 1],
    [2, 12, 12, 12, 4, 4, 16, 12, 12, 12, 12, 2, 40],
    GNSS_SIZES,
    [2, 12, 16, 36, 12, 12, 12, 12, 12, 12, 28, 24, 12, 4],
    [2, 24, 24, 12, 12, 12, 12, 12, 12, 4, 4, 68, 64],
    GNSS_SIZES,
]
# Our field, and the start of its columns in INSTINCT's decoding.
COLUMNS = {
    "time.gps_ns": "Time::TimeGps [",
    "time.utc": "Time::TimeUTC",
    "time.sync_count": "Time::SyncInCnt",
    "time.since_sync_ns": "Time::TimeSyncIn",
    "gnss.lat_lon_height": "GNSS1::PosLla",
    "gnss.position_sd": "GNSS1::PosU",
    "gnss.dop": "GNSS1::DOP",
    "gnss2.velocity_ned": "GNSS2::VelNed",
    "gnss2.satellites": "GNSS2::NumSats",
    "attitude.yaw_pitch_roll": "Att::YawPitchRoll",
    "attitude.yaw_pitch_roll_sd": "Att::YprU",
    "attitude.acceleration_ned": "Att::AccelNed",
    "ins.lat_lon_height": "INS::PosLla",
    "ins.position_ecef": "INS::PosEcef",
    "ins.velocity_ned": "INS::VelNed",
    "ins.position_sd": "INS::PosU",
}


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "vectornav"


def parse(data, sizes=(2**30,)):
    parser, messages, start, turn = Parser(), [], 0, 0
    while start < len(data):
        size = sizes[turn % len(sizes)]
        messages += parser.feed(data[start : start + size])
        start, turn = start + size, turn + 1
    return messages + parser.finish()


def packets(path):
    return [message for message in read_capture(path) if isinstance(message, Packet)]


@pytest.mark.parametrize("name", HEADERS)
def test_info_counts_the_packets_of_each_capture(folder, wrackline, name):
    facts = json.loads(wrackline("info", folder / name, "--json"))
    assert facts["packets_by_header"] == HEADERS[name]
    assert facts["packets"] == sum(HEADERS[name].values())


@pytest.mark.parametrize("name", HEADERS)
@given(sizes=st.lists(st.integers(40, 700), min_size=1, max_size=5))
def test_a_capture_parses_alike_however_it_is_split(folder, name, sizes):
    data = (folder / name).read_bytes()[:12000]
    assert parse(data, [1, 2, *sizes]) == parse(data)


@pytest.mark.parametrize("name", HEADERS)
def test_a_capture_parses_byte_by_byte(folder, name):
    assert parse((folder / name).read_bytes(), [1]) == list(read_capture(folder / name))


def test_the_makers_sample_has_its_known_values(folder):
    path = folder / "sdk_example_mixed.bin"
    first = next(packet.values for packet in packets(path) if "attitude.yaw_pitch_roll" in packet.values)
    assert first["time.startup_ns"] == 340353403756000
    assert first["attitude.yaw_pitch_roll"] == pytest.approx((148.95184, 1.25408, 0.99591), abs=1e-5)
    facts = captures.describe_capture(path)
    assert (facts["sentences"], facts["skipped_bytes"]) == ({"VNYMR": 6}, 44)


def test_packets_are_found_among_a_loggers_text(folder):
    path = folder / "vn100_logger_F00294.bin"
    first = packets(path)[0].values
    assert first["attitude.yaw_pitch_roll"] == pytest.approx((135.92741, -7.07841, 14.22944), abs=1e-5)
    assert (first["imu.temperature_c"], first["imu.pressure_kpa"]) == pytest.approx((19.45568, 102.08801), abs=1e-5)
    assert captures.describe_capture(path)["skipped_bytes"] == 2767


@pytest.mark.parametrize(("name", "rows"), [("fixed", 12), ("variable", 41)])
def test_values_agree_with_an_independent_decoder(folder, name, rows):
    ours = {each.values["time.startup_ns"]: each.values for each in packets(folder / f"vn310_{name}_reframed.bin")}
    with (folder / f"vn310_{name}_expected.csv").open() as file:
        theirs = [row for row in csv.DictReader(file) if int(row["Time::TimeStartup [ns]"]) in ours]
    assert len(theirs) == rows
    for row in theirs:
        values = ours[int(row["Time::TimeStartup [ns]"])]
        for field in COLUMNS.keys() & values.keys():
            expected = [float(value) for column, value in row.items() if column.startswith(COLUMNS[field])]
            found = values[field] if isinstance(values[field], tuple) else (values[field],)
            assert found == pytest.approx(expected, rel=1e-7, abs=1e-9), field
        assert values["attitude.quaternion"] == pytest.approx([float(row[f"Att::Quaternion::{c}"]) for c in "xyzw"])
        if "gnss.raw_measurements" in values:
            *_, measurements = values["gnss.raw_measurements"]
            ranges_m = [float(each.split("|")[-3]) for each in row["GNSS1::RawMeas::Satellites"].split("]")[:-1]]
            assert [each[7] for each in measurements] == pytest.approx(ranges_m)
            assert len(values["gnss.satellite_info"][-1]) == int(row["GNSS1::SatInfo::NumSats"])


def test_a_moving_capture_ends_at_its_known_place_and_time(folder):
    facts = captures.describe_capture(folder / "vn310_fixed_reframed.bin")
    assert facts["last_lat_lon_height"] == pytest.approx([48.74000, 8.92107, 575.214], abs=1e-5)
    assert facts["last_time"] == "2021-07-06T07:43:36.854+00:00"
    assert facts["ins_modes"] == {"aligning": 12}


def test_a_cold_start_gives_no_false_position_or_date(folder):
    cold = packets(folder / "vn310_variable_reframed.bin")
    assert (min(packet.size for packet in cold), max(packet.size for packet in cold)) == (367, 2127)
    assert sum(bool(packet.values["ins.status"] & GNSS_FIX) for packet in cold) == 27
    assert not any(valid_position(packet.values) for packet in cold)
    times_s = [valid_unix_s(packet.values) for packet in cold]
    assert times_s[0] is None
    assert min(filter(None, times_s)) > 1.6e9


def test_real_sentences(folder):
    sentences = list(read_capture(folder / "sentences.txt"))
    assert len(sentences) == 11
    first = sentences[0].values
    assert valid_position(first) == (40.09623362, -88.20139124, 204.179)
    assert (first["ins.status"], first["attitude.sd"], first["ins.position_sd"]) == (0x8085, 20.5, 2.5)
    assert first["time.time_of_week_ns"] == 224_159_474_991_000
    assert [valid_position(each.values) is None for each in sentences[1:4]] == [False, True, True]
    assert sentences[4].values["imu.acceleration"] == (-1.258, -0.1, -9.701)
    assert sentences[6].values == {"attitude.yaw_pitch_roll": (10.071, 0.278, -2.026)}
    assert sentences[9].words == ("33", "2552498", "0", "0")
    assert sentences[10].error == "baud rate too low"


def test_encoding_gives_back_real_bytes(folder):
    path = folder / "vn310_variable_reframed.bin"
    assert b"".join(encode_packet(packet.values) for packet in packets(path)) == path.read_bytes()


def test_fields_have_the_documented_sizes():
    found = [[field.fixed.size for (at, _), field in FIELDS_BY_BIT.items() if at == group] for group in range(7)]
    assert found == SIZES


@st.composite
def packet_values(draw):
    values = {}
    for name in draw(st.sets(st.sampled_from(sorted(FIELDS_BY_NAME)), min_size=1, max_size=12)):
        field = FIELDS_BY_NAME[name]
        fixed = field.fixed.unpack(bytes([draw(st.integers(0, 9))]) * field.fixed.size)
        if field.repeated:
            values[name] = (*fixed, [field.repeated.unpack(b"$" * field.repeated.size)] * fixed[-2])
        else:
            values[name] = fixed if len(fixed) > 1 else fixed[0]
    return values


NOISE = st.lists(st.sampled_from([b"\xfa", b"$", b"$VN", b"\x08", b"\x40", b"\x00", b"*", b"\xff"]) | st.binary()).map(
    b"".join
)


@given(st.lists(st.tuples(NOISE, packet_values()), max_size=5), st.lists(st.integers(1, 300), min_size=1))
def test_any_packet_survives_any_noise_and_split(parts, sizes):
    data = b"".join(noise + encode_packet(values) for noise, values in parts)
    assert [message.values for message in parse(data, sizes)] == [values for _, values in parts]


def test_a_damaged_or_cut_message_costs_only_itself():
    packet = encode_packet({"attitude.yaw_pitch_roll": (1.0, 2.0, 3.0)})
    sentence = encode_sentence("VNYPR", 1, 2, 3)
    for good in (packet, sentence):
        for index in range(len(good) - 2):
            flipped = good[:index] + bytes([good[index] ^ 1]) + good[index + 1 :]
            assert parse(flipped + packet + good[:index] + sentence) == parse(packet + sentence)


@pytest.mark.parametrize("end", [b"\r\n", b"\n", b"\r", b""])
def test_sentences_with_a_crc_and_any_line_end(end):
    line = b"$VNYPR,1,2,3*%04X" % crc_hqx(b"VNYPR,1,2,3", 0) + end
    assert [message.words for message in parse(line)] == [("1", "2", "3")]


def test_commands_have_the_known_checksums():
    assert encode_sentence("VNWRG", 75, 1, 16, 32, "03D3", "0106", "0213") == b"$VNWRG,75,1,16,32,03D3,0106,0213*30\r\n"


def test_an_endless_sentence_is_not_kept():
    parser = Parser()
    parser.feed(b"$VN" + b"A" * 2 * MAX_SENTENCE_BYTES)
    assert parser.pending_bytes == 0


@pytest.mark.parametrize("words", [(), ("1", "2"), ("inf", "x", "y")])
def test_a_short_or_wordy_sentence_has_no_values(words):
    assert Sentence("VNINS", words, 0).values == Sentence("VNYPR", words, 0).values == {}


@pytest.mark.parametrize(
    ("status", "lat_deg", "valid"), [(4, 40, 1), (6, 40, 1), (7, 40, 0), (2, 40, 0), (6, math.nan, 0)]
)
def test_a_position_needs_a_fix_that_is_not_stale(status, lat_deg, valid):
    assert bool(valid_position({"common.ins_status": status, "common.lat_lon_height": (lat_deg, 8, 50)})) == valid


def test_another_kind_of_file_is_refused_without_reading_it_all(tmp_path):
    path = tmp_path / "cube.raw"
    path.write_bytes(bytes(2 * captures.MAX_LEADING_BYTES) + encode_sentence("VNYPR", 1, 2, 3))
    with pytest.raises(FormatError, match=r"cube\.raw holds no VectorNav"):
        captures.describe_capture(path)
