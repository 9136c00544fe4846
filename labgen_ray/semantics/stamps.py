"""What tells one network from another."""

from labgen_ray.core.digest import digest
from labgen_ray.core.plugins import source_stamp
from labgen_ray.semantics.settings import AnyNetwork
from labgen_ray.storage.location import Location


def network_stamp(segmenter: AnyNetwork) -> str:
    files = None
    if segmenter.name == "custom":
        files = source_stamp(segmenter.model)
    elif (model := Location.parse(segmenter.model)).exists():
        files = digest(model.stamps()) if model.is_folder() else model.stamp()
    return digest((segmenter.model_dump(exclude={"cache_gb", "device"}), files))
