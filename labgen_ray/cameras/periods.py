"""One period's picture, and what is wrong with it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from tempfile import TemporaryDirectory

from labgen_ray.cameras import changes
from labgen_ray.cameras.catalogue import Recording
from labgen_ray.cameras.measures import are_frozen, detail
from labgen_ray.cameras.sampling import Sampled, Stream, sample_pieces
from labgen_ray.cameras.state import Period
from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import Subject, evenly_spaced
from labgen_ray.core.pictures import is_blank, shrink
from labgen_ray.core.text import legible
from labgen_ray.core.tone import fit_tone
from labgen_ray.errors import BadFileError, NoViewError, StorageError, TooFewFramesError
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scene.model import Scene
from labgen_ray.storage.location import Location

FROZEN_FILES, KEPT_FRAMES = 3, 12
"""Files that are compared for a frozen picture, and frames that must bear a change out."""
NO_VIEW, BLANK = "the camera holds no view", "blank or dark picture"


@dataclass(frozen=True)
class Made:
    background: Scene | None
    sampled: Sampled
    is_frozen: bool = False
    frames: Sequence[Image] = ()
    """A few small ones, from all over the period."""
    refusal: str = ""
    """Why the method made nothing of files that it could read."""

    @cached_property
    def shown(self) -> Image | None:
        return None if self.background is None else shown(self.background.picture)

    def facts(
        self,
        stamp: str,
        recordings: Sequence[Recording],
        earlier_detail: float,
        *,
        low: int = 64,
        most_covered: float = 0.5,
        least_detail: float = 0.15,
    ) -> Period:
        """
        low: the level of the confidence map below which a place is covered.
        most_covered: the share of such places that a good picture has.
        least_detail: the share of the earlier detail that it has.
        """
        period = Period(
            stamp=stamp,
            files=len(recordings),
            skipped=self.sampled.skipped,
            unavailable=sorted(self.sampled.unavailable),
            arrived=max(one.arrived for one in recordings),
            ends=[recordings[0].label, recordings[-1].label],
            overlapping=self.sampled.overlapping,
        )
        if self.background is None or (picture := self.shown) is None:
            period.flaw = self.refusal or (
                "files are unavailable" if period.unavailable else "no readable footage"
            )
            return period
        period.detail = detail(picture)
        if self.background.confidence is not None:
            period.low_confidence = float((self.background.confidence < low).mean())
        if is_blank(picture) or period.detail < least_detail * earlier_detail:
            period.flaw = BLANK
        elif (period.low_confidence or 0) > most_covered:
            period.flaw = "scene mostly covered"
        return period


def make_period(method: Method, camera: str, recordings: Sequence[Recording], bench: Workbench) -> Made:
    with TemporaryDirectory() as scratch:
        sampled = sample_pieces(recordings, Location.parse(scratch))
        while pieces := sampled.pieces:
            try:
                background = method.run(Subject(stream := Stream(pieces), camera), bench)
                firsts = [next(iter(pieces[k].video)) for k in evenly_spaced(len(pieces), FROZEN_FILES)]
                frames = [shrink(stream.view(one), changes.PIXELS) for one in stream.sample(KEPT_FRAMES)]
                return Made(background, sampled, are_frozen(list(map(stream.view, firsts))), frames)
            except BadFileError as error:
                sampled.pieces = [piece for piece in pieces if str(piece.video.file) != error.file]
                sampled.skipped += 1
            except TooFewFramesError:
                break
            except NoViewError:
                return Made(None, sampled, refusal=NO_VIEW)
    return Made(None, sampled)


def shown(picture: Image) -> Image:
    """In 8 bits. Noise is not stretched, so that a covered lens stays blank."""
    return fit_tone([picture]).view(picture)


def has_come_back(recordings: Sequence[Recording], names: Sequence[str]) -> bool:
    """Whether the storage now gives any of these files."""
    for recording in (one for one in recordings if legible(one.file.name) in names):
        with suppress(StorageError):
            recording.file.check_readable()
            return True
    return False
