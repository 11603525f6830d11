import re
import stat
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from payload.settings import Settings, load_settings, settings_text
from payload.state import FlightNames, StateFolder
from wrackline.errors import FormatError
from wrackline.link.keys import read_key


def test_init_writes_settings_that_load_and_a_private_key(wrackline, tmp_path):
    state = StateFolder(tmp_path / "new")
    assert str(state.key) in wrackline("init", "--state", state.path)
    assert state.load_settings().model_dump(exclude={"drone"}) == Settings().model_dump(exclude={"drone"})
    assert stat.S_IMODE(state.key.stat().st_mode) == 0o600
    assert read_key(state.key).hex() not in state.settings.read_text()


def test_init_overwrites_only_when_told_and_never_the_key(wrackline, tmp_path):
    state = StateFolder(tmp_path)
    state.initialise(settings=Settings(drone="mine"))
    key = state.key.read_bytes()
    assert "--overwrite" in wrackline("init", "--state", tmp_path, fails=True)
    assert state.load_settings().drone == "mine"
    wrackline("init", "--state", tmp_path, "--overwrite")
    assert state.load_settings().drone != "mine"
    assert state.key.read_bytes() == key


def test_init_replaces_a_lost_key_and_keeps_the_settings(wrackline, tmp_path):
    state = StateFolder(tmp_path)
    state.initialise(settings=Settings(drone="mine"))
    state.key.unlink()
    wrackline("init", "--state", tmp_path)
    assert state.load_key() and state.load_settings().drone == "mine"


def test_every_setting_is_explained_and_every_example_works(tmp_path):
    text, path = settings_text(Settings()), tmp_path / "settings.toml"
    assert not re.search(r"\n\n(# )?\w+ = ", text)
    examples = re.findall(r"^# (\w+ = .*)", text, re.MULTILINE)
    assert len(examples) > 3
    for example in examples:
        path.write_text(text.replace(f"# {example}", example))
        assert load_settings(path) != Settings()


@given(st.text(min_size=1, max_size=12))
def test_any_name_stays_text(name):
    assert Settings(**tomllib.loads(settings_text(Settings(drone=name)))) == Settings(drone=name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_notepad_saves_them(tmp_path, encoding):
    settings = Settings(drone="Möwe")
    (tmp_path / "settings.toml").write_text(settings_text(settings), encoding, newline="\r\n")
    assert load_settings(tmp_path / "settings.toml") == settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[ground]\nsurface = 3", "ground.surface: there is no such setting"),
        ("[ground]\nsurface_m = 47,8", "line 2"),
        ("[ground]\nsurface_m = nan", "ground.surface_m"),
        ("[ground]\nsurface_m = 1\nsurface_below_launch_m = 2", "not both"),
        ("[detection]\nsensitivity = 50", "detection.sensitivity"),
        ("version = 2", "newer"),
        ("", "holds no settings"),
        ("drone = " + "[" * 5000, "too deeply"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(FormatError, match=f"settings.toml.*{cause}"):
        load_settings(tmp_path / "settings.toml")


def test_a_flight_number_is_not_used_again_after_offloading(tmp_path):
    state = StateFolder(tmp_path)
    (state.flights / "flight-0041").mkdir(parents=True)
    names = FlightNames(state)
    assert names.next_folder().name == "flight-0042"
    names.remember()
    (state.flights / "flight-0041").rmdir()
    assert FlightNames(state).next_folder().name == "flight-0043"
