"""Arrays of one shape and type in a temporary file."""

from tempfile import TemporaryFile
from typing import Self

import numpy as np

from labgen_ray.core.arrays import Array


class Spool:
    """They are read, not mapped, so that they never count as memory in use."""

    def __init__(self) -> None:
        self._file, self._length = TemporaryFile(), 0  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def append(self, array: Array) -> None:
        self._file.seek(self._length * array.nbytes)
        self._file.write(array.data)
        self._last: Array = array
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Array:
        self._file.seek(index * self._last.nbytes)
        return np.frombuffer(self._file.read(self._last.nbytes), self._last.dtype).reshape(self._last.shape)
