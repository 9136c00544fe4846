"""Find the videos of a dataset."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import compress
from typing import Protocol

from labgen_ray.core.text import legible
from labgen_ray.datasets.demo import DEMO
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import WHOLE, Video, plain_name
from labgen_ray.errors import DatasetError, VideoError
from labgen_ray.setups.finding import SetupFinder, setup_notes
from labgen_ray.setups.schema import NO_SETUP
from labgen_ray.storage.location import Location
from labgen_ray.storage.marker import is_output_folder
from labgen_ray.video.file import is_video
from labgen_ray.video.folders import (
    INPUT,
    LABELS,
    TRUTHS,
    clips_among,
    frames_among,
    is_frame,
    is_truth,
    passed_over,
)
from labgen_ray.video.losses import Losses, passed_over_notes
from labgen_ray.video.reading import Reading
from labgen_ray.video.stacks import list_pages

EXPECTED = {
    "sbmnet": "<category>/<video>/input/, from http://scenebackgroundmodeling.net",
    "sbi": "a folder of frames per sequence, from http://sbmi2015.na.icar.cnr.it/SBIdataset.html",
    "cdnet": "<category>/<video>/input/, from http://changedetection.net",
    "folder": "video files or folders of frames",
}


def dataset_root(dataset: DatasetSettings, data: str | None = None) -> Location:
    if dataset.root:
        return Location.parse(dataset.root)
    return Location.parse(data or os.environ.get("LABGEN_DATA") or "data") / dataset.name


@dataclass(frozen=True)
class Dataset:
    videos: list[Video]
    """Those that pass `include` and `exclude`, in natural order."""
    passed_over: list[Location]
    """Files that belong to no video."""

    def notes(self) -> list[str]:
        return passed_over_notes(self.passed_over) + setup_notes(video.setup for video in self.videos)


def find_videos(dataset: DatasetSettings, data: str | None = None) -> list[Video]:
    """Whole, as their labels are: setup files do not apply."""
    return [replace(video, setup=NO_SETUP) for video in find_dataset(dataset, data).videos]


def find_dataset(dataset: DatasetSettings, data: str | None = None, reading: Reading = WHOLE) -> Dataset:
    if dataset.name == "cameras":
        raise DatasetError("+dataset=cameras is for jobs.generate_all")
    setups = SetupFinder(reading.setup)
    if dataset.name == "demo":
        return Dataset(
            pick([replace(DEMO, reading=reading, setup=setups.of(None))], dataset.include, dataset.exclude),
            [],
        )
    root = dataset_root(dataset, data)
    found = list(_contents(root, dataset.name, setups))
    if not (videos := [one for one in found if isinstance(one, Video)]):
        problem = "has no videos in that layout" if root.exists() else "does not exist"
        raise DatasetError(
            f"the {dataset.name} dataset was looked for in {root}, which {problem}.\n"
            f"It should hold {EXPECTED[dataset.name]}.\n"
            "Point dataset.root=DIR at it, or try +dataset=demo, which needs no data."
        )
    if dataset.accept_truncated:
        reading = reading.model_copy(update={"accept_truncated": True})
    videos = [
        replace(video, reading=reading, setup=setups.of(video.place, is_folder=video.is_folder))
        for video in pick(videos, dataset.include, dataset.exclude)
    ]
    used = {file for video in videos for file in (*video.setup.files, *video.setup.pictures())}
    return Dataset(videos, [one for one in found if isinstance(one, Location) and str(one) not in used])


def _contents(root: Location, layout: str, setups: SetupFinder) -> Iterator[Video | Location]:
    """The videos, and the files that are passed over."""
    if not root.is_folder():
        if layout == "folder" and root.exists():
            yield Video("folder", "", root.stem, root, is_folder=False)
    elif layout == "folder":
        yield from _loose_videos(root, (), setups)
    else:
        yield from _sbi_videos(root) if layout == "sbi" else _categorised_videos(root, layout)


class HasNames(Protocol):
    @property
    def names(self) -> tuple[str, ...]: ...


def pick[Named: HasNames](videos: list[Named], include: Sequence[str], exclude: Sequence[str]) -> list[Named]:
    """Filter by name, category or `category/name`, each as it stands or as a shell pattern."""

    def matches(video: Named, pattern: str) -> bool:
        pattern = legible(pattern)
        return any(name == pattern or fnmatchcase(name, pattern) for name in video.names)

    for pattern in (*include, *exclude):
        if not any(matches(video, pattern) for video in videos):
            some = ", ".join(video.names[0] for video in videos[:8])
            raise DatasetError(f"'{pattern}' matches none of the {len(videos)} videos, such as {some}")
    picked = [
        video
        for video in videos
        if (not include or any(matches(video, pattern) for pattern in include))
        and not any(matches(video, pattern) for pattern in exclude)
    ]
    if not picked:
        raise DatasetError("include and exclude leave no video")
    return picked


def with_labels(videos: Sequence[Video]) -> tuple[list[Video], list[str]]:
    """Those that have motion labels, and a note on each of the others."""
    labelled = [video.has_labels() for video in videos]
    if not any(labelled):
        raise DatasetError(f"no video has motion labels in {LABELS}/, such as {videos[0].key}/{LABELS}/")
    others = (video for video, has in zip(videos, labelled, strict=True) if not has)
    return list(compress(videos, labelled)), [f"left out {video}: it has no {LABELS}/" for video in others]


def once_each(videos: Sequence[Video]) -> tuple[list[Video], list[tuple[Video, str]]]:
    """Set aside videos that an earlier dataset has under the same name, however it is punctuated."""
    first: dict[str, Video] = {}
    distinct, repeats = [], []
    for video in videos:
        original = first.setdefault(plain_name(video.name), video)
        if original.dataset == video.dataset:
            distinct.append(video)
        else:
            repeats.append((video, f"it is already counted as {original}"))
    return distinct, repeats


def _data_folders(parent: Location) -> list[Location]:
    return _without_outputs(parent.contents()[1])


def _without_outputs(folders: Sequence[Location]) -> list[Location]:
    return [folder for folder in folders if not is_output_folder(folder)]


def _categorised_videos(root: Location, layout: str) -> Iterator[Video | Location]:
    categories = _data_folders(root)
    folders = [(category, video) for category in categories for video in _data_folders(category)]
    yield from (file for parent in (root, *categories) for file in parent.contents()[0])
    # One video without frames fails by itself; none with frames means that this is the wrong folder.
    if any((folder / part).is_folder() for _, folder in folders for part in (INPUT, LABELS)):
        for category, folder in folders:
            yield Video(layout, category.name, folder.name, folder, any_image_is_truth=layout == "sbmnet")


def _sbi_videos(root: Location) -> Iterator[Video | Location]:
    places = [root, root / TRUTHS] if (root / TRUTHS).is_folder() else [root]
    truths = [file for place in places for file in place.contents()[0] if is_truth(file)]
    yield from passed_over(root.contents()[0], truths)
    for folder in _data_folders(root):
        if folder.name != TRUTHS:
            own = tuple(file for file in truths if file.stem[3:].lower() == folder.name.lower())
            yield Video("sbi", "", folder.name, folder, outside_truths=own)


def _loose_videos(
    folder: Location, below_root: tuple[str, ...], setups: SetupFinder
) -> Iterator[Video | Location]:
    files, folders = folder.contents()
    files = setups.others_in(folder, files)
    clips = clips_among(files, frames := frames_among(files))
    subfolders = _without_outputs(folders)
    has_input = (folder / INPUT) in subfolders and any(map(is_frame, (folder / INPUT).contents()[0]))
    # As many images as videos are their thumbnails; a lone image beside other things is no video either.
    are_frames = not has_input and len(frames) > max(len(clips), bool(subfolders))
    if has_input or are_frames:
        yield Video(
            "folder", "/".join(below_root[:-1]), folder.name or "frames", folder, has_own_clips=are_frames
        )
    if not are_frames:  # or else that video says what it passes over
        clips += filter(_is_stack, frames)
        yield from passed_over(files, clips)
    if has_input:
        subfolders = []

    # Videos that would share an output folder keep their extensions.
    uses = Counter(name.casefold() for name in [clip.stem for clip in clips] + [f.name for f in subfolders])
    if not below_root and (has_input or len(frames) > sum(map(is_video, clips))):
        uses[folder.name.casefold()] += 1
    category = "/".join(below_root)
    for clip in clips:
        name = clip.stem if uses[clip.stem.casefold()] == 1 else clip.name
        yield Video("folder", category, name, clip, is_folder=False)
    for subfolder in subfolders:
        if not subfolder.links_back():
            yield from _loose_videos(subfolder, (*below_root, subfolder.name), setups)


def _is_stack(file: Location) -> bool:
    try:
        return len(list_pages(file, Losses(accept_any=True))) > 1
    except VideoError:  # one that cannot be used, which fails by itself
        return True
