"""A small run of every job, and the input for them all."""

import io
import shutil

import pyarrow.parquet as pq

from labgen_ray.combination.demo import write_demo
from tests.cameras.site import NOON, SCENE, Site
from tests.files import at, save_image, save_video
from tests.scenes import STREET, save_demo, shifted, street_frames

SEGMENTER = (
    "segmenter=custom",
    "segmenter.model=tests.slow_segmenter.SlowColourClasses",
    "segmenter.size=96",
    "segmenter.cache_gb=0",
)
MASKS = "+dataset=cdnet", "dataset.root={}/demo/dataset", "masks={}/demo/masks"
SOME = "+dataset=sbi", "dataset.include=[0,1,2,3]"
VIDEOS, CAMERAS, HOURS = 8, 3, 6
JOBS = {
    "priors": ("estimate_priors", "+dataset=sbi", "max_frames=8", *SEGMENTER),
    "backgrounds": (
        "generate_all",
        "+dataset=sbi",
        "method=semantic",
        "method.priors={}/priors/priors.parquet",
        "tiles=2",
        *SEGMENTER,
    ),
    "clips": ("generate_all", "+dataset=folder", "method=labgen_p"),
    "cameras": (
        "generate_all",
        "+dataset=cameras",
        "dataset.root={}/recordings",
        "every=1h",
        "method=median",
    ),
    "motion": ("detect_motion", *SOME, "detectors=[auto,mog2]", "tables=parquet"),
    "cells": ("sweep_parameters", *SOME, "method=labgen_p", "method.n=[1,5]", "method.s=4"),
    "combinations": ("sweep_combinations", *MASKS, "max_size=3"),
    "combined": ("apply_combination", *MASKS, "combiner={}/combinations/winners/bks_3.json"),
    "scores": ("evaluate", "+dataset=sbi", "results={}/backgrounds"),
}
"""Each may read what an earlier one wrote."""


def command(name, root, output=None):
    return *(word.format(root) for word in JOBS[name]), f"data={root}", f"output={output or f'{root}/{name}'}"


def write_inputs(folder):
    for index in range(VIDEOS):
        save_demo(folder / f"sbi/{index}", range(index, 160, 8))
        save_image(folder / f"sbi/{index}/GT_a.png", STREET)
    save_video(folder / "folder/a [1], é.mp4", street_frames(30), "libx264", "yuv420p")
    write_demo(at(folder / "demo"))
    for zipped in ("Edges", "Colour", "Gaussian", "FirstFrame"):
        shutil.make_archive(folder / "demo/masks" / zipped, "zip", folder / "demo/masks" / zipped)
        shutil.rmtree(folder / "demo/masks" / zipped)
    site, with_bag = Site(folder), SCENE.copy()
    with_bag[150:180, 200:230] = 10, 10, 250
    views = [SCENE, with_bag, with_bag, SCENE, shifted(SCENE, (5, 0)), 0 * SCENE]
    for camera in range(CAMERAS):
        for hour in range(HOURS):
            view = views[hour and (hour + camera) % len(views)]
            site.record(hour, view, name=f"{camera}/{NOON + 3600 * hour:.0f}.mkv")
    (folder / "in").rename(folder / "recordings")


def results(filesystem, folder):
    """Everything but what records where and when the files were."""
    found = {}
    paths = {path.removeprefix(folder): path for path in filesystem.find(folder)}
    if "/cameras.parquet" in paths:  # which, like the page, has the footage's age
        del paths["/cameras.parquet"], paths["/report.html"]
    for name, path in paths.items():
        if name.endswith(".parquet") and "searches" not in name:
            found[name] = pq.read_table(io.BytesIO(filesystem.cat_file(path))).to_pylist()
        elif name.endswith((".png", ".jpg", ".html")) or "winners" in name:
            found[name] = filesystem.cat_file(path)
    assert found
    return found
