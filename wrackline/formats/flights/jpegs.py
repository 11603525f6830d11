"""JPEG pictures laid end to end in one append-only file, which video players open as MJPEG, and their index."""

from functools import cached_property
from pathlib import Path

import numpy as np

from wrackline.arrays import Array, Records
from wrackline.errors import FormatError
from wrackline.formats.flights.records import RecordFile

# `alert_id` is 0 for a whole picture, and `time_s` is NaN for a crop.
JPEG_INDEX_DTYPE = np.dtype([("time_s", "<f8"), ("alert_id", "<u4"), ("offset", "<u8"), ("size", "<u4")])
JPEG_QUALITY = 85
_END_OF_IMAGE = b"\xff\xd9"


class JpegFile:
    """The pictures that were whole when it was first read."""

    def __init__(self, path: Path, index_path: Path) -> None:
        self.path = path
        self._index_file = RecordFile(index_path, JPEG_INDEX_DTYPE)

    @cached_property
    def index(self) -> Records:
        listed, size = self._index_file.read(), self.path.stat().st_size if self.path.exists() else 0
        index: Records = listed[listed["offset"].astype(float) + listed["size"] <= size]  # it must not wrap
        while len(index) and not self._read(index[-1]).endswith(_END_OF_IMAGE):
            index = index[:-1]
        return index

    def __len__(self) -> int:
        return len(self.index)

    def jpeg(self, number: int) -> bytes:
        return self._read(self.index[number])

    def image(self, number: int) -> Array:
        """(height, width, 3) uint8, blue first."""
        if (image := decode_jpeg(self.jpeg(number))) is None:
            raise FormatError(f"{self.path}: picture {number} is damaged.")
        return image

    def _read(self, entry: Records) -> bytes:
        with self.path.open("rb") as file:
            file.seek(int(entry["offset"]))
            return file.read(int(entry["size"]))


def encode_jpeg(pixels: Array) -> bytes:
    import cv2  # slow to import, and most readers of a flight need no pictures

    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def decode_jpeg(jpeg: bytes, shrink: int = 1) -> Array | None:
    """Blue first, or None if it is damaged. Shrunk 2, 4 or 8 times, it decodes much faster."""
    import cv2

    flags = {2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4, 8: cv2.IMREAD_REDUCED_COLOR_8}
    try:
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), flags.get(shrink, cv2.IMREAD_COLOR))
    except cv2.error:  # it is empty, or claims more pixels than OpenCV allows
        return None
