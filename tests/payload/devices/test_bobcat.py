import ctypes.util
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from payload.devices.bobcat import Bobcat
from payload.devices.settings import CameraSettings
from wrackline.errors import DeviceError

NAMESPACE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.mark.system
def test_against_the_fake_gige_camera(pytestconfig):
    if not (importlib.util.find_spec("gi") and ctypes.util.find_library("aravis-0.8")):
        pytest.skip("needs gir1.2-aravis-0.8 and the gige extra")
    if not shutil.which("unshare") or subprocess.run([*NAMESPACE, "true"]).returncode:
        pytest.skip("needs iproute2, and leave to make a network namespace")
    command = [*NAMESPACE, sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("bobcat_in_namespace.py")]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_without_an_address_no_camera_is_looked_for():
    with pytest.raises(DeviceError, match=r"set camera\.address"):
        Bobcat(CameraSettings()).open()


def test_an_address_is_a_number_not_a_name():
    assert CameraSettings(address=" 127.0.0.1 ").address == "127.0.0.1"
    with pytest.raises(ValidationError, match="address"):
        CameraSettings(address="camera.invalid")
