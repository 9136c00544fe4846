"""The real material that scenes are made of, in two parts that share no source."""

from dataclasses import dataclass, field

from labgen_ray.core.arrays import Array, Image, Plane


@dataclass(frozen=True)
class Stock:
    plates: list[Image] = field(default_factory=list)
    """Backgrounds."""
    sprites: list[Array] = field(default_factory=list)
    """Cut-out objects, as 8-bit RGBA."""
    clips: list[list[tuple[Image, Plane]]] = field(default_factory=list)
    """Real frames of one scene each, with motion labels."""


@dataclass(frozen=True)
class Footage:
    """A real video for the detector."""

    plate: Image
    frames: list[Image]
    labels: list[Array]
    """(2, H, W) each: of objects, and of objects or their shadows."""
