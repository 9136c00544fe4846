"""The pictures that the report shows of one video. They are drawn as its frames go by."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, resized_plane, shrink
from labgen_ray.detection.moments import Moment
from labgen_ray.report.charts import as_chart, new_figure
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.tracking.events import Event
from labgen_ray.video.images import encode_image

VIEW_FILES = (
    "views/timeline.png",
    *(f"views/{name}.jpg" for name in ("heat", "tracks", "thumbnail", "event#")),
)
MOST_PICTURES, MOST_BARS, MOST_OPEN_TRACKS = 200, 600, 5000
"""Limits on events with a picture, bars of the timeline, and tracks that are drawn at once."""
LONG_UNITS = ("hours", 3600), ("minutes", 60)
"""With their seconds."""
EVENT_PIXELS = 640 * 360
"""Of an event's picture."""
COLOURS = [
    (230, 159, 0),
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (240, 228, 66),
]
"""Okabe and Ito's, which colour-blind readers can tell apart."""


class ReportPictures:
    def __init__(self, scratch: Path) -> None:
        """Each second's busiest frame waits in `scratch`, until the events are known."""
        self._scratch, self._areas, self._times = scratch, array("d"), array("d")
        self._ends: dict[int, tuple[int, int]] = {}
        self.frames = self.tracks = 0
        self.seconds = 0.0

    def watch(self, moments: Iterable[Moment]) -> Iterator[Moment]:
        for _, second in groupby(moments, lambda moment: math.floor(moment.time)):
            busiest = None
            for moment in second:
                self._draw(moment)
                busiest = max(busiest or moment, moment, key=_area)
                yield moment
            if busiest:
                self._keep(busiest)

    def write(self, folder: Location, events: Sequence[Event], delivery: Delivery) -> list[tuple[str, str]]:
        """Returns each picture's file below the folder, and its caption."""
        tracks = cv2.copyTo(self._paths, self._paths.max(axis=2), self._scene.copy())
        delivery.write(folder / "views/timeline.png", self._timeline(events))
        for view, picture in {
            "heat": self._heat_map(),
            "tracks": tracks,
            "thumbnail": shrink(tracks, THUMBNAIL_PIXELS),
        }.items():
            delivery.write(file := folder / f"views/{view}.jpg", encode_image(file, picture))
        shown = [
            ("views/timeline.png", "Activity, with the events shaded"),
            ("views/heat.jpg", "Where objects were: brightest where they stayed longest"),
            ("views/tracks.jpg", "Tracks, which can swap where objects touch"),
        ]
        times, areas = np.array(self._times), np.array(self._areas)
        largest = sorted(range(len(events)), key=lambda k: -events[k].peak_area)[:MOST_PICTURES]
        for number, event in ((k + 1, events[k]) for k in sorted(largest)):
            seconds = np.flatnonzero((times >= math.floor(event.start)) & (times < math.floor(event.end) + 1))
            delivery.write(
                folder / (name := f"views/event{number}.jpg"),
                (self._scratch / str(seconds[areas[seconds].argmax()])).read_bytes(),
            )
            kind = f", {event.kind}" if event.kind else ""
            shown.append((name, f"Event {number}: {clock(event.start)} to {clock(event.end)}{kind}"))
        return shown

    def _draw(self, moment: Moment) -> None:
        if not self.frames or (moment.objects and not self.tracks):  # the first frame may be blank
            self._scene = shrink(moment.detection.empty(), VIEW_PIXELS)
        if not self.frames:
            self._heat, self._paths = np.zeros(shape_of(self._scene), np.float32), np.zeros_like(self._scene)
        self.frames, self.seconds = self.frames + 1, moment.time
        if moment.objects:
            cv2.accumulate(resized_plane(moment.mask, shape_of(self._heat)), self._heat)
        zoom = len(self._scene) / len(moment.picture)
        for one in moment.objects:
            place = round(zoom * one.x), round(zoom * one.y)
            cv2.line(
                self._paths,
                self._ends.pop(one.track, place),
                place,
                COLOURS[(one.track - 1) % len(COLOURS)],
                1 + len(self._paths) // 400,
            )
            self._ends[one.track], self.tracks = place, max(self.tracks, one.track)
        while len(self._ends) > MOST_OPEN_TRACKS:
            del self._ends[next(iter(self._ends))]

    def _keep(self, moment: Moment) -> None:
        if moment.objects:
            picture = shrink(moment.picture, EVENT_PIXELS).copy()
            zoom = len(picture) / len(moment.picture)
            for one in moment.objects:
                box = np.round(
                    zoom * np.array([one.left, one.top, one.width, one.height]) + [-3, -3, 6, 6]
                ).astype(int)
                cv2.rectangle(picture, box.tolist(), COLOURS[0], 2)
            (self._scratch / str(len(self._areas))).write_bytes(
                encode_image(Location.parse("event.jpg"), picture)
            )
        self._areas.append(_area(moment) / moment.mask.size)
        self._times.append(moment.time)

    def _heat_map(self) -> Image:
        warmth = np.sqrt(cv2.GaussianBlur(self._heat, (0, 0), 1 + len(self._heat) / 250))
        warmth /= max(1, warmth.max())
        colours = cv2.applyColorMap(np.round(70 + 185 * warmth).astype(np.uint8), cv2.COLORMAP_INFERNO)
        share: Array = 0.85 * (5 * warmth).clip(max=1)
        return cv2.blendLinear(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), self._scene, share, 1 - share)

    def _timeline(self, events: Sequence[Event]) -> bytes:
        starts = np.arange(0, len(self._areas), math.ceil(len(self._areas) / MOST_BARS))
        edges = np.floor(np.r_[np.array(self._times)[starts], self.seconds + 1])
        unit, length = next((one for one in LONG_UNITS if edges[-1] > 5 * one[1]), ("seconds", 1))
        with new_figure(3.2, 5.5) as figure:
            axes = figure.subplots()
            spans = [(one.start / length, (one.end - one.start) / length) for one in events]
            axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color="#fbe3b8")
            axes.stairs(
                100 * np.maximum.reduceat(np.array(self._areas), starts),
                edges / length,
                fill=True,
                color="#0072b2",
            )
            axes.set(xlabel=unit, ylabel="% of the picture in objects", xlim=edges[[0, -1]] / length)
            return as_chart("timeline", "", figure).png


def _area(moment: Moment) -> int:
    return sum(one.area for one in moment.objects)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes // 60}:{minutes % 60:02d}:{tenths / 10:04.1f}"
