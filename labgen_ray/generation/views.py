"""The small pictures that a generation report shows of one video. Workers make them."""

from collections import deque
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import FrameSource, Subject
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, shrink
from labgen_ray.methods.base import Method, PixelMethod, Workbench
from labgen_ray.scene.model import Scene
from labgen_ray.scoring.metrics import error_map
from labgen_ray.selection.window import window_sums
from labgen_ray.semantics.grid import MAX_SCORE
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.images import write_image

VIEWS = ("thumbnail", "rendering", "frame", "truth", "error", "motion", "sums", "classes")


def write_views(
    folder: Location,
    frames: FrameSource,
    background: Scene,
    shown: Image,
    truth: Image | None,
    diagnosis: dict[str, Array],
    is_png_for_show: bool,
) -> list[str]:
    """Returns the names of the views, with `background` and `confidence` if the folder has those.

    `shown` and `truth` are in 8 bits, on one scale.
    """
    views = {"thumbnail": shrink(shown, THUMBNAIL_PIXELS), **diagnosis}
    # A browser shows no TIFF, and measured values as one flat grey. And a report must carry no EXIF.
    if not is_png_for_show:
        views["rendering"] = shown
    if "frame" not in views:
        views["frame"] = _some_frame(frames)
    if truth is not None:
        views["truth"] = truth
        views["error"] = error_map(shown, truth)
    for name in VIEWS:
        file = folder / f"views/{name}.jpg"
        if name in views:
            write_image(file, shrink(views[name], VIEW_PIXELS))
        else:
            file.remove()
    whole = ["background"] * ("rendering" not in views) + ["confidence"] * (background.confidence is not None)
    return [*views, *whole]


def diagnose(method: Method, subject: Subject, background: Scene, bench: Workbench) -> dict[str, Array]:
    """The paper's views of one frame. For `auto`, they are by the universal priors alone."""
    views, segmenter = {}, bench.segmenter
    if priors := background.priors:
        ((frame, scores),) = segmenter.motion_scores([_some_frame(subject.frames)], *method.question(priors))
        shares, views["classes"] = scores / MAX_SCORE, _class_overlay(frame, priors, segmenter)
    elif isinstance(method, PixelMethod):
        with method.motion(replace(subject, frames=WithoutBlanks(subject.frames)), bench) as motion:
            frame, scores = deque(
                islice(motion.read(), 1 + subject.frames.estimate_length() // 2), maxlen=1
            ).pop()
        shares = scores / max(1, scores.max())
    else:
        return {}
    views |= {"frame": frame, "motion": _levels(shares)}
    if isinstance(method, PixelMethod):
        sums = window_sums(shares, method.n)
        views["sums"] = _levels(sums / max(1, sums.max()))
    return views


def _some_frame(frames: FrameSource) -> Image:
    """Not the first, which is often black or empty."""
    return list(islice(frames.sample(3), 2))[-1]


def _levels(shares: Plane) -> Plane:
    return np.round(255 * shares.clip(0, 1)).astype(np.uint8)


def _class_overlay(frame: Image, priors: Priors, segmenter: Segmenter) -> Image:
    # With its own number as each class's prior, the MP score is the most probable class.
    numbered = replace(priors, mp=np.arange(len(priors.mp)) / MAX_SCORE)
    ((_, (classes,)),) = segmenter.score_grids([frame], [(numbered, "mp")])
    palette = np.random.default_rng(0).integers(0, 256, (len(priors.mp), 3), np.uint8)
    colours = cv2.resize(palette[classes], frame.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.addWeighted(frame, 0.5, colours, 0.5, 0)
