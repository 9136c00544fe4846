"""One video of a dataset: its name, and where its frames, labels and true backgrounds are."""

import re
from dataclasses import dataclass, field, replace

from labgen_ray.core.arrays import Image
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import LabelledFrames, Subject
from labgen_ray.core.text import legible
from labgen_ray.datasets.labels import LabelledFiles, read_temporal_roi
from labgen_ray.errors import VideoError
from labgen_ray.setups.schema import NO_SETUP, Setup
from labgen_ray.storage.location import Location
from labgen_ray.video.folders import LABELS, TRUTHS, frames_folder, frames_in, is_frame, is_truth
from labgen_ray.video.images import IMAGE_SUFFIXES, is_image, read_image
from labgen_ray.video.numbering import by_frame_number
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.opening import open_video
from labgen_ray.video.own_pictures import USUAL_NAMES, is_signed
from labgen_ray.video.raw import RAW_SUFFIXES
from labgen_ray.video.reading import Reading

RESULTS = "results"
WHOLE = Reading()
_INPUT_SUFFIXES = (*IMAGE_SUFFIXES, *RAW_SUFFIXES, "temporalroi.txt")


@dataclass(frozen=True, slots=True)
class Video:
    """It holds paths only. Files are listed and read where the work is done, not in the driver."""

    dataset: str
    category: str
    """Empty in a dataset without categories."""
    name: str
    place: Location
    is_folder: bool = True
    outside_truths: tuple[Location, ...] = ()
    any_image_is_truth: bool = False
    """SBMnet's rule for the images beside `input/`; elsewhere a truth's name starts with `GT_`."""
    has_own_clips: bool = False
    reading: Reading = WHOLE
    setup: Setup = field(default_factory=lambda: NO_SETUP)

    def __post_init__(self) -> None:
        for name in ("category", "name"):
            object.__setattr__(self, name, legible(getattr(self, name)))

    @classmethod
    def at(cls, place: Location) -> Video:
        """Outside any dataset."""
        return cls("", "", place.name, place, place.is_folder())

    @property
    def key(self) -> str:
        return f"{self.category}/{self.name}" if self.category else self.name

    @property
    def names(self) -> tuple[str, ...]:
        """Those that `include` and `exclude` can give."""
        return self.key, self.name, self.category, str(self)

    def __str__(self) -> str:
        return f"{self.dataset}/{self.key}"

    def frames(self) -> OpenVideo:
        return open_video(self.place, self.reading, has_own_clips=self.has_own_clips, setup=self.setup)

    def subject(self, frames: OpenVideo | None = None) -> Subject:
        frames = frames or self.frames()
        return Subject(frames, self.key, self.labelled_frames, frames.is_burst())

    def has_labels(self) -> bool:
        return self.is_folder and (self.place / LABELS).is_folder()

    def labelled_frames(self) -> LabelledFrames:
        """Empty if it has no motion labels."""
        if not self.has_labels():
            return []
        files = replace(frames_in(self.place), reading=self.setup.beneath(self.reading))
        frames, (labels, roi) = files.numbered(), self._labels()
        numbers = sorted(number for number in frames.keys() & labels.keys() if roi is None or number in roi)
        if labels and not numbers:
            raise VideoError(f"no label in {self.place / LABELS} has the number of a frame that is counted")
        return LabelledFiles(files, [(frames[number], labels[number]) for number in numbers])

    def scored_labels(self) -> dict[int, Location]:
        """The labels that masks are scored on, by frame number: the whole temporal ROI, if there is one."""
        if not self.has_labels():
            raise VideoError(f"{self.key} has no motion labels in {LABELS}/")
        labels, roi = self._labels()
        numbers = list(roi or sorted(labels))
        if len(numbers) > 1 and numbers[-1] > max(labels, default=0):
            numbers.pop()  # some of SBI's regions end one frame past the video
        if missing := [number for number in numbers or [1] if number not in labels]:
            raise VideoError(f"{self.place / LABELS} has no label for frame {missing[0]}")
        return {number: labels[number] for number in numbers}

    def truths(self) -> list[Image]:
        if not self.is_folder:
            return []
        frames, files = frames_folder(self.place), list(self.outside_truths)
        for folder in dict.fromkeys([self.place, frames, self.place / TRUTHS]):
            if folder.is_folder():
                any_image = self.any_image_is_truth and folder != frames
                files += [f for f in folder.contents()[0] if is_truth(f) or (any_image and may_be_truth(f))]
        return [read_image(file) for file in files]

    def stamp(self) -> str:
        """Changes when any of its files does."""
        if not self.is_folder:
            return digest((self.place.stamp(), self.reading))
        folders = dict.fromkeys(
            [self.place, frames_folder(self.place), self.place / LABELS, self.place / TRUTHS]
        )
        listed = (item for folder in folders if folder.is_folder() for item in folder.stamps().items())
        files = [item for item in listed if item[0].lower().endswith(_INPUT_SUFFIXES)]
        truths = [truth.stamp() for truth in self.outside_truths]
        return digest((files, truths, self.any_image_is_truth, self.reading))

    def _labels(self) -> tuple[dict[int, Location], range | None]:
        """The files by frame number, and the temporal ROI."""
        files, roi = filter(is_image, (self.place / LABELS).contents()[0]), self.place / "temporalROI.txt"
        return by_frame_number(list(files)), read_temporal_roi(roi) if roi.exists() else None


def plain_name(name: str) -> str:
    """The same for a video in two datasets, however each punctuates it."""
    return re.sub(r"[\W_]", "", name.casefold().replace("&", "and"))


def may_be_truth(file: Location) -> bool:
    """By SBMnet's rule, without our own results."""
    return is_frame(file) and file.stem.lower() not in USUAL_NAMES and not is_signed(file)
