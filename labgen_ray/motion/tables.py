"""Tables that are written as their rows come."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_type_hints

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from labgen_ray.storage.delivery import Delivery
from labgen_ray.storage.location import Location, explained
from labgen_ray.storage.tables import metadata_of

FORMAT_VERSION = 1
"""Stored in each Parquet file."""
BATCH_ROWS = 20_000
"""That are held before they are written."""


@contextmanager
def table_writer(
    file: Location, kind: str, row: type, delivery: Delivery, *, with_kinds: bool
) -> Iterator[Callable[[Iterable[Any]], None]]:
    """For named tuples of numbers, which end in a kind and its score."""
    columns = {name: pa.int64() if one is int else pa.float64() for name, one in get_type_hints(row).items()}
    columns["kind"] = pa.string()
    if not with_kinds:
        del columns["kind"], columns["score"]
    schema, waiting = pa.schema(columns, metadata_of(kind, FORMAT_VERSION)), list[Any]()

    def add(rows: Iterable[Any], least: int = BATCH_ROWS) -> None:
        waiting.extend(rows)
        if len(waiting) >= least:
            with explained("write to", file):
                writer.write_table(pa.table(list(zip(*waiting, strict=True))[: len(columns)], schema=schema))
            waiting.clear()

    def close() -> None:
        with explained("write to", file), sink:
            writer.close()

    with explained("write to", file):
        sink = delivery.stage(file).open("wb")
        if file.suffix == ".csv":
            writer = pyarrow.csv.CSVWriter(
                sink, schema, write_options=pyarrow.csv.WriteOptions(quoting_header="none")
            )
        else:
            writer = pq.ParquetWriter(sink, schema, compression="zstd")
    try:
        yield add
        add([], least=1)
    except BaseException:
        with suppress(Exception):  # the first cause is the one to report
            close()
        raise
    close()
