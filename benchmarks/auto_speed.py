"""Time `auto` beside a LaBGen-P peer, and on an hour of video beside six minutes of it.

`benchmarks.selection_speed` describes the peer. The long videos are the given one, looped, in H.264.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks.selection_speed import run_peer
from labgen_ray.auto.method import auto
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.priors_file import universal_priors
from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import DinoSettings

RATE, PEER_S = 25, 90


def loop_video(video: VideoFile, file: Path, minutes: int) -> None:
    """Encode once, and repeat the packets."""
    once = file.with_name("once.mp4")
    if not once.exists():
        with av.open(once, "w") as container:
            encoder = container.add_stream("libx264", rate=RATE, options={"preset": "veryfast"})
            encoder.height, encoder.width = next(iter(video)).shape[:2]
            for frame in video:
                container.mux(encoder.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
            container.mux(encoder.encode())
    with av.open(once) as source, av.open(file, "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        for lap in range(round(60 * minutes * RATE / original.frames)):
            source.seek(0)
            for packet in source.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    shift = lap * (original.duration or 0)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)


def _run(path: str) -> tuple[float, float]:
    start = time.perf_counter()
    segmenter = Segmenter.in_process(DinoSettings())
    auto(VideoFile(Location.parse(path)), segmenter, TilePool(), universal=universal_priors("dino"))
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return time.perf_counter() - start, int(peak.split()[1]) * 1024 / 1e9


def run_auto(path: str) -> tuple[float, float]:
    """Seconds and peak GB in a fresh process, with loading torch and the model, and decoding."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_run, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("--peer")
    options = parser.parse_args()
    video = VideoFile(Location.parse(options.video))
    run_auto(options.video)  # compiles

    print("| Measure | | | Ratio | Target |\n" + "|---" * 5 + "|")

    def row(name: str, first: float, second: float, unit: str, target: float) -> None:
        print(f"| {name} | {first:.3g} {unit} | {second:.3g} {unit} | {first / second:.2f} | ≤ {target} |")

    if options.peer:
        theirs, _ = run_peer(options.peer, np.stack(list(video)), PEER_S)
        row(f"`auto` against the peer at S={PEER_S}", run_auto(options.video)[0], theirs, "s", 1)
    with TemporaryDirectory() as scratch:
        files = {minutes: Path(scratch, f"{minutes}.mp4") for minutes in (60, 6)}
        for minutes, file in files.items():
            loop_video(video, file, minutes)
        hour, short = (run_auto(str(file)) for file in files.values())
    row("An hour against six minutes: time", hour[0], short[0], "s", 2)
    row("The same: peak memory", hour[1], short[1], "GB", 1.3)


if __name__ == "__main__":
    main()
