"""Draws what the tutorial works on, in the current folder: clip.mp4, photos/ and videos/."""

from fractions import Fraction
from itertools import count

from labgen_ray.core.frames import Shot
from labgen_ray.datasets.demo import DemoScene
from labgen_ray.storage.location import Location
from labgen_ray.video.images import write_image
from labgen_ray.video.writer import write_video

if __name__ == "__main__":
    here, frames = Location.parse("."), list(DemoScene())
    if taken := [name for name in ("clip.mp4", "photos", "videos") if (here / name).exists()]:
        raise SystemExit(f"{taken[0]} is already here: run this in another folder")
    for name, part in {
        "clip": frames,
        "videos/arrival": frames[:80],
        "videos/departure": frames[80:],
    }.items():
        write_video(here / f"{name}.mp4", map(Shot, part, count(1)), Fraction(25))
    for number, frame in enumerate(frames[::22], 1):
        write_image(here / f"photos/{number}.png", frame)
        write_image(here / f"videos/street/{number}.png", frame)
    write_image(here / "videos/street/GT_street.png", DemoScene().truths()[0])
