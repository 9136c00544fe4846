"""One setup file's text. Every value is read as text first, so `no` is a name and `010` is ten."""

from itertools import count
from typing import Any

import yaml
from pydantic import ValidationError

from labgen_ray.errors import SettingsError
from labgen_ray.setups.schema import Setup
from labgen_ray.storage.location import Location

MOST_BYTES, MOST_VALUES = 1_000_000, 200_000
"""Of a file. An alias counts each time that it is used."""
type _Path = tuple[str | int, ...]


def parse_setup(file: Location, content: bytes) -> Setup:
    """A key that is null is set, to its default."""
    lines: dict[_Path, int] = {(): 1}
    counter = count()

    def plain(node: yaml.Node, path: _Path) -> Any:
        if not node.tag.endswith((":str", ":seq", ":map")):
            raise yaml.MarkedYAMLError(problem="it can hold no tags or code", problem_mark=node.start_mark)
        if next(counter) > MOST_VALUES:
            raise yaml.MarkedYAMLError(problem="it has too many values", problem_mark=node.start_mark)
        if isinstance(node, yaml.ScalarNode):
            return node.value
        entries: dict[Any, Any] = {}
        for place, entry in enumerate(node.value):
            first, value = entry if isinstance(node, yaml.MappingNode) else (entry, entry)
            key = str(plain(first, path)) if isinstance(node, yaml.MappingNode) else place
            if key in entries:
                raise yaml.MarkedYAMLError(problem=f"{key} is given twice", problem_mark=first.start_mark)
            lines[*path, key] = first.start_mark.line + 1
            entries[key] = plain(value, (*path, key))
        return entries if isinstance(node, yaml.MappingNode) else list(entries.values())

    try:
        if len(content) > MOST_BYTES:
            raise SettingsError(f"{file} is no setup file: it has more than {MOST_BYTES:,} bytes")
        root = yaml.compose(content, yaml.BaseLoader)
        if not isinstance(said := plain(root, ()) if root else {}, dict):
            raise SettingsError(f"{file}, line 1: a setup file has keys and values, such as count: 2")
        unset = {key for key in Setup.model_fields if said.get(key) in ("", "~", "null")}
        setup = Setup.model_validate({key: said[key] for key in said if key not in unset}, context=file)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{file}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SettingsError(f"{file} is not YAML in UTF-8: {error}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        path = problem["loc"]
        line = next(lines[path[:k]] for k in range(len(path), -1, -1) if path[:k] in lines)
        cause = "there is no such key" if problem["type"] == "extra_forbidden" else problem["msg"]
        name = ".".join(part for part in path if isinstance(part, str) and part[:1] not in "_[")
        raise SettingsError(f"{file}, line {line}: {name}: {cause.removeprefix('Value error, ')}") from error
    return setup.model_copy(update={key: getattr(setup, key) for key in unset})
