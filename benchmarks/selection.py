"""`labgen_p` on decoded frames and one core, beside the peer."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numba.core.registry import cpu_target

from benchmarks.clips import given_video
from benchmarks.measuring import (
    Inputs,
    Row,
    amount,
    keep_to_one_core,
    require_same,
    speed_up,
    timed,
    wake_memory,
)
from benchmarks.peer import N, run_peer
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.tiles import TilePool

TARGETS = {"AVX-512": {90: 45, 19: 18}, "AVX2": {90: 30, 19: 15}}
"""The least speed-up over the authors' library, by S."""
RUNS = 3


def measure(inputs: Inputs) -> Iterator[Row]:
    keep_to_one_core()
    frames = np.stack(list(given_video(inputs)))
    vectors = "AVX-512" if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else "AVX2"
    for s, target in TARGETS[vectors].items():
        run = partial(labgen_p, ArrayFrames(frames), TilePool(tiles=1), n=N, s=s)
        background, ours, theirs = run(), [], []  # the first run compiles
        for _ in range(RUNS):
            wake_memory()
            ours.append(timed(run)[0])
            if inputs.peer:
                wake_memory()
                seconds, expected = run_peer(inputs.peer, frames, s)
                require_same(background, expected)
                theirs.append(seconds)
        name, median = f"`labgen_p` at S={s} with {vectors}, against the peer", float(np.median(ours))
        if theirs:
            yield speed_up(name, median, float(np.median(theirs)), at_least=target)
        else:
            yield Row(name, amount(median, "s"), "no --peer")
