"""report.html: one static page that asks for nothing but the pictures beside it."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

import jinja2
import pyarrow as pa

from labgen_ray.core.text import legible
from labgen_ray.report.tables import Table
from labgen_ray.storage.location import Location
from labgen_ray.storage.tables import write_table

FORMAT_VERSION = 1
MOST_ROWS = 2000
"""Of a table on the page. A browser stalls on many more."""
PAGE_FILES = ("report.html", "report.*.csv")

type View = str | tuple[str | tuple[str, ...], str]
"""Its name; or its file, or files to show one above the other, and a caption."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its file, without the extension."""
    title: str
    png: bytes


@dataclass(frozen=True)
class Gallery:
    """A table whose rows open to show pictures."""

    table: Table
    pictures: Sequence[tuple[str, Sequence[View]]]
    """For each row, its folder below the page, and the views in it."""


def write_page(
    folder: Location, title: str, sections: Sequence[Table | Chart | Gallery], notes: Sequence[str] = ()
) -> None:
    """Charts are embedded, and also written as files."""
    shown: list[Table | Chart | Gallery] = []
    for section in sections:
        if isinstance(section, Chart):
            (folder / f"{section.name}.png").write(section.png)
            shown.append(section)
        elif isinstance(section, Gallery):
            shown.append(replace(section, table=_shortened(folder, section.table)))
        else:
            shown.append(_shortened(folder, section))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("labgen_ray.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"base64": lambda content: base64.b64encode(content).decode(), "url": quote}
    page = templates.get_template("report.html").render(title=title, sections=shown, notes=notes)
    (folder / "report.html").write_text(page)


def _shortened(folder: Location, table: Table) -> Table:
    """One that is too long is written whole beside the page."""
    file = folder / f"report.{'_'.join(re.findall('[a-z0-9]+', table.title.lower()))[:60]}.csv"
    if len(table.rows) <= MOST_ROWS:
        file.remove()
        return table
    file.write_text(table.to_csv())
    note = f"These are the first {MOST_ROWS:,} of {len(table.rows):,} rows. All are in {file.name}."
    return replace(table, rows=table.rows[:MOST_ROWS], note=f"{table.note} {note}".strip())


def _as_cell(value: object) -> object:
    return legible(value) if isinstance(value, str) else value


def table_files(*names: str) -> list[str]:
    """Those that `export_tables` writes."""
    return [f"{name}.{suffix}" for name in names for suffix in ("parquet", "csv", "tex")]


def export_tables(folder: Location, tables: Mapping[str, Table | None]) -> None:
    """As Parquet, CSV and LaTeX. None removes what an earlier run wrote."""
    for name, table in tables.items():
        parquet, csv, tex = (folder / file for file in table_files(name))
        if table is None or not table.rows:
            for file in (parquet, csv, tex):
                file.remove()
            continue
        columns = {key: [_as_cell(row.get(key)) for row in table.rows] for key in table.keys}
        write_table(parquet, pa.table(columns), name, FORMAT_VERSION)
        csv.write_text(table.to_csv())
        tex.write_text(table.to_latex())
