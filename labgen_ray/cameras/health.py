"""Judging each new picture of a camera against its reference view."""

import math
from collections.abc import Callable

import numpy as np

from labgen_ray.cameras.history import History
from labgen_ray.cameras.lasting import LastingChanges
from labgen_ray.cameras.looks import Looks, Sight
from labgen_ray.cameras.measures import detail
from labgen_ray.cameras.periods import Made
from labgen_ray.cameras.state import Change, Health, Ledger
from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.frames import size_text
from labgen_ray.registration.pose import IDENTITY, moved, travel
from labgen_ray.storage.location import Location

BUMP_PIXELS = 1.5
"""From which a camera has moved."""
BLURRED_PIXELS, SHARP_PIXELS = 1.6, 1.2
"""The blur from which a lens is out of focus, and that below which it is sharp again."""
PLAIN = 0.45
"""The share of the reference's detail below which a lens may be covered."""
ELSEWHERE = "it shows another view"


class Watch:
    def __init__(self, health: Health, folder: Location) -> None:
        self._health, self._looks, self._history = health, Looks(health, folder), History(health, folder)
        self._changes = LastingChanges(health, self._looks, self._history)

    def judge(self, period: str, made: Made, flaw: str) -> Change | None:
        """Periods come in order, and the latest may come again. Only a good picture is measured."""
        self._health.judged, history = period, self._history
        picture, is_frozen = made.shown, made.is_frozen
        history.set("no readable footage", period, "" if picture is None else None)
        if picture is None:
            return None
        sight = Sight(period, picture, made.frames)

        def pictures() -> tuple[Image, Image] | None:
            return next(
                ((self._looks.picture_of(look), picture) for look in self._looks.nearest(sight)), None
            )

        history.set("covered", period, flaw or None, pictures)
        history.set(
            "frozen", period, "its frames are all the same" if is_frozen and not flaw else None, pictures
        )
        self._health.was_live |= not (flaw or is_frozen)
        if flaw:
            return None
        was = self._health.shape or shape_of(picture)
        if was != shape_of(picture):
            self.accept(period, "the resolution changed")
            history.begin("new resolution", period, f"from {size_text(was)} to {size_text(picture.shape)}")
        for event in history.holding("new resolution"):
            if event.began < period:
                history.end(event, period)
        self._health.shape = shape_of(picture)
        return self._measure(sight, pictures, is_one_frame=is_frozen and self._health.was_live)

    def seems_covered(self, period: str, picture: Image) -> bool:
        """It has far less detail than the reference, and no sign of the same view."""
        if shape_of(picture) != self._health.shape or not (
            looks := self._looks.nearest(sight := Sight(period, picture))
        ):
            return False
        is_plain = detail(picture) < PLAIN * detail(self._looks.picture_of(looks[0]))
        return is_plain and self._looks.pose_of(sight, looks) is None

    def accept(self, period: str, outcome: str = "accepted") -> None:
        """The next picture becomes the reference view."""
        for event in self._history.holding():
            if event.kind in ("moved", "out of focus", "changed", "new resolution"):
                self._history.end(event, period, outcome)
        self._looks.drop(lambda look: True)
        self._health.pose, self._health.last_in = IDENTITY.ravel().tolist(), {}

    def start_from(self, period: str, picture: Image) -> None:
        """A good picture, as the reference view."""
        self._health.shape, self._health.judged = shape_of(picture), max(period, self._health.judged)
        self._measure(Sight(period, picture), lambda: None)

    def shelve(self, ledger: Ledger) -> None:
        self._history.shelve(ledger)

    def tidy(self) -> None:
        self._looks.tidy()

    def _measure(
        self, sight: Sight, pictures: Callable[[], tuple[Image, Image] | None], *, is_one_frame: bool = False
    ) -> Change:
        health, history, period = self._health, self._history, sight.period
        nearest, alike = self._looks.nearest(sight), self._looks.alike(sight)
        change, last = Change(), np.reshape(health.pose, (3, 3))
        pose = self._looks.pose_of(sight, nearest) if nearest else None
        if alike:
            change.blur = math.sqrt(max(0, sight.as_look.blur**2 - max(look.blur for look in alike) ** 2))
        is_blurred = (change.blur or 0) >= (
            SHARP_PIXELS if history.holding("out of focus") else BLURRED_PIXELS
        )
        if pose is None and alike and not is_blurred:
            history.set("moved", period, ELSEWHERE, pictures)
            return Change()
        # A blur or another lighting shifts corners a little.
        zoom, is_exact = len(sight.picture) / len(sight.small), bool(alike) and not is_blurred
        step = 0 if pose is None else zoom * travel(pose @ np.linalg.inv(last), shape_of(sight.small))
        if pose is None or (not is_exact and step < 2 * BUMP_PIXELS):
            pose, step = last, 0
        health.pose = pose.ravel().tolist()
        if nearest:
            history.set("moved", period, self._movement(pose, sight, change), pictures)
        if alike and not (is_blurred and step >= BUMP_PIXELS):  # a picture of two poses is blurred too
            history.set(
                "out of focus",
                period,
                f"blurred by {change.blur:.1f} pixels" if is_blurred else None,
                pictures,
            )
        if is_blurred or history.holding("out of focus") or is_one_frame:  # which shows whoever was passing
            return change
        change.changed_area = self._changes.follow(sight, pose)
        self._looks.learn(sight, pose, self._changes.needs_looks_until())
        return change

    def _movement(
        self,
        pose: Array,
        sight: Sight,
        change: Change,
        *,
        back_pixels: float = 1.0,
        least_turn: float = 0.3,
        least_zoom: float = 0.008,
    ) -> str | None:
        """It also fills in the `change`.

        back_pixels: within which a camera that was moved is back.
        least_turn: degrees that are worth telling.
        least_zoom: the share that is.
        """
        shape, zoom = shape_of(sight.small), len(sight.picture) / len(sight.small)
        centre = (np.array(shape[::-1]) - 1) / 2
        here, right, below = moved(centre + np.array([[0.0, 0], [1, 0], [0, 1]]), pose)
        (a, c), (b, d) = right - here, below - here
        change.shift_x, change.shift_y = (zoom * (here - centre)).round(2).tolist()
        change.turn, change.zoom = (
            round(math.degrees(math.atan2(c - b, a + d)), 2),
            round(math.sqrt(abs(a * d - b * c)), 4),
        )
        if zoom * travel(pose, shape) < (back_pixels if self._history.holding("moved") else BUMP_PIXELS):
            return None
        shift = math.hypot(change.shift_x, change.shift_y)
        ways = {
            f"turned by {change.turn:+.1f}°": abs(change.turn) >= least_turn,
            f"zoomed by {change.zoom - 1:+.1%}": abs(change.zoom - 1) >= least_zoom,
        }
        told = [text for text, holds in ways.items() if holds]
        return ", ".join([f"bumped by {shift:.1f} pixels"] * (shift >= back_pixels or not told) + told)
