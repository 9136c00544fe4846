"""Files that are still being written. They are hidden, and a later run removes those of a killed one."""

import re
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from os import getpid
from pathlib import Path
from uuid import uuid4

import psutil

from labgen_ray.core.digest import digest

MACHINE = digest(socket.gethostname())[:8]
ABANDONED_SECONDS = 3600
"""Without a change, for a file whose writer is on another machine."""
_NAME = re.compile(r"\.(?:(\w{8})-(\d+)-)?[0-9a-f]{32}\.partial")


def partial_name() -> str:
    return f".{MACHINE}-{getpid()}-{uuid4().hex}.partial"


@contextmanager
def partial_in(folder: Path) -> Iterator[Path]:
    """A free name for a file or a folder. Whatever still has it at the end is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    _sweep(folder)
    path = folder / partial_name()
    try:
        yield path
    finally:
        _remove(path)


@lru_cache(maxsize=1024)
def _sweep(folder: Path) -> None:
    for path in folder.glob(".*.partial"):
        if match := _NAME.fullmatch(path.name):
            with suppress(OSError):  # another user's, or just finished
                if match[1] == MACHINE:
                    is_abandoned = not psutil.pid_exists(int(match[2]))
                else:
                    changed = max(one.stat().st_mtime for one in (path, *path.glob("*")))
                    is_abandoned = time.time() - changed > ABANDONED_SECONDS
                if is_abandoned:
                    _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
