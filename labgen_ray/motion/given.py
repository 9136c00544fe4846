"""A picture of the empty scene that the user gave. It has one lighting, and the video may have others."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, as_type, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import grey, shrink, stretch
from labgen_ray.errors import VideoError
from labgen_ray.motion.cutting import things_in
from labgen_ray.motion.detection import by_network
from labgen_ray.motion.reference import Reference, finest, pyramid
from labgen_ray.scene.gain import DARK
from labgen_ray.scene.lighting import Lighting
from labgen_ray.scene.texture import PIXELS, Texture

MOST = 0.5
"""Of the view. A swarm may always cover less than that of a plain floor."""


def check_view(given: Image, samples: Sequence[Image]) -> None:
    reference = Reference(coarse := pyramid(given)[-1], [coarse])
    if all(Texture.is_unlike(*reference.view(pyramid(one)[-1:]).textures(), MOST) for one in samples):
        raise VideoError(
            "the given background does not show this video's view: leave it out, or give another"
        )


def in_each_lighting(
    given: Image,
    samples: Sequence[Image],
    lightings: Sequence[Lighting],
    fitted: Callable[[Lighting], Image | None],
) -> list[Image | None]:
    """It stands for the lighting that it has. The others get their own scenes, without what it lacks."""
    texture = Texture(given := finest(given))
    typical = [Texture(samples[one.typical]) for one in lightings]
    nearest = int(np.argmin([np.median(np.abs(one.colours - texture.colours)) for one in typical]))
    fits = not typical[nearest].is_lit_otherwise(texture)
    if fits and not lightings[1:]:
        return [given]
    pictures = list(map(fitted, lightings))
    if (own := pictures[nearest]) is None:
        return [given if k == nearest else None for k in range(len(lightings))]
    shown = np.asarray if fits else _without_colour
    reference = Reference(shown(given), [shown(samples[t]) for t in lightings[nearest].own])
    detection = by_network(Shot(shown(own), 0), [reference])
    things, behind = things_in(detection)[0], detection.empty()
    return [
        given if fits and k == nearest else None if picture is None else _patched(picture, behind, things)
        for k, picture in enumerate(pictures)
    ]


def _without_colour(picture: Image) -> Image:
    return cv2.cvtColor(grey(picture), cv2.COLOR_GRAY2RGB)


def _patched(picture: Image, source: Image, where: Plane) -> Image:
    """With the source's pixels there, in the light that the picture has around them."""
    if not where.any():
        return picture
    lit, unlit = (shrink(one, PIXELS) + np.float32(DARK) for one in (picture, source))
    unknown = (shrink(where, PIXELS) > 0).view(np.uint8)
    gain = cv2.merge([cv2.inpaint(one, unknown, 3, cv2.INPAINT_NS) for one in cv2.split(lit / unlit)])
    patch = (source + np.float32(DARK)) * stretch(gain, shape_of(picture)) - DARK
    return cv2.copyTo(as_type(patch, picture.dtype), where, picture.copy())
