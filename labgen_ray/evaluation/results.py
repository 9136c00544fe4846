"""Find and score one video's result among the files that some tool wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import truediv

import numpy as np

from labgen_ray.core.frames import BACKGROUND, FOREGROUND
from labgen_ray.datasets.labels import read_labels
from labgen_ray.datasets.mask_files import MaskFolder
from labgen_ray.datasets.masks import Masks, beside_labels
from labgen_ray.datasets.video import Video
from labgen_ray.errors import VideoError
from labgen_ray.scoring.indicators import Indicators, average_indicators
from labgen_ray.scoring.metrics import Metrics, score_background
from labgen_ray.storage.names import results_path
from labgen_ray.storage.output import latest_run
from labgen_ray.storage.receipts import DONE, stored_result
from labgen_ray.video.images import decode_picture


@dataclass(frozen=True)
class Picture:
    folder: MaskFolder
    index: int

    def __str__(self) -> str:
        return f"{self.folder}/{self.folder.names[self.index]}"


def holds_masks(folders: Sequence[MaskFolder]) -> bool:
    return any(name.lower().startswith("bin") and name[3:4].isdigit() for f in folders for name in f.names)


def find_picture(video: Video, folders: Sequence[MaskFolder]) -> Picture:
    """`background` or `RESULT_background` in the video's folder, else `BC_<name>` anywhere."""
    keys = {tuple(key.casefold().split("/")) for key in (video.key, results_path(video.key))}
    depth, name = video.key.count("/") + 1, video.name.casefold()
    own, loose = [], []
    for folder in folders:
        path = tuple(map(str.casefold, folder.path))
        for index, file in enumerate(folder.names):
            stem = file.rpartition(".")[0].casefold()
            if path[-depth:] in keys and stem in ("background", "result_background", f"bc_{name}"):
                own.append(Picture(folder, index))
            elif stem == f"bc_{name}":
                loose.append(Picture(folder, index))
    if not (found := own or loose):
        raise VideoError(f"no {video.key}/background.png, RESULT_background.jpg or BC_{video.name}.png")
    if len(found) > 1:
        raise VideoError(f"both {found[0]} and {found[1]} are its result")
    return found[0]


def check_is_current(video: Video, picture: Picture) -> None:
    """In a folder of `generate_all`, a picture that an earlier run left is not the latest method's."""
    source, path = picture.folder.source, picture.folder.path
    if picture.folder.zip_entries is not None or picture.folder.names[picture.index] not in (
        "background.png",
        "background.tif",
    ):
        return
    run = latest_run(reduce(truediv, path[: -1 - video.key.count("/")], source))
    if "method" not in run.get("settings", {}):
        return
    if not (result := stored_result(source / "/".join(path) / DONE)):
        raise VideoError(f"{picture} is from an earlier run: the latest one did not finish this video")
    if result.get("recipe", run.get("recipe")) != run.get("recipe"):
        raise VideoError(f"{picture} is from an earlier run of {result['method']}, with other settings")


def score_picture(video: Video, picture: Picture) -> Metrics:
    check_is_current(video, picture)
    (content,) = picture.folder.read([picture.index])
    return score_background(decode_picture(str(picture), content), video.truths())


def score_masks(video: Video, masks: Sequence[Masks]) -> list[Indicators]:
    """The labels are read once for all of them."""
    detected, totals = np.zeros((len(masks), 2, 1), np.int64), np.zeros((2, 1), np.int64)
    for truth, planes in beside_labels(masks, video.scored_labels()):
        places = {label: truth == label for label in (BACKGROUND, FOREGROUND)}
        for label, place in places.items():
            totals[label] += np.count_nonzero(place)
        for counts, mask in zip(detected, planes, strict=True):
            for label, place in places.items():
                counts[label] += np.count_nonzero(mask & place)
    return [average_indicators(counts, totals, np.ones(1), "cdnet") for counts in detected]


def has_both_labels(video: Video) -> bool:
    seen: set[int] = set()
    for file in video.scored_labels().values() if video.has_labels() else ():
        seen.update(np.flatnonzero(np.bincount(read_labels(file).ravel())).tolist())
        if {BACKGROUND, FOREGROUND} <= seen:
            return True
    return False
