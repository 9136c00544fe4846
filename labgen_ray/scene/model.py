"""What is known of an empty scene, whichever method made its picture."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `labgen --help` does without NumPy
    from labgen_ray.core.arrays import Box, Image, Plane
    from labgen_ray.core.frames import Place
    from labgen_ray.scene.survey import Survey
    from labgen_ray.semantics.priors import Priors

_LEFT = "something may be left in the scene at"


@dataclass(frozen=True)
class Scene:
    """A fix replaces its picture, and keeps the rest."""

    picture: Image
    confidence: Plane | None = None
    """In 8 bits, and dark where the picture may not be the scene."""
    notes: tuple[str, ...] = ()
    """What did not go into it, and what to beware of in it."""
    leftovers: tuple[Box, ...] = ()
    """Where something seems to be left in the picture, the largest first."""
    survey: Survey | None = None
    """The sample, with each frame's pose and light. Fixes and the detector go on from it."""
    fitted: Image | None = None
    """The picture as `auto` made it from that survey."""
    priors: Priors | None = None
    """Those that a selection by semantic scores used."""

    def with_leftovers(self, boxes: Iterable[Box]) -> Scene:
        """And with the warning of them, in place of the earlier one."""
        notes, leftovers = [note for note in self.notes if not note.startswith(_LEFT)], tuple(boxes)
        places = [",".join(map(str, box)) for box in leftovers[:5]] + ["more"] * bool(leftovers[5:])
        notes += [f"{_LEFT} {' and '.join(places)} (X,Y,W,H), which was never clearly seen empty"] * bool(
            places
        )
        return replace(self, notes=tuple(notes), leftovers=leftovers)

    @property
    def reference(self) -> Place | None:
        """Of the frame whose framing it has, if that need not be the first."""
        return self.survey.reference() if self.survey and self.fitted is not None else None
