"""Writing all that was asked for, in one pass over a video's moments."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.core.hosts import read_ahead
from labgen_ray.core.pictures import resized_plane
from labgen_ray.datasets.claims import Claims, labelled_shape
from labgen_ray.datasets.mask_output import MASK, MATTE, Reel
from labgen_ray.detection.detector import Detector
from labgen_ray.detection.moments import Moment
from labgen_ray.motion.overlay import overlaid_shots
from labgen_ray.motion.settings import MotionFiles
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.tracking.doubts import identity_notes
from labgen_ray.tracking.events import Event, events_of
from labgen_ray.tracking.summary import summary_of
from labgen_ray.tracking.tracks import Ledger, Tracks
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.writer import ALPHA_FORMATS, VIDEO_FORMATS, writing_bytes

TABLE_FORMATS = (".csv", ".parquet")


@dataclass(frozen=True)
class Found:
    tracks: Tracks
    detector: Detector
    video: OpenVideo

    @cached_property
    def events(self) -> list[Event]:
        return events_of(self.tracks, self.detector.ground.zones)

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        return summary_of(self.tracks, self.video.setup, self.detector.ground.zones)


@dataclass(frozen=True)
class Outputs:
    objects: Sequence[Location] = ()
    events: Location | None = None
    summary: Location | None = None
    overlay: Reel | None = None
    erased: Reel | None = None
    masks: Reel | None = None
    mattes: Reel | None = None

    @classmethod
    def claim(cls, files: MotionFiles, claims: Claims) -> Outputs:
        return cls(
            [claims.file(files.objects, (*TABLE_FORMATS, ".txt"))] if files.objects else [],
            claims.file(files.events, TABLE_FORMATS) if files.events else None,
            claims.file(files.summary, TABLE_FORMATS) if files.summary else None,
            Reel(claims.file(files.overlay, VIDEO_FORMATS)) if files.overlay else None,
            Reel(claims.file(files.erase, VIDEO_FORMATS)) if files.erase else None,
            claims.sequence(files.foreground, VIDEO_FORMATS, MASK) if files.foreground else None,
            claims.sequence(files.matte, ALPHA_FORMATS, MATTE) if files.matte else None,
        )

    @property
    def need_objects(self) -> bool:
        return bool(self.objects or self.events or self.summary or self.overlay)

    def bytes_needed(self, shape: Shape) -> int:
        reels = ((self.masks, 1), (self.erased, 3), (self.mattes, 4), (self.overlay, 3))
        return sum(writing_bytes(reel.place, math.prod(shape), channels) for reel, channels in reels if reel)

    def save(
        self, moments: Iterable[Moment], video: OpenVideo, detector: Detector, delivery: Delivery
    ) -> Found:
        from labgen_ray.motion import tables  # it is imported late, since pyarrow takes memory

        ledger = Ledger(keeps_outlines=bool(self.overlay))
        with closing(self._filmed(moments, video, delivery)) as filmed:
            found = Found(tracks := detector.tracks(filmed, ledger), detector, video)
        if tracks.count or self.summary:
            detector.notes += identity_notes(tracks)
        for file in self.objects:
            tables.write_objects(file, tracks, delivery)
        if self.events:
            tables.write_events(
                self.events,
                found.events,
                delivery,
                kinds=bool(detector.kinds),
                zones=bool(detector.ground.zones),
            )
        if self.summary:
            tables.write_summary(self.summary, found.summary, delivery)
        if self.overlay:
            with self.overlay.writer(video.playing_rate(), delivery) as add:
                for shot in read_ahead(overlaid_shots(video, tracks, ledger, detector.ground), 4):
                    add(shot)
        return found

    def _filmed(self, moments: Iterable[Moment], video: OpenVideo, delivery: Delivery) -> Generator[Moment]:
        mask_shape = (self.masks and labelled_shape(video)) or video.shape()
        makers: list[tuple[Reel | None, Callable[[Moment], Array]]] = [
            (self.masks, lambda moment: resized_plane(moment.mask, mask_shape)),
            (self.erased, Moment.erased),
            (self.mattes, Moment.matte),
        ]
        with ExitStack() as opened:
            reels = [
                (opened.enter_context(reel.writer(video.playing_rate(), delivery)), make)
                for reel, make in makers
                if reel
            ]
            for moment in moments:
                for add, make in reels:
                    add(replace(moment.detection.shot, pixels=make(moment)))
                yield moment
