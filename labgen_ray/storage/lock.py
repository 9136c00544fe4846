"""One job at a time on an output folder.

The lock is a file that its holder keeps changing. That needs neither `flock` nor a conditional write, which
many mounts and buckets lack. It is watched, not dated, so clocks need not agree.
"""

import json
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from uuid import uuid4

import psutil

from labgen_ray.errors import MissingError, SettingsError, StorageError, UnreachableError
from labgen_ray.storage.location import Location

LOCK, FORMAT_VERSION = ".labgen-lock", 1
BEAT_SECONDS, SILENT_BEATS = 2.0, 10
LEAST_SETTLING_SECONDS = 0.05


@contextmanager
def locked(folder: Location) -> Iterator[None]:
    """Refuses a folder that another job is writing to."""
    file, holder, finished, lost = folder / LOCK, uuid4().hex, Event(), Event()
    process = psutil.Process()
    facts = {"version": FORMAT_VERSION, "holder": holder, "machine": socket.gethostname()}
    facts |= {"process": process.pid, "namespace": _namespace()}

    def beat() -> None:
        file.write(json.dumps(facts | {"time": time.time()}).encode())

    def is_ours() -> bool:
        return holder.encode() in (_content(file) or holder.encode())

    def keep() -> None:
        while not finished.wait(BEAT_SECONDS):
            with suppress(StorageError, UnreachableError):  # an outage hides the silence from other jobs too
                if not is_ours():
                    lost.set()
                    signal.raise_signal(signal.SIGTERM)
                    return
                beat()

    if (seen := _content(file)) and not _has_died(seen):
        _watch(file, seen)
    began = time.monotonic()
    if _content(file) not in (seen, b""):
        raise _busy(folder)
    try:
        beat()
    except StorageError:
        if _content(file) in (
            seen,
            b"",
        ):  # else a rival has it open, so Windows cannot replace it
            raise
    # Another job that also found it free has written by then, and the later one wins.
    time.sleep(LEAST_SETTLING_SECONDS + min(BEAT_SECONDS, 3 * (time.monotonic() - began)))
    if not is_ours():
        raise _busy(folder)
    keeper = Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        finished.set()
        keeper.join()
        if lost.is_set():
            raise SettingsError(f"another job took over {folder} while this one was suspended or cut off")
        with suppress(StorageError, UnreachableError):  # it expires by itself
            if is_ours():
                file.remove()


def _busy(folder: Location) -> SettingsError:
    return SettingsError(f"another job is writing to {folder}: wait for it, or choose another output")


def _namespace() -> float:
    """Containers can share a host's name without sharing its processes, but then their first ones differ."""
    with suppress(psutil.Error):
        return psutil.Process(min(psutil.pids())).create_time()
    return 0


def _has_died(seen: bytes) -> bool:
    """Whether its holder was a process of this machine that has ended."""
    with suppress(KeyError, TypeError, ValueError):
        facts = json.loads(seen)
        is_here = (facts["machine"], facts["namespace"]) == (socket.gethostname(), _namespace())
        return is_here and not psutil.pid_exists(facts["process"])
    return False


def _watch(file: Location, seen: bytes) -> None:
    """Returns once it is released, or has stayed the same for long."""
    for _ in range(2 * SILENT_BEATS):
        time.sleep(BEAT_SECONDS / 2)
        if not (now := _content(file)):
            return
        if now != seen:
            raise _busy(file.parent)


def _content(file: Location) -> bytes:
    with suppress(MissingError):
        return file.read()
    return b""
