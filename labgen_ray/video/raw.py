"""Camera RAW files, developed alike so that they can be stacked."""

import io
from typing import Any

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import check_size
from labgen_ray.errors import UnreadableError, VideoError

RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos", ".mrw"),
    *(".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"),
}
SRGB_CURVE = (2.4, 12.92)


def raw_library(name: str) -> Any:
    try:
        import rawpy
    except ImportError as error:
        raise VideoError(f"{name} is a RAW file, which needs: pip install 'labgen-ray[raw]'") from error
    return rawpy


def develop(name: str, content: bytes) -> Image:
    """Upright 16-bit sRGB, with the camera's white balance. Nothing depends on what a picture shows."""
    rawpy = raw_library(name)
    try:
        with rawpy.imread(io.BytesIO(content)) as raw:
            check_size((raw.sizes.height, raw.sizes.width), name)
            return raw.postprocess(
                output_bps=16, use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0, gamma=SRGB_CURVE
            )
    except rawpy.LibRawError as error:
        raise UnreadableError(
            f"{name} is not a readable RAW file: it is cut short, or of an unknown camera"
        ) from error
