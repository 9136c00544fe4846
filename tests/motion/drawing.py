"""Scenes whose objects are known to a fraction of a pixel."""

import cv2
import numpy as np

from labgen_ray import detect_motion
from tests.scenes import mosaic

ROOM = mosaic()[:160, :224]
FUR = (60, 35, 20)


def arena(height=120, width=160):
    return np.broadcast_to(np.linspace(170, 210, width)[:, None], (height, width, 3)).astype(np.uint8)


def with_disc(frame, x, y, radius=7, colour=FUR):
    centre = round(16 * x), round(16 * y)
    return cv2.circle(frame.copy(), centre, round(16 * radius), colour, cv2.FILLED, cv2.LINE_AA, 4)


def figure_at(x, shape=ROOM.shape[:2]):
    """A mask of someone whose feet are at row 120."""
    mask = cv2.rectangle(np.zeros(shape, np.uint8), (x - 9, 72), (x + 9, 120), 1, cv2.FILLED)
    return cv2.circle(mask, (x, 64), 8, 1, cv2.FILLED) > 0


def with_figure(frame, x):
    frame = frame.copy()
    frame[figure_at(x, frame.shape[:2])] = 190, 30, 40
    return frame


def noisy(frames, level=1.5):
    random = np.random.default_rng(0)
    return [
        cv2.add(f, random.normal(0, level, f.shape).round().astype(np.int16), dtype=cv2.CV_8U) for f in frames
    ]


def masks_of(frames, **settings):
    return np.array([moment.mask > 0 for moment in detect_motion(frames, **settings)])


def f1(masks, truths):
    return 2 * np.logical_and(masks, truths).sum() / (np.sum(masks) + np.sum(truths))
