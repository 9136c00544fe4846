"""Where the stock comes from. docs/how-it-works.md has the credits."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import BACKGROUND, FOREGROUND, IGNORED, evenly_spaced
from labgen_ray.core.pictures import shrink
from labgen_ray.datasets.video import Video
from labgen_ray.registration.aligner import typical_frame
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.pipeline import auto
from labgen_ray.selection.tiles import TilePool
from labgen_ray.storage.location import Location
from labgen_ray.video.images import read_image
from training.stock import Footage, Stock

FRAMES, PIXELS = 40, 1280 * 720
FOOTAGE_FRAMES, TREE_FRAMES = 150, 48
DIFFERENT = 25
LEAST_AREA = 200

TUNING_VIDEOS = [
    "sbi/HallAndMonitor",
    "sbi/IBMtest2",
    "sbi/Toscana",
    "cdnet/baseline/highway",
    "cdnet/baseline/office",
]
TUNING_PLATES = ["sbi/Foliage", "sbmnet/basic/511", "sbmnet/basic/Blurred", "photos/tripod_crowd"]
OPENCV_PICTURES = [
    "aero1.jpg",
    "aero3.jpg",
    "aloeL.jpg",
    "basketball1.png",
    "blox.jpg",
    "board.jpg",
    "box_in_scene.png",
    "building.jpg",
    "butterfly.jpg",
    "ela_original.jpg",
    "fruits.jpg",
    "graf1.png",
    "home.jpg",
    "left01.jpg",
    "leuvenA.jpg",
    "leuvenB.jpg",
    "rubberwhale1.png",
    "squirrel_cls.jpg",
    "stuff.jpg",
    "sudoku.png",
]
UNSEEN_VIDEOS = [
    "sbi/CaVignal",
    "sbi/Candela_m1.10",
    "cdnet_whole/baseline/pedestrians",
    "cdnet_whole/cameraJitter/traffic",
    "cdnet_whole/dynamicBackground/canoe",
    "cdnet_whole/dynamicBackground/fall",
    "videos/one-by-one-person-detection.mp4",
]
UNSEEN_PLATES = ["videos/MorganBridgeFeed.mp4", "videos/spiders.mp4", "videos/LightSwitch.mp4"]
UNSEEN_PICTURES = ["photos/handheld_letters/4.jpg", "photos/handheld_crowd/7.jpg"]


def tuning_stock(data: Path, opencv: Path) -> Stock:
    """All that the judge was trained on, and that `auto`'s made scenes were tuned on."""
    return _gather(
        [*(data / name for name in TUNING_VIDEOS), opencv / "vtest.avi"],
        [*(data / name for name in TUNING_PLATES), opencv / "tree.avi"],
        [opencv / name for name in OPENCV_PICTURES],
    )


def tuning_footage(data: Path, opencv: Path) -> list[Footage]:
    """The detector's real videos. Where one has no labels, only what is beyond doubt counts."""
    footage = []
    for path in [*(data / name for name in TUNING_VIDEOS if "Toscana" not in name), opencv / "vtest.avi"]:
        video = Video.at(Location.parse(str(path)))
        plate, real = auto(video.frames(), TilePool(tiles=1)).picture, video.labelled_frames()
        clip = [real[t] for t in evenly_spaced(len(real), FOOTAGE_FRAMES)]
        clip = clip or [
            (frame, _sure_labels(frame, plate)) for frame in video.frames().sample(FOOTAGE_FRAMES)
        ]
        both = [np.stack([labels, _without_doubt(frame, labels, plate)]) for frame, labels in clip]
        footage.append(Footage(plate, [frame for frame, _ in clip], both))
    # A real tree in the wind, until a hand comes in.
    tree = list(islice(Video.at(Location.parse(str(opencv / "tree.avi"))).frames(), TREE_FRAMES))
    nothing = np.zeros((2, *tree[0].shape[:2]), np.uint8)
    return [*footage, Footage(typical_frame(tree), tree, [nothing] * len(tree))]


def unseen_stock(data: Path) -> Stock:
    return _gather(
        *([data / name for name in names] for names in (UNSEEN_VIDEOS, UNSEEN_PLATES, UNSEEN_PICTURES))
    )


def _gather(videos: list[Path], plates: list[Path], pictures: list[Path]) -> Stock:
    stock = Stock(plates=[shrink(read_image(Location.parse(str(file))), PIXELS) for file in pictures])
    for path in videos + plates:
        video = Video.at(Location.parse(str(path)))
        frames = [shrink(frame, PIXELS) for frame in video.frames().sample(FRAMES)]
        plate = (video.truths() or [np.median(frames, axis=0).round().astype(np.uint8)])[0]
        stock.plates.append(plate)
        if path in videos:
            real = video.labelled_frames()
            clip = [real[t] for t in evenly_spaced(len(real), FRAMES)]
            clip = clip or [(frame, _labels_by_difference(frame, plate)) for frame in frames]
            stock.sprites.extend(sprite for frame, labels in clip for sprite in _cut_out(frame, labels))
            stock.clips.append([(frame, _without_doubt(frame, labels, plate)) for frame, labels in clip])
    return stock


def _labels_by_difference(frame: Image, plate: Image) -> Plane:
    differs: Plane = (colour_distance(frame, plate) > DIFFERENT).astype(np.uint8)
    differs = cv2.morphologyEx(cv2.medianBlur(differs, 3), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    return np.where(differs, FOREGROUND, BACKGROUND).astype(np.uint8)


def _sure_labels(frame: Image, plate: Image) -> Plane:
    core = cv2.erode(_labels_by_difference(frame, plate), np.ones((5, 5), np.uint8))
    return _without_doubt(frame, core, plate)


def _without_doubt(frame: Image, labels: Plane, plate: Image) -> Plane:
    """The datasets call shadows and left objects background, which they are not to `auto`."""
    differs = cv2.dilate(cv2.blur(colour_distance(frame, plate), (5, 5)), np.ones((5, 5))) > DIFFERENT / 2
    return np.where(differs & (labels != FOREGROUND), IGNORED, labels).astype(np.uint8)


def _cut_out(frame: Image, labels: Plane) -> Iterator[Array]:
    _, numbered, boxes, _ = cv2.connectedComponentsWithStats((labels == FOREGROUND).astype(np.uint8))
    for number, (x, y, width, height, area) in enumerate(boxes[1:], 1):
        if area >= LEAST_AREA and x > 0 and x + width < frame.shape[1]:
            box = np.s_[y : y + height, x : x + width]
            yield np.dstack([frame[box], np.uint8(255) * (numbered[box] == number)])
