"""A detector that knows things by their colour, so that all around the real one can be tested quickly."""

import cv2
import numpy as np

from labgen_ray.core.hosts import ThreadHost
from labgen_ray.semantics.classes import Classes

RED, BLUE, GREEN = (250, 5, 10), (5, 10, 250), (5, 250, 10)
LABELS = {"person": RED, "car": BLUE, "dog": GREEN}


class ByColour:
    def __init__(self):
        self.looks, self.is_blind = 0, lambda picture: False

    def describe(self):
        return Classes("recogniser", "by colour", tuple(LABELS)), 1

    def features(self, pictures):
        (picture,), rows = pictures, [np.zeros(7)]
        self.looks += 1
        size = np.array(picture.shape[1::-1])
        for label, colour in enumerate(LABELS.values()):
            found = shows(picture, colour) & (not self.is_blind(picture))
            for x, y, width, height, area in cv2.connectedComponentsWithStats(found.view(np.uint8))[2][1:]:
                box = np.array([[x + width / 2, y + height / 2], [width, height]]) / size
                rows += [np.r_[box.ravel(), 0.99 * np.eye(3)[label]]] * int(area > 20)
        return [np.array(rows)]

    def stand_in(self, monkeypatch):
        monkeypatch.setattr("labgen_ray.semantics.recogniser.hosts_in_process", lambda *_: [ThreadHost(self)])
        return self


def shows(picture, colour):
    return np.abs(picture.astype(int) - colour).max(axis=-1) < 40


def ground(height=160, width=224):
    """Greyish, with enough pattern to align by."""
    cells = np.random.default_rng(1).integers(70, 190, (height // 8, width // 8, 1)) + np.array([10, 0, -10])
    return cv2.GaussianBlur(cells.astype(np.uint8).repeat(8, 0).repeat(8, 1), (0, 0), 1)


def with_thing(frame, x, y, colour=RED, size=(18, 50)):
    return cv2.rectangle(frame.copy(), (x, y, *size), colour, cv2.FILLED)
