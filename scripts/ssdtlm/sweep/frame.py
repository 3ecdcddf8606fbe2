"""A sweep's axes as the columns of a pandas frame: under their given names, and in order."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from ssdtlm.sweep.quantities import base_unit, plain, split
from ssdtlm.sweep.record import read_record
from ssdtlm.sweep.stored import label_columns


def as_numbers(texts: "pd.Series[Any]") -> "tuple[pd.Series[Any], str] | None":
    """With their unit, unless there is none. Among words, such as `auto`, they are only ordered."""
    parts = {text: split(text) for text in texts.dropna().unique() if isinstance(text, str)}
    numbers = {text: plain(part[0]) for text, part in parts.items() if part}
    units = {base_unit(part[1]) for part in parts.values() if part} - {""}
    if len(units) != 1:
        return None
    if "unlimited" in parts:
        numbers["unlimited"] = math.inf
    if len(numbers) == len(parts):
        return texts.map(numbers), units.pop()
    order = sorted(parts, key=lambda text: numbers.get(text, math.inf))
    return texts.astype(pd.CategoricalDtype(order, ordered=True)), ""


def with_axes(frame: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """The rows of the folder's sweep.csv, with the changes that docs/python.md lists."""
    record = read_record(folder)
    aliases = record.study.aliases if record else {}
    labels = label_columns(list(frame.columns))
    columns: dict[str, pd.Series[Any]] = {}
    units = {}
    for key in labels:
        values, unit = as_numbers(frame[key]) or (frame[key], "")
        if key in aliases:
            columns[aliases[key]] = values
        columns[key] = values
        if unit:
            columns[f"{key}.text"], units[key] = frame[key], unit
    others = frame.drop(columns=[name for name in columns if name in frame])
    frame = pd.concat([pd.DataFrame(columns, index=frame.index), others], axis="columns")
    frame.attrs["units"] = units
    return frame
