"""One video of a dataset: its name, and where its frames, labels and true backgrounds are.

A `Video` holds paths only. Files are listed and read where the work is done, not in the driver.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from labgen_ray.core.arrays import Image
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import FrameSource, LabelledFrames
from labgen_ray.datasets.labels import LabelledFiles, read_temporal_roi
from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile, is_video
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.images import HEIF_SUFFIXES, IMAGE_SUFFIXES, is_image, read_image
from labgen_ray.video.numbering import by_frame_number
from labgen_ray.video.own_pictures import USUAL_NAMES, is_signed

INPUT, LABELS, TRUTHS, RESULTS = "input", "groundtruth", "GT", "results"
_INPUT_SUFFIXES = (*IMAGE_SUFFIXES, "temporalroi.txt")
_RUN_FILES = re.compile(r"report\.html|run\.json|submission\.zip|(metrics|cameras)\.(parquet|csv|tex)", re.I)
_VIDEO_FILES = re.compile(r"(background(\.previous)?|confidence|latest)\.png|(done|camera)\.json", re.I)


class Material(Protocol):
    """What a method works on."""

    def frames(self) -> FrameSource: ...

    def labelled_frames(self) -> LabelledFrames:
        """Empty if the video has no motion labels."""
        ...


class Footage(Material, Protocol):
    def truths(self) -> list[Image]: ...

    def stamp(self) -> str:
        """Changes when any of its files does."""
        ...


@dataclass(frozen=True)
class Video:
    dataset: str
    category: str
    """Empty in a dataset without categories."""
    name: str
    footage: Footage

    @property
    def key(self) -> str:
        return f"{self.category}/{self.name}" if self.category else self.name

    @property
    def results_path(self) -> str:
        return results_path(self.key)

    def __str__(self) -> str:
        return f"{self.dataset}/{self.key}"


def results_path(key: str) -> str:
    """Below an output folder. A name that one of the job's own files has gets an underscore."""
    parts = enumerate(key.split("/"))
    return "/".join(
        part + "_" * bool((_VIDEO_FILES if i else _RUN_FILES).fullmatch(part)) for i, part in parts
    )


class Unlabelled:
    def labelled_frames(self) -> LabelledFrames:
        return []

    def truths(self) -> list[Image]:
        return []


@dataclass(frozen=True)
class Clip(Unlabelled):
    file: Location
    accept_truncated: bool = False

    def frames(self) -> FrameSource:
        if is_image(self.file):
            return FrameFiles(str(self.file), [self.file], self.accept_truncated)
        return VideoFile(self.file, self.accept_truncated)

    def stamp(self) -> str:
        return digest((self.file.stamp(), self.accept_truncated))


