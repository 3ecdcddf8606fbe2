"""A finished sweep, read back from its table and its record. It needs no simulator, nor points/."""

import csv
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.sweep.designs import designs_of
from ssdtlm.sweep.points import Outcome, Point
from ssdtlm.sweep.record import RECORD, Record, read_record
from ssdtlm.sweep.store import check_format
from ssdtlm.sweep.study import LOAD, Choice, Study
from ssdtlm.sweep.sweep import TABLE, Sweep, metrics_of
from ssdtlm.sweep.table import OWN_COLUMNS, Row

Line = Mapping[str, str]
NEEDED_COLUMNS = ("status", "reason", "warnings", "folder")


def read_lines(path: Path) -> list[Line]:
    """With the texts as they were given."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            lines = [[cell.removeprefix("'") for cell in line] for line in csv.reader(file) if line]
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from error
    except (csv.Error, ValueError) as error:
        raise InputError(f"'{path}' is not a table: {error}") from error
    if not lines[1:] or not set(NEEDED_COLUMNS) <= set(lines[0]):
        raise InputError(f"'{path}' is not the table of a sweep")
    for number, line in enumerate(lines, 1):
        if len(line) != len(lines[0]):
            raise InputError(f"{path}:{number}: it has {len(line)} cells, not {len(lines[0])}")
    return [dict(zip(lines[0], line, strict=True)) for line in lines[1:]]


def label_columns(columns: Sequence[str]) -> Sequence[str]:
    """The axes, the derived values and the verdicts."""
    return columns[: columns.index("status")]


def guessed_record(lines: Sequence[Line]) -> Record:
    """The axes come first, and each parts some points that those before it do not."""
    axes: dict[str, tuple[Choice, ...]] = {}
    groups = 1
    for name in label_columns(list(lines[0])):
        parted = len({tuple(line[key] for key in (*axes, name)) for line in lines})
        if parted > groups and name not in OWN_COLUMNS:
            axes[name] = tuple(map(Choice, dict.fromkeys(line[name] for line in lines)))
            groups = parted
    hashes = dict.fromkeys(filter(None, (line.get("simulator.hash") for line in lines)))
    note = f"This folder has no {RECORD}, so the report has only what {TABLE} tells."
    return Record(Study(axes=axes), [note], ", ".join(hashes))


def cell_value(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), int | float):
            return value
    return text or None


def row_from(line: Line, folder: Path, study: Study) -> Row:
    words = {*study.axes, *([LOAD] if study.loads else [])}
    labels = {
        name: line[name] if name in words else cell_value(line[name])
        for name in label_columns(list(line))
    }
    fields = {
        name.removeprefix("results."): cell_value(text)
        for name, text in line.items()
        if text and name not in labels and name not in OWN_COLUMNS
    }
    place = folder / line["folder"] if line["folder"] else None
    outcome = Outcome(Point(), line["status"], line["reason"], place)
    return Row(outcome, labels, fields, {}, list(filter(None, line["warnings"].split(" | "))))


def read_stored(folder: Path) -> Sweep:
    check_format(folder)
    lines, recorded = read_lines(folder / TABLE), read_record(folder)
    record = recorded or guessed_record(lines)
    study = record.study
    has_axes = set(study.axes) <= set(label_columns(list(lines[0])))
    if not has_axes or (study.loads and {line.get(LOAD) for line in lines} != set(study.loads)):
        raise InputError(f"'{folder / RECORD}' is of another sweep than the {TABLE} beside it")
    rows = [row_from(line, folder, study) for line in lines]
    designs = designs_of(rows, study)
    if not all(run.rows for design in designs for run in design.loads.values()):
        raise InputError(f"in '{folder / TABLE}' a design lacks the row of one of its loads")
    plots, front = metrics_of(study, designs)
    # Without a record, the table says who is on the front but not in which metrics.
    front = front if recorded else []
    return Sweep(study, record.simulator_hash, (), record.notes, rows, designs, plots, front)
