import configparser
import fnmatch
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")

UNIT = Path(__file__).parents[2] / "systemd" / "wrackline.service"
PROGRAM = "/opt/wrackline/current/bin/wrackline"


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def test_the_unit_verifies_and_a_misspelling_would_not(tmp_path):
    text = UNIT.read_text().replace(PROGRAM, sys.executable)
    for content, status in ((text, 0), (text.replace("WatchdogSec", "WatchdogSecs"), 1)):
        (tmp_path / UNIT.name).write_text(content)
        result = analyze("verify", "--recursive-errors=no", tmp_path / UNIT.name)
        assert result.returncode == status, result.stderr


def test_its_exposure_is_3_or_less():
    result = analyze("security", "--offline=true", "--threshold=30", UNIT)
    assert result.returncode == 0, result.stdout


def test_it_is_watched_restarted_and_not_root_and_can_reach_its_devices():
    unit = configparser.ConfigParser(strict=False)
    unit.read(UNIT)
    service = unit["Service"]
    assert (service["Type"], service["User"], service["Restart"]) == ("notify", "wrackline", "always")
    assert int(service["WatchdogSec"]) <= 10
    assert unit["Unit"]["StartLimitIntervalSec"] == "0"
    assert not any(name in service for name in ("PrivateDevices", "PrivateNetwork", "PrivateUsers"))


def test_it_may_open_any_boards_serial_ports_but_no_console():
    patterns = re.findall(r"^DeviceAllow=char-(\S+) rw", UNIT.read_text(), re.MULTILINE)
    wanted = {"ttyS", "ttyUSB", "ttyACM", "ttyAMA", "ttyTHS", "ttymxc", "video4linux"}  # names in /proc/devices
    assert {name for each in patterns for name in fnmatch.filter([*wanted, "tty", "mem"], each)} == wanted


def test_it_starts_after_a_flights_disk_is_mounted_but_does_not_need_one():
    escape = ["systemd-escape", "--path", "--suffix=mount", "/var/lib/wrackline/flights"]
    mount = subprocess.check_output(escape, text=True).strip()
    assert [line for line in UNIT.read_text().splitlines() if mount in line] == [f"After={mount}"]
