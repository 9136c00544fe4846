"""Finding counted animals. Those that hardly move are part of the scene, but look like the others."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import stretch
from labgen_ray.detection.frame import Detection
from labgen_ray.detection.outlining import LEG, Outliner
from labgen_ray.tracking.animals import UNLIKE, Build, learn_build
from labgen_ray.tracking.blobs import Blob, Patch, with_fragments_joined
from labgen_ray.tracking.bodies import axes_of, measured

SURROUNDINGS, LEAST_SURROUNDINGS = 6, 0.05
"""The side of the square whose median shows what is behind one: in its thickness, and of the picture."""
STRIKING = 0.4
"""Per logarithm of its area, by which a spot goes ahead. An animal is likelier than a scrap beside it."""
MOST_UNLIKE, ALIKE = 3.0, 2.0
"""The `_unlikeness` up to which a spot is taken for an animal that is surely missing, or that may be."""


def with_animals(
    outliner: Outliner, examples: Sequence[Detection], count: int, scene: Image | None
) -> tuple[Outliner, Image | None, list[Blob]]:
    """They are learnt from all over the video, which may well begin with a hand.

    If any are in the `scene`, it comes back without them, with those that never leave their places.
    """
    build = learn_build(
        list(map(outliner.sighted, examples)), count, shape := shape_of(examples[0].shot.pixels)
    )
    outliner, region = replace(outliner, build=build), examples[0].region
    if build is None or scene is None:
        return outliner, None, []
    inside = region.inside if region else np.full(shape, 255, np.uint8)
    picture, stills = _without_stills(scene, outliner, examples, inside, count)
    largest = max([build.areas[1], *(UNLIKE * one.area for one in stills)])
    return replace(outliner, build=replace(build, areas=(build.areas[0], largest))), picture, stills


def _without_stills(
    scene: Image, outliner: Outliner, examples: Sequence[Detection], inside: Plane, count: int
) -> tuple[Image | None, list[Blob]]:
    build, shape = outliner.build, shape_of(inside)
    assert build
    picture = stretch(scene, shape)
    side = max(SURROUNDINGS * build.thickness, LEAST_SURROUNDINGS * max(shape))
    view = Detection(Shot(picture, 0), plain := cv2.medianBlur(picture, min(255, round(side) | 1)), [])
    spots = outliner.blobs_in(outliner.standing_out(Patch(inside), view), view)
    spots = with_fragments_joined(spots, largest_share=LEG)
    spots = [one for one in spots if one.is_within(shape) and (one.contrast < 0) == build.is_dark]
    unlikeness = _unlikeness(measured(spots, picture, picture), build)
    order = np.argsort(unlikeness - STRIKING * np.log([one.area for one in spots]))
    if not len(order := order[unlikeness[order] < MOST_UNLIKE]):
        return None, []
    missing, stills, covered = _missing(outliner, examples, count), [], np.zeros(shape, np.uint8)
    for spot, is_alike in ((spots[k], unlikeness[k] < ALIKE) for k in order):
        does_leave = sum(_is_gone(spot, one.shot.pixels, picture, plain) for one in examples) > 1
        if does_leave or missing[: 1 + is_alike, spot.arena].max() > 0:
            spot.within(covered)[spot.values > 0] = 255
            missing[:, spot.arena] -= not does_leave
            stills += [spot] * (not does_leave)
    if not covered.any():
        return None, []
    around = cv2.dilate(covered, np.ones((round(build.thickness / 2) + 4 | 1,) * 2, np.uint8))
    return cv2.copyTo(stretch(plain, shape_of(scene)), stretch(around, shape_of(scene)), scene.copy()), stills


def _missing(outliner: Outliner, examples: Sequence[Detection], count: int) -> Array:
    """In each arena, in most frames: at the least, and if no blob that is unlike the animals is one."""
    build, seen = outliner.build, []
    assert build
    arenas = 1 if outliner.arenas is None else int(outliner.arenas.max()) + 1
    for _, bodies in map(outliner.sighted, examples):
        weights = (
            np.maximum(1, (bodies["bulk"] / build.bulk).round()),
            _unlikeness(bodies, build) < MOST_UNLIKE,
        )
        seen.append([np.bincount(bodies["arena"], one, arenas) for one in weights])
    return count - np.quantile(seen, 0.6, axis=0, method="higher")


def _is_gone(spot: Blob, frame: Image, scene: Image, plain: Image) -> bool:
    there, gone = (
        cv2.norm(spot.within(frame), spot.within(one), cv2.NORM_L1, spot.values) for one in (scene, plain)
    )
    return 2 * gone < there


def _unlikeness(
    bodies: Array,
    build: Build,
    *,
    colour: float = 0.3,
    contrast: float = 0.3,
    size: float = 1.5,
    form: float = 0.5,
) -> Array:
    """Each keyword is the logarithm of the ratio that adds 1. Size adds little: a mate may be tiny."""
    long, short, _ = axes_of(bodies["spread"])
    return (
        np.abs(np.log((bodies["colours"][:, -2] + 24.0) / (build.colour + 24))).max(axis=1, initial=0)
        / colour
        + np.log(build.contrast / np.abs(bodies["contrast"])).clip(min=0) / contrast
        + np.minimum(2, np.abs(np.log(bodies["bulk"] / build.bulk))) / size
        + np.abs(np.log(long / short * build.axes[1] / build.axes[0])) / 2 / form
    )
