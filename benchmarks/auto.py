"""`auto` on an hour of video beside six minutes of it, and beside the peer."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.clips import RATE, given_video, looped
from benchmarks.measuring import Inputs, Row, cost, in_fresh_process, peak_gb, timed
from benchmarks.peer import run_peer
from labgen_ray import generate_background
from labgen_ray.video.file import VideoFile

PEER_S = 90


def measure(inputs: Inputs) -> Iterator[Row]:
    video = given_video(inputs)
    in_fresh_process(_run, video)  # compiles
    with TemporaryDirectory() as scratch:
        files = [looped(video, Path(scratch, f"{minutes}.mp4"), 60 * minutes * RATE) for minutes in (60, 6)]
        seconds, memory = zip(*(in_fresh_process(_run, file) for file in files), strict=True)
    yield cost("`auto` on an hour, against six minutes: time", *seconds, at_most=2)
    yield cost("The same: peak memory", *memory, at_most=1.3, unit="GB")
    theirs, _ = run_peer(inputs.need("peer"), np.stack(list(video)), PEER_S)
    yield cost(f"`auto`, against the peer at S={PEER_S}", in_fresh_process(_run, video)[0], theirs, at_most=1)


def _run(video: VideoFile) -> tuple[float, float]:
    """Seconds and peak GB, with decoding."""
    return timed(lambda: generate_background(str(video.file)))[0], peak_gb()
