"""A bounded sample of a period's files, as one stream with gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from labgen_ray.cameras.catalogue import Recording
from labgen_ray.core.arrays import Image, Shape
from labgen_ray.core.frames import FrameSource, evenly_spaced
from labgen_ray.core.text import legible
from labgen_ray.errors import StorageError, VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile
from labgen_ray.video.joined import Joined, blaming

MAX_FILES, MAX_FRAMES = 24, 2000
"""That are read of one period, however long it is."""
MAX_FETCHED_BYTES = 16e6
"""A smaller remote file is fetched once; of a larger one, only the parts that are read."""
GAP_SECONDS = 1.5
"""Names give times to the second."""
PRE_RECORDED_SECONDS = 30
"""A recorder that motion sets off repeats up to this much of the file before."""


@dataclass(frozen=True)
class Piece:
    video: VideoFile
    place: int
    """Among the period's files."""
    start: float
    duration: float
    length: int
    shape: Shape

    def is_cut_into(self, later: Recording) -> bool:
        """As when two cameras pass for one."""
        allowed = max(GAP_SECONDS, min(self.duration / 4, PRE_RECORDED_SECONDS))
        return later.start == self.start or self.start + self.duration - later.start > allowed

    def follows(self, other: Piece) -> bool:
        return self.place == other.place + 1 and self.start <= other.start + other.duration + GAP_SECONDS


@dataclass(frozen=True)
class Stream(FrameSource):
    pieces: Sequence[Piece]

    def __iter__(self) -> Iterator[Image]:
        return chain.from_iterable(self.runs())

    def estimate_length(self) -> int:
        return min(MAX_FRAMES, sum(piece.length for piece in self.pieces))

    def sample(self, count: int) -> Iterator[Image]:
        return Joined([piece.video for piece in self.pieces]).sample(count)

    def is_for_display(self) -> bool:
        return self.pieces[0].video.is_for_display()

    def runs(self) -> Iterator[Iterator[Image]]:
        if sum(piece.length for piece in self.pieces) > MAX_FRAMES:
            yield from self._bursts()
            return
        first = 0
        for stop in range(1, len(self.pieces) + 1):
            if stop == len(self.pieces) or not self.pieces[stop].follows(self.pieces[stop - 1]):
                yield iter(Joined([piece.video for piece in self.pieces[first:stop]]))
                first = stop

    def _bursts(self) -> Iterator[Iterator[Image]]:
        burst = MAX_FRAMES // MAX_FILES
        for piece in self.pieces:
            count = max(1, min(MAX_FILES // len(self.pieces), piece.length // burst))
            for index in range(count):
                part = replace(piece.video, start=piece.duration * index / count)
                yield islice(blaming(part, part), burst)


@dataclass
class Sampled:
    pieces: list[Piece] = field(default_factory=list)
    skipped: int = 0
    """Files that were read, and are bad."""
    unavailable: dict[str, StorageError] = field(default_factory=dict)
    """By name."""
    overlapping: int = 0
    """Files in which the next one begins."""


def sample_pieces(recordings: Sequence[Recording], scratch: Location) -> Sampled:
    """Evenly spaced files since the last change of resolution."""
    sampled = Sampled()
    for place in reversed(evenly_spaced(len(recordings), MAX_FILES)):
        try:
            piece = _inspect(recordings[place], place, scratch)
        except VideoError:
            sampled.skipped += 1
        except StorageError as error:
            sampled.unavailable[legible(recordings[place].file.name)] = error
        else:
            if sampled.pieces and piece.shape != sampled.pieces[0].shape:
                break
            sampled.pieces.insert(0, piece)
            sampled.overlapping += any(piece.is_cut_into(one) for one in recordings[place + 1 : place + 2])
    return sampled


def _inspect(recording: Recording, place: int, scratch: Location) -> Piece:
    file = recording.file
    is_small = file.size() <= MAX_FETCHED_BYTES
    if is_small and not file.is_local:
        (file := scratch / f"{place}{file.suffix}").write(recording.file.read())
    video = VideoFile(file)
    shape, duration = video.shape(), video.duration()
    return Piece(
        video, place, recording.start, duration, video.length if is_small else video.checked_length(), shape
    )