@dataclass(frozen=True)
class SequenceFolder:
    """A folder with frames in `input/`, in itself or in its only other subfolder."""

    folder: Location
    outside_truths: tuple[Location, ...] = ()
    any_image_is_truth: bool = False
    """SBMnet's rule for the images beside `input/`; elsewhere a truth's name starts with `GT_`."""
    accept_truncated: bool = False
    has_own_clips: bool = False
    """Whether video files beside the frames are in the dataset by themselves."""

    def frames(self) -> FrameFiles:
        folder = self.frames_folder()
        files = folder.contents()[0]
        frames = frames_among(files)
        for earlier, later in pairwise(frames):
            if earlier.stem == later.stem:
                raise VideoError(f"{earlier} and {later.name} are the same frame twice: keep one of them")
        others = passed_over(files, [*frames, *filter(is_video, files if self.has_own_clips else [])])
        return FrameFiles(str(folder), frames, self.accept_truncated, passed_over=others)

    def frames_folder(self) -> Location:
        files, folders = self.folder.contents()
        candidates = [folder for folder in folders if folder.name == INPUT]
        if not candidates and frames_among(files):
            candidates = [self.folder]
        candidates = candidates or [folder for folder in folders if folder.name not in (LABELS, TRUTHS)]
        if len(candidates) != 1:
            raise VideoError(f"{self.folder} has no frames, in itself or in {INPUT}/")
        return candidates[0]

    def has_labels(self) -> bool:
        return (self.folder / LABELS).is_folder()

    def labelled_frames(self) -> LabelledFrames:
        if not self.has_labels():
            return []
        folder = self.frames()
        frames = folder.numbered()
        labels, roi = self.label_files(), self.temporal_roi()
        numbers = sorted(number for number in frames.keys() & labels.keys() if roi is None or number in roi)
        if labels and not numbers:
            raise VideoError(f"no label in {self.folder / LABELS} has the number of a frame that is counted")
        return LabelledFiles(folder, [(frames[number], labels[number]) for number in numbers])

    def label_files(self) -> dict[int, Location]:
        return by_frame_number([file for file in (self.folder / LABELS).contents()[0] if is_image(file)])

    def temporal_roi(self) -> range | None:
        file = self.folder / "temporalROI.txt"
        return read_temporal_roi(file) if file.exists() else None

    def truths(self) -> list[Image]:
        frames = self.frames_folder()
        files = list(self.outside_truths)
        for folder in dict.fromkeys([self.folder, frames, self.folder / TRUTHS]):
            if folder.is_folder():
                any_image = self.any_image_is_truth and folder != frames
                files += [f for f in folder.contents()[0] if is_truth(f) or (any_image and may_be_truth(f))]
        return [read_image(file) for file in files]

    def stamp(self) -> str:
        folders = dict.fromkeys(
            [self.folder, self.frames_folder(), self.folder / LABELS, self.folder / TRUTHS]
        )
        listings = [folder.stamps() for folder in folders if folder.is_folder()]
        files = [
            item
            for listing in listings
            for item in listing.items()
            if item[0].lower().endswith(_INPUT_SUFFIXES)
        ]
        truths = [truth.stamp() for truth in self.outside_truths]
        return digest((files, truths, self.any_image_is_truth, self.accept_truncated))


def plain_name(name: str) -> str:
    """The same for a video in two datasets, however each punctuates it."""
    return re.sub(r"[\W_]", "", name.casefold().replace("&", "and"))


def has_labels(video: Video) -> bool:
    return isinstance(video.footage, SequenceFolder) and video.footage.has_labels()


def scored_labels(video: Video) -> dict[int, Location]:
    """The labels that masks are scored on, by frame number: the whole temporal ROI, if there is one."""
    footage = video.footage
    if not (isinstance(footage, SequenceFolder) and footage.has_labels()):
        raise VideoError(f"{video.key} has no motion labels in {LABELS}/")
    labels, roi = footage.label_files(), footage.temporal_roi()
    numbers = list(roi or sorted(labels))
    if len(numbers) > 1 and numbers[-1] > max(labels, default=0):
        numbers.pop()  # some of SBI's regions end one frame past the video
    if missing := [number for number in numbers or [1] if number not in labels]:
        raise VideoError(f"{footage.folder / LABELS} has no label for frame {missing[0]}")
    return {number: labels[number] for number in numbers}


def is_truth(file: Location) -> bool:
    return is_image(file) and file.name.upper().startswith("GT_")


def is_frame(file: Location) -> bool:
    """An image that is none of the others that the datasets keep beside the frames."""
    return is_image(file) and not is_truth(file) and file.stem.upper() not in ("ROI", "RESULT_BACKGROUND")


def may_be_truth(file: Location) -> bool:
    """By SBMnet's rule, without our own results."""
    return is_frame(file) and file.stem.lower() not in USUAL_NAMES and not is_signed(file)


def frames_among(files: Sequence[Location]) -> list[Location]:
    """Without our own results, and without a HEIC beside its converted copy."""
    images = [f for f in files if is_frame(f) and not (f.stem.lower() in USUAL_NAMES and is_signed(f))]
    converted = {file.stem for file in images if file.suffix not in HEIF_SUFFIXES}
    return [file for file in images if file.suffix not in HEIF_SUFFIXES or file.stem not in converted]


def passed_over(files: Sequence[Location], used: Sequence[Location]) -> list[Location]:
    """Without those that the datasets keep beside the frames."""
    names = {file.name for file in used} | {"temporalROI.txt"}
    return [file for file in files if file.name not in names and (is_frame(file) or not is_image(file))]
