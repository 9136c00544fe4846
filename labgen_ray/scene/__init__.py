"""The empty scene of a video. `pipeline.py` calls the steps, which have a file each."""

SURVEY_BYTES = 650e6
"""For the small pictures, and the judge's verdicts."""
