"""An open video file: what its header says, and its sound packets on one running clock."""

import io
import math
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer

from labgen_ray.core.frames import DEFAULT_RATE, check_size
from labgen_ray.errors import StorageError, VideoError
from labgen_ray.storage.location import Location, explained
from labgen_ray.video.losses import Losses

type Packet = av.Packet[Any]

END_SLACK_SECONDS = 0.5
"""How far before its declared end a whole file may stop: the last packet does not always say its length."""
JUMP_SECONDS, REORDERED_FRAMES = 10, 32
"""A broadcast stream's clock has been reset if it leaps by more than both, as FFmpeg's players assume."""
_OPENINGS = {
    "mp4": rb"\0\0\0.ftyp",
    "matroska": rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86\x81\x01",
    "flv": rb"FLV\x01.\0\0\0\x09",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
}
"""How files of these formats begin. FFmpeg may stop at the end of the first, where several were joined."""
_SEARCHED_BYTES = 1 << 20
# The empty whitelist keeps a playlist that poses as a video from opening anything else.
_OPTIONS = {"protocol_whitelist": "none", "merge_pmt_versions": "1"}


@dataclass(frozen=True)
class Gap:
    """Packets that were left out. Decoding starts afresh after it."""

    packets: int


class _GuardedFile:
    """Keeps a failure out of FFmpeg's callbacks, which would print it and take it for damage."""

    def __init__(self, file: BinaryIO, place: Location) -> None:
        self.name, self.seek, self.tell = place.name, file.seek, file.tell
        self.failures: list[BaseException] = []
        next(reads := _reads(file, place, self.failures))
        self.read = reads.send


def _reads(file: BinaryIO, place: Location, failures: list[BaseException]) -> Generator[bytes, int]:
    """A generator resumes within its `try`. A function would hear Ctrl-C as it is entered, before that."""
    try:
        size = yield b""
        with explained("read", place):
            while True:
                size = yield file.read(size)
    except GeneratorExit:
        raise
    except BaseException as error:
        failures.append(error)
    while True:
        yield b""


@contextmanager
def open_demuxer(file: Location, losses: Losses, fps: float | None = None) -> Iterator[Demuxer]:
    # A file object keeps FFmpeg from reading the name as a URL.
    with file.open() as opened:
        source = cast(BinaryIO, guarded := _GuardedFile(opened, file))
        try:
            if not (header := source.read(8)):
                raise VideoError(f"{file} is not a readable video: it is empty")
            size = source.seek(0, io.SEEK_END)
            is_cut_avi = (
                header[:4] == b"RIFF" and size - 8 < int.from_bytes(header[4:], "little", signed=True) - 1
            )
            source.seek(0)
            with av.open(source, "r", options=_OPTIONS) as container:
                yield Demuxer(file, container, _video_track(file, container), losses, is_cut_avi, fps)
        except StorageError:
            raise
        except (av.FFmpegError, OSError) as error:
            raise VideoError(f"{file} is not a readable video: {error.strerror or error}") from error
        finally:
            if guarded.failures:
                raise guarded.failures[0]


def _video_track(file: Location, container: InputContainer) -> av.VideoStream:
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
    check_size((stream.codec_context.height, stream.codec_context.width), str(file))
    return stream


