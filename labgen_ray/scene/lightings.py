"""A picture of the scene for each lighting that its video has."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.core.pictures import grey, halved_to, stretch
from labgen_ray.errors import VideoError
from labgen_ray.scene.difference import DIFFERENT, colour_distance
from labgen_ray.scene.fixes.regions import grown
from labgen_ray.scene.judge import judge
from labgen_ray.scene.light import GRID_CELLS, LEEWAY, colour_grid, relit, remoteness, smooth_gain
from labgen_ray.scene.lighting import is_lit_otherwise, trusted_cells
from labgen_ray.scene.model import Scene
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.reference import Reference, pyramid
from labgen_ray.scene.sample import finest
from labgen_ray.scene.survey import Survey
from labgen_ray.scene.view import Appearance
from labgen_ray.selection.tiles import TilePool

LEAST_EXAMPLES = 4
"""Of a lighting, for a picture of its own."""


def check_view(picture: Image, survey: Survey) -> None:
    reference = Reference(pyramid(picture)[-1])
    if not any(reference.match(pyramid(one)[-1:]).is_same_view() for one in survey.sample.examples.values()):
        raise VideoError(
            "the given background does not show this video's view: leave it out, or give another"
        )


def in_each_lighting(
    scene: Scene, survey: Survey, tiles: TilePool, mend: Callable[[Image], Image] = np.asarray
) -> list[Reference]:
    """The scene's 8-bit picture stands for the lighting that it has. The others get their own pictures,
    without what that one lacks. All pass through `mend`.
    """

    def examples(indices: Sequence[int]) -> list[Image]:
        return [survey.sample.examples[t] for t in indices if t in survey.sample.examples]

    picture, fitted, (main, *others) = finest(scene.picture), scene.fitted, survey.lightings
    others = [one for one in others if examples(one.own) and len(examples(one.usable)) >= LEAST_EXAMPLES]
    lightings = [main, *others]
    shown = [examples(one.own) or [picture] for one in lightings]
    nearest, fits = (0, True) if fitted is not None else _lighting_of(Appearance(picture), shown)

    def fit(k: int) -> Image | None:
        if fitted is not None and k == 0:
            return finest(fitted)
        try:
            return auto(ArrayFrames(examples(lightings[k].usable)), tiles).picture
        except VideoError:  # the camera holds no view in that lighting
            return None

    if (fits and not lightings[1:]) or (own := fit(nearest)) is None:
        return [Reference(mend(picture), shown[nearest])]
    plain = np.asarray if fits else _without_colour
    behind = Reference(plain(picture)).match(pyramid(plain(own))).empty(plain(picture))
    things = _things_in(plain(own), behind)
    is_clear = halved_to(things, GRID_CELLS) == 0
    references = [Reference(mend(picture), shown[nearest])] if fits else []
    for k in range(len(lightings)):
        if (other := (None if fits else own) if k == nearest else fit(k)) is not None:
            gain = smooth_gain(colour_grid(other) - colour_grid(behind), is_clear if is_clear.any() else None)
            other = cv2.copyTo(relit(behind, gain), things, other.copy())
            references.append(Reference(mend(other), shown[k]))
    return references


def _things_in(picture: Image, empty: Image) -> Plane:
    """255 where the two differ and the judge lays that to the first, and a little around."""
    in_picture, in_empty = judge(pyramid(picture)[-1], pyramid(empty)[-1])
    differs = cv2.medianBlur(colour_distance(picture, empty), 3) > DIFFERENT
    things = differs & (stretch(in_picture - in_empty, shape_of(picture)) > 0)
    return 255 * cv2.morphologyEx(grown(things, 3).view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))


def _lighting_of(picture: Appearance, lightings: Sequence[Sequence[Image]]) -> tuple[int, bool]:
    """The nearest, and whether it can stand for that. A median of two lightings is of neither."""
    typical = [Appearance(examples[len(examples) // 2]) for examples in lightings]
    nearest = min(typical, key=lambda one: remoteness(one.colours - picture.colours))
    is_near = not typical[1:] or remoteness(nearest.colours - picture.colours) < LEEWAY
    trusted = trusted_cells(nearest, picture)
    is_odd = trusted is not None and is_lit_otherwise(nearest, picture, trusted)
    return typical.index(nearest), is_near and not is_odd


def _without_colour(picture: Image) -> Image:
    return cv2.cvtColor(grey(picture), cv2.COLOR_GRAY2RGB)
