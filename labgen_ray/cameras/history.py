"""A camera's events: each begins in a period, and holds until one shows that it is over."""

from collections.abc import Callable

import cv2

from labgen_ray.cameras.state import CameraEvent, Health, Kind, Ledger
from labgen_ray.core.arrays import Image
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, shrink, stretch
from labgen_ray.storage.location import Location
from labgen_ray.video.images import write_image

MOST_ENDED = 50
"""Events that stay in the state."""
OUTLINE = (255, 190, 0)
"""The colour of a change's box."""


class History:
    def __init__(self, health: Health, folder: Location) -> None:
        self._health, self._folder = health, folder

    def holding(self, kind: Kind | None = None) -> list[CameraEvent]:
        return [event for event in self._health.events if not event.ended and kind in (None, event.kind)]

    def set(
        self,
        kind: Kind,
        period: str,
        detail: str | None,
        pictures: Callable[[], tuple[Image, Image] | None] = lambda: None,
    ) -> None:
        """For a kind of which there is one at a time. It holds if there is a `detail`."""
        if detail is None:
            for event in self.holding(kind):
                self.end(event, period)
        elif held := self.holding(kind):
            held[0].detail = detail
        else:
            self.illustrate(self.begin(kind, period, detail), pictures())

    def begin(self, kind: Kind, period: str, detail: str) -> CameraEvent:
        number = 1 + max((one.number for one in self._health.events if one.began == period), default=0)
        self._health.events.append(
            event := CameraEvent(kind=kind, began=period, number=number, detail=detail)
        )
        return event

    def end(self, event: CameraEvent, period: str, outcome: str = "") -> None:
        """What a period's first files showed, and the whole of it does not, never was."""
        event.ended, event.outcome = period, outcome
        if not event.is_sure or (event.began == period and not outcome):
            self._health.events.remove(event)

    def illustrate(self, event: CameraEvent, pictures: tuple[Image, Image] | None) -> None:
        if pictures is None:
            return
        before, after = pictures
        for name, picture in {
            "before": stretch(before, (after.shape[0], after.shape[1])),
            "after": after,
        }.items():
            view = shrink(picture, VIEW_PIXELS).copy()
            if event.box:
                left, top, width, height = (round(value * len(view) / len(after)) for value in event.box)
                cv2.rectangle(view, (left - 3, top - 3, width + 6, height + 6), OUTLINE, 2)
            write_image(self._folder / f"{event.folder}/views/{name}.jpg", view)
        write_image(self._folder / f"{event.folder}/views/thumbnail.jpg", shrink(view, THUMBNAIL_PIXELS))
        event.has_pictures = True

    def shelve(self, ledger: Ledger) -> None:
        """So that the state does not grow with the years."""
        for event in [one for one in self._health.events if one.ended][:-MOST_ENDED]:
            ledger.shelve(event)
            self._health.events.remove(event)
