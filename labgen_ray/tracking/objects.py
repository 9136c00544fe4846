"""An object in one frame, as users get it."""

from typing import NamedTuple

NO_KIND = None, None
"""And no score."""


class MovingObject(NamedTuple):
    """One object in one frame, in the input's pixels. The centre of the top left pixel is at 0, 0."""

    frame: int
    time: float
    track: int
    x: float
    y: float
    area: int
    left: int
    top: int
    width: int
    height: int
    state: str = "seen"
    """Or "touching", if it shares its patch of the mask with others."""
    changed: int = 0
    """Its pixels that differ from the frame before."""
    arena: str | int | None = None
    kind: str | None = None
    score: float | None = None
    """Its track's kind and the chance of that, if kinds were asked for."""
