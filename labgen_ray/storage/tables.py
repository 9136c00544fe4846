"""Parquet files that say what they are, and in which version of their format."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from labgen_ray.storage.location import Location

METADATA_KEY = b"labgen_ray"


def metadata_of(kind: str, version: int, **details: Any) -> dict[bytes, str]:
    return {METADATA_KEY: json.dumps({"format": kind, "version": version, **details})}


def write_table(file: Location, table: pa.Table, kind: str, version: int, **details: Any) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(
        table.replace_schema_metadata(metadata_of(kind, version, **details)), sink, compression="zstd"
    )
    file.write(sink.getvalue().to_pybytes())


def read_table(file: Location, kind: str, version: int) -> tuple[pa.Table, dict[str, Any]]:
    """The table and its details. Raises ValueError for a file of another kind or a later version."""
    if not (content := file.read()).startswith(b"PAR1"):
        raise pa.ArrowInvalid(f"it is not a labgen-ray {kind} file, which a job writes as .parquet")
    table = pq.ParquetFile(pa.BufferReader(content)).read()
    header = json.loads((table.schema.metadata or {}).get(METADATA_KEY, "{}"))
    if header.get("format") != kind:
        raise ValueError(f"it is not a labgen-ray {kind} file")
    if header["version"] > version:
        raise ValueError(f"its format version {header['version']} needs a newer labgen-ray")
    return table, header
