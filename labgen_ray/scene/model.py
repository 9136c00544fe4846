"""What is known of an empty scene, whichever method made its picture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `labgen --help` does without NumPy
    from labgen_ray.core.arrays import Image, Plane
    from labgen_ray.core.frames import Place
    from labgen_ray.scene.survey import Survey
    from labgen_ray.semantics.priors import Priors


@dataclass(frozen=True)
class Scene:
    """A fix replaces its picture, and keeps the rest."""

    picture: Image
    confidence: Plane | None = None
    """In 8 bits, and dark where the picture may not be the scene."""
    notes: tuple[str, ...] = ()
    """What did not go into it, and what to beware of in it."""
    survey: Survey | None = None
    """The sample, with each frame's pose and light. Fixes and the detector go on from it."""
    fitted: Image | None = None
    """The picture as `auto` made it from that survey."""
    priors: Priors | None = None
    """Those that a selection by semantic scores used."""

    @property
    def reference(self) -> Place | None:
        """Of the frame whose framing it has, if that need not be the first."""
        return self.survey.reference() if self.survey and self.fitted is not None else None
