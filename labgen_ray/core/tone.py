"""The 8-bit view of deep frames. Methods decide on that view, and take their values from the originals."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, is_deep

type Viewer = Callable[[Image], Image]
"""Gives a frame as 8-bit RGB."""

TONE_FRAMES, GLANCED_PIXELS = 9, 1 << 16
BULK = (0.5, 99.5)
"""Percentiles. Values beyond them, such as hot pixels, may widen the range by only half on each side."""
HEADROOM = 0.05
MAX_NOISE = 3
"""Levels of the view. Stretched any further, noise would pass for motion."""


@dataclass(frozen=True)
class Tone:
    """The values that are shown as 0 and as 255."""

    black: float
    white: float

    @property
    def gain(self) -> float:
        return 255 / (self.white - self.black)

    def view(self, frame: Image) -> Image:
        """As 8-bit RGB. NaN is black."""
        if not is_deep(frame):
            return frame
        if frame.dtype.kind == "f":
            frame = (np.fmin(np.fmax(frame, self.black), self.white) - self.black) * self.gain
            levels = cv2.convertScaleAbs(frame)
        else:
            levels = cv2.addWeighted(frame, self.gain, frame, 0, -self.black * self.gain, dtype=cv2.CV_8U)
        return levels if levels.ndim == 3 else cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)

    def note(self, file: object, *, is_inverted: bool) -> str:
        black, white = (self.white, self.black) if is_inverted else (self.black, self.white)
        return f"{file} is an 8-bit rendering, with {black:g} as black and {white:g} as white"

    def mostly_clips(self, frame: Image) -> bool:
        glance = frame[::8, ::8]
        return bool(np.mean((glance < self.black) | (glance > self.white)) > 0.25)


BYTES, FULL_RANGE = Tone(0, 255), Tone(0, 65535)


def full_range_of(picture: Image) -> Tone:
    return Tone(0, 1 if picture.dtype.kind == "f" else int(np.iinfo(picture.dtype).max))


def fills_its_range(frame: Image) -> bool:
    """Then no other frame can call for another tone."""
    return frame.dtype == np.uint16 and bool(np.ptp(_bulk(_glance(frame))) > FULL_RANGE.white / 2)


def rendering_tone(pictures: Iterable[Image]) -> Tone:
    """For finished pictures, whose texture is no noise."""
    return fit_tone(pictures, max_noise=np.inf)


def fit_tone(frames: Iterable[Image], max_noise: float = MAX_NOISE) -> Tone:
    """One for all of a video, so that a dark frame stays dark. Give a few frames from all over it."""
    glances, lowest, highest = [], np.inf, -np.inf
    for frame in frames:
        if not is_deep(frame):
            return BYTES
        glances.append(_glance(frame))
        known = frame[np.isfinite(frame)] if frame.dtype.kind == "f" else frame
        if known.size:
            lowest, highest = min(lowest, float(known.min())), max(highest, float(known.max()))
    if not lowest < highest:
        level = 0 if lowest == np.inf else lowest  # flat frames are mid-grey, and any other is clipped
        return Tone(level - (abs(level) or 1) / 1000, level + (abs(level) or 1) / 1000)
    # A recorder's blank frames say nothing of the scene.
    glances = [glance for glance in glances if np.ptp(_bulk(glance))] or glances
    lows, highs = np.transpose([_bulk(glance) for glance in glances])
    low, high, least = np.quantile(lows, 0.25), np.quantile(highs, 0.75), _noise(glances) * 255 / max_noise
    reach = max(high - low, least) / 2 or np.inf
    low, high = max(lowest, low - reach), min(highest, high + reach)
    margin = max(HEADROOM * (high - low), (least - (high - low)) / 2)
    black, white = low - margin, high + margin
    # Where it costs little, zero stays black: a change of lighting is then a gain.
    if low >= 0 and black < high / 5:
        black, white = 0, max(white, least)
    if frame.dtype == np.uint16 and white - black > FULL_RANGE.white / 2:
        return FULL_RANGE
    return Tone(float(black), float(white))


def _glance(frame: Image) -> Array:
    """Some whole rows, so that neighbours stay neighbours."""
    rows = frame[:: max(1, frame.shape[0] * frame.shape[1] // GLANCED_PIXELS)].astype(np.float64)
    return np.nan_to_num(rows, posinf=0, neginf=0)


def _bulk(glance: Array) -> Array:
    """Zero often marks a place without data."""
    return np.percentile(glance[glance != 0] if glance.any() else glance, BULK)


def _noise(glances: Sequence[Array]) -> float:
    """Its standard deviation. Texture inflates one estimate, and a shaking camera the other."""
    across = [np.median(np.abs(np.diff(one, axis=1))) for one in glances if one.shape[1] > 1]
    between = [np.median(np.abs(later - earlier)) for earlier, later in pairwise(glances)]
    return float(min((np.median(each) for each in (across, between) if each), default=0))
