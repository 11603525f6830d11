import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrackline.errors import FormatError
from wrackline.formats.archives import MAX_UNPACKED_BYTES, read_archive, write_archive
from wrackline.formats.outputs import staged


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "good.npz"
    write_archive(path, "model", 1, {"name": "x"}, {"weights": np.eye(3)})
    return path.read_bytes()


@given(st.data())
def test_damage_is_refused_or_harmless(tmp_path_factory, content, data):
    damaged = bytearray(content)
    damaged[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    (path := tmp_path_factory.mktemp("archive") / "bad.npz").write_bytes(damaged)
    try:
        metadata, arrays = read_archive(path, "model", 1)
    except FormatError as error:
        assert "bad.npz" in str(error)
    else:
        assert metadata == {"name": "x"}
        assert all((array == np.eye(3)).all() for array in arrays.values())


@pytest.mark.parametrize(("kind", "version", "cause"), [("profile", 1, "is a model file"), ("model", 0, "newer")])
def test_another_kind_or_a_later_version(tmp_path, content, kind, version, cause):
    (tmp_path / "a.npz").write_bytes(content)
    with pytest.raises(FormatError, match=cause):
        read_archive(tmp_path / "a.npz", kind, version)


@pytest.mark.parametrize("description", [{"descr": "<f8", "shape": (10**12,)}, {"descr": "|O", "shape": (0,)}])
def test_neither_a_claimed_terabyte_nor_a_pickle_is_loaded(tmp_path, content, description):
    (tmp_path / "a.npz").write_bytes(content)
    np.lib.format.write_array_header_1_0(header := io.BytesIO(), {"fortran_order": False, **description})
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
        archive.writestr("more.npy", header.getvalue())
    with pytest.raises(FormatError, match="damaged"):
        read_archive(tmp_path / "a.npz", "model", 1)


def test_an_archive_that_unpacks_past_the_limit(tmp_path, content):
    damaged = bytearray(content)
    size_at = damaged.rindex(b"PK\1\2") + 24
    damaged[size_at : size_at + 4] = (MAX_UNPACKED_BYTES + 1).to_bytes(4, "little")
    (tmp_path / "a.npz").write_bytes(damaged)
    with pytest.raises(FormatError, match="unpacks to more"):
        read_archive(tmp_path / "a.npz", "model", 1)


def test_an_interrupted_result_leaves_the_old_one(tmp_path):
    (tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path) as scratch:
        (scratch / "result").write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