def _fraction(ratio: Any) -> Fraction:
    """av 19 has a type of its own for these. 0 stands for unknown."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


@dataclass
class Demuxer:
    """Times are seconds of playing from the first frame."""

    file: Location
    container: InputContainer
    stream: av.VideoStream
    losses: Losses
    lacks_declared_bytes: bool
    fps: float | None = None
    """If it is given, the file's times are dropped, and its frames are counted as a raw stream's are."""
    clock_resets: int = 0
    """Among the packets read so far."""
    lost: int = 0
    """Frames, so far."""
    first_loss: float = math.inf

    def __post_init__(self) -> None:
        average = self.stream.average_rate if self.container.duration else None  # made up for a raw stream
        self._own_rate = _fraction(average or self.stream.guessed_rate) or DEFAULT_RATE
        self.rate = Fraction(self.fps or self._own_rate)
        self._tick = _fraction(self.stream.time_base) or 1 / self._own_rate
        self._origin = self.stream.start_time or 0

    @property
    def duration(self) -> float:
        """By the header; 0 if it does not say."""
        return (
            float((self.stream.duration or 0) * self._tick) or (self.container.duration or 0) / av.time_base
        )

    @property
    def has_times(self) -> bool:
        return not self.fps and bool(self.duration) and self.stream.start_time is not None

    @property
    def expected_frames(self) -> float:
        """By the header; 0 if it does not say."""
        return self.stream.frames or self.duration * self._own_rate

    @property
    def is_rate_guessed(self) -> bool:
        is_raw = self.container.format.flags & av.format.Flags.no_timestamps.value
        return bool(is_raw) and not self.stream.codec_context.framerate

    @property
    def pixel_aspect(self) -> Fraction:
        return _fraction(self.stream.sample_aspect_ratio) or Fraction(1)

    @property
    def is_broadcast(self) -> bool:
        """MPEG-TS and its kin: they have no index, and can be cut and joined anywhere."""
        return bool(self.container.format.flags & av.format.Flags.ts_discont.value)

    def time(self, stamp: int) -> float:
        return (stamp - self._origin) * self._tick.numerator / self._tick.denominator

    def seek(self, time: float) -> None:
        self.container.seek(self._origin + math.floor(time / self._tick), stream=self.stream)

    def lose(self, frames: int, time: float) -> None:
        self.lost, self.first_loss = self.lost + frames, min(self.first_loss, max(0, time))

    def judge_losses(self, total: int) -> None:
        """Once the reading is over: until then, the length of a raw or joined stream is unknown."""
        detail = f"the first is at {self.first_loss:.1f} s"
        self.losses.judge(str(self.file), self.lost, max(total, self.lost), detail)

    def packets(self) -> Iterator[Packet | Gap]:
        """From here on. A damaged packet starts a gap, which lasts up to the next key frame."""
        suspects: list[Packet] = []
        skipped = 0
        # A broadcast stream's parser blames the packet before the damaged one.
        doubtful = 1 + self.is_broadcast
        for packet, is_reset in self._on_one_clock():
            if self.fps:
                packet.pts = packet.dts = None
            if skipped and is_reset and skipped <= doubtful and packet.is_keyframe:
                yield from suspects  # a join looks like a loss
                skipped = 0
            elif skipped >= doubtful and packet.is_keyframe and not packet.is_corrupt:
                yield Gap(skipped)
                skipped = 0
            if skipped or packet.is_corrupt:
                suspects = [*suspects, packet][:doubtful] if skipped else [packet]
                skipped += 1
            else:
                yield packet
        if skipped:
            yield Gap(skipped)

    def _on_one_clock(self) -> Iterator[tuple[Packet, bool]]:
        """Where recordings were joined, the times run on. Each packet says whether it follows a join."""
        can_be_joined = self.is_broadcast or self.container.format.name in (
            "matroska,webm",
            "flv",
            "mxf",
            "nut",
        )
        step = max(1, round(1 / self._own_rate / self._tick))
        reordering = REORDERED_FRAMES * step
        leap = max(round(JUMP_SECONDS / self._tick), reordering) if self.is_broadcast else math.inf
        offset, latest = 0, None
        for packet in self._checked_for_a_cut():
            is_reset = False
            if can_be_joined and packet.pts is not None:
                ahead = 0 if latest is None else packet.pts + offset - latest
                if is_reset := not (0 if packet.is_keyframe else -reordering) <= ahead <= leap:
                    offset += step - ahead
                    self.clock_resets += 1
                if offset:
                    packet.pts, packet.dts = packet.pts + offset, None
                latest = packet.pts if latest is None else max(latest, packet.pts)
            yield packet, is_reset

    def _checked_for_a_cut(self) -> Iterator[Packet]:
        reached, place, index = 0.0, 0, self.stream.index
        for packet in self.container.demux():
            if packet.pts is not None and packet.time_base:
                reached = max(reached, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            place = max(place, packet.pos or 0)
            if packet.stream_index == index and packet.size:
                yield packet
        declared = self._declared_seconds()
        if reached < declared - min(END_SLACK_SECONDS, declared / 4):
            problem = f"is cut short: it ends at {reached:.1f} s of its declared {declared:.1f} s"
        elif self.lacks_declared_bytes:
            problem = f"is cut short at {reached:.1f} s: it is smaller than its header declares"
        elif self._begins_again_after(place):
            problem = (
                "holds several recordings, and FFmpeg cannot reach them all: give them as separate files"
            )
        else:
            return
        self.losses.judge_cut(f"{self.file} {problem}")

    def _begins_again_after(self, place: int) -> bool:
        opening = next(
            (_OPENINGS[one] for one in self.container.format.name.split(",") if one in _OPENINGS), b""
        )
        if not (opening and place):
            return False
        with self.file.open() as file, explained("read", self.file):
            file.seek(place)
            block = b""
            while more := file.read(_SEARCHED_BYTES):
                if re.search(opening, block := block[-len(opening) :] + more, re.DOTALL):
                    return True
        return False

    def _declared_seconds(self) -> float:
        """The length that the header promises, or 0 for formats where FFmpeg only guesses one."""
        is_declared = {"matroska", "mp4"} & set(self.container.format.name.split(","))
        return (self.container.duration or 0) / av.time_base if is_declared else 0
