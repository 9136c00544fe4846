"""Colour spaces that files name by a number from ITU-T H.273, in place of a profile."""

import numpy as np

from labgen_ray.core.arrays import Array

BT709, BT2020, DISPLAY_P3 = 1, 9, 12
_D65 = (0.3127, 0.3290)
_CORNERS = {
    BT709: ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)),
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
_SRGB_TRANSFERS = (2, 13)
"""Unspecified, and sRGB's own. Video's are shown with a plain power."""


def to_xyz(primaries: int) -> Array:
    """From linear RGB. HDR that names no known primaries is BT.2020."""
    *corners, white = (
        np.array([x, y, 1 - x - y]) / y for x, y in (*_CORNERS.get(primaries, _CORNERS[BT2020]), _D65)
    )
    return np.transpose(corners) * np.linalg.solve(np.transpose(corners), white)


def profile_of(primaries: int, transfer: int) -> bytes:
    """An ICC profile for a wide gamut, which would look dull without one. For any other, nothing."""
    if primaries not in (BT2020, DISPLAY_P3):
        return b""
    import imagecodecs  # other inputs do without it

    levels = np.linspace(0, 1, 1024)
    srgb = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    profile = bytearray(
        imagecodecs.cms_profile(
            "rgb",
            whitepoint=[*_D65, 1.0],
            primaries=[value for corner in _CORNERS[primaries] for value in (*corner, 1.0)],
            transferfunction=(srgb if transfer in _SRGB_TRANSFERS else levels**2.4).astype(np.float32),
        )
    )
    profile[24:36] = bytes([7, 208, 0, 1, 0, 1]) + bytes(
        6
    )  # a fixed date, so that a rerun gives the same file
    return bytes(profile)
