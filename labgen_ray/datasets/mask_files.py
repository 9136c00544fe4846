"""Find an algorithm's mask files, in a folder or an archive, and read their bytes."""

import io
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.core.digest import digest
from labgen_ray.core.text import legible
from labgen_ray.datasets.video import RESULTS
from labgen_ray.errors import MaskError, StorageError
from labgen_ray.storage.location import LITTER, Location, read_all
from labgen_ray.storage.marker import is_output_folder
from labgen_ray.video.images import IMAGE_SUFFIXES

ARCHIVE = re.compile(r"(.+?)\.(zip|tar|tgz|tar\.gz|tar\.bz2|tar\.xz|7z|rar)", re.IGNORECASE)
DAMAGE = (
    EOFError,
    NotImplementedError,
    OSError,
    struct.error,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_ZIP_FIELDS = ("header_offset", "compress_type", "compress_size", "file_size", "CRC")


@dataclass(frozen=True)
class MaskFolder:
    """The images in one folder. It is small enough to send to a worker, unlike an archive's whole index."""

    source: Location
    path: tuple[str, ...]
    """Below the source."""
    names: Sequence[str]
    stamp: str
    """Changes whenever one of the files does."""
    zip_entries: Array | None = None

    def __str__(self) -> str:
        return str(self.source / "/".join(self.path))

    def read(self, indices: Sequence[int]) -> Iterator[bytes]:
        if self.zip_entries is None:
            yield from read_all([self.source / "/".join((*self.path, self.names[i])) for i in indices])
            return
        # `ZipFile` would parse the index again, which takes a second for all of CDnet.
        with self.source.open() as archive:
            for index in indices:
                entry = zipfile.ZipInfo(self.names[index])
                for name, value in zip(_ZIP_FIELDS, self.zip_entries[index].tolist(), strict=True):
                    setattr(entry, name, value)
                archive.seek(entry.header_offset)
                archive.seek(sum(struct.unpack("<26x2H", archive.read(30))), io.SEEK_CUR)
                yield zipfile.ZipExtFile(archive, "r", entry).read()


def find_algorithms(root: Location) -> dict[str, Location]:
    """Each algorithm's folder or archive, by name. A folder stands for the archive beside it."""
    if not root.is_folder():
        raise MaskError(f"masks must be a folder with a folder or archive per algorithm, and {root} is none")
    files, folders = root.contents()
    found = {f.name: f for f in folders if not is_output_folder(f) or (f / RESULTS).is_folder()}
    archives: dict[str, Location] = {}
    for file in files:
        match = ARCHIVE.fullmatch(file.name)
        if match and match[1] not in found and archives.setdefault(match[1], file) != file:
            raise MaskError(f"{archives[match[1]]} and {file.name} both hold {match[1]}: keep one of them")
    if not (found := found | archives):
        raise MaskError(f"{root} holds no folder or archive of masks")
    return {legible(name): found[name] for name in sorted(found)}


def name_results(places: Sequence[Location]) -> dict[str, Location]:
    """By as much of the end of their paths as tells them apart."""
    places = list(dict.fromkeys(places))
    if absent := [place for place in places if not place.exists()]:
        raise MaskError(f"{absent[0]} does not exist")
    for depth in range(1, max(place.path.count("/") for place in places) + 1):
        names = ["/".join(place.path.split("/")[-depth:]) for place in places]
        names = [match[1] if (match := ARCHIVE.fullmatch(name)) else name for name in names]
        if len(set(names)) == len(places):
            return dict(zip(map(legible, names), places, strict=True))
    return {str(place): place for place in places}


def list_masks(source: Location, scratch: Location, only: str = "") -> list[MaskFolder]:
    """A tar can only be read from its start, so it is copied to a zip in `scratch` first.

    Of a tar, `only` takes just the folders of that name.
    """
    try:
        if source.is_folder():
            return list(_list_folder(source, ()))
        if source.suffix in (".7z", ".rar"):
            raise MaskError(f"{source} is a kind of archive that cannot be read: unpack it where it is")
        return _list_zip(source if source.suffix == ".zip" else _as_zip(source, scratch, only))
    except StorageError:
        raise
    except DAMAGE as error:
        raise MaskError(f"{source} cannot be read: {error}") from error


def _is_mask(path: PurePosixPath) -> bool:
    hidden = any(part.startswith(".") or part in LITTER for part in path.parts)
    return path.suffix.lower() in IMAGE_SUFFIXES and not hidden


def _list_folder(source: Location, path: tuple[str, ...]) -> Iterator[MaskFolder]:
    folder = source / "/".join(path) if path else source
    if stamps := {name: stamp for name, stamp in folder.stamps().items() if _is_mask(PurePosixPath(name))}:
        yield MaskFolder(source, path, list(stamps), digest(stamps))
    for subfolder in folder.contents()[1]:
        if not subfolder.links_back():
            yield from _list_folder(source, (*path, subfolder.name))


def _list_zip(source: Location) -> list[MaskFolder]:
    folders: dict[tuple[str, ...], dict[str, list[int]]] = {}
    with source.open() as file, zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if _is_mask(path := PurePosixPath(entry.filename.replace("\\", "/"))):
                if entry.flag_bits & 1:
                    raise MaskError(f"{source} needs a password: unpack it where it is")
                folders.setdefault(path.parent.parts, {})[path.name] = [
                    getattr(entry, f) for f in _ZIP_FIELDS
                ]
    return [
        MaskFolder(
            source,
            path,
            list(files),
            digest(sorted((n, e[-2:]) for n, e in files.items())),
            np.array([*files.values()]),
        )
        for path, files in folders.items()
    ]


def _as_zip(source: Location, scratch: Location, only: str) -> Location:
    copy = scratch / f"{digest((str(source), source.stamp()))}{only and digest(only)}.zip"
    if not copy.exists():
        with (
            source.open() as file,
            tarfile.open(fileobj=file) as tar,
            copy.writing() as path,
            zipfile.ZipFile(path, "w") as archive,
        ):
            for member in tar:
                name = PurePosixPath(member.name)
                is_wanted = _is_mask(name) and only.casefold() in ("", name.parent.name.casefold())
                if is_wanted and (mask := tar.extractfile(member)):
                    archive.writestr(member.name, mask.read())
    return copy
