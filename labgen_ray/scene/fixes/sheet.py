"""A contact sheet: a row for each region, with the picture as it is, and then its alternatives."""

import math
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, Shape, shape_of
from labgen_ray.core.frames import Place
from labgen_ray.core.pictures import scaled_box, shrink
from labgen_ray.errors import SettingsError
from labgen_ray.scene.figures import widened
from labgen_ray.scene.fixes.cuttings import Cutter
from labgen_ray.scene.fixes.regions import Region
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.fixes.states import JUDGED_SIDES, find_states, objects_in
from labgen_ray.scene.model import Scene
from labgen_ray.scene.survey import AlignedFrame, Survey
from labgen_ray.semantics.recogniser import common_area

SOURCE_PIXELS = 3_000_000
"""Tiles are cut from copies of this size."""
MOST_PEOPLE = 20
"""Who get a row of their own."""
CONSIDERED, SHOWN = 16, 5
"""Looks of a region that are judged, and those that get a tile."""
TILE, CAPTION, GAP = (200, 280), 24, 6
"""Pixels: a tile's height and width, its caption's height, and the space around it."""
PAPER, INK, OUTLINE = 255, (20, 20, 20), (255, 190, 0)
"""Colours."""


def doubtful_regions(
    confidence: Plane,
    *,
    doubtful: int = 128,
    pixels: int = 250_000,
    least_share: float = 1e-4,
    most: int = 12,
) -> list[Region]:
    """The darkest of the map, from the top of the picture down. A small patch counts as much as a large.

    doubtful: the level of the map below which a place gets a row.
    pixels: at which the map is searched.
    least_share: of the picture, for a patch.
    most: regions.
    """
    small = shrink(confidence, pixels)
    _, parts, boxes, _ = cv2.connectedComponentsWithStats((small < doubtful).view(np.uint8))
    patches = [k for k in range(1, len(boxes)) if boxes[k, cv2.CC_STAT_AREA] >= least_share * small.size]
    patches.sort(key=lambda k: (small[parts == k].min() // 16, -boxes[k, cv2.CC_STAT_AREA]))
    shape, padded = shape_of(confidence), boxes[:, :4] + np.array([-2, -2, 4, 4])
    return [
        Region.boxed(scaled_box(tuple(padded[k]), shape_of(small), shape), shape)
        for k in sorted(patches[:most])
    ]


def _in_doubt(scene: Scene) -> list[Region]:
    """Everyone who remains, and the doubtful places that are not about them."""
    people = [widened(box) for box in scene.people[:MOST_PEOPLE]]
    others = doubtful_regions(cast(Plane, scene.confidence))
    return [Region.boxed(box, shape_of(scene.picture)) for box in people] + [
        one for one in others if not any(common_area(one.box, box) for box in scene.people)
    ]


def contact_sheet(retoucher: Retoucher, scene: Scene, regions: Sequence[Region]) -> Image:
    """Without `regions`, of the doubtful ones."""
    if not regions and scene.confidence is None:
        raise SettingsError("only the method auto knows which regions are in doubt: name a box")
    if not (regions := regions or _in_doubt(scene)):
        return _captioned(np.full((0, TILE[1], 3), PAPER, np.uint8), "No region is in doubt.")
    video, picture = retoucher.video, shrink(scene.picture, SOURCE_PIXELS)
    _, survey = retoucher.surveyed(scene)
    viewed = video.view(picture)
    offers = [_cleanest(survey, viewed, region) for region in regions]
    drawn = [region.within(shape_of(picture)) for region in regions]
    rows_of = {place: [k for k, row in enumerate(offers) if place in row] for row in offers for place in row}
    wishes = [(place, [drawn[k] for k in ks]) for place, ks in rows_of.items()]
    windows = {
        (k, place): cutting.pixels
        for place, each in zip(rows_of, retoucher.cuttings(Cutter(picture, video.tone), wishes), strict=True)
        for k, cutting in zip(rows_of[place], each, strict=True)
    }
    rows = []
    for k, box in enumerate(map(_typed, regions)):
        shown = {f"now; --remove {box}": picture[drawn[k].window]}
        shown |= {f"--take {box}@{place_text(place)}": windows[k, place] for place in offers[k]}
        rows.append(np.hstack([_tile(video.shown(one), drawn[k], text) for text, one in shown.items()]))
    width = max(row.shape[1] for row in rows)
    return np.vstack([_padded(row, (len(row), width)) for row in rows])


def place_text(place: Place) -> str:
    """A time is rounded down, since the first frame from then on is taken."""
    return str(place) if isinstance(place, int) else f"{math.floor(round(place * 1000, 4)) / 1000:.10g}s"


def _typed(region: Region) -> str:
    return ",".join(map(str, region.box))


def _cleanest(survey: Survey, picture: Image, region: Region) -> list[Place]:
    """Those that bare the most and add the least come first."""
    size = survey.frames[0].picture.shape[1::-1]
    own = region.cut_from(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    inside = cv2.resize(region.inside.astype(np.float32), own.shape[1::-1], interpolation=cv2.INTER_AREA) > 0

    def harm(frame: AlignedFrame) -> float:
        in_own, in_other = objects_in(own, region.cut_from(frame.picture), inside, JUDGED_SIDES[:1])
        return float((in_other - in_own)[inside].mean())

    frames = [state.frames[0] for state in find_states(survey, region, CONSIDERED)]
    return [frame.place for frame in sorted(frames, key=harm)[:SHOWN]]


def _tile(window: Image, region: Region, caption: str) -> Image:
    scale = min(np.divide(TILE, shape_of(window)))
    size = [max(1, int(scale * side)) for side in window.shape[1::-1]]
    tile = cv2.resize(window, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    box = scale * np.subtract(region.box, [region.window[1].start, region.window[0].start, 0, 0])
    cv2.rectangle(tile, box.round().astype(int).tolist(), OUTLINE)
    return _captioned(_padded(tile, (len(tile), TILE[1] + GAP)), caption)


def _captioned(tile: Image, text: str) -> Image:
    tile, font = _padded(tile, (len(tile) + CAPTION + GAP, tile.shape[1])), cv2.FONT_HERSHEY_SIMPLEX
    size = min(0.5, TILE[1] / (4 + cv2.getTextSize(text, font, 1, 1)[0][0]))
    return cv2.putText(tile, text, (0, len(tile) - GAP - 7), font, size, INK, 1, cv2.LINE_AA)


def _padded(image: Image, shape: Shape) -> Image:
    margins = [(0, shape[0] - image.shape[0]), (0, shape[1] - image.shape[1]), (0, 0)]
    return np.pad(image, margins, constant_values=PAPER)
