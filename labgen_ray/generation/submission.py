"""An archive for SBMnet's web site."""

import zipfile
from collections.abc import Sequence

import cv2

from labgen_ray.core.tone import rendering_tone
from labgen_ray.datasets.video import Video
from labgen_ray.generation.outcome import PICTURES, stored_picture
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.images import read_image

SUBMISSION = "submission.zip"
SBMNET_VIDEOS = 79
_BEST_JPEG = (
    cv2.IMWRITE_JPEG_QUALITY,
    100,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
)


def write_submission(output: OutputFolder, videos: Sequence[Video]) -> None:
    """The site's kit reads only JPEG."""
    with (output.shared() / SUBMISSION).writing() as path, zipfile.ZipFile(path, "w") as archive:
        for video in videos:
            folder = output.folder_of(video.key)
            picture = read_image(stored_picture(folder) or folder / PICTURES[0])
            picture = rendering_tone([picture]).view(picture)
            _, content = cv2.imencode(".jpg", picture[..., ::-1], _BEST_JPEG)
            archive.writestr(f"{video.key}/RESULT_background.jpg", content.tobytes())
