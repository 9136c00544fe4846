"""Each feature through each interface, beside a script that only reads and writes the same pictures.

Both are whole processes, on a short input and on one `LAPS` times as long.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import tifffile

from benchmarks.clips import looped
from benchmarks.floors import frames_of
from benchmarks.measuring import Inputs, Row, amount, timed, verdict
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile

CLIP, LAPS, LIMIT = "videos/MorganBridgeFeed.mp4", 5, 4
PICTURES, IN_S3, VIDEOS, SMALL = 2000, 400, 4, (640, 306)
"""Per lap. Pictures and arrays have that size."""

TOOL, FLOOR = "-m labgen_ray -q", "-m benchmarks.floors"
LABGEN_P = "--method labgen_p"
JOB = "+dataset=folder redo=true dataset.root="


def _python(call: str) -> str:
    imports = "from numpy import load; from benchmarks.floors import frames_of; from labgen_ray import *"
    return f"-c {shlex.quote(f'{imports}; {call}')}"


FEATURES = {
    "`labgen`": (f"{TOOL} clip.mp4", "video clip.mp4"),
    "`labgen_p`": (f"{TOOL} clip.mp4 {LABGEN_P}", "video clip.mp4"),
    "`median`": (f"{TOOL} clip.mp4 --method median", "video clip.mp4"),
    "`--method labgen`": (f"{TOOL} clip.mp4 --method labgen", "video clip.mp4"),
    "`--objects`": (f"{TOOL} clip.mp4 --objects out.csv", "video clip.mp4"),
    "`--foreground`": (f"{TOOL} clip.mp4 --foreground masks/roads/clip/", "to_masks clip.mp4"),
    "`--erase --moving-only`": (f"{TOOL} clip.mp4 --erase out.mp4 --moving-only", "to_video clip.mp4"),
    "`--matte`": (f"{TOOL} clip.mp4 --matte out.mkv", "to_lossless clip.mp4"),
    "`--online`": (f"{TOOL} clip.mp4 {LABGEN_P} --online out.mp4", "to_video clip.mp4"),
    "`--masks X.tar`": (f"{TOOL} clip.mp4 --method custom --masks masks.tar", "with_masks clip.mp4"),
    "JPEGs": (f"{TOOL} jpegs", "pictures jpegs"),
    "JPEGs, `labgen_p`": (f"{TOOL} jpegs {LABGEN_P}", "pictures jpegs"),
    "JPEGs, `--objects`": (f"{TOOL} jpegs --objects out.csv", "pictures jpegs"),
    "A 16-bit TIFF stack": (f"{TOOL} stack.tif", "stack stack.tif"),
    "The stack, `labgen_p`": (f"{TOOL} stack.tif {LABGEN_P}", "stack stack.tif"),
    "The stack, `median`": (f"{TOOL} stack.tif --method median", "stack stack.tif"),
    "Python, a path": (_python("generate_background('clip.mp4')"), "video clip.mp4"),
    "Python, an array": (_python("generate_background(load('frames.npy', 'r'))"), "array frames.npy"),
    "The array, `labgen_p`": (
        _python("generate_background(load('frames.npy', 'r'), 'labgen_p')"),
        "array frames.npy",
    ),
    "Python, an iterable": (_python("generate_background(frames_of('clip.mp4'))"), "video clip.mp4"),
    "The iterable, `labgen_p`": (
        _python("generate_background(frames_of('clip.mp4'), 'labgen_p')"),
        "video clip.mp4",
    ),
    "`OnlineBackground`": (
        _python("list(map(OnlineBackground().add, frames_of('clip.mp4')))"),
        "video clip.mp4",
    ),
    "`generate_all`": (f"-m jobs.generate_all {JOB}clips", "videos clips"),
    "`generate_all`, `labgen_p`": (f"-m jobs.generate_all {JOB}clips method=labgen_p", "videos clips"),
    "`detect_motion`": (f"-m jobs.detect_motion {JOB}clips", "videos_to_masks clips"),
    "`evaluate`": (
        "-m jobs.evaluate +dataset=cdnet dataset.root=labelled masks=rivals",
        "pictures labelled rivals",
    ),
    "`apply_combination`": (
        "-m jobs.apply_combination combiner=vote.json masks=rivals",
        "pictures rivals rivals/a",
    ),
}
COMPILING = ("`labgen`", "`labgen_p`", "`median`", "`--objects`")
"""These have an untimed run first."""
IN_A_BUCKET = {
    "`labgen`, in S3": (f"{TOOL} BUCKET/clips/0.mp4", "video clip.mp4"),
    "JPEGs in S3, `labgen_p`": (f"{TOOL} BUCKET/jpegs {LABGEN_P}", "fetched BUCKET/jpegs"),
    "`generate_all`, in S3": (f"-m jobs.generate_all {JOB}BUCKET/clips output=BUCKET/out", "videos clips"),
}


def measure(inputs: Inputs) -> Iterator[Row]:
    features = FEATURES | (IN_A_BUCKET if inputs.bucket else {})
    with TemporaryDirectory() as scratch:
        folders = [make_inputs(Path(inputs.need("data"), CLIP), Path(scratch, str(n)), n) for n in (1, LAPS)]
        for name, commands in features.items():
            yield compare(name, commands, folders, inputs.bucket)


def compare(name: str, commands: tuple[str, str], folders: list[Path], bucket: str | None) -> Row:
    def run(command: str, folder: Path) -> float:
        if "BUCKET" in command and not (remote := Location.parse(f"{bucket}/{folder.name}")).exists():
            remote.filesystem.put(str(folder / "clips"), f"{remote.path}/clips", recursive=True)
            jpegs = [folder / f"jpegs/{index}.jpg" for index in range(IN_S3 * int(folder.name))]
            remote.filesystem.pipe({f"{remote.path}/jpegs/{file.name}": file.read_bytes() for file in jpegs})
        words = shlex.split(command.replace("BUCKET", f"{bucket}/{folder.name}"))
        variables = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
        return timed(
            partial(
                subprocess.run,
                [sys.executable, *words],
                cwd=folder,
                env=variables,
                check=True,
                capture_output=True,
            )
        )[0]

    if name in COMPILING:
        run(commands[0], folders[0])
    ours, floors = np.transpose(
        [(run(commands[0], one), run(f"{FLOOR} {commands[1]}", one)) for one in folders]
    )
    ratios = ours / floors
    cells = ("; ".join(amount(value, "s") for value in seconds) for seconds in (ours, floors))
    result = "; ".join(f"{ratio:.1f}×" for ratio in ratios)
    return Row(name, next(cells), next(cells), result, verdict(f"≤ {LIMIT}× when long", ratios[-1] <= LIMIT))


def make_inputs(clip: Path, folder: Path, laps: int) -> Path:
    labels, rivals = folder / "labelled/roads/clip", [folder / f"rivals/{name}/roads/clip" for name in "abc"]
    for place in (folder / "clips", folder / "jpegs", labels / "groundtruth", rivals[0]):
        place.mkdir(parents=True)
    video = VideoFile(Location.parse(str(clip)))
    looped(video, folder / "clip.mp4", laps * video.estimate_length())
    for index in range(VIDEOS):
        shutil.copy(folder / "clip.mp4", folder / f"clips/{index}.mp4")

    first, count = next(frames_of(str(clip))), 0
    for count, frame in enumerate(frames_of(str(folder / "clip.mp4")), 1):
        change = cv2.blur(cv2.absdiff(frame, first)[..., 1], (9, 9))
        cv2.imwrite(str(rivals[0] / f"bin{count:06d}.png"), np.uint8(255) * (change > 20))
        cv2.imwrite(str(labels / f"groundtruth/gt{count:06d}.png"), np.uint8(255) * (change > 30))
    (labels / "temporalROI.txt").write_text(f"1 {count}")
    for rival in rivals[1:]:
        shutil.copytree(rivals[0], rival)
    with tarfile.open(folder / "masks.tar", "w") as archive:
        archive.add(rivals[0], f"{folder.name}/clip")
    vote = {"strategy": "majority_vote", "algorithms": [*"abc"], "threshold": 0.5, "decisions": "00010111"}
    (folder / "vote.json").write_text(json.dumps({"format": "combiner", "version": 1, **vote}))

    small = [cv2.resize(frame, SMALL, interpolation=cv2.INTER_AREA) for frame in frames_of(str(clip))]
    np.save(folder / "frames.npy", small * laps)
    with tifffile.TiffWriter(folder / "stack.tif") as stack:
        for frame in small * laps:
            stack.write(frame[..., 1] * np.uint16(15), contiguous=True)
    jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in small]
    for index, jpeg in enumerate(islice(cycle(jpegs), PICTURES * laps)):
        (folder / f"jpegs/{index}.jpg").write_bytes(jpeg)
    return folder
