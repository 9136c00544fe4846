"""Where a job may write: never over its inputs, nor among a video's frames or labels."""

from collections.abc import Iterable, Sequence

from labgen_ray.datasets.video import Video
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location
from labgen_ray.video.folders import INPUT, LABELS, TRUTHS


def check_placement(
    output: Location, inputs: Sequence[Location], videos: Sequence[Video], parts: Iterable[str]
) -> None:
    """`parts` are the folders below the output that the job writes to. Links are followed."""
    if any(map(output.is_same, inputs)):
        raise SettingsError(f"output is an input's own folder, {output}: choose another")
    # An output inside an input is marked, and later runs pass over it. That must not hide any footage.
    enclosing = [root for root in inputs if output.is_within(root)]
    homes = {str(video.place.real()): video for video in videos}
    for video in videos if enclosing else ():
        if video.place.is_within(output):
            raise SettingsError(f"the output {output} holds the video {video.key}: choose another")

    roots = [root for root in inputs if root not in enclosing]
    for folder in (output, *(output / part for part in parts)):
        place = folder.real()
        if owner := homes.get(str(place)) or _owner_above(place, homes):
            raise SettingsError(
                f"results would go to {folder}, among the files of {owner.key}: choose another output"
            )
        if root := next((root for root in roots if place.is_within(root)), None):
            raise SettingsError(f"results would go to {folder}, in the input {root}: choose another output")


def _owner_above(place: Location, homes: dict[str, Video]) -> Video | None:
    while place != place.parent:
        if place.name in (INPUT, LABELS, TRUTHS) and (owner := homes.get(str(place.parent))):
            return owner
        place = place.parent
    return None
