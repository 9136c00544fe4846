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
from typing import Any, BinaryIO

import fsspec
from fsspec.implementations.local import LocalFileSystem
from natsort import natsort_keygen, ns

from labgen_ray.core.hosts import results_in_order
from labgen_ray.core.text import legible
from labgen_ray.errors import LabgenError, MissingError, SettingsError, StorageError
from labgen_ray.storage.buckets import bucket_options, is_bucket, pages
from labgen_ray.storage.causes import cause_of, kind_of
from labgen_ray.storage.partials import partial_in, partial_name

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
    def parse(cls, text: str) -> Location:
        if re.match(r"s3a?://[^/]*[:@]", text):
            raise SettingsError("an s3:// path cannot hold credentials: use AWS_ACCESS_KEY_ID and its kin")
        if "://" in text:
            options = bucket_options() if text.startswith("s3") else {}
            try:
                return cls(*fsspec.url_to_fs(text, **options))
            except (ImportError, ValueError) as error:
                raise SettingsError(f"cannot open {text}: {cause_of(error)}") from error
        local = LocalFileSystem()
        return cls(local, Path(os.path.normpath(local._strip_protocol(text))).as_posix())

    def __truediv__(self, name: str) -> Location:
        return Location(self.filesystem, posixpath.join(self.path, name))

    def beside(self, path: str) -> Location:
        """By a path from this file's folder."""
        if self.is_local:
            return Location.parse(str(Path(self.parent.path, path)))
        return Location(self.filesystem, posixpath.normpath((self.parent / path).path))

    def __str__(self) -> str:
        return self.path if self.is_local else self.filesystem.unstrip_protocol(self.path)

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, LocalFileSystem)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> Location:
        # On Windows, `E:` is not `E:/`, but the current folder of that drive.
        path = Path(self.path).parent.as_posix() if self.is_local else posixpath.dirname(self.path)
        return Location(self.filesystem, path)

    @property
    def stem(self) -> str:
        return posixpath.splitext(self.name)[0]

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    def exists(self) -> bool:
        if self.is_local:
            return self.filesystem.exists(self.path)
        return bool(self._info_if_any()) or self._holds_objects()

    def is_folder(self) -> bool:
        if self.is_local:
            return self.filesystem.isdir(self.path)
        # An object can be read without the right to list. An empty one may mark a folder.
        info = self._info_if_any()
        return info.get("type") == "directory" or (not info.get("size") and self._holds_objects())

    def _holds_objects(self) -> bool:
        """s3fs gives up after one page."""
        with suppress(MissingError), explained("list", self):
            return is_bucket(self.filesystem) and any(pages(self.filesystem, self.path, MaxKeys=1))
        return False

    def size(self) -> int:
        return self._info()["size"]

    def real(self) -> Location:
        """Without links."""
        return Location.parse(str(Path(self.path).resolve())) if self.is_local else self

    def is_same(self, other: Location) -> bool:
        if self.is_local and other.is_local:
            return _is_same(Path(self.path).resolve(), Path(other.path).resolve())
        return str(self).rstrip("/") == str(other).rstrip("/")

    def is_within(self, folder: Location) -> bool:
        """Whether it is that folder, or below it."""
        if self.is_local and folder.is_local:
            path, outer = Path(self.path).resolve(), Path(folder.path).resolve()
            return any(_is_same(place, outer) for place in (path, *path.parents))
        return f"{self}/".startswith(f"{str(folder).rstrip('/')}/")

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

    def _entries(self) -> Iterator[dict[str, Any]]:
        """fsspec's, by their names in this folder. Its own listing of a bucket comes all at once."""
        with explained("list", self):
            if is_bucket(self.filesystem):
                listed = chain.from_iterable(
                    one for one, _ in pages(self.filesystem, self.path, Delimiter="/")
                )
                if first := next(listed, None):
                    for one in chain([first], listed):
                        yield one | {"name": one["name"].rstrip("/")}
                    return
            for one in self.filesystem.ls(self.path, detail=True):  # which also tells why there is nothing
                yield one | {"name": posixpath.basename(one["name"].rstrip("/"))}

    def _children(self) -> Iterator[tuple[str, bool]]:
        """Each name, and whether it is a folder."""
        if self.is_local:
            with explained("list", self):
                yield from on_disk(self.path)
        else:
            yield from ((one["name"], one["type"] == "directory") for one in self._entries() if one["name"])

    def sizes(self) -> Iterator[tuple[str, int]]:
        """Of all that is in this folder, by name. That of a folder ends in a slash, and it has no size."""
        if not self.is_local:
            for one in (one for one in self._entries() if one["name"]):
                yield (f"{one['name']}/", 0) if one["type"] == "directory" else (one["name"], one["size"])
            return
        for name, is_folder in self._children():
            with suppress(FileNotFoundError):  # another process's unfinished file
                yield (f"{name}/", 0) if is_folder else (name, os.lstat(f"{self.path}/{name}").st_size)

    def contents(self) -> tuple[list[Location], list[Location]]:
        """The files and the folders in this folder, in natural order, without hidden ones."""
        files: list[Location] = []
        folders: list[Location] = []
        for name, is_folder in self._children():
            if not name.startswith(".") and name not in LITTER:
                (folders if is_folder else files).append(self / name)
        return (
            sorted(files, key=lambda file: (natural_key(file.stem), file.name)),
            sorted(folders, key=lambda folder: (natural_key(folder.name), folder.name)),
        )

    def links_back(self) -> bool:
        """Whether this folder is a link to one that it is in."""
        path = Path(self.path)
        return self.is_local and any(_is_same(path.resolve(), parent.resolve()) for parent in path.parents)

    def stamp(self) -> str:
        """Changes when the file does."""
        return stamp_of(self._info())

    def stamps(self) -> dict[str, str]:
        """Of everything in this folder, by name."""
        entries = sorted(self._entries(), key=lambda entry: entry["name"])
        # A listing has the times of a link itself.
        return {e["name"]: (self / e["name"]).stamp() if e.get("islink") else stamp_of(e) for e in entries}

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

    def write_text(self, text: str) -> None:
        self.write(legible(text).encode())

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
                self.check_replaceable()
            else:
                raise OSError(errno.ENOTDIR, f"{folder} is not a folder")

    def check_replaceable(self) -> None:
        """Of a local file. Windows cannot replace one that a program holds open, nor rename it."""
        try:
            with suppress(FileNotFoundError):
                Path(self.path).replace(self.path)
        except OSError as error:
            raise StorageError(
                f"cannot replace {self}: {cause_of(error)}. If a program has it open, close it"
            ) from error

    def remove(self) -> None:
        if os.path.lexists(self.path) if self.is_local else self._info_if_any():
            with explained("remove", self):
                self.filesystem.rm_file(self.path)


