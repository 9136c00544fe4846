"""Animals whose places are known."""

import cv2
import numpy as np
import pyarrow.csv

from labgen_ray import save_motion
from tests.motion.drawing import FUR, arena, noisy


def with_animal(frame, x, y, heading=0, *, length=22, width=9, colour=FUR):
    """Its head is the narrow end. `heading` is in degrees, with 90 up."""
    turns = np.linspace(0, 2 * np.pi, 40)
    outline = length / 2 * np.cos(turns) + 1j * width / 2 * np.sin(turns) * (1 - 0.4 * np.cos(turns))
    outline = complex(x, y) + (outline + length / 20) * np.exp(-1j * np.radians(heading))
    corners = np.round(16 * np.column_stack([outline.real, outline.imag])).astype(np.int32)
    return cv2.fillPoly(frame.copy(), [corners], colour, cv2.LINE_AA, 4)


def filmed(*paths, floor=None, looks=()):
    """Each path has a place per frame, as x + iy, or NaN. An animal faces the way that it last went."""
    frames = [arena() if floor is None else floor] * len(paths[0])
    for k, path in enumerate(map(np.asarray, paths)):
        heading = 0
        for t, step in enumerate(np.gradient(path)):
            heading = -np.angle(step, deg=True) if abs(step) > 0 else heading
            if not np.isnan(path[t]):
                frames[t] = with_animal(
                    frames[t], path[t].real, path[t].imag, heading, **(looks[k] if looks else {})
                )
    return noisy(frames)


def read(file):
    return pyarrow.csv.read_csv(file).to_pylist()


def tracks_in(frames, **settings):
    """By number, each as its rows."""
    save_motion(frames, objects="tracks.csv", **{"fps": 25} | settings)
    tracks = {}
    for row in read("tracks.csv"):
        tracks.setdefault(row["track"], []).append(row)
    return dict(sorted(tracks.items()))


def miss(rows, path):
    """The furthest that a track gets from a path."""
    return max(abs(complex(row["x"], row["y"]) - path[row["frame"] - 1]) for row in rows)
