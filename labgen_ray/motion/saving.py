"""Writing all that was asked for, in one pass over a video's moments."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.core.pictures import resized_plane
from labgen_ray.datasets.claims import Claims, labelled_shape
from labgen_ray.datasets.mask_output import MASK, MATTE, Reel
from labgen_ray.detection.kinds import Kinds, rows_of
from labgen_ray.detection.moments import Moment
from labgen_ray.motion.settings import MotionFiles
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.tracking.events import Event, EventFinder, MovingObject
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.writer import ALPHA_FORMATS, VIDEO_FORMATS, writing_bytes

TABLE_FORMATS = (".csv", ".parquet")


@dataclass(frozen=True)
class Outputs:
    objects: Location | None = None
    events: Location | None = None
    erased: Reel | None = None
    masks: Reel | None = None
    mattes: Reel | None = None

    @classmethod
    def claim(cls, files: MotionFiles, claims: Claims) -> Outputs:
        return cls(
            claims.file(files.objects, TABLE_FORMATS) if files.objects else None,
            claims.file(files.events, TABLE_FORMATS) if files.events else None,
            Reel(claims.file(files.erase, VIDEO_FORMATS)) if files.erase else None,
            claims.sequence(files.foreground, VIDEO_FORMATS, MASK) if files.foreground else None,
            claims.sequence(files.matte, ALPHA_FORMATS, MATTE) if files.matte else None,
        )

    @property
    def need_objects(self) -> bool:
        return bool(self.objects or self.events)

    def bytes_needed(self, shape: Shape) -> int:
        reels = ((self.masks, 1), (self.erased, 3), (self.mattes, 4))
        return sum(writing_bytes(reel.place, math.prod(shape), channels) for reel, channels in reels if reel)

    def save(
        self, moments: Iterable[Moment], video: OpenVideo, delivery: Delivery, kinds: Kinds | None
    ) -> list[Event]:
        from labgen_ray.motion.tables import table_writer  # a background alone does without pyarrow

        mask_shape, finder = (self.masks and labelled_shape(video)) or video.shape(), EventFinder()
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
            table = partial(table_writer, delivery=delivery, with_kinds=bool(kinds))
            add_objects = self.objects and opened.enter_context(table(self.objects, "objects", MovingObject))

            def filmed() -> Iterator[Moment]:
                for moment in moments:
                    for add, make in reels:
                        add(replace(moment.detection.shot, pixels=make(moment)))
                    yield moment

            for time, objects in rows_of(filmed(), kinds):
                if add_objects:
                    add_objects(objects)
                finder.add(time, objects)
            events = finder.finish()
            if self.events:
                opened.enter_context(table(self.events, "events", Event))(events)
        return events
