import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrackline.errors import FormatError
from wrackline.formats.user_files.nav_csv import read_nav_csv
from wrackline.formats.user_files.tables import parse_number

HEADER = "time,lat,lon,height,roll,pitch,yaw\n"
CLEAN = HEADER + "1800000000.5,40.7,-8.5,1058.125,1.5,-2,359\n"


def read(tmp_path, text):
    (tmp_path / "nav.csv").write_text(text, newline="")
    return read_nav_csv(tmp_path / "nav.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", "   "),
        CLEAN.replace("yaw\n", "yaw\ns,deg,deg,m,deg,deg,-\n"),
        "\ufeffsep=,\nFlight 7, north beach\n\n" + CLEAN.upper() + ",,,,,,\n\n",
        "Yaw (deg),Time,Latitude,Longitude,Height [m],Roll,Pitch,Note\n359,1800000000.5,40.7,-8.5,1058.125,1.5,-2,ok\n",
        HEADER + '2027-01-15T09:00:00.5+01:00,40.7°,\u22128.5,"1,058.125",1.5,-2,359\n',
        CLEAN.replace("1800000000.5", "2027-01-15 08:00:00.500"),
        CLEAN.replace("1800000000.5", "15/01/2027 08:00:00.5"),
        CLEAN.replace("1800000000.5", "15 Jan 2027 8:00:00.5 AM"),
        CLEAN.replace("1800000000.5", "2027-01-15 09:00:00.5 UTC+1"),
        CLEAN.replace("1800000000.5", "2027-01-15 08:00:00.5 GMT"),
        CLEAN.replace("40.7,-8.5", "40°42'N,8.5 W"),
    ],
)
def test_spellings_give_the_same_pose(tmp_path, text):
    (pose,) = read(tmp_path, text)
    assert pose.tolist()[:7] == (1800000000.5, 40.7, -8.5, 1058.125, 1.5, -2, 359)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1800000000.5", "01/02/2027 08:00"), "line 2 is ambiguous"),
        (CLEAN.replace("1800000000.5", "2027-01-15 09:00 CET"), "with an offset"),
        (CLEAN.replace("1058.125", "10 58"), "not a number"),
        (CLEAN.replace("1800000000.5", "1800000000500"), "not in Unix seconds"),
        (CLEAN.replace("40.7", "4500000"), "not a latitude"),
        (CLEAN.replace("40.7", "north"), "'north' on line 2"),
        (CLEAN.replace(".", ","), "more cells than the header"),
        (CLEAN.replace("yaw", "speed"), "missing: yaw"),
        (CLEAN.replace("roll", "roll (rad)"), "roll is in rad"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        read(tmp_path, text)


def test_rows_without_a_fix_have_no_position(tmp_path):
    assert np.isnan(read(tmp_path, HEADER + "1,0,0,0,0,0,0\n2,,,,0,0,0\n")["lat_deg"]).all()


@given(st.integers(-(10**12), 10**12))
def test_grouped_numbers_round_trip(ten_thousandths):
    text = f"{ten_thousandths / 10**4:,.4f}"
    assert parse_number(text) == parse_number(text.translate(str.maketrans(",.", ".,")), ",") == ten_thousandths / 10**4
