"""Files and folders on anything that fsspec opens."""

import errno
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import gettempdir
from typing import Any, BinaryIO, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem
from natsort import natsort_keygen, ns

from labgen_ray.core.hosts import results_in_order
from labgen_ray.errors import LabgenError, MissingError, SettingsError
from labgen_ray.storage.causes import cause_of, kind_of
from labgen_ray.storage.partials import partial_in, partial_name

T = TypeVar("T")

REMOTE_BLOCK_BYTES = 1 << 18
"""s3fs would fetch 50 MB after every seek."""
READS_IN_FLIGHT = 16
natural_key = natsort_keygen(alg=ns.IGNORECASE)
"""Orders 1, 2, 10 as numbers."""
LITTER = {"$RECYCLE.BIN", "@eaDir", "System Volume Information", "__MACOSX", "lost+found"}
"""Folders that archivers, file servers and systems leave among the data."""


@dataclass(frozen=True, slots=True)
class Location:
    """An absolute path on a filesystem. Names are never read as patterns."""

    filesystem: fsspec.AbstractFileSystem
    path: str

    @classmethod
    def parse(cls, text: str) -> "Location":
        if re.match(r"s3a?://[^/]*[:@]", text):
            raise SettingsError("an s3:// path cannot hold credentials: use AWS_ACCESS_KEY_ID and its kin")
        if "://" in text:
            # Cached listings would hide what other processes write.
            options = {"use_listings_cache": False} if text.startswith("s3") else {}
            try:
                return cls(*fsspec.url_to_fs(text, **options))
            except (ImportError, ValueError) as error:
                raise SettingsError(f"cannot open {text}: {cause_of(error)}") from error
        local = LocalFileSystem()
        return cls(local, posixpath.normpath(local._strip_protocol(text)))

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, posixpath.join(self.path, name))

    def __str__(self) -> str:
        return self.path if self.is_local else self.filesystem.unstrip_protocol(self.path)

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, LocalFileSystem)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.filesystem, posixpath.dirname(self.path))

    @property
    def stem(self) -> str:
        return posixpath.splitext(self.name)[0]

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    def exists(self) -> bool:
        return self.filesystem.exists(self.path) if self.is_local else bool(self._info_if_any())

    def is_folder(self) -> bool:
        if self.is_local:
            return self.filesystem.isdir(self.path)
        # `isdir` needs the right to list, and takes a refusal for a no. An empty object may mark a folder.
        info = self._info_if_any()
        return bool(info) and (
            info["type"] == "directory" or (not info["size"] and self.filesystem.isdir(self.path))
        )

    def size(self) -> int:
        return self._info()["size"]

    def real(self) -> "Location":
        """Without links."""
        return Location.parse(str(Path(self.path).resolve())) if self.is_local else self

    def is_same(self, other: "Location") -> bool:
        if self.is_local and other.is_local and self.exists() and other.exists():
            return Path(self.path).samefile(other.path)  # also where the disk ignores case
        return str(self.real()).rstrip("/") == str(other.real()).rstrip("/")

    def is_within(self, folder: "Location") -> bool:
        """Whether it is that folder, or below it."""
        if not (self.is_local and folder.is_local and folder.exists()):
            return f"{self.real()}/".startswith(f"{str(folder.real()).rstrip('/')}/")
        path = Path(self.path).resolve()
        return any(place.exists() and place.samefile(folder.path) for place in (path, *path.parents))

    def _info(self) -> dict[str, Any]:
        with self._reading():
            return self.filesystem.info(self.path)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with explained("read", self):
            try:
                yield
            except OSError as error:
                if not isinstance(error, FileNotFoundError):  # the answer to a HEAD request names no cause
                    self.filesystem.cat_file(self.path, start=0, end=1)
                raise

    def _info_if_any(self) -> dict[str, Any]:
        with suppress(MissingError):
            return self._info()
        return {}

    def _entries(self) -> list[dict[str, Any]]:
        with explained("list", self):
            return self.filesystem.ls(self.path, detail=True)

    def _children(self) -> Iterator[tuple[str, bool]]:
        """Each path, and whether it is a folder. fsspec's listing takes a kilobyte per file, all at once."""
        with explained("list", self):
            if self.is_local and self.is_folder():
                yield from ((posixpath.join(self.path, name), is_dir) for name, is_dir in on_disk(self.path))
                return
            listed = _objects_in(self) if "s3" in self.filesystem.protocol else iter(())
            if first := next(listed, None):
                yield from chain([first], listed)
            else:
                yield from ((one["name"], one["type"] == "directory") for one in self._entries())

    def contents(self) -> tuple[list["Location"], list["Location"]]:
        """The files and the folders in this folder, in natural order, without hidden ones."""
        files: list[Location] = []
        folders: list[Location] = []
        for path, is_folder in self._children():
            child = Location(self.filesystem, path.rstrip("/"))
            if child != self and not child.name.startswith(".") and child.name not in LITTER:
                (folders if is_folder else files).append(child)
        return (
            sorted(files, key=lambda file: (natural_key(file.stem), file.name)),
            sorted(folders, key=lambda folder: (natural_key(folder.name), folder.name)),
        )

    def links_back(self) -> bool:
        """Whether this folder is a link to one that it is in."""
        path = Path(self.path)
        return self.is_local and any(path.samefile(parent) for parent in path.parents)

    def stamp(self) -> str:
        """Changes when the file does."""
        return stamp_of(self._info())

    def stamps(self) -> dict[str, str]:
        """Of everything in this folder, by name."""
        entries = sorted(self._entries(), key=lambda entry: entry["name"])
        return {
            # A listing has the times of a link itself.
            posixpath.basename(e["name"]): stamp_of(self.filesystem.info(e["name"]) if e.get("islink") else e)
            for e in entries
        }

    def open(self) -> BinaryIO:
        with self._reading():
            if self.is_local:
                return Path(self.path).open("rb")
            return self.filesystem.open(self.path, "rb", block_size=REMOTE_BLOCK_BYTES)

    def read(self) -> bytes:
        with self._reading():
            return self.filesystem.cat_file(self.path)

    def check_readable(self) -> None:
        with explained("read", self):
            self.filesystem.cat_file(self.path, start=0, end=1)

    def write(self, content: bytes) -> None:
        """Readers see the old file or the whole new one, never a part."""
        if self.is_local:
            with self.writing() as file:
                file.write_bytes(content)
            return
        with explained("write to", self):
            self.filesystem.pipe_file(self.path, content)  # an object appears only once it is complete

    def create(self, content: bytes) -> bool:
        """False if it exists."""
        with explained("write to", self):
            try:
                self.filesystem.pipe_file(self.path, content, mode="create")
            except OSError:  # servers word that refusal in their own ways
                if self.exists():
                    return False
                raise
        return True

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A local path, whose file takes this one's place if the block ends without an error."""
        folder = Path(self.parent.path if self.is_local else gettempdir())
        with explained("write to", self), partial_in(folder) as partial:
            yield partial
            self.take(partial)

    def take(self, file: Path) -> None:
        """A local one must be on the same disk."""
        with explained("write to", self):
            if self.is_local:
                file.replace(self.path)
            else:
                self.filesystem.put_file(str(file), self.path)

    def check_writable(self) -> None:
        """It leaves no folder behind."""
        with explained("write to", self):
            if not self.is_local:
                self.filesystem.pipe_file(probe := (self.parent / partial_name()).path, b"")
                with suppress(PermissionError):  # writing needs no right to delete
                    self.filesystem.rm_file(probe)
            elif (path := Path(self.path)).exists() and not path.is_file():
                raise OSError(errno.EEXIST, "it is a folder or a device")
            elif (folder := next(parent for parent in path.parents if parent.exists())).is_dir():
                with partial_in(folder) as partial:
                    partial.touch()
            else:
                raise OSError(errno.ENOTDIR, f"{folder} is not a folder")

    def remove(self) -> None:
        if self.exists():
            with explained("remove", self):
                self.filesystem.rm_file(self.path)


