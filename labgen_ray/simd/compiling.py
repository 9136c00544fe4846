"""How kernels are compiled. A first run waits for that, so kernels are kept plain.

Slices, NumPy's functions and new arrays each take longer to compile than a whole loop does.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

_ALWAYS = {"no_cfunc_wrapper": True, "error_model": "numpy"}


def kernel(*, allocates: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Without the interpreter's lock, and kept on disk if numba can write anywhere."""

    def compiled(function: Callable[..., Any]) -> Any:
        options = {"nogil": True, "_nrt": allocates, **_ALWAYS}
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install, and no home folder
            return njit(**options)(function)

    return compiled


inlined = njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_ALWAYS)
"""For the parts of a kernel. LLVM inlines them, since numba would compile them again at each use."""
