"""Something left behind or taken away, followed from period to period."""

import math

import cv2
import numpy as np

from labgen_ray.cameras import changes
from labgen_ray.cameras.changes import Baseline, ChangedArea, Comparison, compare
from labgen_ray.cameras.history import History
from labgen_ray.cameras.looks import STALE_SECONDS, Looks, Sight
from labgen_ray.cameras.naming import named_time
from labgen_ray.cameras.state import Box, CameraEvent, Health, Look
from labgen_ray.core.arrays import Array, Plane, Shape, Window, shape_of
from labgen_ray.core.pictures import resized_plane, shrink, stretch
from labgen_ray.scene.judge import judge

MARGIN = 3
"""Pixels around a change, for its blurred outline."""
MOST_CHANGES = 12
"""That are followed at once."""
LARGE = 0.2
"""The share of the view from which it is no single thing."""


class LastingChanges:
    def __init__(self, health: Health, looks: Looks, history: History) -> None:
        self._health, self._looks, self._history = health, looks, history

    def needs_looks_until(self) -> str:
        return max((event.clear for event in self._history.holding("changed")), default="")

    def follow(self, sight: Sight, pose: Array) -> float | None:
        """Returns the share of the view that differs, if there is a look in like light to tell by."""
        mode = sight.mode
        earlier = [period for period in self._health.last_in.get(mode, []) if period < sight.period][-1:]
        self._health.last_in[mode] = [*earlier, sight.period]
        self._absorb_old(sight.period)
        held = self._history.holding("changed")
        needed = [self._looks.alike(sight, before) for before in ("~", *{event.clear for event in held})]
        if not (looks := list({look.period: look for some in needed for look in some}.values())):
            return None
        picture = shrink(sight.small, changes.PIXELS)
        baselines = [self._baseline(look, pose, held, sight, shape_of(picture)) for look in looks]
        found = compare(picture, baselines, sight.frames)
        areas = sorted(found.areas, key=lambda area: -area.mask.sum())
        for event in held:
            areas = self._update(event, sight, found, areas, baselines)
        for area in areas[: max(0, MOST_CHANGES - len(self._history.holding("changed")))]:
            event = self._history.begin("changed", sight.period, "")
            event.box, event.is_sure = _box_of(area.mask, shape_of(sight.picture)), False
            event.clear = earlier[0] if earlier else looks[area.baseline].period
            if area.is_steady and not area.may_be_shadow:
                self._confirm(event, sight, area, baselines)
        return float(found.differs.mean())

    def _baseline(
        self, look: Look, pose: Array, held: list[CameraEvent], sight: Sight, shape: Shape
    ) -> Baseline:
        picture, is_seen = self._looks.in_pose(look, pose)
        is_valid = resized_plane(is_seen.view(np.uint8), shape) > 0
        for event in held:
            if look.period > event.clear:
                is_valid[_window(event, sight, shape, MARGIN)] = False
        return Baseline(shrink(picture, changes.PIXELS), is_valid)

    def _update(
        self,
        event: CameraEvent,
        sight: Sight,
        found: Comparison,
        areas: list[ChangedArea],
        baselines: list[Baseline],
        *,
        least_known: float = 0.5,
        still_there: float = 0.08,
        same_place: float = 0.6,
        shadow_seconds: int = 4 * 3600,
    ) -> list[ChangedArea]:
        """Returns the areas that are something else.

        least_known: the share of its box that some earlier picture must show.
        still_there: the share that must differ, for a change to go on.
        same_place: the overlap of its boxes in two periods.
        shadow_seconds: the sun moves a shadow out of that overlap sooner.
        """
        shape = shape_of(found.differs)
        box, around = (_window(event, sight, shape, margin) for margin in (0, MARGIN))
        own = [area for area in areas if area.mask[around].any()]
        others = [area for area in areas if not area.mask[around].any()]
        if found.is_known[box].mean() < least_known:
            return others
        if event.is_sure:
            if found.differs[box].mean() >= still_there:
                event.modes = sorted({*event.modes, sight.mode})
            elif sight.mode in event.modes:  # in another, it may look like its surroundings
                self._history.end(event, sight.period, "as it was" * (event.began < sight.period))
                self._looks.drop(lambda look: look.period > event.clear)
            return others + [area for area in own if area.mask[around].sum() < area.mask.sum() / 3]
        assert event.box
        same = [
            area
            for area in own
            if _overlap(_box_of(area.mask, shape_of(sight.picture)), event.box) >= same_place
        ]
        if not same:
            self._history.end(event, sight.period)
            return areas
        has_lasted = named_time(sight.period) - named_time(event.began) >= shadow_seconds
        if same[0].is_steady and (has_lasted or not same[0].may_be_shadow):
            self._confirm(event, sight, same[0], baselines)
        return others

    def _confirm(
        self, event: CameraEvent, sight: Sight, area: ChangedArea, baselines: list[Baseline]
    ) -> None:
        before = baselines[area.baseline].picture
        in_after, in_before = judge(stretch(shrink(sight.small, changes.PIXELS), shape_of(before)), before)[
            :, area.mask
        ].mean(axis=1)
        share = area.mask.mean()
        what = "scene changed" if share > LARGE else "left behind" if in_after > in_before else "taken away"
        event.is_sure, event.detail = True, f"{what}: {share:.1%} of the view"
        event.modes = [sight.mode]
        self._history.illustrate(event, (before, sight.picture))

    def _absorb_old(self, period: str) -> None:
        for event in self._history.holding("changed"):
            if named_time(period) - named_time(event.began) >= STALE_SECONDS:
                self._history.end(event, period, "it became the scene")
                self._looks.drop(lambda look, event=event: look.period < event.began)  # type: ignore[misc]


def _box_of(mask: Plane, shape: Shape) -> Box:
    """In a picture of this shape."""
    left, top, width, height = (
        round(value * shape[0] / len(mask)) for value in cv2.boundingRect(mask.view(np.uint8))
    )
    return left, top, width, height


def _window(event: CameraEvent, sight: Sight, shape: Shape, margin: int) -> Window:
    assert event.box
    left, top, width, height = (round(value * shape[0] / len(sight.picture)) for value in event.box)
    return np.s_[max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin]


def _overlap(a: Box, b: Box) -> float:
    """Their intersection over their union."""
    shared = math.prod(max(0, min(a[k] + a[k + 2], b[k] + b[k + 2]) - max(a[k], b[k])) for k in (0, 1))
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)
