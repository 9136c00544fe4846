"""Where the scene was rarely or never seen uncovered."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Plane
from labgen_ray.methods.auto.draft import Draft
from labgen_ray.methods.auto.survey import View

ENOUGH_SHARE, ENOUGH_VIEWS = 0.25, 3
LOOKS_LIKE_FOREGROUND = (0.15, 0.45)


def confidence_map(views: Sequence[View], draft: Draft) -> Plane:
    """From 0 to 1. Agreement finds what was rarely uncovered; only its looks give away what never moved."""
    agreeing = sum(np.exp(-draft.cost_of(view.picture) - view.out_of_frame_cost()) for view in views)
    seen = np.minimum(1, agreeing / max(ENOUGH_VIEWS, ENOUGH_SHARE * len(views)))
    return seen * np.interp(draft.foreground, LOOKS_LIKE_FOREGROUND, (1, 0))
