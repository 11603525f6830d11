"""Reads a fuzzer's bytes as edits to a good file, so that no checksum or container stops it at the door."""

import io
import json
import math
import zipfile

import numpy as np

from wrackline.geometry.poses import POSE_DTYPE
from wrackline.lines import STAMP_DTYPE

WILD_NUMBERS = (0, 1, -1, 2, 1e-300, 2**31, 10**12, 2**64, -1e30, 1e300, math.inf, math.nan)
WILD_VALUES = (*WILD_NUMBERS, None, True, "", "PET", "svm", "continuum", "\ud800", [], [0, 0], [[]], {})
DTYPES = ("?", "u1", "i1", "<i8", "<u8", "<f2", "<f4", ">f8", "g")


class Edits(io.BytesIO):
    """Once its bytes are used up, every choice is the first."""

    def __bool__(self):
        return self.tell() < len(self.getvalue())

    def below(self, count):
        return int.from_bytes(self.read(1 if count <= 256 else 3)) % max(count, 1)

    def pick(self, choices):
        return choices[self.below(len(choices))]

    def piece(self):
        return self.read(self.below(256))

    def of_bytes(self, content):
        at = self.below(len(content))
        match self.below(4):
            case 0:
                new = self.piece()
            case 1:
                new = np.float64(self.pick(WILD_NUMBERS)).tobytes()
                at -= at % self.pick((1, STAMP_DTYPE.itemsize, POSE_DTYPE.itemsize))
                at += 8 * self.below(13)  # often just on a field of a record
            case 2:
                return content[:at] + self.piece() + content[at + self.below(16) :]
            case _:
                return content[:at] + bytes(self.below(256) * 8)
        return content[:at] + new + content[at + len(new) :]

    def of_value(self, value):
        if not (value and isinstance(value, dict | list)) or self.below(16) == 15:
            return self.pick(WILD_VALUES)
        key = self.pick(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = self.of_value(value[key])
        return value

    def of_json(self, content):
        return json.dumps(self.of_value(json.loads(content))).encode()

    def of_array(self, content):
        array = np.load(io.BytesIO(content))
        match self.below(3):
            case 0:
                array = array.astype(self.pick(DTYPES))
            case 1:
                array = np.resize(array, [self.pick((0, 1, 2, 3, *array.shape)) for _ in range(self.below(4))])
            case _:
                array = array.astype(float)
                array.flat[self.below(array.size) :: 1 + self.below(64)] = self.pick(WILD_NUMBERS)
        np.save(buffer := io.BytesIO(), array)
        return buffer.getvalue()

    def of_file(self, name, content):
        """Mostly within the file's own structure, and now and then in its bytes."""
        suffix = name.rpartition(".")[2]
        if suffix not in ("json", "jsonl", "npy", "npz") or self.below(8) == 7:
            return self.of_bytes(content)
        if suffix == "jsonl":
            first, _, rest = content.partition(b"\n")
            return self.of_json(first) + b"\n" + rest
        return {"json": self.of_json, "npy": self.of_array, "npz": self.of_archive}[suffix](content)

    def of_files(self, files):
        """Each file is edited once at most, so it is still well formed when its turn comes."""
        files, unedited = dict(files), sorted(files)
        while self and unedited:
            name = unedited.pop(self.below(len(unedited)))
            files[name] = self.of_file(name, files[name])
            if self.below(32) == 31:
                del files[name]
        return files

    def of_archive(self, content):
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            for name, member in self.of_files({name: old.read(name) for name in old.namelist()}).items():
                new.writestr(name, member)
        return packed.getvalue()
