"""The file that tells an output folder from a folder of input."""

from labgen_ray.storage.location import Location

MARKER = ".labgen-output.json"


def is_output_folder(folder: Location) -> bool:
    """Results inside a dataset's folder must not be read as footage by the next run."""
    return (folder / MARKER).exists()
