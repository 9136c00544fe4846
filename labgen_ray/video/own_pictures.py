"""Results as files. They are signed, so that one beside a video is never taken for its truth or a frame."""

import io
from contextlib import suppress
from typing import Any

import numpy as np
import PIL.Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from labgen_ray.core.arrays import Array, Image, is_deep, negative, shape_of
from labgen_ray.core.tone import Tone, full_range_of, rendering_tone
from labgen_ray.errors import VideoError
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location
from labgen_ray.video.images import TIFF_SUFFIXES, encode_image, quietly
from labgen_ray.video.metadata import Metadata

SIGNATURE = "labgen-ray"
USUAL_NAMES = ("background", "confidence")
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": "4:4:4"}
_BY_PILLOW: dict[str, dict[str, Any]] = {
    **{".jpg": _JPEG, ".jpeg": _JPEG},
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True},
}
PICTURE_FORMATS = (".png", *sorted(TIFF_SUFFIXES), *_BY_PILLOW)
UNSIGNED_FORMAT = ".bmp"
NO_METADATA = Metadata()
_EXIF_MARK = len(b"Exif\0\0")


def holds(suffix: str, dtype: np.dtype[Any], metadata: Metadata) -> bool:
    """Whether that format can keep both the values and the look."""
    is_plain = dtype == np.uint8 or (suffix == ".png" and dtype == np.uint16)
    return suffix in TIFF_SUFFIXES or (is_plain and not metadata.is_inverted)


def usual_suffix(dtype: np.dtype[Any], metadata: Metadata) -> str:
    return ".png" if holds(".png", dtype, metadata) else ".tif"


def as_seen(picture: Image, metadata: Metadata) -> Image:
    """With high values bright."""
    return negative(picture) if metadata.is_inverted else picture


def rendering(picture: Image, metadata: Metadata) -> Image:
    """As 8-bit RGB."""
    return as_seen(_natural_tone(picture, metadata).view(picture), metadata)


def _natural_tone(picture: Image, metadata: Metadata) -> Tone:
    """A profile says what white is. Measured values are spread from black to white."""
    return (
        full_range_of(picture) if metadata.profile or metadata.is_for_display else rendering_tone([picture])
    )


def write_signed(
    file: Location, picture: Image, metadata: Metadata = NO_METADATA, delivery: Delivery | None = None
) -> list[str]:
    """Returns a note, if the format could not hold the picture's values."""
    content = encode_signed(file, picture, metadata)
    delivery.write(file, content) if delivery else file.write(content)
    if holds(file.suffix, picture.dtype, metadata):
        return []
    advice = f"use {usual_suffix(picture.dtype, metadata)} for the {picture.dtype} values"
    if holds(file.suffix, picture.dtype, NO_METADATA):
        return [
            f"{file} looks like the input, in which low values are white, so its own are inverted: {advice}"
        ]
    return [f"{_natural_tone(picture, metadata).note(file, is_inverted=metadata.is_inverted)}: {advice}"]


def encode_signed(file: Location, picture: Image, metadata: Metadata) -> bytes:
    if not holds(file.suffix, picture.dtype, NO_METADATA):
        shown = rendering(picture, metadata)
        picture = shown if picture.ndim == 3 else shown[..., 0]
    elif file.suffix not in TIFF_SUFFIXES:
        picture = as_seen(picture, metadata)
    if (
        (metadata.colour_space == b"GRAY" or metadata.is_inverted)
        and picture.ndim == 3
        and not is_deep(picture)
    ):
        picture = picture[..., 0]
    profile = metadata.profile if metadata.colour_space == (b"RGB" if picture.ndim == 3 else b"GRAY") else b""
    exif = metadata.exif(shape_of(picture), SIGNATURE)
    if file.suffix in TIFF_SUFFIXES:
        return _as_tiff(picture, profile, exif, "miniswhite" if metadata.is_inverted else "minisblack")
    described: dict[str, Any] = {"icc_profile": profile, "exif": exif, "dpi": metadata.dpi}
    described = {key: value for key, value in described.items() if value}
    if file.suffix == ".png":
        return _described_png(encode_image(file, picture), described)
    image, content = PIL.Image.fromarray(picture), io.BytesIO()
    try:
        if file.suffix == UNSIGNED_FORMAT and profile:  # which cannot carry it
            image = _in_srgb(image, profile)
        image.save(content, **_BY_PILLOW[file.suffix], **described)
    except (OSError, ValueError) as error:
        raise VideoError(f"{file}: that format cannot hold this picture; use .png") from error
    return content.getvalue()


def _in_srgb(image: PIL.Image.Image, profile: bytes) -> PIL.Image.Image:
    from PIL import ImageCms

    transform = ImageCms.ImageCmsTransform(
        ImageCms.ImageCmsProfile(io.BytesIO(profile)),
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")),
        image.mode,
        "RGB",
    )
    return transform.apply(image)


def _described_png(png: bytes, described: dict[str, Any]) -> bytes:
    """Pillow writes no 16-bit colour, and OpenCV no resolution or text. So one's chunks join the other's."""
    text, carrier = PngInfo(), io.BytesIO()
    text.add_text("Software", SIGNATURE)
    PIL.Image.new("L", (1, 1)).save(carrier, "PNG", pnginfo=text, **described)
    header, pixels = 33, carrier.getvalue().rindex(b"IDAT") - 4
    return png[:header] + carrier.getvalue()[header:pixels] + png[header:]


def _as_tiff(picture: Array, profile: bytes, exif: bytes, grey: str) -> bytes:
    import tifffile  # other formats do without these
    import tifftools

    plain, content = io.BytesIO(), io.BytesIO()
    tifffile.imwrite(
        plain,
        picture,
        photometric="rgb" if picture.ndim == 3 else grey,
        compression="zlib",
        compressionargs={"level": 1},
        predictor=picture.dtype.kind != "f",
        iccprofile=profile or None,
        metadata=None,
    )
    # tifffile writes no EXIF directories.
    tiff, described = (tifftools.read_tiff(one) for one in (plain, io.BytesIO(exif[_EXIF_MARK:])))
    tiff["ifds"][0]["tags"] |= described["ifds"][0]["tags"]
    tifftools.write_tiff(tiff, content)
    return content.getvalue()


def is_signed(file: Location) -> bool:
    content = file.read()
    with suppress(LookupError, OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError), quietly():
        if file.suffix in TIFF_SUFFIXES:  # of whatever pixels
            (exif := PIL.Image.Exif()).load(content)
            return exif.get(Base.Software) == SIGNATURE
        image = PIL.Image.open(io.BytesIO(content))
        software = image.info.get("Software") if image.format == "PNG" else image.getexif().get(Base.Software)
        return software == SIGNATURE
    return False
