"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Without the interpreter's lock, and kept on disk if numba can write anywhere."""

    def compiled(function: Callable[..., Any]) -> Any:
        options.update(nogil=True, no_cfunc_wrapper=True)
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install, and no home folder
            return njit(**options)(function)

    return compiled
