import json
from dataclasses import replace

import pytest

from calibration import procedures
from payload.state import StateFolder
from simulator.recorder import write_cube, write_flight
from simulator.scenes.light import arc_lamp, sun
from simulator.scenes.sites import capped_lens, white_tile
from tests.calibration.bench import Workbench, flat_fielded, still, tile_with_plastics, wavelength_error_nm
from wrackline.formats.cubes.headers import bil_header
from wrackline.spectra.profile import load_profile, save_profile


@pytest.fixture
def state(tmp_path, monkeypatch):
    (state := StateFolder(tmp_path / "state")).initialise()
    monkeypatch.setenv("WRACKLINE_STATE", str(state.path))
    return state


def unlabelled_cube(header, simulation):
    """As a camera's own software saves it: no wavelengths, and one row per sample."""
    frames = simulation.frames(range(simulation.lines)).swapaxes(1, 2).copy()
    frames.tofile(header.with_suffix(".raw"))
    header.write_text(bil_header(len(frames), frames.shape[1:], frames.dtype))
    return header


def test_recorded_frames_make_a_profile(wrackline, tmp_path):
    sensor, file = flat_fielded(1)[0], tmp_path / "camera" / "bobcat.npz"
    short, long = (unlabelled_cube(tmp_path / f"{us}.hdr", still(capped_lens(), sensor, us, 1)) for us in (1000, 9000))
    tile = unlabelled_cube(tmp_path / "tile.hdr", still(white_tile(), sensor, seconds=1))
    sunlit = write_flight(tmp_path / "sunlit", still(tile_with_plastics(), sensor, seconds=1), truth=False)

    def calibrate(*arguments, fails=False):
        return wrackline("calibrate", *arguments, "--profile", file, fails=fails)

    assert "`wrackline calibrate dark` starts" in calibrate("flat", tile, fails=True)
    assert "--exposure-us" in calibrate("dark", short, long, fails=True)
    assert "once for each" in calibrate("dark", short, long, "--exposure-us", 1000, fails=True)
    assert calibrate("dark", short, long, "--exposure-us", 1000, "--exposure-us", 9000).startswith("PASS dark")
    assert "`wrackline calibrate flat` first" in calibrate("wavelength", sunlit, fails=True)
    assert "--exposure-us" in calibrate("flat", tile, fails=True)
    calibrate("flat", tile, "--exposure-us", 4000, "--fov-deg", 25)
    before = file.read_bytes()
    assert json.loads(calibrate("wavelength", sunlit, "--json"))["source"] == "sunlight with PET and PE"

    profile = load_profile(file)
    assert wavelength_error_nm(profile, sensor) < 2
    assert profile.mount.fov_deg == 25
    assert all(each["passed"] and each["summary"] and each["unix_s"] for each in profile.calibrations.values())
    assert file.with_name("bobcat.previous.npz").read_bytes() == before
    plots = sorted(path.name for path in (file.parent / "calibration").iterdir())
    assert plots == ["001-dark.png", "002-flat.png", "003-wavelength.png"]


@pytest.mark.parametrize(
    ("arguments", "subject", "scene", "cause"),
    [
        (["dark"], procedures.CAP_THE_LENS, white_tile(), "put the lens cap on"),
        (["flat", "--exposure-us", 9000], procedures.SHOW_THE_TILE, white_tile(), "saturates"),
        (["wavelength"], procedures.SHOW_A_LAMP, white_tile(arc_lamp("mercury")), "wrong light"),
    ],
)
def test_a_refusal_leaves_the_profile_alone(wrackline, state, monkeypatch, arguments, subject, scene, cause):
    sensor, profile = flat_fielded(0)
    save_profile(profile, state.profile)
    before = state.profile.read_bytes()
    Workbench(sensor, monkeypatch).subjects[subject] = scene
    assert cause in wrackline("calibrate", *arguments, fails=True)
    assert state.profile.read_bytes() == before


@pytest.mark.parametrize("strength", [0.1, 5])
def test_the_live_camera_finds_its_own_exposure(state, monkeypatch, strength):
    sensor, profile = flat_fielded(0)
    save_profile(profile, state.profile)
    Workbench(sensor, monkeypatch).camera.simulation = still(white_tile(sun(strength)), sensor)
    outcome = procedures.Bench(state, state.profile).flat()
    assert outcome.passed and 15_000 < outcome.profile.white.max() < 52_000


def test_a_failed_check_is_noted_for_doctor(wrackline, state, monkeypatch):
    simulation = still(white_tile(), flat_fielded(0)[0])
    save_profile(simulation.profile, state.profile)
    Workbench(replace(simulation.sensor, read_noise_dn=120), monkeypatch)
    assert "FAIL check: noise" in wrackline("calibrate", "check", fails=True)
    assert load_profile(state.profile).calibrations["check"]["passed"] is False


def test_focus_needs_no_profile_and_makes_none(wrackline, state, monkeypatch):
    Workbench(replace(flat_fielded(0)[0], defocus_samples=2), monkeypatch)
    assert "FAIL focus: an edge is 5" in wrackline("calibrate", "focus", "--seconds", 0, fails=True)
    assert not state.profile.exists()


def test_frames_of_another_camera_are_refused(wrackline, state, tmp_path):
    sensor, profile = flat_fielded(0)
    save_profile(profile.model_validate({"samples": 9, "wavelengths_nm": profile.wavelengths_nm}), state.profile)
    cube = write_cube(tmp_path / "dark.hdr", still(capped_lens(), sensor, seconds=0.4))
    assert "frames of 320 x 256, but the profile is for 320 x 9" in wrackline("calibrate", "dark", cube, fails=True)


def test_a_running_payload_keeps_its_camera(wrackline, state):
    with state.held():
        assert "stop it first" in wrackline("calibrate", "dark", fails=True)
