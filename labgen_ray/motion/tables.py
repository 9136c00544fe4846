"""The tables of objects, events and results: our own, and those that other tools open."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from labgen_ray.core.arrays import Array
from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location, explained
from labgen_ray.storage.tables import metadata_of
from labgen_ray.tracking.events import Event
from labgen_ray.tracking.paths import STATES
from labgen_ray.tracking.tracks import Tracks

VERSIONS = {"objects": 2, "events": 1, "summary": 1}
"""Stored in each Parquet file."""
DEEPLABCUT, MOTCHALLENGE = ".dlc.csv", ".txt"
BATCH_ROWS = 200_000
"""That are converted at once."""


def write_objects(file: Location, tracks: Tracks, delivery: Delivery) -> None:
    order = tracks.rows["frame"].argsort(stable=True)
    parts = (
        _objects(tracks.rows[one], tracks) for one in np.array_split(order, 1 + len(order) // BATCH_ROWS)
    )
    with explained("write to", file), delivery.stage(file).open("wb") as sink:
        if file.name.lower().endswith(DEEPLABCUT):
            sink.writelines(",".join(line).encode() + b"\n" for line in _deeplabcut(tracks))
        elif file.suffix == MOTCHALLENGE:
            for part in parts:
                pyarrow.csv.write_csv(
                    _motchallenge(part), sink, pyarrow.csv.WriteOptions(include_header=False)
                )
        else:
            _write(sink, file, "objects", parts)


def write_events(
    file: Location, events: Sequence[Event], delivery: Delivery, *, kinds: bool, zones: bool
) -> None:
    types = dict.fromkeys(Event._fields[:2], pa.float64()) | dict.fromkeys(Event._fields[2:9], pa.int64())
    types |= {"kind": pa.string(), "score": pa.float64()} if kinds else {}
    types |= {"zones": pa.string()} if zones else {}
    table = pa.Table.from_pylist([one._asdict() for one in events], pa.schema(types))
    with explained("write to", file), delivery.stage(file).open("wb") as sink:
        _write(sink, file, "events", [table])


def write_summary(file: Location, rows: Sequence[Mapping[str, Any]], delivery: Delivery) -> None:
    table = pa.Table.from_pylist(rows) if rows else pa.table({"track": pa.array([], pa.int64())})
    with explained("write to", file), delivery.stage(file).open("wb") as sink:
        _write(sink, file, "summary", [table])


def _write(sink: BinaryIO, file: Location, kind: str, parts: Iterable[pa.Table]) -> None:
    first = next(parts := iter(parts))
    schema = first.schema.with_metadata(metadata_of(kind, VERSIONS[kind]))
    with (
        pyarrow.csv.CSVWriter(sink, schema, write_options=pyarrow.csv.WriteOptions(quoting_header="none"))
        if file.suffix == ".csv"
        else pq.ParquetWriter(sink, schema, compression="zstd")
    ) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _objects(rows: Array, tracks: Tracks) -> pa.Table:
    def rounded(values: Array, digits: int) -> pa.Array:
        column = pa.array(values.astype(float).round(digits), from_pandas=True)  # so that NaN is null
        return column if digits else column.cast(pa.int64())

    columns = {
        "frame": tracks.numbers[rows["frame"]],
        "time": tracks.times[rows["frame"]],
        "track": rows["track"].astype(np.int64),
        **{name: rounded(one, 2) for name, one in zip("xy", rows["place"].T, strict=True)},
        "area": rounded(rows["area"], 0),
        **{
            name: rounded(one, 0)
            for name, one in zip(("left", "top", "width", "height"), rows["box"].T, strict=True)
        },
        "state": pa.array(STATES).take(rows["state"]),
        "confidence": rounded(rows["confidence"], 3),
        "heading": rounded(rows["heading"].round(1) % 360, 1),
        "changed": rounded(rows["changed"], 0),
    }
    if tracks.arenas:
        columns["arena"] = pa.array(tracks.arenas).take(rows["arena"])
    if tracks.kinds is not None:
        known = [tracks.kinds[track] for track in rows["track"].tolist()]
        columns["kind"] = pa.array([kind for kind, _ in known], pa.string())
        columns["score"] = pa.array([score for _, score in known], pa.float64())
    return pa.table(columns)


def _motchallenge(objects: pa.Table) -> pa.Table:
    """Its pixels count from 1, and its last three columns are for places in 3D."""
    corners = [objects[name].to_numpy() + 1 for name in ("left", "top")]
    rest = [objects[name] for name in ("width", "height", "confidence")] + [np.full(len(objects), -1)] * 3
    return pa.table([objects["frame"], objects["track"], *corners, *rest], list("0123456789"))


def _deeplabcut(tracks: Tracks) -> Iterator[list[str]]:
    """A line for every frame that was read, which it counts from 0, with three cells for every track."""
    rows = tracks.rows
    numbers, columns = np.unique(rows["track"], return_inverse=True)
    yield ["scorer", *["labgen"] * (3 * len(numbers))]
    yield ["individuals", *(f"track_{number}" for number in numbers.repeat(3))]
    yield ["bodyparts", *["centroid"] * (3 * len(numbers))]
    yield ["coords", *["x", "y", "likelihood"] * len(numbers)]
    for number, own in zip(tracks.numbers.tolist(), tracks.by_frame(), strict=True):
        cells = [",,"] * len(numbers)
        for column, (x, y), chance in zip(
            columns[own], rows["place"][own], rows["confidence"][own], strict=True
        ):
            cells[column] = f"{x:.2f},{y:.2f},{chance:.3f}"
        yield [str(number - 1), *cells]
