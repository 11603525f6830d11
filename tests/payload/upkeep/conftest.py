import os
import sys
import time
from pathlib import Path

import pytest

from payload.settings import Settings
from payload.state import StateFolder
from simulator.simulation import Simulation
from wrackline.link.settings import LinkSettings
from wrackline.spectra.profile import save_profile

# As ssh does, it hands the words after the host to a shell.
FAKE_SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do [ "$1" = -l ] && shift; shift; done
[ "${1#*@}" = board ] || { echo "ssh: Could not resolve hostname $1: Name or service not known" >&2; exit 255; }
shift
cd /
exec sh -c "$*"
"""


@pytest.fixture(scope="session")
def profile():
    record = {"unix_s": time.time() - 3.5 * 86400, "passed": True, "summary": "good"}
    return Simulation().profile.replace(calibrations=dict.fromkeys(("dark", "flat", "wavelength", "check"), record))


@pytest.fixture(scope="session")
def profile_file(profile, tmp_path_factory):
    save_profile(profile, path := tmp_path_factory.mktemp("profile") / "camera.npz")
    return path


@pytest.fixture
def state(tmp_path, profile_file):
    state = StateFolder(tmp_path / "the board's state")
    missing = {"vn200": {"port": str(tmp_path / "no-ins")}}
    settings = Settings(link=LinkSettings(address="none"), navigation=missing, rgb={"device": str(tmp_path / "no-rgb")})
    state.initialise(settings=settings)
    state.profile.write_bytes(profile_file.read_bytes())
    return state


@pytest.fixture
def ssh(tmp_path, monkeypatch):
    """Makes this computer the host named `board`, with no network between."""
    (program := tmp_path / "bin" / "ssh").parent.mkdir()
    program.write_text(FAKE_SSH)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}")
