"""The one model of a video's empty scene. `pipeline.py` fits it, and `model.py` is the result."""

SURVEY_BYTES = 650e6
"""For the small pictures, and the judge's verdicts."""
