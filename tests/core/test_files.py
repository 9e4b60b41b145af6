import errno
import os
from pathlib import Path

import pytest

from preflab.core import files
from preflab.core.files import replacing
from preflab.core.problem import InputError


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "book.xlsx").write_bytes(b"old")
    return tmp_path / "out" / "book.xlsx"


def failing(number):
    def fail(*_arguments):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize(
    ("owner", "name", "number", "words"),
    [(os, "fsync", errno.ENOSPC, "disk is full"), (Path, "replace", errno.EACCES, "such as Excel")],
)
def test_a_failed_write_leaves_the_old_file_whole(old, monkeypatch, owner, name, number, words):
    monkeypatch.setattr(files, "_LOCK_WAITS", (0,))
    monkeypatch.setattr(owner, name, failing(number))
    with pytest.raises(InputError, match=words), replacing(old) as stream:
        stream.write(b"new")
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_brief_lock_is_waited_out(old, monkeypatch):
    attempts = iter([failing(errno.EACCES), failing(errno.EACCES), Path.replace])
    monkeypatch.setattr(Path, "replace", lambda *paths: next(attempts)(*paths))
    with replacing(old) as stream:
        stream.write(b"new")
    assert old.read_bytes() == b"new"
