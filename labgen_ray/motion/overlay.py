"""The video with its tracks drawn in, for checking them by eye."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import Shot, Viewed
from labgen_ray.datasets.ground import Ground, plane_of
from labgen_ray.tracking.paths import BRIDGED, DOUBTFUL
from labgen_ray.tracking.tracks import Ledger, Tracks
from labgen_ray.video.opened import OpenVideo

TRAIL_SECONDS = 2.0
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
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def colour_of(track: int) -> tuple[int, int, int]:
    return COLOURS[(track - 1) % len(COLOURS)]


def overlaid_shots(video: OpenVideo, tracks: Tracks, ledger: Ledger, ground: Ground) -> Iterator[Shot]:
    """It reads the video again, since the numbers are known only at its end."""
    rows, framing, (height, _) = tracks.rows, video.framing(), video.shape()
    places, thickness = framing.to_frame(rows["place"]).round().astype(np.int32), 1 + height // 700
    trail = min(500, round(TRAIL_SECONDS / (tracks.durations[-1] or np.inf)))
    firsts = np.searchsorted(numbers := rows["track"].copy(), numbers)
    drawn, white = ground_lines(video, ground), np.full((*video.shape(), 3), 255, np.uint8)
    for shot, own in zip(Viewed(video).shots(), tracks.by_frame(), strict=False):
        picture = shot.pixels.copy()
        cv2.copyTo(white, drawn, picture)
        for k in own.tolist():
            row, colour, length = rows[k], colour_of(numbers[k]), rows["length"][k] / framing.zoom.mean()
            cv2.polylines(
                picture, [places[max(firsts[k], k - trail) : k + 1]], False, colour, thickness, cv2.LINE_AA
            )
            if row["state"] != BRIDGED:
                cv2.polylines(picture, [ledger.outline(row["source"])], True, colour, thickness, cv2.LINE_AA)
            if not np.isnan(angle := np.radians(row["heading"])):
                tip = places[k] + length / 2 * np.array([np.cos(angle), -np.sin(angle)])
                cv2.circle(
                    picture, tip.round().astype(int).tolist(), thickness + 1, colour, cv2.FILLED, cv2.LINE_AA
                )
            label = f"{numbers[k]}{'?' * bool(row['confidence'] < DOUBTFUL)}"
            _write(picture, label, places[k] + [round(length / 4) + 2, -round(length / 4) - 2], colour)
        _write(picture, f"frame {shot.number}", np.array([4, height - 6]), WHITE)
        yield replace(shot, pixels=picture)


def ground_lines(video: OpenVideo, ground: Ground) -> Plane:
    """255 along the arenas, the region, the zones and the lines."""
    drawn, setup = np.zeros(video.shape(), np.uint8), video.setup
    planes = [plane_of(one, name, video) for name, one in setup.zones.items()]
    for plane in planes + ([] if ground.inside is None else [ground.inside]):
        cv2.drawContours(drawn, cv2.findContours(plane, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 255)
    for line in setup.lines.values():
        cv2.polylines(drawn, [video.framing().to_frame(np.array(line)).round().astype(np.int32)], False, 255)
    return drawn


def _write(picture: Image, text: str, corner: Array, colour: tuple[int, int, int]) -> None:
    size = max(0.4, len(picture) / 1500)
    for shift, own in ((1, BLACK), (0, colour)):
        cv2.putText(
            picture, text, (corner + shift).tolist(), cv2.FONT_HERSHEY_SIMPLEX, size, own, 1, cv2.LINE_AA
        )
