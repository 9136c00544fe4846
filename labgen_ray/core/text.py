"""Names that are not UTF-8, as old cameras and archives leave them."""

import re
import sys
from io import TextIOWrapper


def legible(text: str) -> str:
    """With each such byte spelled as in a URL, so that tables, pages and buckets can hold it."""
    return re.sub("[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)


def print_any_name() -> None:
    """Windows would encode redirected output in a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
