"""LaBGen-P (Laugraud, Piérard and Van Droogenbroeck, 2016)."""

from labgen_ray.core.arrays import Image
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.selection.motion import Motion, difference_motion
from labgen_ray.selection.samples import SelectionRecipe
from labgen_ray.selection.tiles import TilePool
from labgen_ray.selection.window import window_radius


def labgen_p(frames: FrameSource, tiles: TilePool, *, n: float, s: int, progress: Progress = SILENT) -> Image:
    """Per pixel, the median of the `s` samples around which the least moved since the frame before.

    Motion is summed over a square of about 1/`n` of the picture's short side. One pass over the frames,
    with 8 × `s` bytes of state per pixel.
    """
    return select_background(
        frames, difference_motion(frames, frames.view), tiles, n=n, s=s, progress=progress
    )


def select_background(
    frames: FrameSource, motion: Motion, tiles: TilePool, *, n: float, s: int, progress: Progress = SILENT
) -> Image:
    """Steps 2 to 4, for any motion scores."""
    shape, length = frames.shape(), frames.estimate_length()
    recipe = SelectionRecipe(
        s, window_radius(shape, n), motion.max_score, expected_frames=length, pixel=frames.pixel()
    )
    return tiles.run(recipe, motion.read, shape, length - 1, progress)