def on_disk(folder: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is a folder. A link that cannot be followed is none."""
    with os.scandir(folder) as entries:
        for one in entries:
            yield one.name, os.path.isdir(one) if one.is_symlink() else one.is_dir()  # noqa: PTH112


def _objects_in(folder: Location) -> Iterator[tuple[str, bool]]:
    bucket, _, prefix = f"{folder.path.rstrip('/')}/".partition("/")
    request = {"Bucket": bucket, "Prefix": prefix, "Delimiter": "/"}
    while bucket:
        page = folder.filesystem.call_s3("list_objects_v2", **request)
        yield from ((f"{bucket}/{one['Key']}", False) for one in page.get("Contents", []))
        yield from ((f"{bucket}/{one['Prefix']}", True) for one in page.get("CommonPrefixes", []))
        if not page.get("IsTruncated"):
            return
        request["ContinuationToken"] = page["NextContinuationToken"]


@contextmanager
def explained(action: str, place: Location) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each server's package has its own errors
        if isinstance(error, LabgenError) or (place.is_local and not isinstance(error, OSError)):
            raise
        raise kind_of(error)(f"cannot {action} {place}: {cause_of(error)}") from error


def read_all(files: Sequence[Location]) -> Iterator[bytes]:
    return for_each(Location.read, files)


def for_each(fetch: Callable[[Location], T], files: Sequence[Location]) -> Iterator[T]:
    """In order. Remote ones are fetched concurrently, since their cost is the wait."""
    if not files or files[0].is_local:
        yield from map(fetch, files)
        return
    with ThreadPoolExecutor(READS_IN_FLIGHT) as threads:
        yield from results_in_order((threads.submit(fetch, file) for file in files), READS_IN_FLIGHT)


def stamp_of(info: dict[str, Any]) -> str:
    # `created` is the inode's change time on Linux, which a copy that keeps `mtime` cannot keep.
    return repr([info.get(key) for key in ("size", "mtime", "created", "ETag")])
