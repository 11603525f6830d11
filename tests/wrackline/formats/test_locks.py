import fcntl

from wrackline.formats.locks import is_locked, lock


def test_only_a_holder_counts_and_not_another_who_asks(tmp_path):
    path = tmp_path / "mark"
    assert not is_locked(path)
    with lock(path.open("wb")):
        assert is_locked(path)
    with path.open("rb") as asker:
        fcntl.flock(asker, fcntl.LOCK_SH)
        assert not is_locked(path)