def on_disk(folder: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is a folder. A link that cannot be followed is none."""
    with os.scandir(folder) as entries:
        for one in entries:
            yield one.name, os.path.isdir(one) if one.is_symlink() else one.is_dir()  # noqa: PTH112


def _is_same(first: Path, second: Path) -> bool:
    """Of paths without links. They can differ for one file, as where a disk ignores case."""
    if first == second:
        return True
    try:
        a, b = first.stat(), second.stat()
    except OSError:
        return False
    # Some network drives give all files one number, or none.
    return (
        bool(a.st_ino) and os.path.samestat(a, b) and (a.st_size, a.st_ctime_ns) == (b.st_size, b.st_ctime_ns)
    )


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


def for_each[T](fetch: Callable[[Location], T], files: Sequence[Location]) -> Iterator[T]:
    """In order. Remote ones are fetched concurrently, since their cost is the wait."""
    if not files or files[0].is_local:
        yield from map(fetch, files)
        return
    with ThreadPoolExecutor(READS_IN_FLIGHT) as threads:
        yield from results_in_order((threads.submit(fetch, file) for file in files), READS_IN_FLIGHT)


def stamp_of(info: dict[str, Any]) -> str:
    # `created` is the inode's change time on Linux, which a copy that keeps `mtime` cannot keep.
    return repr([info.get(key) for key in ("size", "mtime", "created", "ETag")])
