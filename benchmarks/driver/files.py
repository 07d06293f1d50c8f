"""Writes files without destroying what they held."""

import os
import secrets
import shutil
from pathlib import Path

from . import Failure


def same_file(one: Path, other: Path) -> bool:
    """Under any name or link. They need not exist yet."""
    if os.path.exists(one) and os.path.exists(other):
        return one.is_file() and one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def is_stream(path: Path) -> bool:
    """A device or a pipe, which can be neither replaced nor written again."""
    return os.path.exists(path) and not path.is_file()


def write_text(path: Path, text: str) -> None:
    """The file ends with all of the new text, or stays as it was."""
    data = text.encode(errors="replace")
    try:
        if is_stream(path):
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from error


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".compare-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
