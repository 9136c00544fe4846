"""Where each page of an OME-TIFF lies in its acquisition, which may span many files."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from xml.etree import ElementTree

import numpy as np

from labgen_ray.video.axes import NAMES, POSITION, Coordinates, seconds_of

_OWN_ID = re.compile(r'(<(?:\w+:)?OME\b[^>]*?)\sUUID="([^"]*)"')


def metadata_file(xml: str) -> str | None:
    """The name of the file beside it that describes its pages, if it does not do so itself."""
    if "BinaryOnly" not in xml:
        return None
    return next(
        (one.get("MetadataFile") for one in ElementTree.fromstring(xml).iterfind("{*}BinaryOnly")), None
    )


def ome_coordinates(name: str, own_xml: str, xml: str) -> dict[int, Coordinates]:
    """By page, of the file that has this name and `own_xml`."""
    by_file = _by_file(_OWN_ID.sub(r"\1", xml, count=1))  # all files of a set then hold the same text
    own = _OWN_ID.search(own_xml)
    return next((by_file[key] for key in (own and own[2], name, "") if key in by_file), {})


@lru_cache(maxsize=1)
def _by_file(xml: str) -> dict[str, dict[int, Coordinates]]:
    """Each file is there by its name and by its UUID, since files get renamed."""
    found = defaultdict[str, dict[int, Coordinates]](dict)
    for position, pixels in enumerate(ElementTree.fromstring(xml).iterfind("{*}Image/{*}Pixels")):
        order = pixels.attrib["DimensionOrder"][:1:-1]  # the slowest first
        samples = max(
            (int(one.get("SamplesPerPixel", 1)) for one in pixels.iterfind("{*}Channel")), default=1
        )
        shape = [
            max(1, int(pixels.attrib[f"Size{axis}"]) // (samples if axis == "C" else 1)) for axis in order
        ]
        interval = seconds_of(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit"))
        times = {
            tuple(int(plane.get(f"The{axis}", 0)) for axis in order): seconds_of(
                plane.get("DeltaT"), plane.get("DeltaTUnit")
            )
            for plane in pixels.iterfind("{*}Plane")
        }
        for block in pixels.findall("{*}TiffData") or [ElementTree.Element("TiffData")]:
            first = int(np.ravel_multi_index([int(block.get(f"First{axis}", 0)) for axis in order], shape))
            count = int(block.get("PlaneCount", 1 if "IFD" in block.attrib else math.prod(shape) - first))
            file = block.find("{*}UUID")
            keys = [""] if file is None else filter(None, [(file.text or "").strip(), file.get("FileName")])
            pages = {}
            places = np.transpose(np.unravel_index(np.arange(first, first + count), shape)).tolist()
            for page, place in enumerate(places, int(block.get("IFD", 0))):
                time = times.get(tuple(place))
                if time is None and interval:
                    time = interval * place[order.index("T")]
                axes = {NAMES[axis]: index for axis, index in zip(order, place, strict=True)}
                pages[page] = Coordinates(axes | {POSITION: position}, time)
            for key in keys:
                found[key] |= pages
    return dict(found)
