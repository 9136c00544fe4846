"""What every suite is given, how it times things, and the rows that it answers with."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

LABGEN = [sys.executable, "-m", "labgen_ray", "--quiet"]


class NotGivenError(Exception):
    pass


@dataclass(frozen=True)
class Inputs:
    video: str | None
    data: str | None
    peer: str | None
    bucket: str | None
    earlier: str | None
    labgen: str | None
    labgen_of: str | None

    def need(self, name: str) -> str:
        if not (value := getattr(self, name)):
            raise NotGivenError(f"it needs --{name.replace('_', '-')}")
        return value


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    reference: str = ""
    result: str = ""
    target: str = ""


def speed_up(measure: str, ours: float, reference: float, *, at_least: float | None = None) -> Row:
    ratio = reference / ours
    target = verdict(f"≥ {at_least:g}×", ratio >= at_least) if at_least else ""
    return Row(measure, amount(ours, "s"), amount(reference, "s"), f"{ratio:.1f}× as fast", target)


def cost(
    measure: str, ours: float, reference: float, *, at_most: float | None = None, unit: str = "s"
) -> Row:
    ratio = ours / reference
    target = verdict(f"≤ {at_most:g}×", ratio <= at_most) if at_most else ""
    return Row(measure, amount(ours, unit), amount(reference, unit), f"{ratio:.2f}×", target)


def bounded(measure: str, ours: float, unit: str, *, at_most: float) -> Row:
    return Row(measure, amount(ours, unit), target=verdict(f"≤ {amount(at_most, unit)}", ours <= at_most))


def amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def verdict(target: str, is_met: bool) -> str:
    return target if is_met else f"{target}: **missed**"


def print_suite(name: str, inputs: Inputs) -> None:
    try:
        for row in import_module(f"benchmarks.{name}").measure(inputs):
            print("|", " | ".join(astuple(row)), "|", flush=True)
    except NotGivenError as error:
        print(f"the rest of {name} is left out: {error}", file=sys.stderr)


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def side_by_side(*works: Callable[[], object], runs: int) -> list[float]:
    """Each one's median seconds. They take turns, so that a slow spell of the machine hits them all."""
    return np.median([[timed(work)[0] for work in works] for _ in range(runs)], axis=0).tolist()


def in_fresh_process[T](work: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def keep_to_one_core() -> None:
    """Threads and programs that start later inherit it."""
    process = psutil.Process()
    process.cpu_affinity(process.cpu_affinity()[:1])
    cv2.setNumThreads(1)


def wake_memory() -> None:
    """A virtual machine hands idle memory back to its host, and whoever touches it next pays for that."""
    np.ones(3 * 10**9, np.uint8)


def peak_gb(process: int | str = "self") -> float:
    """0 for a process that has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0


def require_same(ours: Any, reference: Any) -> None:
    if not np.array_equal(ours, reference):
        raise SystemExit("the pictures differ")


def peak_of(*arguments: str) -> float:
    """Of the tool, in GB."""
    peak = 0.0
    with subprocess.Popen([*LABGEN, *arguments]) as tool:
        while tool.poll() is None:
            peak = max(peak, peak_gb(tool.pid))
            time.sleep(0.02)
    if tool.returncode:
        raise SystemExit("labgen failed")
    return peak
