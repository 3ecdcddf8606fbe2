"""Rows as CSV, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

# A spreadsheet takes a cell that begins so for a formula. An apostrophe makes it text, and one that
# was there gets another, so that a reader can always take one away.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def as_cell(value: Any) -> Any:
    if isinstance(value, str):
        text = value.replace("\r\n", " ").replace("\n", " ").replace("\r", " ").replace("\0", " ")
        return f"'{text}" if text.lstrip(" ").startswith(FORMULA_STARTS) else text
    return str(value).lower() if isinstance(value, bool) else value


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """A line for each row, and a column for each key of any. Text stays text in a spreadsheet."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_cell, columns))
    writer.writerows([as_cell(row.get(key)) for key in columns] for row in rows)
    return text.getvalue()
