"""This process's memory."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


def memory_in_use() -> int:
    return psutil.Process().memory_info().rss


def free_memory() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit, where there is one
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - memory_in_use())
    return free


@cache
def reuse_freed_frames() -> None:
    """Until it has freed one block this large, glibc gives each frame back to the system, at a cost."""
    bytes(31 << 20)
