"""One job at a time on an output folder."""

import json
import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from uuid import uuid4

import filelock

from labgen_ray.errors import SettingsError, StorageError
from labgen_ray.storage.location import Location, explained

LOCK, FORMAT_VERSION = ".labgen-lock", 1
BEAT_SECONDS, SILENT_BEATS = 2.0, 10


def locked(folder: Location) -> AbstractContextManager[None]:
    """Refuses a folder that another job is writing to."""
    return _system_lock(folder) if folder.is_local else _lease(folder)


def _busy(folder: Location) -> SettingsError:
    return SettingsError(f"another job is writing to {folder}: wait for it, or choose another output")


@contextmanager
def _system_lock(folder: Location) -> Iterator[None]:
    """The system frees it when its holder dies."""
    with explained("write to the output folder", folder):
        Path(folder.path).mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock((folder / LOCK).path, blocking=False).acquire()
        except filelock.Timeout:
            raise _busy(folder) from None
    with held:
        yield


@contextmanager
def _lease(folder: Location) -> Iterator[None]:
    """An object that its holder keeps changing. It is watched, not dated, so clocks need not agree."""
    file, holder, finished, lost = folder / LOCK, uuid4().hex, Event(), Event()

    def beat() -> bytes:
        facts = {"holder": holder, "machine": socket.gethostname(), "time": time.time()}
        return json.dumps({"version": FORMAT_VERSION, **facts}).encode()

    def is_ours() -> bool:
        return holder.encode() in (_content(file) or holder.encode())

    def keep() -> None:
        while not finished.wait(BEAT_SECONDS):
            with suppress(StorageError):  # an outage hides the silence from other jobs too
                if not is_ours():
                    lost.set()
                    os.kill(os.getpid(), signal.SIGTERM)
                    return
                file.write(beat())

    while (seen := _content(file)) is not None or not file.create(beat()):
        if seen is not None and _stays(file, seen):
            file.write(beat())
            time.sleep(BEAT_SECONDS)  # of two jobs that take over at once, the later one wins
            if not is_ours():
                raise _busy(folder)
            break
    keeper = Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        finished.set()
        keeper.join()
        if lost.is_set():
            raise SettingsError(f"another job took over {folder} while this one was suspended or cut off")
        with suppress(StorageError):  # it expires by itself
            if is_ours():
                file.remove()


def _stays(file: Location, seen: bytes) -> bool:
    """False once it is released."""
    for _ in range(2 * SILENT_BEATS):
        time.sleep(BEAT_SECONDS / 2)
        if (now := _content(file)) is None:
            return False
        if now != seen:
            raise _busy(file.parent)
    return True


def _content(file: Location) -> bytes | None:
    try:
        return file.read()
    except FileNotFoundError:
        return None
