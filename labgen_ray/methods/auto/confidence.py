"""Where the result may not be the scene."""

import numpy as np

from labgen_ray.core.arrays import Plane
from labgen_ray.methods.auto.draft import Draft
from labgen_ray.methods.auto.survey import Survey

ENOUGH_SHARE, ENOUGH_MOMENTS = 0.1, 1.5
LOOKS_LIKE_AN_OBJECT = (0.1, 0.5)
NOTABLE_SHARE = 0.005


def confidence_map(survey: Survey, draft: Draft) -> Plane:
    """From 0 to 1. It is low where few moments show the draft, and where the judge blames it."""
    views = [survey.views[moment[len(moment) // 2]] for moment in survey.moments]
    agreeing = sum(np.exp(-draft.cost_of(view.picture) - view.out_of_frame_cost()) for view in views)
    seen = np.minimum(1, agreeing / min(len(views), max(ENOUGH_MOMENTS, ENOUGH_SHARE * len(views))))
    return seen * np.interp(draft.foreground, LOOKS_LIKE_AN_OBJECT, (1, 0))


def doubt_notes(confidence: Plane) -> list[str]:
    share = (confidence < 0.5).mean()
    note = f"{share:.1%} of the picture was rarely or never seen empty, and may show leftovers: see the confidence map"
    return [note] * bool(share >= NOTABLE_SHARE)
