import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from calibration.frames.check import check_frames
from simulator.recorder import write_cube, write_flight
from simulator.scenes.light import sun
from simulator.scenes.sensor import Sensor
from simulator.scenes.sites import white_tile
from simulator.simulation import survey
from tests.calibration.bench import still
from wrackline.formats.cubes import open_cube
from wrackline.formats.cubes.headers import bil_header

SENSOR = Sensor.faulty(2)


@pytest.mark.parametrize(
    ("changes", "strength", "problem"),
    [
        ({}, 1, None),
        ({"first_nm": SENSOR.first_nm + 6, "last_nm": SENSOR.last_nm + 6}, 1, "wavelengths are off by +6"),
        ({}, 1.5, "saturated"),
        ({}, 4, "saturated"),
        ({"drift_dn_per_s": 3000}, 0.9, "dark level is off"),
        ({"read_noise_dn": 100}, 1, "noise is 2"),
        ({"bad_share": 0.008}, 1, "new bad pixels"),
    ],
)
def test_each_change_of_the_camera_is_named(changes, strength, problem):
    now = still(white_tile(sun(strength)), replace(SENSOR, **changes))
    outcome = check_frames("bench", now.frames(range(24)), now.stamps(range(24)), still(white_tile(), SENSOR).profile)
    assert problem in outcome.summary if problem else outcome.passed, outcome.summary
    assert outcome.passed == (problem is None)


@pytest.mark.parametrize("shift_nm", [-15, -7, 0, 4, 15])
def test_sunlight_recovers_a_shift_put_into_real_radiance(wrackline, shared_data, tmp_path, shift_nm):
    cube = open_cube(shared_data / "cubes" / "ang20160910t185702_2rdn_img.hdr")
    frames = np.ascontiguousarray(cube.read(0, cube.lines))
    frames.tofile(tmp_path / "shifted.bil")
    header = bil_header(cube.lines, frames.shape[1:], frames.dtype, cube.wavelengths_nm - shift_nm)
    (tmp_path / "shifted.hdr").write_text(header)
    report = json.loads(wrackline("calibrate", "check", tmp_path / "shifted.hdr", "--json"))
    assert report["wavelength_shift_nm"] == pytest.approx(shift_nm, abs=1)
    assert report["passed"] == (shift_nm == 0)


@pytest.mark.parametrize("name", ["emit20250324t221005_jpl_unmix_ex.hdr", "plastic-frames.hdr"])
def test_reflectance_and_lamplight_are_refused(wrackline, shared_data, name):
    assert "bands of sunlight" in wrackline("calibrate", "check", shared_data / "cubes" / name, fails=True)


def test_a_cube_of_raw_counts_is_checked_without_touching_the_boards_profile(wrackline, tmp_path, monkeypatch):
    simulation = survey(seconds=2)
    flight = write_flight(tmp_path / "flight", simulation, truth=False)
    (state := tmp_path / "state").mkdir()
    shutil.copy(flight / "profile.npz", state)
    monkeypatch.setenv("WRACKLINE_STATE", str(state))
    cube = write_cube(tmp_path / "raw.hdr", simulation, wavelengths_nm=simulation.sensor.wavelengths_nm + 9)
    assert json.loads(wrackline("calibrate", "check", cube, "--json"))["wavelength_shift_nm"] == pytest.approx(
        -9, abs=1
    )
    assert wrackline("calibrate", "check", cube, fails=True).startswith("FAIL check: wavelengths are off by -")
    assert wrackline("calibrate", "check", flight).startswith("PASS")
    assert [path.name for path in state.iterdir()] == ["profile.npz"]
    assert (state / "profile.npz").read_bytes() == (flight / "profile.npz").read_bytes()
