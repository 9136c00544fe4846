"""Video files as frames. Unless told otherwise, a cut file is an error, not a shorter video."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, dropwhile, islice, takewhile
from typing import NamedTuple

from labgen_ray.core.arrays import Image, Shape, shape_of
from labgen_ray.core.frames import FrameSource, Place, Shot, evenly_spaced, of_one_size
from labgen_ray.core.hosts import read_ahead
from labgen_ray.storage.location import Location
from labgen_ray.video import seeking
from labgen_ray.video.decoding import Decoded, decode
from labgen_ray.video.demuxer import Demuxer, Gap, open_demuxer
from labgen_ray.video.display import Display, holds_measurements
from labgen_ray.video.hdr import HLG, PQ
from labgen_ray.video.losses import Losses
from labgen_ray.video.primaries import profile_of
from labgen_ray.video.seeking import STRIDE, Census

VIDEO_SUFFIXES = {
    *(".264", ".265", ".3g2", ".3gp", ".asf", ".avc", ".avi", ".dav", ".divx", ".dv", ".f4v", ".flv"),
    *(".gif", ".h264", ".h265", ".hevc", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mj2", ".mjpeg"),
    *(".mjpg", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".qt"),
    *(".rm", ".rmvb", ".tod", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
READ_AHEAD = 4
DENSE = 4
"""Where samples are more strides apart, threads would mostly decode frames that the next seek drops."""


def is_video(file: Location) -> bool:
    return file.suffix in VIDEO_SUFFIXES


class _Header(NamedTuple):
    frames: float
    rate: Fraction
    is_rate_guessed: bool
    pixel_aspect: Fraction
    colours: tuple[int, int]
    """The primaries and the transfer function."""


@dataclass(frozen=True)
class VideoFile(FrameSource):
    """Every `step`-th frame from `start` seconds of playing up to, but without, `end`."""

    file: Location
    accept_truncated: bool = False
    start: float = 0
    end: float = math.inf
    step: int = 1
    threads: int = 1
    fps: float | None = None
    """In place of its own times."""

    def __iter__(self) -> Iterator[Image]:
        return (shot.pixels for shot in self.shots(numbered=False))

    def shots(self, *, numbered: bool = True) -> Iterator[Shot]:
        """Their true numbers can cost reading the file up to `start`."""
        return self._shown(self._ahead(self._frames()), numbered=numbered)

    def sample(self, count: int) -> Iterator[Image]:
        """Evenly spaced frames of a short file; of a long one, frames at or just after key frames."""
        return (shot.pixels for shot in self.sample_shots(count))

    def sample_shots(self, count: int) -> Iterator[Shot]:
        return self._shown(self._ahead(self._sample(count)))

    def frame_at(self, place: Place) -> Image | None:
        """Also outside the part that is read."""
        if isinstance(place, int):
            if not len(found := self._census.times[self._census.numbers == place]):
                return None
            place = float(found[0])
        rest = replace(self, start=max(0, round(place - 1e-6, 9)), end=math.inf)
        return next((shot.pixels for one in islice(rest._frames(), 1) for shot in rest._shown([one])), None)

    def is_for_display(self) -> bool:
        return not any(holds_measurements(one.frame) for one in islice(self._frames(), 1))

    def notes(self) -> list[str]:
        return self._losses.notes()

    def estimate_length(self) -> int:
        whole, rate = self._header.frames, self.rate()
        if not whole:
            return self._counted_length()
        return math.ceil(max(0, min(whole, self.end * rate) - self.start * rate) / self.step)

    def checked_length(self) -> int:
        """Still an estimate, but not from a header that pauses or joins have made meaningless."""
        return self.estimate_length() if self._even_end else self._counted_length()

    @cached_property
    def length(self) -> int:
        """Exact, at the cost of reading the whole file."""
        return sum(1 for _ in self._frames()) if self._is_excerpt else self._counted_length()

    def duration(self) -> float:
        """Up to `end`. A cut file fails here."""
        return self._even_end or self._counted_end()

    def rate(self) -> Fraction:
        """The file's mean frames per second."""
        return self._header.rate

    def has_times(self) -> bool:
        return not self._header.is_rate_guessed

    def profile(self) -> bytes:
        """For a picture made of its frames."""
        primaries, transfer = self._header.colours
        return b"" if transfer in (PQ, HLG) else profile_of(primaries, transfer)

    def number_at(self, time: float) -> int:
        with self._open() as video:
            return seeking.number_at(video, time)

    def stored_shape(self) -> Shape:
        """Upright, but before its pixels are made square."""
        display = Display(str(self.file), Fraction(1))
        return next((shape_of(display.show(one.frame)) for one in self._frames()), (0, 0))

    @contextmanager
    def _open(self) -> Iterator[Demuxer]:
        with open_demuxer(self.file, self._losses, self.fps) as video:
            codec = video.stream.codec_context
            if codec.name == "h264" and "444" in (codec.pix_fmt or ""):
                codec.options |= self._x264_build
            yield video

    @cached_property
    def _x264_build(self) -> dict[str, str]:
        """Before 151, x264 wrote 4:4:4 its own way. Only the first packet says so, and a seek skips that."""
        with open_demuxer(self.file, Losses(accept_any=True), self.fps) as video:
            first = next((bytes(one) for one in video.packets() if not isinstance(one, Gap)), b"")
        found = re.search(rb"x264 - core (\d+)", first)
        return {"x264_build": found[1].decode()} if found else {}

    @property
    def _is_excerpt(self) -> bool:
        return bool(self.start) or self.end < math.inf

    @cached_property
    def _losses(self) -> Losses:
        return Losses(self.accept_truncated)

    @cached_property
    def _header(self) -> _Header:
        with self._open() as video:
            colours = video.stream.codec_context.color_primaries, video.stream.codec_context.color_trc
            return _Header(
                video.expected_frames, video.rate, video.is_rate_guessed, video.pixel_aspect, colours
            )

    @cached_property
    def _census(self) -> Census:
        with self._open() as video:
            return Census.of(video)

    def _counted_length(self) -> int:
        return math.ceil(len(self._places()) / self.step)

    def _counted_end(self) -> float:
        return min(self.end, self._census.times.max(initial=0) + float(1 / self.rate()))

    def _places(self) -> range:
        return self._census.between(self.start or -math.inf, self.end)

    @cached_property
    def _indexed_end(self) -> float | None:
        with self._open() as video:
            return seeking.even_end(video, self.end)

    @cached_property
    def _even_end(self) -> float | None:
        """None unless the file's own times run evenly up to there."""
        if self._indexed_end or not self._census.is_even:
            return self._indexed_end
        return self._counted_end()

    def _frames(self) -> Iterator[Decoded]:
        with self._open() as video:
            self._use_threads(video)
            frames = self._from_start(video) if self.start else decode(video, video.packets())
            read = 0
            for read, one in enumerate(takewhile(lambda one: one.time < self.end, frames), 1):
                if (read - 1) % self.step == 0:
                    yield one
            video.judge_losses(read + video.lost)

    def _use_threads(self, video: Demuxer) -> None:
        codec = video.stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", self.threads

    def _ahead(self, frames: Iterator[Decoded]) -> Iterator[Decoded]:
        return read_ahead(frames, READ_AHEAD) if self.threads > 1 else frames

    def _from_start(self, video: Demuxer) -> Iterator[Decoded]:
        if self._indexed_end:
            with self._open() as lookahead:
                if (entry := seeking.entry_for(lookahead, self.start)) is not None:
                    video.seek(entry)
        return dropwhile(lambda one: round(one.time, 9) < self.start, seeking.decode_from(video, self.start))

    def _sample(self, count: int) -> Iterator[Decoded]:
        many, length = count * STRIDE, self.checked_length()
        span = (self._even_end or 0) - self.start
        if length <= many or (self._even_end and span * self.rate() <= many * self.step):
            wanted = set(evenly_spaced(self.length, count))
            yield from (one for t, one in enumerate(self._frames()) if t in wanted)
            return
        with self._open() as lookahead:
            # Without an index, a seek goes on to the next key frame, and there may be none.
            is_seekable = (
                span > 0 and seeking.key_frame_from(lookahead, self.start + span * 3 / 4) is not None
            )
        with self._open() as video:
            if length <= DENSE * many:
                self._use_threads(video)
            if is_seekable:
                yield from seeking.sample_by_time(video, self.start, self.start + span, count)
            else:
                yield from seeking.sample_by_count(video, self._census, self._places(), count)
            video.judge_losses(length * self.step if is_seekable else len(self._census.times) + video.lost)

    def _shown(self, frames: Iterable[Decoded], *, numbered: bool = False) -> Iterator[Shot]:
        display = Display(name := str(self.file), self._header.pixel_aspect)

        def shots() -> Iterator[tuple[str, Shot]]:
            remaining = iter(frames)
            for first in islice(remaining, 1):
                skipped = self.number_at(first.time) - 1 - first.index if self.start and numbered else 0
                origin = first.time if self.start else 0
                for one in chain([first], remaining):
                    shot = Shot(display.show(one.frame), 1 + skipped + one.index, one.time - origin, one.time)
                    yield f"the frame at {one.time:.1f} s of {name}", shot

        excerpt = f", from {self.start:g} s to {self.end:g} s," if self._is_excerpt else ""
        return of_one_size(shots(), name + excerpt)
