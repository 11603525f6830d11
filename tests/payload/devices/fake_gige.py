"""Aravis' fake GigE Vision camera, showing the simulator's pixels. It must run in a network namespace of its own.

    python -m tests.payload.devices.fake_gige [--xenics] [--lost-ratio R]

It prints a line when it is up, and ends when its input does. Each line of input is a pulse on its trigger.
"""

import argparse
import ctypes
import socket
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from simulator.simulation import Simulation

ADDRESS = "127.0.0.1"
SHAPE = 256, 320
WIDTH, HEIGHT, TEMPERATURE, SOFTWARE_TRIGGER = 0x100, 0x104, 0x1F0, 0x30C
TEMPERATURE_C = 17
SCENE_LINES = 4

# Only the names differ from the standard camera's, and they are those seen on other Xenics cameras.
XENICS_NAMES = {
    '"TriggerMode"': '"TriggerInEnable"',
    ">TriggerMode<": ">TriggerInEnable<",
    '<Float Name="AcquisitionFrameRate">': '<Float Name="Unused">',
    '<Integer Name="AcquisitionFramePeriod"': '<Integer Name="MinimumFrameTime"',
    ">AcquisitionFramePeriod<": ">MinimumFrameTime<",
    '<Float Name="ExposureTimeAbs"': '<Integer Name="ExposureTime"><pValue>ExposureTimeAbsRegister</pValue>'
    '<Min>10</Min><Max>30000</Max></Integer><Float Name="Other"',
    ">ExposureTimeAbs<": ">ExposureTime<",
    "<!-- Port -->": '<Integer Name="DeviceTemperature"><pValue>TestRegister</pValue></Integer>'
    '<Integer Name="Gain"><pValue>GainRawRegister</pValue></Integer>',
}


def require_own_namespace():
    names = [name for _, name in socket.if_nameindex()]
    assert names == ["lo"], f"this must run under `unshare -rn`, but it sees {names}"


@cache
def scene(exposure_us):
    return np.ascontiguousarray(Simulation().frames_at(np.arange(SCENE_LINES) / 12.5, exposure_us).swapaxes(1, 2))


def pixels(count, exposure_us):
    """The first two, in the unlit margin, tell which frame this is and how long it was exposed."""
    frame = scene(exposure_us)[count % SCENE_LINES].copy()
    frame[0, :2] = count, exposure_us
    return frame


def function(library, name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--xenics", action="store_true")
    parser.add_argument("--lost-ratio", type=float, default=0)
    options = parser.parse_args()
    require_own_namespace()
    pointer, text, word = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_uint32
    aravis, gobject = ctypes.CDLL("libaravis-0.8.so.0"), ctypes.CDLL("libgobject-2.0.so.0")

    plain = function(aravis, "arv_fake_camera_new", pointer, text)(b"0")
    size = ctypes.c_size_t()
    address = function(aravis, "arv_fake_camera_get_genicam_xml", pointer, pointer, pointer)(plain, ctypes.byref(size))
    xml = ctypes.string_at(address, size.value).decode()
    for old, new in XENICS_NAMES.items() if options.xenics else ():
        assert old in xml, old
        xml = xml.replace(old, new)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "camera.xml").write_text(xml)
        start = function(aravis, "arv_gv_fake_camera_new_full", pointer, text, text, text)
        server = start(ADDRESS.encode(), b"1", bytes(path))
    camera = function(aravis, "arv_gv_fake_camera_get_fake_camera", pointer, pointer)(server)
    write = function(aravis, "arv_fake_camera_write_register", ctypes.c_int, pointer, word, word)
    for register, value in ((HEIGHT, SHAPE[0]), (WIDTH, SHAPE[1]), (TEMPERATURE, TEMPERATURE_C)):
        write(camera, register, value)
    gobject.g_object_set(pointer(server), b"gvsp-lost-ratio", ctypes.c_double(options.lost_ratio), None)

    buffer_data = function(aravis, "arv_buffer_get_data", pointer, pointer, pointer)
    counts = iter(range(2**16))

    @ctypes.CFUNCTYPE(None, pointer, pointer, word, word, word)
    def fill(buffer, user, exposure_us, gain, pixel_format):
        frame = pixels(next(counts), exposure_us)
        ctypes.memmove(buffer_data(buffer, None), frame.ctypes.data, frame.nbytes)

    function(aravis, "arv_fake_camera_set_fill_pattern", None, pointer, type(fill), pointer)(camera, fill, None)
    scene(5000)
    print("up", flush=True)
    for _ in sys.stdin:
        write(camera, SOFTWARE_TRIGGER, 1)


if __name__ == "__main__":
    main()
