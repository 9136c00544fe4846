"""Files and folders on anything that fsspec opens."""

import errno
import posixpath
import re
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from typing import Any, BinaryIO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from labgen_ray.errors import SettingsError
from labgen_ray.hosts import results_in_order

REMOTE_BLOCK_BYTES = 1 << 18
"""s3fs would fetch 50 MB after every seek."""
READS_IN_FLIGHT = 16
LITTER = {"__MACOSX", "@eaDir"}
"""Folders that archivers and file servers leave among the data."""


@dataclass(frozen=True)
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
            return cls(
                *fsspec.url_to_fs(text, **({"use_listings_cache": False} if text.startswith("s3") else {}))
            )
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
        return posixpath.basename(self.path)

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
        return self.filesystem.exists(self.path)

    def is_folder(self) -> bool:
        return self.filesystem.isdir(self.path)

    def contents(self) -> tuple[list["Location"], list["Location"]]:
        """The files and the folders in this folder, in natural order, without hidden ones."""
        files: list[Location] = []
        folders: list[Location] = []
        for entry in self.filesystem.ls(self.path, detail=True):
            child = Location(self.filesystem, entry["name"].rstrip("/"))
            if child != self and not child.name.startswith(".") and child.name not in LITTER:
                is_folder = entry["type"] == "directory" or (entry.get("islink") and child.is_folder())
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
        return _stamp(self.filesystem.info(self.path))

    def stamps(self) -> dict[str, str]:
        """Of everything in this folder, by name."""
        entries = sorted(self.filesystem.ls(self.path, detail=True), key=lambda entry: entry["name"])
        return {
            # A listing has the times of a link itself.
            posixpath.basename(e["name"]): _stamp(self.filesystem.info(e["name"]) if e.get("islink") else e)
            for e in entries
        }

    def walk(self) -> dict[str, str]:
        """The stamp of every file below this folder, by relative path, without hidden ones."""
        if not self.is_local:  # one flat listing, instead of a request per folder
            found = self.filesystem.find(self.path, detail=True)
            stamps = {posixpath.relpath(path, self.path): _stamp(info) for path, info in found.items()}
            return {path: stamp for path, stamp in stamps.items() if "/." not in f"/{path}"}
        if not self.is_folder():
            return {}
        (files, folders), own = self.contents(), self.stamps()
        stamps = {file.name: own[file.name] for file in files if file.name in own}
        for folder in folders:
            if not folder.links_back():
                stamps |= {f"{folder.name}/{path}": stamp for path, stamp in folder.walk().items()}
        return stamps

    def open(self) -> BinaryIO:
        return self.filesystem.open(self.path, "rb", block_size=None if self.is_local else REMOTE_BLOCK_BYTES)

    def read(self) -> bytes:
        return self.filesystem.cat_file(self.path)

    def write(self, content: bytes) -> None:
        """Readers see the old file or the whole new one, never a part."""
        if not self.is_local:
            self.filesystem.pipe_file(self.path, content)  # an object appears only once it is complete
            return
        with self.writing() as file:
            file.write(content)

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """A local file, which takes this one's place if the block ends without an error."""
        folder = Path(self.parent.path if self.is_local else gettempdir())
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f".{uuid.uuid4().hex}.partial"
        try:
            with partial.open("wb") as file:
                yield file
            if self.is_local:
                partial.replace(self.path)
            else:
                self.filesystem.put_file(str(partial), self.path)
        finally:
            partial.unlink(missing_ok=True)

    def check_writable(self) -> None:
        probe = self.parent / f".{uuid.uuid4().hex}.partial"
        try:
            if self.is_local and self.exists() and not Path(self.path).is_file():
                raise OSError(errno.EEXIST, "it is a folder or a device")
            probe.write(b"")
            probe.remove()
        except Exception as error:  # each filesystem has its own errors
            raise SettingsError(
                f"cannot write to {self}: {getattr(error, 'strerror', None) or repr(error)}"
            ) from error

    def remove(self) -> None:
        if self.exists():
            self.filesystem.rm_file(self.path)


def read_all(files: Sequence[Location]) -> Iterator[bytes]:
    """In order. Remote ones are fetched concurrently, since their cost is the wait."""
    if not files or files[0].is_local:
        yield from (file.read() for file in files)
        return
    with ThreadPoolExecutor(READS_IN_FLIGHT) as threads:
        yield from results_in_order((threads.submit(file.read) for file in files), READS_IN_FLIGHT)


def _stamp(info: dict[str, Any]) -> str:
    # `created` is the inode's change time on Linux, which a copy that keeps `mtime` cannot keep.
    return repr([info.get(key) for key in ("size", "mtime", "created", "ETag")])


def natural_key(name: str) -> list[str | int]:
    """Orders 1, 2, 10 as numbers."""
    return [int(part) if index % 2 else part.lower() for index, part in enumerate(re.split(r"(\d+)", name))]
