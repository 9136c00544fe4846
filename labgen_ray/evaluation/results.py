"""Find and score one video's result among the files that some tool wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import truediv

import numpy as np

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import BACKGROUND, FOREGROUND
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, shrink
from labgen_ray.core.text import legible
from labgen_ray.core.tone import rendering_tone
from labgen_ray.datasets.labels import read_labels
from labgen_ray.datasets.mask_files import MaskFolder
from labgen_ray.datasets.masks import Masks, beside_labels
from labgen_ray.datasets.video import Video
from labgen_ray.errors import VideoError
from labgen_ray.evaluation.outcome import TRUTH_VIEW, view_names
from labgen_ray.scoring.indicators import Indicators, indicators_of
from labgen_ray.scoring.metrics import Metrics, best_truth, error_map, on_one_scale, score_background
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path
from labgen_ray.storage.output import latest_run
from labgen_ray.storage.receipts import DONE, stored_result
from labgen_ray.video.images import decode_picture, write_image


@dataclass(frozen=True)
class Picture:
    folder: MaskFolder
    index: int

    def __str__(self) -> str:
        return f"{self.folder}/{self.folder.names[self.index]}"


def holds_masks(folders: Sequence[MaskFolder]) -> bool:
    return any(name.lower().startswith("bin") and name[3:4].isdigit() for f in folders for name in f.names)


def find_picture(video: Video, folders: Sequence[MaskFolder]) -> Picture:
    """`background` or `RESULT_background` in the video's folder, else `BC_<name>` or `<name>` anywhere."""
    keys = {tuple(key.casefold().split("/")) for key in (video.key, results_path(video.key))}
    depth, name = video.key.count("/") + 1, video.name.casefold()
    own, loose, plain = [], [], []
    for folder in folders:
        path = tuple(legible(part).casefold() for part in folder.path)
        for index, file in enumerate(folder.names):
            stem = legible(file).rpartition(".")[0].casefold()
            if path[-depth:] in keys and stem in ("background", "result_background", f"bc_{name}"):
                own.append(Picture(folder, index))
            elif stem == f"bc_{name}":
                loose.append(Picture(folder, index))
            elif stem == name and "views" not in path:
                plain.append(Picture(folder, index))
    in_its_category = [one for one in plain if (*map(str.casefold, one.folder.path), name)[-depth:] in keys]
    if not (found := own or loose or in_its_category or plain):
        raise VideoError(
            f"no {video.key}/background.png, RESULT_background.jpg, BC_{video.name}.png or {video.name}.png"
        )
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


def score_picture(video: Video, picture: Picture, views: Location, index: int) -> Metrics:
    """It also writes the report's views of it."""
    check_is_current(video, picture)
    (content,) = picture.folder.read([picture.index])
    shown, truths = on_one_scale(decode_picture(str(picture), content), video.truths())
    metrics = score_background(shown, [truth := best_truth(shown, truths)])
    for name, view in zip(view_names(index), (shown, error_map(shown, truth)), strict=True):
        write_image(views / name, shrink(view, VIEW_PIXELS))
    return metrics


def start_views(views: Location, truth: Image) -> None:
    for earlier in (views / "views").contents()[0] if (views / "views").is_folder() else []:
        earlier.remove()
    shown = rendering_tone([truth]).view(truth)
    write_image(views / TRUTH_VIEW, shrink(shown, VIEW_PIXELS))
    write_image(views / "views/thumbnail.jpg", shrink(shown, THUMBNAIL_PIXELS))


def score_masks(video: Video, masks: Sequence[Masks]) -> list[Indicators]:
    """The labels are read once for all of them."""
    return indicators_of(beside_labels(masks, video.scored_labels()), len(masks))


def has_both_labels(video: Video) -> bool:
    seen: set[int] = set()
    for file in video.scored_labels().values() if video.has_labels() else ():
        seen.update(np.flatnonzero(np.bincount(read_labels(file).ravel())).tolist())
        if {BACKGROUND, FOREGROUND} <= seen:
            return True
    return False
