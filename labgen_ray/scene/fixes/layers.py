"""The aligned frames as layers for an editor. Each is opaque where the picture shows what it shows."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import stretch
from labgen_ray.datasets.mask_output import earlier_masks
from labgen_ray.scene.difference import ALIKE, colour_distance
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.model import Scene
from labgen_ray.scene.survey import UNSEEN_COST, AlignedFrame
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.video.metadata import Metadata
from labgen_ray.video.own_pictures import encode_signed, holds, rendering

LAYER, MOST_LAYERS = "layer", 24
"""What their files' names start with, and how many a video gets."""
AS_GOOD = 3
"""Levels by which a layer may be further from the picture than the nearest one."""


def write_layers(folder: Location, retoucher: Retoucher, scene: Scene, delivery: Delivery) -> None:
    """They keep their colours where they are transparent, so that a user can paint them in."""
    video, (_, survey) = retoucher.video, retoucher.surveyed(scene)
    frames = [survey.frames[k] for k in evenly_spaced(len(survey.frames), MOST_LAYERS)]
    small = cv2.resize(
        video.view(scene.picture), frames[0].picture.shape[1::-1], interpolation=cv2.INTER_AREA
    )
    distances = np.stack(
        [
            cv2.blur(colour_distance(one.picture, small), (5, 5))
            + UNSEEN_COST * (one.penalty() > UNSEEN_COST / 2)
            for one in frames
        ]
    )
    chosen = distances <= np.minimum(distances.min(axis=0) + AS_GOOD, 2 * ALIKE)
    metadata = video.metadata(scene.reference)

    def encoded(frame: AlignedFrame, is_chosen: Plane) -> tuple[Location, bytes]:
        pixels: Image = frame.correct(video.frame(frame.place), video.tone.black)
        pixels = pixels if holds(".png", pixels.dtype, metadata) else rendering(pixels, metadata)
        alpha = stretch(cv2.medianBlur(255 * is_chosen.view(np.uint8), 3), shape_of(pixels)).astype(
            pixels.dtype
        )
        colours = np.broadcast_to(np.atleast_3d(pixels), (*shape_of(pixels), 3))
        layer = np.dstack([colours, alpha * (np.iinfo(pixels.dtype).max // 255)])
        number = frame.place if isinstance(frame.place, int) else frame.index + 1
        file = folder / f"{LAYER}{number:06d}.png"
        return file, encode_signed(file, layer, Metadata(metadata.profile, metadata.resolution))

    delivery.remove(earlier_masks(folder, LAYER))
    for file, content in in_parallel(
        lambda pair: encoded(*pair), zip(frames, chosen, strict=True), retoucher.threads
    ):
        delivery.write(file, content)
