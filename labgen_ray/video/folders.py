"""Which files in a folder are a video's frames."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import VideoFile, is_video
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.images import HEIF_SUFFIXES, is_image
from labgen_ray.video.own_pictures import USUAL_NAMES, is_signed
from labgen_ray.video.raw import RAW_SUFFIXES

INPUT, LABELS, TRUTHS = "input", "groundtruth", "GT"
LIVE_PHOTO_SECONDS = 5


def frames_in(folder: Location, *, has_own_clips: bool = False) -> FrameFiles:
    """`has_own_clips` says that video files beside the frames are in the dataset by themselves."""
    place = frames_folder(folder)
    files = place.contents()[0]
    frames = frames_among(files)
    for earlier, later in pairwise(frames):
        if earlier.stem == later.stem:
            raise VideoError(f"{earlier} and {later.name} are the same frame twice: keep one of them")
    others = passed_over(files, [*frames, *(clips_among(files, frames) if has_own_clips else [])])
    return FrameFiles(str(place), frames, passed_over=others)


def frames_folder(folder: Location) -> Location:
    """Its `input/`, itself, or its only other subfolder."""
    files, folders = folder.contents()
    candidates = [one for one in folders if one.name == INPUT]
    if not candidates and frames_among(files):
        candidates = [folder]
    candidates = candidates or [one for one in folders if one.name not in (LABELS, TRUTHS)]
    if len(candidates) != 1:
        raise VideoError(f"{folder} has no frames, in itself or in {INPUT}/")
    return candidates[0]


def is_truth(file: Location) -> bool:
    return is_image(file) and file.name.upper().startswith("GT_")


def is_frame(file: Location) -> bool:
    """An image that is none of the others that the datasets keep beside the frames."""
    return is_image(file) and not is_truth(file) and file.stem.upper() not in ("ROI", "RESULT_BACKGROUND")


def frames_among(files: Sequence[Location]) -> list[Location]:
    """Without our own results, a HEIC beside its converted copy, and RAW files among developed ones."""
    images = [f for f in files if is_frame(f) and not (f.stem.lower() in USUAL_NAMES and is_signed(f))]
    images = [file for file in images if file.suffix not in RAW_SUFFIXES] or images
    converted = {file.stem for file in images if file.suffix not in HEIF_SUFFIXES}
    return [file for file in images if file.suffix not in HEIF_SUFFIXES or file.stem not in converted]


def clips_among(files: Sequence[Location], frames: Sequence[Location]) -> list[Location]:
    """The video files, without those that a phone keeps beside its Live Photos."""
    photographs = {file.stem: file for file in frames}
    return [file for file in filter(is_video, files) if not _is_live_photo(photographs.get(file.stem), file)]


def _is_live_photo(picture: Location | None, clip: Location) -> bool:
    """As opposed to a video and its thumbnail."""
    if picture and (picture.suffix in HEIF_SUFFIXES or re.fullmatch(r"IMG_E?\d+", picture.stem)):
        with suppress(VideoError):
            return VideoFile(clip).duration() <= LIVE_PHOTO_SECONDS
    return False


def passed_over(files: Sequence[Location], used: Sequence[Location]) -> list[Location]:
    """Without those that the datasets keep beside the frames."""
    names = {file.name for file in used} | {"temporalROI.txt"}
    return [file for file in files if file.name not in names and (is_frame(file) or not is_image(file))]
