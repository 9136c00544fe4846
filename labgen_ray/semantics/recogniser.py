"""Who and what is in a picture, by a Hugging Face object detector. Nothing here needs torch."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import cycle, product, repeat

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, Shape, shape_of
from labgen_ray.core.hosts import Host, Pending, results_in_order
from labgen_ray.errors import ModelError
from labgen_ray.semantics.classes import canonical_label
from labgen_ray.semantics.segmenter import CALLS_PER_HOST, hosts_in_process
from labgen_ray.semantics.settings import Kind, RecogniserSettings

_LABELS: dict[Kind, str] = {
    "person": "person people pedestrian man woman boy girl child human rider cyclist face head",
    "vehicle": "vehicle bicycle bike car motorcycle motorbike bus train truck van boat airplane aeroplane",
    "animal": "animal bird cat dog horse sheep cow elephant bear zebra giraffe deer fox pig rabbit fish",
}
KIND_OF = {label: kind for kind, labels in _LABELS.items() for label in labels.split()}
"""By the labels of COCO and its kin. COCO's "mouse" is a computer's."""
LOOK_PIXELS = 720 * 480
"""At which the network sees a picture or a tile. Its time grows with them."""
CLOSE_UP_PIXELS = 224 * 224
"""The same for a cutting around one thing."""
LOADING_BYTES, LOOKING_BYTES = 1e9, 0.5e9
"""That torch and the default model take, and two looks at once."""
LEAST_SCALE = 0.6
"""A picture that it would see smaller is also searched in tiles."""
LEAST_SCORE = 0.3
"""Weaker sightings are not passed on."""


@dataclass(frozen=True)
class Sighting:
    box: Box
    label: str
    """The model's own word."""
    score: float
    """The chance that it is of its kind: a car that may be a truck is surely a vehicle."""

    @property
    def kind(self) -> Kind:
        return KIND_OF.get(self.label, "other")

    def moved(self, across: int, down: int) -> Sighting:
        return replace(self, box=(self.box[0] + across, self.box[1] + down, *self.box[2:]))


@dataclass(frozen=True)
class Recogniser:
    """It loads nothing until it is first asked."""

    model: str
    start_hosts: Callable[[], Sequence[Host]]
    """Each keeps a `NetworkKeeper`."""

    @classmethod
    def in_process(cls, settings: RecogniserSettings, threads: int | None = None) -> Recogniser:
        return cls(settings.model, partial(hosts_in_process, settings, threads))

    @cached_property
    def _hosts(self) -> Sequence[Host]:
        return self.start_hosts()

    @cached_property
    def labels(self) -> list[str]:
        classes, _ = self._hosts[0].submit("describe").result()
        return list(map(canonical_label, classes.labels))

    def load(self, kind: Kind | None = "person") -> None:
        """Raises `ModelError` unless the model can be had, and knows this kind, or for None any."""
        known = {KIND_OF[label] for label in self.labels if label in KIND_OF}
        if not known or (kind and kind not in known):
            raise ModelError(f"no class of the model {self.model} is a {kind or 'person, vehicle or animal'}")

    def look(
        self, pictures: Iterable[Image], pixels: int | Iterable[int] = LOOK_PIXELS
    ) -> Iterator[list[Sighting]]:
        """At each 8-bit picture as a whole, scaled to this many pixels. The surest sighting comes first."""
        labels, shapes = self.labels, deque[Shape]()

        def calls() -> Iterator[Pending]:
            sizes = repeat(pixels) if isinstance(pixels, int) else pixels
            for host, picture, size in zip(cycle(self._hosts), pictures, sizes, strict=False):
                shapes.append(shape_of(picture))
                yield host.submit("features", [_scaled(picture, size)])

        for (answer,) in results_in_order(calls(), CALLS_PER_HOST * len(self._hosts)):
            yield _sightings(answer, labels, shapes.popleft())

    def search(self, picture: Image, tiles: Sequence[Box]) -> list[Sighting]:
        """In these parts of it. What two of them show counts once."""
        parts = (picture[y : y + height, x : x + width] for x, y, width, height in tiles)
        found = [
            one.moved(*tile[:2])
            for tile, sightings in zip(tiles, self.look(parts), strict=True)
            for one in sightings
        ]
        return distinct(found)


def tiles_of(shape: Shape, *, overlap: float = 0.1, most: int = 3) -> list[Box]:
    """The whole picture, and parts of it if the network would see that too small.

    overlap: of two tiles, in shares of the picture.
    most: tiles along a side.
    """
    across = min(most, math.ceil(LEAST_SCALE * math.sqrt(math.prod(shape) / LOOK_PIXELS)))
    height, width = (math.ceil(side * (1 + (across - 1) * overlap) / across) for side in shape)
    tops, lefts = (
        np.linspace(0, room, across).astype(int).tolist() for room in np.subtract(shape, (height, width))
    )
    return list(
        dict.fromkeys([(0, 0, *shape[::-1]), *((x, y, width, height) for y, x in product(tops, lefts))])
    )


def common_area(a: Box, b: Box) -> int:
    return math.prod(max(0, min(a[k] + a[k + 2], b[k] + b[k + 2]) - max(a[k], b[k])) for k in range(2))


def overlap_of(a: Box, b: Box) -> float:
    """Their intersection over their union."""
    common = common_area(a, b)
    return common / (a[2] * a[3] + b[2] * b[3] - common)


def distinct(sightings: Iterable[Sighting], same: float = 0.5) -> list[Sighting]:
    kept: list[Sighting] = []
    for one in sorted(sightings, key=lambda one: -one.score):
        if not any(other.kind == one.kind and overlap_of(other.box, one.box) > same for other in kept):
            kept.append(one)
    return kept


def _scaled(picture: Image, pixels: int) -> Image:
    scale = math.sqrt(pixels / math.prod(shape_of(picture)))
    size = [max(32, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _sightings(answer: Array, labels: Sequence[str], shape: Shape) -> list[Sighting]:
    size, kinds = np.array(shape[::-1]), np.array([KIND_OF.get(label, label) for label in labels])
    sightings = []
    for centre, extent, chances in zip(answer[:, :2], answer[:, 2:4], answer[:, 4:], strict=True):
        score = min(1, chances[kinds == kinds[best := chances.argmax()]].sum())
        corner, end = (np.round(size * (centre + way * extent / 2).clip(0, 1)).astype(int) for way in (-1, 1))
        if score >= LEAST_SCORE and (end > corner).all():
            sightings.append(
                Sighting((*corner.tolist(), *(end - corner).tolist()), labels[best], float(score))
            )
    return sorted(sightings, key=lambda one: -one.score)
