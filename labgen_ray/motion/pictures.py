"""The pictures that the report shows of one video. They are drawn as its frames go by."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, shrink
from labgen_ray.detection.moments import Moment
from labgen_ray.motion.overlay import colour_of, ground_lines
from labgen_ray.motion.saving import Found
from labgen_ray.report.charts import as_chart, new_figure
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.tracking.events import Event
from labgen_ray.tracking.headings import runs_of
from labgen_ray.video.images import encode_image

VIEW_FILES = (
    "views/timeline.png",
    *(f"views/{name}.jpg" for name in ("heat", "tracks", "thumbnail", "event#")),
)
MOST_PICTURES, MOST_BARS = 200, 600
"""Limits on events with a picture, and on bars of the timeline."""
LONG_UNITS = ("hours", 3600), ("minutes", 60)
"""With their seconds."""
EVENT_PIXELS = 640 * 360
"""Of an event's picture."""


class ReportPictures:
    def __init__(self, scratch: Path) -> None:
        """Each second's busiest frame waits in `scratch`, until the events are known."""
        self._scratch, self._areas, self._times = scratch, array("d"), array("d")
        self.frames, self.seconds, self._has_objects = 0, 0.0, False

    def watch(self, moments: Iterable[Moment]) -> Iterator[Moment]:
        for _, second in groupby(moments, lambda moment: math.floor(moment.time)):
            busiest = None
            for moment in second:
                if not self.frames or (moment.followed.blobs and not self._has_objects):  # it may begin blank
                    self._scene = shrink(moment.detection.empty(), VIEW_PIXELS)
                self.frames, self.seconds = self.frames + 1, moment.time
                self._has_objects |= bool(moment.followed.blobs)
                busiest = max(busiest or moment, moment, key=_area)
                yield moment
            if busiest:
                self._keep(busiest)

    def write(self, folder: Location, found: Found, delivery: Delivery) -> list[tuple[str, str]]:
        """Returns each picture's file below the folder, and its caption."""
        events, zoom = found.events, len(self._scene) / found.video.shape()[0]
        places = (zoom * found.video.framing().to_frame(found.tracks.rows["place"])).astype(np.int32)
        tracks = self._paths(found, places)
        delivery.write(folder / "views/timeline.png", self._timeline(events))
        for view, picture in {
            "heat": self._occupancy(places),
            "tracks": tracks,
            "thumbnail": shrink(tracks, THUMBNAIL_PIXELS),
        }.items():
            delivery.write(file := folder / f"views/{view}.jpg", encode_image(file, picture))
        shown = [
            ("views/timeline.png", "Activity, with the events shaded"),
            ("views/heat.jpg", "Occupancy: brightest where objects stayed longest"),
            ("views/tracks.jpg", "Paths, with any arenas, zones and lines in white"),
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

    def _paths(self, found: Found, places: Array) -> Image:
        picture, rows = self._scene.copy(), found.tracks.rows
        picture[shrink(ground_lines(found.video, found.detector.ground), VIEW_PIXELS) > 0] = 255
        for start, stop in pairwise(np.flatnonzero(np.diff(runs_of(rows), prepend=0, append=0))):
            cv2.polylines(
                picture, [places[start:stop]], False, colour_of(rows["track"][start]), 1 + len(picture) // 400
            )
        return picture

    def _keep(self, moment: Moment) -> None:
        if blobs := moment.followed.blobs:
            picture = shrink(moment.picture, EVENT_PIXELS).copy()
            zoom = len(picture) / len(moment.picture)
            for one in blobs:
                box = np.round(zoom * np.array(one.box) + [-3, -3, 6, 6]).astype(int)
                cv2.rectangle(picture, box.tolist(), colour_of(1), 2)
            (self._scratch / str(len(self._areas))).write_bytes(
                encode_image(Location.parse("event.jpg"), picture)
            )
        self._areas.append(_area(moment) / moment.mask.size)
        self._times.append(moment.time)

    def _occupancy(self, places: Array) -> Image:
        visits = np.zeros(shape_of(self._scene), np.float32)
        np.add.at(visits, tuple(places[:, ::-1].clip(0, np.subtract(visits.shape, 1)).T), 1)
        warmth = np.sqrt(cv2.GaussianBlur(visits, (0, 0), 1 + len(visits) / 80))
        warmth /= warmth.max() or 1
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
    return sum(one.area for one in moment.followed.blobs)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes // 60}:{minutes % 60:02d}:{tenths / 10:04.1f}"
