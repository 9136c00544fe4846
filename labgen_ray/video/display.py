"""A decoded frame as a player shows it: with square pixels, the right way round, and at its full depth."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import check_size
from labgen_ray.errors import VideoError
from labgen_ray.video.hdr import HLG, PQ, tone_map
from labgen_ray.video.pixels import as_image

NEARLY_SQUARE = 0.01
"""Encoders leave such ratios behind when they round a size."""


STUDIO_WHITE = 255 * 256
"""Where FFmpeg puts it in 16 bits."""


def holds_measurements(frame: av.VideoFrame) -> bool:
    """Scientific cameras put values of any range in deep grey or 16-bit RGB."""
    layout, bits = frame.format, frame.format.components[0].bits
    is_plain = (layout.name.startswith("gray") and bits > 8) or (layout.is_rgb and bits >= 16)
    return is_plain and frame.color_trc not in (PQ, HLG)


class Display:
    """For one reading of a file."""

    def __init__(self, name: str, pixel_aspect: Fraction) -> None:
        self._name = name
        self._widening = float(pixel_aspect) if abs(pixel_aspect - 1) >= NEARLY_SQUARE else 1
        self._converter = VideoReformatter()
        self._matrices: dict[int, tuple[int, ...]] = {}

    def show(self, frame: av.VideoFrame) -> Image:
        pixels = self._rgb(frame)
        if self._widening != 1:
            width = max(1, round(frame.width * self._widening))
            check_size((frame.height, width), self._name)
            interpolation = cv2.INTER_CUBIC if self._widening > 1 else cv2.INTER_AREA
            pixels = cv2.resize(pixels, (width, frame.height), interpolation=interpolation)
        # Reading side data makes a reference cycle, which would keep every frame alive.
        if frame.rotation not in self._matrices:
            self._matrices[frame.rotation] = _matrix(frame)
        return _turned(pixels, *self._matrices[frame.rotation])

    def _rgb(self, frame: av.VideoFrame) -> Image:
        layout = frame.format
        if frame.color_trc in (PQ, HLG):
            return tone_map(self._converted(frame, "rgb48le"), frame.color_trc, frame.color_primaries)
        if (bits := layout.components[0].bits) <= 8:
            return self._converted(frame, "rgb24")
        if layout.name.startswith("gray") or bits > 16:
            return as_image(self._converted(frame, "gbrpf32le" if layout.is_rgb else layout.name), self._name)
        pixels = self._converted(frame, "rgb48le")
        if layout.is_rgb or frame.color_range == ColorRange.JPEG:
            return pixels
        return cv2.addWeighted(pixels, 65535 / STUDIO_WHITE, pixels, 0, 0)

    def _converted(self, frame: av.VideoFrame, layout: str) -> Image:
        try:
            return self._converter.reformat(frame, format=layout, threads=1).to_ndarray()
        except av.FFmpegError as error:
            raise VideoError(f"{self._name} has colours that cannot be converted: {error}") from error


def _matrix(frame: av.VideoFrame) -> tuple[int, ...]:
    stored = frame.side_data.get("DISPLAYMATRIX")
    return (1, 0, 0, 1) if stored is None else struct.unpack_from("2i4x2i", bytes(stored))


def _turned(pixels: Image, x_to_x: int, x_to_y: int, y_to_x: int, y_to_y: int) -> Image:
    """By the nearest quarter turn, and mirrored if the matrix says so."""
    across, down = x_to_x, y_to_y
    if abs(x_to_y) > abs(x_to_x):
        pixels, across, down = cv2.transpose(pixels), y_to_x, x_to_y
    if across < 0 or down < 0:
        return cv2.flip(pixels, 0 if across >= 0 else 1 if down >= 0 else -1)
    return np.ascontiguousarray(pixels)
