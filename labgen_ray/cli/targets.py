"""Where the tool writes, checked before any work."""

import mimetypes
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from labgen_ray.datasets.mask_output import earlier_masks
from labgen_ray.datasets.video import RESULTS, may_be_truth
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import is_video
from labgen_ray.video.folders import INPUT, LABELS, TRUTHS, frames_folder, is_frame, is_truth
from labgen_ray.video.images import is_image
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.own_pictures import PICTURE_FORMATS, UNSIGNED_FORMAT, USUAL_NAMES, is_signed
from labgen_ray.video.writer import VIDEO_FORMATS

_DATA_SUFFIXES = {
    ".arrow",
    ".feather",
    ".hdf5",
    ".jsonl",
    ".mat",
    ".npy",
    ".npz",
    ".parquet",
    ".pkl",
    ".xlsx",
}
"""Kinds of file that `mimetypes` does not know."""


@dataclass(frozen=True)
class Targets:
    picture: Location
    confidence: Location | None
    online: Location | None
    mask_video: Location | None
    mask_folder: Location | None

    @classmethod
    def of(
        cls,
        videos: Sequence[Location],
        source: OpenVideo,
        output: str,
        confidence: str | None,
        online: str | None,
        foreground: str | None,
    ) -> "Targets":
        taken = list(videos)

        def claim(text: str, formats: Collection[str]) -> Location:
            file = Location.parse(text)
            if any(map(file.is_same, taken)):
                raise SettingsError(f"{file} is the input, or another output: choose another name")
            if file.suffix not in formats:
                raise SettingsError(f"{file} must end in one of {', '.join(formats)}")
            file.check_writable()
            for place in dict.fromkeys([file, file.real()]):
                _keep_clear(place, source)
            taken.append(file)
            return file

        picture = claim(output, PICTURE_FORMATS)
        sureness = claim(confidence, PICTURE_FORMATS) if confidence else None
        evolving = claim(online, VIDEO_FORMATS) if online else None
        if not foreground:
            return cls(picture, sureness, evolving, None, None)
        if _names_a_file(masks := Location.parse(foreground)):
            return cls(picture, sureness, evolving, claim(foreground, VIDEO_FORMATS), None)
        folder = _cdnet_folder(masks, source.key)
        frames = [frames_folder(source.folder)] if source.folder else []
        for place in (masks, folder):
            if any(map(place.is_same, frames)) or any(map(place.is_within, _reserved_folders(source))):
                raise SettingsError(f"{foreground} is the input: write the masks to another folder")
        if any(folder.is_same(file.parent) for file in taken if is_image(file)):
            raise SettingsError(f"{folder} is for the masks alone, but would hold another picture")
        (folder / "bin.png").check_writable()
        earlier_masks(folder)
        return cls(picture, sureness, evolving, None, folder)


def label_folders(source: OpenVideo) -> list[Location]:
    """Where this video's motion labels would be."""
    return [home / LABELS for home in _homes(source)]


def _homes(source: OpenVideo) -> list[Location]:
    if source.folder:
        return [source.folder]
    parent = source.files[0].parent
    return [parent.parent] if parent.name == INPUT else [parent / source.files[0].stem, parent]


def _reserved_folders(source: OpenVideo) -> list[Location]:
    frames = [source.folder / INPUT] if source.folder else []
    return frames + [home / name for home in _homes(source) for name in (LABELS, TRUTHS)]


def _keep_clear(file: Location, source: OpenVideo) -> None:
    """Of the input, and of what a job would read as its frames, labels or truths."""
    if not is_image(file):
        return
    folder = source.folder
    if folder and file.parent.is_same(frames_folder(folder)):
        raise SettingsError(f"{file} would be among the input's frames: write it to another folder")
    if any(map(file.is_within, _reserved_folders(source))):
        raise SettingsError(f"{file} would be among the input's labels: write it to another folder")
    is_beside_input = bool(folder and file.parent.is_same(folder))
    is_unsigned = file.suffix == UNSIGNED_FORMAT and file.stem.lower() not in USUAL_NAMES
    if is_beside_input and (is_unsigned or not is_frame(file)):
        raise SettingsError(f"{file} would be taken for the input's truth or region: choose another name")
    if file.exists() and not is_signed(file):
        neighbours = {one.parent for one in source.files if is_image(one)}
        if (
            file.parent.name in (LABELS, TRUTHS)
            or is_truth(file)
            or (_holds_frames(file.parent / INPUT) and may_be_truth(file))
            or any(map(file.parent.is_same, neighbours))
            or (file.is_local and any(map(file.is_same, source.files)))
        ):
            raise SettingsError(f"{file} is a frame, a label or a true background: choose another name")


def _holds_frames(folder: Location) -> bool:
    return folder.is_folder() and any(map(is_frame, folder.contents()[0]))


def _names_a_file(place: Location) -> bool:
    """A dot alone does not: `run_0.5` is a folder."""
    is_known = place.suffix in mimetypes.MimeTypes().types_map[True] or place.suffix in _DATA_SUFFIXES
    return is_video(place) or is_image(place) or (is_known and not place.is_folder())


def _cdnet_folder(root: Location, key: str) -> Location:
    """`results/<category>/<video>` below `root`, unless it already ends that way."""
    if root.path.endswith(f"/{key}"):
        return root
    return root / key if root.name == RESULTS else root / RESULTS / key
