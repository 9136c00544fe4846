"""Where the tool and the API write, checked before any work."""

import mimetypes
from collections.abc import Collection, Iterable

from labgen_ray.core.arrays import Shape, shape_of
from labgen_ray.datasets.mask_output import MASK, Reel, earlier_masks
from labgen_ray.datasets.video import RESULTS, may_be_truth
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import is_video
from labgen_ray.video.folders import INPUT, LABELS, TRUTHS, frames_folder, is_frame, is_truth
from labgen_ray.video.images import is_image, read_image
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.own_pictures import UNSIGNED_FORMAT, USUAL_NAMES, is_signed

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


class Claims:
    """Each call checks one output against the input and against the outputs before it."""

    def __init__(self, source: OpenVideo, other_inputs: Iterable[str | None] = ()) -> None:
        self._source, self._folders = source, list[Location]()
        self._taken = [Location.parse(text) for text in (*other_inputs, *source.setup.pictures()) if text]
        if not source.folder:
            self._taken += source.files

    def file(self, text: str, formats: Collection[str]) -> Location:
        file = Location.parse(text)
        if any(map(file.is_same, self._taken)):
            raise SettingsError(f"{file} is the input, or another output: choose another name")
        if file.suffix not in formats:
            raise SettingsError(f"{file} must end in one of {', '.join(formats)}")
        file.check_writable()
        for place in dict.fromkeys([file, file.real()]):
            _keep_clear(place, self._source)
        self._taken.append(file)
        return file

    def sequence(self, text: str, formats: Collection[str], kind: str) -> Reel:
        """A video file, or a folder of numbered pictures. Claim single pictures first."""
        source, root = self._source, Location.parse(text)
        if _names_a_file(root):
            if not formats:
                raise SettingsError(f"{text} is a file's name: give a folder")
            return Reel(self.file(text, formats))
        folder = _cdnet_folder(root, source.key) if kind == MASK else root
        frames = [frames_folder(source.folder)] if source.folder else []
        for place in (root, folder):
            if any(map(place.is_same, frames)) or any(map(place.is_within, _reserved_folders(source))):
                raise SettingsError(f"{text} is the input: choose another folder")
        if any(
            map(folder.is_same, [*self._folders, *(file.parent for file in self._taken if is_image(file))])
        ):
            raise SettingsError(
                f"{folder} is for its numbered pictures alone, but would hold another picture"
            )
        if source.folder and folder.is_same(source.folder):
            raise SettingsError(
                f"pictures in {folder} would be taken for the input's truths: choose another folder"
            )
        (folder / "bin.png").check_writable()
        earlier_masks(folder, kind)
        self._folders.append(folder)
        return Reel(folder, kind)


def labelled_shape(video: OpenVideo) -> Shape | None:
    """The size that a file stores, if its pixels are not square and its labels were drawn on them."""
    for folder in (home / LABELS for home in _homes(video)):
        labels = list(filter(is_image, folder.contents()[0])) if folder.is_folder() else []
        if labels and (shape := shape_of(read_image(labels[0]))) == video.stored_shape():
            return shape
    return None


def _homes(source: OpenVideo) -> list[Location]:
    if source.folder:
        return [source.folder]
    if not source.files:
        return []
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
