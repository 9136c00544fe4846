"""The counting of patterns beside decoding, and the paper's whole search beside plain NumPy.

For the search, the videos are cut into 53 pieces in 11 categories, as many as CDnet has.
"""

import math
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil

from benchmarks.measuring import Inputs, Row, amount, bounded, cost
from labgen_ray.combination.counts import PatternCounts
from labgen_ray.combination.counts_file import count_video, read_counts
from labgen_ray.combination.roc import zonotope_edge
from labgen_ray.combination.scoring import CountedVideo, Scoring
from labgen_ray.combination.strategies import STRATEGIES, best_combiner
from labgen_ray.combination.table import count_selections
from labgen_ray.core.arrays import Array
from labgen_ray.core.frames import FOREGROUND
from labgen_ray.datasets.labels import read_labels
from labgen_ray.datasets.layouts import find_videos
from labgen_ray.datasets.mask_files import find_algorithms, list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.storage.location import Location

PIECES, CATEGORIES, MAX_SIZE = 53, 11, 9
NUMPY_SELECTIONS, COUNTING_RUNS = 200, 7


def time_counting(videos: Sequence[Video], masks: Sequence[Sequence[Masks]], scratch: Location) -> Array:
    """Seconds to read and decode the algorithms' masks, the true ones, and to count and store."""

    def decode(files: Iterable[bytes]) -> None:
        for file in files:
            cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)

    seconds = np.zeros(3)
    for video, own in zip(videos, masks, strict=True):
        labels, times = video.scored_labels(), [time.perf_counter()]
        decode(file for one in own for file in one.folder.read([one.numbers[number] for number in labels]))
        times.append(time.perf_counter())
        decode(file.read() for file in labels.values())
        times.append(time.perf_counter())
        count_video(video, own, scratch / f"{video.key}.parquet")
        seconds += np.diff([*times, time.perf_counter()])
    return seconds


def cut_into_pieces(videos: Sequence[Video], masks: Sequence[Sequence[Masks]], scratch: Location) -> None:
    frames = [
        [(n, file) for n, file in video.scored_labels().items() if (read_labels(file) == FOREGROUND).any()]
        for video in videos
    ]
    edges = np.round(np.cumsum([0, *map(len, frames)]) * PIECES / sum(map(len, frames))).astype(int)
    for own, labels, first, stop in zip(masks, frames, edges, edges[1:], strict=False):
        for piece, part in enumerate(np.array_split(range(len(labels)), stop - first), first):
            key = f"category{piece * CATEGORIES // PIECES}/video{piece}"
            for t, (number, file) in enumerate((labels[index] for index in part), 1):
                (scratch / f"dataset/{key}/groundtruth/gt{t:06d}.png").write(file.read())
                for one in own:
                    (content,) = one.folder.read([one.numbers[number]])
                    (scratch / f"masks/{one.algorithm}/{key}/bin{t:06d}.png").write(content)


def run_job(scratch: str, max_size: int) -> tuple[float, float]:
    """Seconds, and the peak GB of all its processes, with shared pages counted once."""
    settings = ["+dataset=cdnet", "dataset.root=dataset", "masks=masks", "output=out", f"max_size={max_size}"]
    start, peak = time.perf_counter(), 0
    job = psutil.Popen(
        [sys.executable, "-m", "jobs.sweep_combinations", *settings], cwd=scratch, stdout=subprocess.DEVNULL
    )
    while job.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_full_info().pss for one in [job, *job.children(recursive=True)]))
        time.sleep(1)
    if job.returncode:
        raise SystemExit("the sweep failed")
    return time.perf_counter() - start, peak / 1e9


def time_numpy(folder: Path, algorithms: int) -> tuple[float, float]:
    """Mean seconds per selection from the stored counts, and the part after its patterns are counted."""
    stored: list[PatternCounts] = []
    videos = []
    for file in sorted(folder.glob("*/*.parquet")):
        counts, header = read_counts(Location.parse(str(file)))
        stored.append(counts)
        videos.append(
            CountedVideo(file.parent.name, file.stem, header["frames"], tuple(counts.pixels.sum(axis=0)))
        )
    scoring, random = Scoring.of(videos, "cdnet"), np.random.default_rng(0)
    shares = np.array([math.comb(algorithms, size) for size in range(1, MAX_SIZE + 1)])
    start, judging = time.perf_counter(), 0.0
    for size in 1 + random.choice(MAX_SIZE, NUMPY_SELECTIONS, p=shares / shares.sum()):
        selection = random.permutation(algorithms)[:size].tolist()
        pixels = np.stack([counts.of(selection).dense(size) for counts in stored], axis=2)
        middle = time.perf_counter()
        for strategy in STRATEGIES:
            scoring.indicators(best_combiner(strategy, [], pixels, scoring).detected(pixels))
        zonotope_edge((pixels * scoring.roc_steps()).sum(axis=2))
        judging += time.perf_counter() - middle
    return (time.perf_counter() - start) / NUMPY_SELECTIONS, judging / NUMPY_SELECTIONS


def measure(inputs: Inputs) -> Iterator[Row]:
    cv2.setNumThreads(1)
    videos = find_videos(DatasetSettings(name="cdnet"), inputs.need("data"))
    sources = find_algorithms(Location.parse(inputs.need("data")) / "cdnet_masks")
    with TemporaryDirectory() as folder:
        scratch = Location.parse(folder)
        found = {name: list_masks(source, scratch) for name, source in sources.items()}
        masks = [
            [Masks.find(name, video.key, folders) for name, folders in found.items()] for video in videos
        ]
        runs = [time_counting(videos, masks, scratch / f"run{run}") for run in range(COUNTING_RUNS)]
        theirs, truths, counting = np.median(runs, axis=0)
        yield cost(
            "Counting patterns, against decoding all mask files", counting, theirs + truths, at_most=1.5
        )
        yield cost("The same, against decoding only the algorithms' masks", counting, theirs)
        cut_into_pieces(videos, masks, scratch)
        run_job(folder, 1)  # stores the counts, and compiles
        seconds, memory = run_job(folder, MAX_SIZE)
        plain, judging = time_numpy(Path(folder, "out/counts"), len(found))
    selections = count_selections(len(found), MAX_SIZE) - 1
    yield bounded(f"`sweep_combinations` over {selections:,} selections", seconds / 60, "min", at_most=3)
    yield bounded("The same: peak memory", memory, "GB", at_most=8)
    ours = seconds * psutil.cpu_count() / selections
    for name, reference in (("against NumPy", plain), ("against NumPy given its counts", judging)):
        cells = amount(ours * 1e6, "µs"), amount(reference * 1e6, "µs"), f"{reference / ours:.0f}× as fast"
        yield Row(f"One selection on one core, {name}", *cells)
