"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Without the interpreter's lock, and kept on disk if numba can write anywhere."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # a read-only install, and no home folder
            return njit(nogil=True, **options)(function)

    return compiled
