"""The tool signs its pictures, so that one saved beside a video is never taken for its truth or a frame."""

import io
from contextlib import suppress
from typing import Any

import PIL.Image
from PIL.PngImagePlugin import PngInfo

from labgen_ray.core.arrays import Array
from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location

SIGNATURE = "labgen-ray"
USUAL_NAMES = ("background", "confidence")
_JPEG = {"format": "JPEG", "quality": 95}
_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
PICTURE_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    **{".jpg": _JPEG, ".jpeg": _JPEG, ".tif": _TIFF, ".tiff": _TIFF},
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True},
}
UNSIGNED_FORMAT = ".bmp"
_SOFTWARE = 305


def write_signed(file: Location, picture: Array) -> None:
    content = io.BytesIO()
    signature: dict[str, Any] = {}
    if file.suffix == ".png":
        signature["pnginfo"] = text = PngInfo()
        text.add_text("Software", SIGNATURE)
    else:
        signature["exif"] = exif = PIL.Image.Exif()
        exif[_SOFTWARE] = SIGNATURE
    try:
        PIL.Image.fromarray(picture).save(content, **PICTURE_FORMATS[file.suffix], **signature)
    except (OSError, ValueError) as error:
        raise VideoError(f"{file}: that format cannot hold this picture; use .png") from error
    file.write(content.getvalue())


def is_signed(file: Location) -> bool:
    content = file.read()
    with suppress(OSError, ValueError, PIL.Image.DecompressionBombError):
        image = PIL.Image.open(io.BytesIO(content))
        software = image.info.get("Software") if image.format == "PNG" else image.getexif().get(_SOFTWARE)
        return software == SIGNATURE
    return False
