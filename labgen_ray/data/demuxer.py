"""An open video file: its packets, checked for damage, and the ways to move through it."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, groupby
from typing import Any

import av
from av.container import InputContainer

from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError
from labgen_ray.frames import check_size

END_SLACK_SECONDS = 0.5
"""How far before its declared end a whole file may stop: the last packet does not always say its length."""
STRIDE = 8
"""Frames decoded per sample of a long video, where several samples follow one key frame."""
MAX_EARLINESS = 1 / 32
"""The share of the video by which a sample may come before its turn, to be near a key frame."""
RUN_UPS = (0, 2, 15)
"""Seconds before a start at which to look for its key frame."""
DEFAULT_RATE = Fraction(25)
_ACCEPTING = "--accept-truncated, or dataset.accept_truncated=true in a job, uses the readable part"


@contextmanager
def open_video(file: Location, accept_truncated: bool) -> Iterator["Demuxer"]:
    try:
        # A file object keeps FFmpeg from reading the name as a URL; the empty whitelist keeps a
        # playlist that poses as a video from opening anything else.
        with file.open() as opened:
            if not (header := opened.read(8)):
                raise VideoError(f"{file} is not a readable video: it is empty")
            is_cut_avi = (
                header.startswith(b"RIFF")
                and opened.seek(0, io.SEEK_END) - 8 < int.from_bytes(header[4:], "little", signed=True) - 1
            )
            opened.seek(0)
            with av.open(
                opened, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore"
            ) as container:
                stream = container.streams.best("video")
                # FFmpeg would draw a text file, and take an audio file's cover for a video.
                if (
                    not isinstance(stream, av.VideoStream)
                    or container.format.name == "tty"
                    or stream.disposition & av.stream.Disposition.attached_pic
                ):
                    raise VideoError(f"{file} has no video track")
                if stream.codec_context is None:
                    raise VideoError(f"{file} is not a readable video: its codec is unknown")
                check_size((stream.height, stream.width), str(file))
                yield Demuxer(file, container, stream, accept_truncated, is_cut_avi)
    except (av.FFmpegError, OSError) as error:
        raise VideoError(f"{file} is not a readable video: {error.strerror or error}") from error


@dataclass(frozen=True)
class Demuxer:
    """Times are seconds from the first frame."""

    file: Location
    container: InputContainer
    stream: av.VideoStream
    accept_truncated: bool
    lacks_declared_bytes: bool

    @property
    def rate(self) -> Fraction:
        average = self.stream.average_rate if self.container.duration else None  # made up for a raw stream
        return average or self.stream.guessed_rate or DEFAULT_RATE

    @property
    def duration(self) -> float:
        """By the header; 0 if it does not say."""
        return (
            float((self.stream.duration or 0) * self._tick) or (self.container.duration or 0) / av.time_base
        )

    @property
    def has_times(self) -> bool:
        return bool(self.duration) and self.stream.start_time is not None

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """The video's packets from here on."""
        reached, problem = Fraction(0), None
        for packet in self.container.demux():
            if packet.pts is not None and packet.time_base is not None:
                reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
            if packet.stream.index == self.stream.index and packet.size:
                if packet.is_corrupt:
                    problem = f"is cut short or damaged at {float(reached):.1f} s"
                    break
                yield packet
        declared = self._declared_seconds()
        if not problem and reached < declared - min(END_SLACK_SECONDS, declared / 4):
            problem = f"is cut short: it ends before its declared {declared:.1f} s"
        if not problem and self.lacks_declared_bytes:
            problem = "is cut short: it is smaller than its header declares"
        if problem and not self.accept_truncated:
            raise VideoError(f"{self.file} {problem}. {_ACCEPTING}")

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """From here on, each with its time. A raw stream has none, so its frames are counted."""
        for index, frame in zip(count(), self._decode()):
            yield float(index / self.rate) if frame.pts is None else self._time(frame.pts), frame

    def find_end(self) -> float:
        """Whatever the header says. A cut file fails here."""
        if not self.accept_truncated:
            self.seek(self.duration)
        last = max((self._time(p.pts) for p in self.packets() if p.pts is not None), default=self.duration)
        return last + float(1 / self.rate)

    def seek(self, time: float) -> None:
        self.container.seek((self.stream.start_time or 0) + math.floor(time / self._tick), stream=self.stream)

    def key_frame_from(self, time: float) -> float | None:
        """Where decoding resumes after a seek. Without an index, that is the next key frame, if any."""
        if not self.has_times:
            return None
        self.seek(time)
        return next((self._time(p.pts) for p in self.packets() if p.is_keyframe and p.pts is not None), None)

    def entry_for(self, start: float) -> float | None:
        """A time to seek to that misses no frame from `start` on; None means the file's beginning."""
        for time in (start - run_up for run_up in RUN_UPS if run_up < start):
            if (key := self.key_frame_from(time)) is not None and key <= start:
                return time
        return None

    def seek_through(self, start: float, end: float, samples: int) -> Iterator[av.VideoFrame]:
        """Frames at or just after key frames, spread from `start` to `end`."""

        def landing(time: float) -> int | None:
            self.seek(time)
            return next((packet.pos for packet in self.packets()), None)

        targets = [start + (end - start) * index / samples for index in range(samples)]
        latest = -math.inf
        for group in [list(group) for _, group in groupby(targets, landing)]:
            self.seek(group[0])
            skipped = STRIDE
            for time, frame in self.frames():
                skipped += 1
                if time >= end:
                    return
                earliest = max(start, group[0] - (end - start) * MAX_EARLINESS)
                if time > latest and time >= earliest and (skipped >= STRIDE or time >= group[0]):
                    yield frame
                    latest, skipped = time, 0
                    del group[0]
                    if not group:
                        break

    def _decode(self) -> Iterator[av.VideoFrame]:
        for packet in self.packets():
            yield from self.stream.decode(packet)
        yield from self.stream.decode(None)

    @property
    def _tick(self) -> Fraction:
        return self.stream.time_base or 1 / self.rate

    def _time(self, stamp: int) -> float:
        return float((stamp - (self.stream.start_time or 0)) * self._tick)

    def _declared_seconds(self) -> float:
        """The length that the header promises, or 0 for formats where FFmpeg only guesses one."""
        is_declared = {"matroska", "mp4"} & set(self.container.format.name.split(","))
        return (self.container.duration or 0) / av.time_base if is_declared else 0
