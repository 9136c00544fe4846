"""One algorithm's masks for one video, as planes of zeros and ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Plane, Shape, shape_of
from labgen_ray.core.frames import size_text
from labgen_ray.core.text import legible
from labgen_ray.datasets.labels import read_all_labels, read_labels
from labgen_ray.datasets.mask_files import DAMAGE, MaskFolder
from labgen_ray.datasets.video import RESULTS
from labgen_ray.errors import MaskError, StorageError
from labgen_ray.storage.location import Location
from labgen_ray.video.numbering import frame_number

HALF = 127
JPEG = b"\xff\xd8"


@dataclass(frozen=True)
class Masks:
    algorithm: str
    video: str
    folder: MaskFolder

    @classmethod
    def find(cls, algorithm: str, video: str, folders: Sequence[MaskFolder]) -> Masks:
        """The folder whose path ends in `video`, which is `category/name`, whatever comes before."""
        ending = legible(video).casefold()
        found = [
            f for f in folders if legible("/".join(f.path[-1 - video.count("/") :])).casefold() == ending
        ]
        if not found:
            raise MaskError(f"{algorithm} has no masks for {video}, in {RESULTS}/{video}/ or {video}/")
        if len(found) > 1:
            raise MaskError(f"{algorithm} has masks for {video} twice, in {found[0]} and {found[1]}")
        return cls(algorithm, video, found[0])

    @cached_property
    def numbers(self) -> dict[int, int]:
        """Each frame's place in the folder."""
        names = self.folder.names
        places: dict[int, int] = {}
        for place, name in enumerate(names):
            number = frame_number(name.rpartition(".")[0])
            if number is not None and places.setdefault(number, place) != place:
                raise self._error(number, f"{names[places[number]]} and {name} are both its mask")
        return places

    def levels(self, numbers: Sequence[int], shape: Shape | None = None) -> Iterator[tuple[Plane, bool]]:
        """Each frame's levels, in 8 or 16 bits, and whether they were stored without loss."""
        if missing := [number for number in numbers if number not in self.numbers]:
            others = f", and so are {len(missing) - 1} more" if missing[1:] else ""
            raise self._error(missing[0], f"its mask is missing from {self.folder}{others}")
        contents = self.folder.read([self.numbers[number] for number in numbers])
        for number in numbers:
            try:
                content = next(contents)
            except StorageError:
                raise
            except DAMAGE as error:
                raise self._error(number, f"{self.folder} is damaged: {error}") from error
            if (levels := mask_levels(content)) is None:
                raise self._error(number, "its mask is not a readable image")
            if shape and levels.shape != shape:
                raise self._error(number, f"its mask is {size_text(levels.shape)}, not {size_text(shape)}")
            yield levels, not content.startswith(JPEG)

    def read(self, numbers: Sequence[int], shape: Shape | None = None) -> Iterator[Plane]:
        brightest = (0, 0)
        for number, (levels, lossless) in zip(numbers, self.levels(numbers, shape), strict=True):
            if levels.dtype == np.uint16:
                levels = (levels // 256 if levels.max() > 255 else levels).astype(np.uint8)
            peak = int(levels.max())
            is_zero_or_one = peak == 1 and lossless
            brightest = max(brightest, (255 if is_zero_or_one else peak, number))
            if number == numbers[-1] and 0 < brightest[0] <= HALF:
                problem = f"the brightest level is {brightest[0]}, but foreground must be 1, or above {HALF}"
                raise self._error(brightest[1], problem)
            yield levels if is_zero_or_one else cv2.threshold(levels, HALF, 1, cv2.THRESH_BINARY, levels)[1]

    def _error(self, number: int, problem: str) -> MaskError:
        return MaskError(f"{self.algorithm}, {self.video}, frame {number}: {problem}")


def beside_labels(
    masks: Sequence[Masks], labels: Mapping[int, Location]
) -> Iterator[tuple[Plane, Iterator[Plane]]]:
    """Each frame's labels, and its masks, which must all be drawn before the next frame."""
    shape = shape_of(read_labels(next(iter(labels.values()))))
    readers = [one.read(list(labels), shape) for one in masks]
    return ((truth, map(next, readers)) for truth in read_all_labels(list(labels.values())))


def mask_levels(content: bytes) -> Plane | None:
    """Of a colour it is the strongest channel, so that pure red is foreground too."""
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED) if content else None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        return None
    if image.ndim == 3:
        blue, green, red, *alpha = cv2.split(image)
        image = cv2.max(cv2.max(blue, green), red)
        image = cv2.min(image, alpha[0]) if alpha else image
    return image
