"""What is known of an empty scene, whichever method made its picture."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `labgen --help` does without NumPy
    from labgen_ray.core.arrays import Box, Image, Plane
    from labgen_ray.core.frames import Place
    from labgen_ray.scene.survey import Survey
    from labgen_ray.semantics.priors import Priors

_LEFT, _REMAINS = "something may be left in the scene at", "someone remains in the scene at"


def listed(boxes: Sequence[Box], most: int = 5) -> str:
    places = [",".join(map(str, box)) for box in boxes[:most]] + [f"{len(boxes) - most} more"] * bool(
        boxes[most:]
    )
    return f"{' and '.join(places)} (X,Y,W,H)"


def with_leftover_notes(
    notes: Iterable[str], leftovers: Sequence[Box], people: Sequence[Box] = ()
) -> tuple[str, ...]:
    """In place of the earlier ones."""
    return (
        *(note for note in notes if not note.startswith((_LEFT, _REMAINS))),
        *[f"{_REMAINS} {listed(people, 20)}: remove people to have them filled in"] * bool(people),
        *[f"{_LEFT} {listed(leftovers)}, which was never clearly seen empty"] * bool(leftovers),
    )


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
    people: tuple[Box, ...] = ()
    """Those who are known to remain in it, the largest first. They are no `leftovers`."""
    emptiest: Callable[[], tuple[Image, Plane]] | None = None
    """If `auto` kept people whole: its picture with as little of them as can be, and where that little is."""

    def with_leftovers(self, boxes: Iterable[Box], people: Iterable[Box] = ()) -> Scene:
        """And with the warnings of them."""
        leftovers, remaining = tuple(boxes), tuple(people)
        return replace(
            self,
            notes=with_leftover_notes(self.notes, leftovers, remaining),
            leftovers=leftovers,
            people=remaining,
        )

    @property
    def reference(self) -> Place | None:
        """Of the frame whose framing it has, if that need not be the first."""
        return self.survey.reference() if self.survey and self.fitted is not None else None
