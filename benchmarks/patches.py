"""The methods `labgen` and `labgen_of` beside their authors' programs, as whole processes."""

import subprocess
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.measuring import LABGEN, Inputs, Row, side_by_side, speed_up, timed

THEIRS = {
    "labgen": ("-a frame_difference -s 57 -n 4 -p 29", 10),
    "labgen_of": ("-a dis_flow -s 119 -n 8 -p 3 -t 4", 2),
}
"""Our defaults as their options, and the least speed-up."""


def measure(inputs: Inputs) -> Iterator[Row]:
    video, run = inputs.need("video"), partial(subprocess.run, check=True, capture_output=True)
    with TemporaryDirectory() as scratch:
        for method, (options, target) in THEIRS.items():
            theirs = [inputs.need(method), "-i", video, "-o", scratch, *options.split()]
            ours = [*LABGEN, video, "-o", f"{scratch}/ours.png", "--method", method]
            (seconds,), reference = side_by_side(partial(run, ours), runs=3), timed(partial(run, theirs))[0]
            yield speed_up(
                f"`--method {method}`, against its authors' program", seconds, reference, at_least=target
            )
