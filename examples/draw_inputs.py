"""Draws what the tutorial works on, in the current folder."""

from fractions import Fraction
from itertools import count

import cv2
import numpy as np
from PIL.ExifTags import Base

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import Shot
from labgen_ray.datasets.demo import DemoScene
from labgen_ray.storage.location import Location
from labgen_ray.video.images import write_image
from labgen_ray.video.metadata import INCH, Metadata, srgb_profile
from labgen_ray.video.own_pictures import write_signed
from labgen_ray.video.writer import write_video


def arena_at(t: int) -> Image:
    """A mouse that roams a round arena, with its shadow."""
    floor = cv2.circle(
        np.full((240, 320, 3), 70, np.uint8), (160, 120), 112, (215, 210, 195), cv2.FILLED, cv2.LINE_AA
    )
    before, place = (160 + 120j + 60 * np.exp(1j * s / 37) + 32 * np.exp(-1j * s / 13) for s in (t - 1, t))
    heading = float(np.angle(place - before, deg=True))
    for centre, colour in ((place + 3 + 3j, (170, 166, 154)), (place, (75, 55, 45))):
        cv2.ellipse(floor, ((centre.real, centre.imag), (22, 11), heading), colour, cv2.FILLED, cv2.LINE_AA)
    return floor


TUBES = [(left, top, 140, 36) for top in (30, 100, 170) for left in (12, 168)]


def rack_at(t: int) -> Image:
    """A fly in each of six tubes. The fourth never moves."""
    rack = np.full((240, 320, 3), (120, 135, 130), np.uint8)
    for k, (left, top, width, height) in enumerate(TUBES):
        cv2.rectangle(rack, (left, top, width, height), (215, 195, 200), cv2.FILLED)
        walked = k + (k != 3) * min(t, 130 + 25 * k) / (22 + 5 * k)
        centre = left + 70 + 55 * np.sin(walked), top + 18 + 5 * np.sin(2.3 * walked)
        cv2.ellipse(rack, (centre, (15, 6), 0), (70, 45, 45), cv2.FILLED, cv2.LINE_AA)
    return rack


def with_cone(frame: Image) -> Image:
    """It is in every photograph."""
    return cv2.fillPoly(
        frame.copy(), [np.array([(170, 114), (164, 134), (176, 134)])], (255, 120, 20), cv2.LINE_AA
    )


if __name__ == "__main__":
    here, frames = Location.parse("."), list(DemoScene())
    if taken := [
        name
        for name in ("clip.mp4", "arena.mp4", "rack.mp4", "tubes.png", "photos", "shoot", "videos")
        if (here / name).exists()
    ]:
        raise SystemExit(f"{taken[0]} is already here: run this in another folder")
    for name, part in {
        "clip": frames,
        "arena": list(map(arena_at, range(400))),
        "rack": list(map(rack_at, range(250))),
        "videos/arrival": frames[:80],
        "videos/departure": frames[80:],
    }.items():
        write_video(here / f"{name}.mp4", map(Shot, part, count(1)), Fraction(25))
    tubes = np.zeros((240, 320), np.uint8)
    for tube in TUBES:
        cv2.rectangle(tubes, tube, 255, cv2.FILLED)
    write_image(here / "tubes.png", tubes)
    camera = Metadata(srgb_profile(), (300, 300, INCH), {Base.Model: "A drawing", Base.Copyright: "CC0"})
    for number, frame in enumerate(frames[::22], 1):
        write_image(here / f"photos/{number}.png", frame)
        write_signed(here / f"shoot/IMG_{number:04d}.tif", with_cone(frame) * np.uint16(257), camera)
        write_image(here / f"videos/street/{number}.png", frame)
    write_image(here / "videos/street/GT_street.png", DemoScene().truths()[0])
