"""Longer, larger and smaller videos, made from the given one."""

from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2

from benchmarks.measuring import Inputs
from labgen_ray.core.frames import Shot
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile
from labgen_ray.video.writer import write_video

RATE = 25


def given_video(inputs: Inputs) -> VideoFile:
    return VideoFile(Location.parse(inputs.need("video")))


def resized(video: VideoFile, file: Path, size: tuple[int, int], length: int) -> VideoFile:
    """Its first frames, at a width and height."""
    location = Location.parse(str(file))
    write_video(
        location,
        (Shot(cv2.resize(shot.pixels, size), shot.number) for shot in islice(video.shots(), length)),
        Fraction(RATE),
    )
    return VideoFile(location)


def looped(video: VideoFile, file: Path, length: int) -> VideoFile:
    """About `length` frames of H.264. It is encoded once per folder, and the packets are repeated."""
    once = file.with_name("once.mp4")
    if not once.exists():
        with av.open(once, "w") as container:
            encoder = container.add_stream("libx264", rate=RATE, options={"preset": "veryfast"})
            encoder.codec_context.height, encoder.codec_context.width = next(iter(video)).shape[:2]
            for frame in video:
                container.mux(encoder.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
            container.mux(encoder.encode())
    return repeated(once, file, round(length / VideoFile(Location.parse(str(once))).estimate_length()))


def repeated(once: Path, file: Path, laps: int) -> VideoFile:
    with av.open(once) as source, av.open(file, "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        for lap in range(laps):
            source.seek(0)
            for packet in source.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    shift = lap * (original.duration or 0)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)
    return VideoFile(Location.parse(str(file)))
