"""Identities on real videos and on mice that are laid over each other, and the time of a swarm."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pyarrow.csv

from benchmarks.measuring import Inputs, Row, cost, timed, verdict
from labgen_ray import LabgenWarning, read_video, save_motion
from labgen_ray.core.arrays import Array
from labgen_ray.tracking.pairing import cheapest_pairs

SHIFTS, FRAMES = (0, 270, 550, 830), 1500
"""Of the copies of the one mouse."""


def measure(inputs: Inputs) -> Iterator[Row]:
    data = Path(inputs.need("data"), "tracks")
    warnings.simplefilter("ignore", LabgenWarning)
    with TemporaryDirectory() as scratch:
        table, mice = Path(scratch, "tracks.csv"), Path(scratch, "mice.csv")
        for name, video, count, reference, least, most in (
            ("vtest", inputs.need("video"), None, data / "vtest.csv", 0.85, 10),
            ("zebrafish", data / "zebrafish.mp4", 14, data / "zebrafish.csv", 0.85, None),
            ("two flies", data / "two_flies.mp4", 2, data / "two_flies.csv", 1, 0),
            ("four mice", overlaid_mice(data / "open_field.mp4", mice), 4, mice, None, 9),
        ):
            save_motion(video, objects=table, count=count, fps=30 if reference == mice else None)
            idf1, switches = scores(reference, table)
            yield Row(
                f"IDF1 on {name}", f"{idf1:.3f}", target=verdict(f"≥ {least}", idf1 >= least) if least else ""
            )
            target = "" if most is None else verdict(f"≤ {most}", switches <= most)
            yield Row("The same: switches", str(switches), target=target)
        seconds = []
        for frames, dots in map(swarm, (5000, 1250)):
            seconds.append(timed(partial(save_motion, frames, objects=table, count=dots, fps=25))[0])
            found = len(pyarrow.csv.read_csv(table)) / dots / len(frames)
            yield Row(f"Rows of a swarm of {dots:,}", f"{found:.1%}", target=verdict("≥ 98%", found >= 0.98))
        yield cost("Time of the large swarm, against the small one", *seconds, at_most=4.5)


def scores(reference: Path, table: Path | str) -> tuple[float, int]:
    """IDF1 (Ristani et al. 2016), and how often the track that follows an identity changes."""
    truth, ours = (
        np.column_stack([pyarrow.csv.read_csv(file)[name].to_numpy() for name in names.split()])
        for file, names in ((reference, "frame id x y radius"), (table, "frame track x y"))
    )
    ours = ours[np.isin(ours[:, 0], truth[:, 0])]
    together, followers, switches = Counter[tuple[int, int]](), dict[int, int](), 0
    for frame in np.unique(truth[:, 0]):
        wanted, given = truth[truth[:, 0] == frame], ours[ours[:, 0] == frame]
        distances = np.linalg.norm(wanted[:, None, 2:4] - given[:, 2:], axis=2) / wanted[:, 4:]
        rows, columns = np.nonzero(distances <= 1)
        pairs = [(int(wanted[i, 1]), int(given[j, 1])) for i, j in zip(rows, columns, strict=True)]
        together.update(pairs)
        stays = np.array([followers.get(one) == track for one, track in pairs])
        for k in cheapest_pairs(rows, columns, (distances[rows, columns] - 2 * stays) / 20):
            switches += followers.get(pairs[k][0], pairs[k][1]) != pairs[k][1]
            followers[pairs[k][0]] = pairs[k][1]
    (identities, tracks), counts = np.array(list(together)).T, np.array(list(together.values()))
    right = counts[cheapest_pairs(identities, tracks, 1 - counts / counts.max())].sum()
    return 2 * right / (len(truth) + len(ours)), switches


def overlaid_mice(video: Path, reference: Path) -> Array:
    """The darkest of several parts of it. The `reference` gets each one's body, found by a threshold."""
    frames = np.array([frame[..., 1].copy() for frame in read_video(video)])
    floor, disc = np.median(frames[::40], axis=0), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    places = []
    for frame in frames:
        body = cv2.morphologyEx(((frame < 55) & (floor - frame > 35)).view(np.uint8), cv2.MORPH_OPEN, disc)
        _, _, stats, centres = cv2.connectedComponentsWithStats(body)
        places.append(centres[1 + stats[1:, cv2.CC_STAT_AREA].argmax()])
    rows = [(t + 1, k, *places[t + shift], 30) for t in range(FRAMES) for k, shift in enumerate(SHIFTS)]
    np.savetxt(reference, rows, "%g", ",", header="frame,id,x,y,radius", comments="")
    return np.min([frames[shift : shift + FRAMES] for shift in SHIFTS], axis=0)


def swarm(count: int) -> tuple[Array, int]:
    """40 frames of 1080p, with about so many dots that circle their places, and their number."""
    side = (1920 * 1080 / count) ** 0.5
    homes = (
        np.arange(side / 2, 1920 - side / 2, side)[:, None] + 1j * np.arange(side / 2, 1080 - side / 2, side)
    ).ravel()
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, len(homes))
    frames = np.full((40, 1080, 1920), 190, np.uint8)
    for t, frame in enumerate(frames):
        for place in homes + 6 * np.exp(1j * (phases + 0.3 * t)):
            cv2.circle(frame, (round(place.real), round(place.imag)), 3, 50, cv2.FILLED)
    return frames, len(homes)
