"""Where a job may write: never over its inputs, nor among a video's frames or labels."""

from collections.abc import Iterable, Sequence

from labgen_ray.datasets.video import INPUT, LABELS, TRUTHS, Clip, SequenceFolder, Video
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location


def check_placement(
    output: Location, inputs: Sequence[Location], videos: Sequence[Video], parts: Iterable[str]
) -> None:
    """`parts` are the folders below the output that the job writes to. Links are followed."""
    if any(map(output.is_same, inputs)):
        raise SettingsError(f"output is an input's own folder, {output}: choose another")
    # An output inside an input is marked, and later runs pass over it. That must not hide any footage.
    enclosing = [root for root in inputs if output.is_within(root)]
    homes = {str(place.real()): video for video in videos if (place := _place_of(video))}
    for video in videos if enclosing else ():
        if (place := _place_of(video)) and place.is_within(output):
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


def _place_of(video: Video) -> Location | None:
    if isinstance(video.footage, SequenceFolder):
        return video.footage.folder
    return video.footage.file if isinstance(video.footage, Clip) else None


def _owner_above(place: Location, homes: dict[str, Video]) -> Video | None:
    while place != place.parent:
        if place.name in (INPUT, LABELS, TRUTHS) and (owner := homes.get(str(place.parent))):
            return owner
        place = place.parent
    return None
