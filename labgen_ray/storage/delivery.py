"""Files that belong together: they all take their places, or none does."""

import shutil
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

from labgen_ray.storage.location import Location, explained, for_each
from labgen_ray.storage.partials import partial_in


class Delivery:
    """From `delivering`. Until that block ends, new files wait in a hidden folder beside their places."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._waiting: dict[Location, Path] = {}
        """By the folder that they are for."""
        self._unwanted: list[Location] = []

    def stage(self, file: Location) -> Path:
        """The local path at which to make it."""
        if (folder := file.parent) not in self._waiting:
            with explained("write to", file):
                home = Path(folder.path if folder.is_local else gettempdir())
                self._waiting[folder] = self._cleanup.enter_context(partial_in(home))
                self._waiting[folder].mkdir()
        return self._waiting[folder] / file.name

    def write(self, file: Location, content: bytes) -> None:
        with explained("write to", file):
            self.stage(file).write_bytes(content)

    def remove(self, files: Iterable[Location]) -> None:
        """Those of them that get no new content."""
        self._unwanted += files

    def commit(self) -> None:
        """A bucket cannot undo a write, so its new files go first, and its removals last."""
        new = [
            folder / path.name for folder, held in self._waiting.items() for path in sorted(held.iterdir())
        ]
        gone = [*{*self._unwanted} - {*new}]
        deque(for_each(self._place, [file for file in new if not file.is_local]), maxlen=0)
        self._swap(*([file for file in files if file.is_local] for files in (new, gone)))
        deque(for_each(Location.remove, [file for file in gone if not file.is_local]), maxlen=0)

    def _place(self, file: Location) -> None:
        file.take(self.stage(file))

    def _swap(self, new: Sequence[Location], gone: Sequence[Location]) -> None:
        """The earlier files step aside first, so that even a kill never leaves old and new ones mixed."""
        name, shelves, placed = f".{uuid4().hex}.earlier", set[Path](), 0
        try:
            for file in (*new, *gone):
                if (path := Path(file.path)).is_file() or path.is_symlink():
                    with explained("replace", file):
                        if (shelf := path.parent / name) not in shelves:
                            shelf.mkdir()
                            shelves.add(shelf)
                        path.rename(shelf / path.name)
            for file in new:
                placed += 1
                self._place(file)
        except BaseException:
            for file in new[:placed]:
                with suppress(OSError):
                    Path(file.path).unlink()
            for shelf in shelves:
                for path in list(shelf.iterdir()):
                    path.rename(shelf.parent / path.name)
                shelf.rmdir()
            raise
        for shelf in shelves:
            shutil.rmtree(shelf, ignore_errors=True)


@contextmanager
def delivering() -> Iterator[Delivery]:
    """Nothing changes unless the block ends without an error."""
    with ExitStack() as cleanup:
        yield (delivery := Delivery(cleanup))
        with _uninterrupted():
            delivery.commit()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM take effect after the block. Only the main thread ever hears them."""
    heard: list[int] = []
    with ExitStack() as restoring:
        restoring.callback(deque, map(signal.raise_signal, heard))
        for number in (signal.SIGINT, signal.SIGTERM):
            if threading.current_thread() is threading.main_thread() and signal.getsignal(number) is not None:
                restoring.callback(signal.signal, number, signal.signal(number, lambda n, _: heard.append(n)))
        yield
