"""The driver of `jobs.apply_combination`."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.combination.strategies import Combiner
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import Shot
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.mask_files import MaskFolder, list_masks
from labgen_ray.datasets.mask_output import mask_writer
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.video import RESULTS, Video
from labgen_ray.errors import MaskError, SettingsError
from labgen_ray.storage.delivery import delivering
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import Receipt, stored_result

RECEIPT = ".combiner.json"


def apply_combiner(
    combiner: Combiner,
    sources: Mapping[str, Location],
    output: OutputFolder,
    *,
    videos: Sequence[Video] = (),
    cluster: ClusterSettings,
    progress: Progress = SILENT,
) -> dict[str, int]:
    """Write masks for the scored frames of `videos`, or else for every frame. Returns each video's count."""
    if lacking := [name for name in combiner.algorithms if name not in sources]:
        raise MaskError(f"the combiner needs the masks of {', '.join(lacking)}")
    with connect(cluster):
        listings = run_tasks(_list, [(sources[name], output) for name in combiner.algorithms], cluster)
        known = {video.key: video for video in videos}
        keys = list(known) or sorted({_video_of(folder) for folders in listings for folder in folders} - {""})
        if not keys:
            raise MaskError(f"{combiner.algorithms[0]} has no masks in {RESULTS}/<category>/<video>/")
        _check_not_mixed(output, combiner, keys)
        work = [
            (
                combiner,
                [
                    Masks.find(name, key, folders)
                    for name, folders in zip(combiner.algorithms, listings, strict=True)
                ],
                known.get(key),
                output,
            )
            for key in keys
        ]
        return dict(zip(keys, run_tasks(_apply, work, cluster, progress), strict=True))


def _stamp(combiner: Combiner) -> str:
    return digest((combiner.algorithms, combiner.decisions.tobytes()))


def _check_not_mixed(output: OutputFolder, combiner: Combiner, keys: Collection[str]) -> None:
    """Videos that this run leaves alone may keep their masks only if the same combiner made them."""
    results, replaced = output.location / RESULTS, set(keys)
    for folder in list_masks(results, output.location / ".zips") if results.is_folder() else []:
        key = "/".join(folder.path)
        if key not in replaced and stored_result(results / key / RECEIPT) != _stamp(combiner):
            raise SettingsError(
                f"{results} holds an earlier run's masks of {key}, which would be mixed with these: "
                "choose another output, or delete them"
            )


def _list(source: Location, output: OutputFolder) -> list[MaskFolder]:
    return list_masks(source, output.shared() / ".zips")


def _video_of(folder: MaskFolder) -> str:
    return "/".join(part for part in folder.path[-2:] if part != RESULTS)


def _apply(combiner: Combiner, masks: Sequence[Masks], video: Video | None, output: OutputFolder) -> int:
    numbers = list(video.scored_labels()) if video else sorted({n for one in masks for n in one.numbers})
    if not numbers:
        return 0
    height, width = next(masks[0].read(numbers)).shape
    folder = output.shared() / RESULTS / masks[0].video
    inputs = zip(numbers, *(one.read(numbers, (height, width)) for one in masks), strict=True)
    (folder / RECEIPT).remove()
    with delivering() as delivery, mask_writer(folder, delivery) as add:
        for number, *planes in inputs:
            add(Shot(combiner.combine(planes) * np.uint8(255), number))
    Receipt(folder / RECEIPT, "").write(_stamp(combiner))
    return len(numbers)
