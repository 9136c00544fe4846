"""The demo street as a small CDnet, with the masks of a few simple detectors."""

from collections.abc import Iterator

import cv2
import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.datasets.demo import LENGTH, DemoScene
from labgen_ray.datasets.video import Video
from labgen_ray.storage.location import Location
from labgen_ray.video.folders import LABELS
from labgen_ray.video.images import write_image

VIDEOS = {"arrival": range(10, 40), "departure": range(110, 150)}
CATEGORIES = ("clear", "flicker", "noisy")


def write_demo(folder: Location) -> tuple[list[Video], Location]:
    """The videos, and the folder of masks. What is already there is left alone."""
    videos = []
    for category in CATEGORIES:
        for name, times in VIDEOS.items():
            videos.append(video := Video("demo", category, name, folder / f"dataset/{category}/{name}"))
            if (roi := video.place / "temporalROI.txt").exists():
                continue
            for algorithm, masks in _detect(_film(category)):
                for t in times:
                    file = folder / f"masks/{algorithm}/results/{category}/{name}/bin{t:06d}.png"
                    write_image(file, 255 * masks[t].astype(np.uint8))
            for t in times:
                write_image(video.place / f"{LABELS}/gt{t:06d}.png", 255 * DemoScene()[t][1])
            roi.write(f"{times[0]} {times[-1]}".encode())
    return videos, folder / "masks"


def _film(category: str) -> Array:
    frames, random = np.array(list(DemoScene()), np.float32), np.random.default_rng(0)
    if category == "flicker":
        frames *= random.uniform(0.85, 1.1, (LENGTH, 1, 1, 1))
    if category == "noisy":
        frames += 12 * random.standard_normal(frames.shape, np.float32)
    return frames


def _detect(frames: Array) -> Iterator[tuple[str, Array]]:
    grey = frames.mean(axis=3)
    smooth = np.array([cv2.blur(frame, (5, 5)) for frame in grey])
    colour = frames[..., 0] / (frames.sum(axis=3) + 60)
    yield "Colour", np.abs(colour - np.median(colour, axis=0)) > 0.04
    yield "Edges", np.abs(grey - smooth - np.median(grey - smooth, axis=0)) > 12
    yield "FirstFrame", np.abs(grey - grey[0]) > 22
    yield "FrameDifference", np.abs(grey - np.roll(grey, 1, axis=0)) > 25
    yield "Gaussian", np.abs(grey - grey.mean(axis=0)) > 2 * grey.std(axis=0) + 4
    yield "SmoothMedian", np.abs(smooth - np.median(smooth, axis=0)) > 18
