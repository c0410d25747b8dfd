"""Rewriting a file that other processes may be reading."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PAUSES = (0.01, 0.1, 0.5, 2)  # seconds


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A reader sees the old file or the whole new one. Windows cannot replace an open file, so this waits for it."""
    draft = path.parent / f"{path.name}.{secrets.token_hex(4)}.draft"
    try:
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
        for pause in PAUSES:
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(pause)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
