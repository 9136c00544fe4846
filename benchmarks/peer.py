"""Another implementation of LaBGen-P, as a program. `python -m benchmarks --help` gives its interface."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from labgen_ray.core.arrays import Image
from labgen_ray.storage.location import Location
from labgen_ray.video.images import read_image

N = 3


def run_peer(peer: str, frames: Image, s: int) -> tuple[float, Image]:
    with TemporaryDirectory() as scratch:
        raw, picture = Path(scratch, "frames.rgb"), Path(scratch, "background.png")
        frames.tofile(raw)
        command = [peer, raw, frames.shape[2], frames.shape[1], N, s, picture]
        seconds = float(subprocess.check_output([str(part) for part in command]))
        return seconds, read_image(Location.parse(str(picture)))
