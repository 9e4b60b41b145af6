"""Writing a file so that a failure leaves the old one whole."""

import errno
import glob
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from preflab.core.problem import InputError, refuse

# Sync clients and virus scanners hold a file for a moment after it changes.
_LOCK_WAITS = (0.05, 0.1, 0.2, 0.4, 0.75)
_ABANDONED_SECONDS = 60


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only once it is complete and on disk."""
    target = path.resolve()
    partial = target.with_name(f".{target.name[:80]}.{secrets.token_hex(4)}.part")
    try:
        if target.exists() and not target.is_file():
            raise IsADirectoryError(errno.EISDIR, "That name belongs to a folder or a device")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "Read-only")
        _remove_abandoned(target)
        with partial.open("xb") as stream:
            if target.exists():
                with suppress(OSError):  # some network drives have no permissions to copy
                    shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _swap(partial, target)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _remove_abandoned(target: Path) -> None:
    """A write that was killed leaves a hidden part, which may hold patient data."""
    for part in target.parent.glob(f".{glob.escape(target.name[:80])}.????????.part"):
        with suppress(OSError):
            if time.time() - part.stat().st_mtime > _ABANDONED_SECONDS:
                part.unlink()


def _swap(partial: Path, target: Path) -> None:
    for wait in _LOCK_WAITS:
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(wait)
    partial.replace(target)


def cannot_write(path: Path, error: OSError) -> InputError:
    if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
        cause, remedy = "the disk is full", "Free some space, or save to another drive."
    elif isinstance(error, PermissionError) or error.errno == errno.EROFS:
        cause = "it is open in another program, such as Excel, or it or its folder is read-only"
        remedy = "Close it there and try again, or save under another name or in another folder."
    elif isinstance(error, FileNotFoundError):
        cause, remedy = "its folder does not exist", "Choose another folder."
    else:
        cause, remedy = str(error.strerror or error).lower(), "Choose another name or folder."
    kept = " The earlier file is unchanged." if path.is_file() else ""
    return refuse(f"'{path.name}' could not be saved: {cause}.{kept}", str(path), remedy)


def cannot_read(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return refuse(f"'{path.name}' does not exist.", str(path), "Check its name and folder.")
    return refuse(
        f"'{path.name}' could not be opened: {str(error.strerror or error).lower()}.",
        str(path),
        "Check that it is a file that you may read, and close it in other programs.",
    )
