"""Reading the calibration file, as docs/calibration.md describes it."""

import difflib
import json
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import json5

from ssdtlm.calibrate.cells import CELLS
from ssdtlm.calibrate.closed_forms import UNIT
from ssdtlm.calibrate.fio_output import is_fio_output, read_fio_output
from ssdtlm.calibrate.hosts import HOSTS, host_settings
from ssdtlm.calibrate.measurements import (
    ZONE_ACTIONS,
    Datasheet,
    Figure,
    Measurement,
    ZoneCommands,
    usual_tolerance,
)
from ssdtlm.errors import InputError
from ssdtlm.sweep.options import size_of
from ssdtlm.sweep.simulator import dotted, names_file

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "drives"
MOST_MEASUREMENTS = 100
LONGEST_FILE, LONGEST_FIO_OUTPUT = 128 << 10, 64 << 20
LEAST_CAPACITY, MOST_CAPACITY = 256 << 20, 1 << 48
KINDS: Mapping[type, str] = {str: "a text", dict: "an object", list: "a list"}


def shipped_drives() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.json"))


@contextmanager
def within(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def unknown(word: str, words: Collection[str], kind: str) -> InputError:
    near = difflib.get_close_matches(word, words, n=1, cutoff=0.7)
    advice = f"did you mean '{near[0]}'?" if near else f"there are {', '.join(sorted(words)[:20])}"
    return InputError(f"'{word}' is no {kind}; {advice}")


def check_keys(table: Any, *keys: str) -> None:
    if not isinstance(table, dict):
        raise InputError("it must be an object")
    for key in table:
        if key not in keys:
            raise unknown(key, keys, "key here")


def take(table: Mapping[str, Any], key: str, kind: type, default: Any = None) -> Any:
    if key not in table and default is None:
        raise InputError(f"'{key}' is missing")
    if not isinstance(value := table.get(key, default), kind):
        raise InputError(f"'{key}' must be {KINDS[kind]}")
    return value


def choice(table: Mapping[str, Any], key: str, choices: Collection[str], default: str) -> str:
    word: str = take(table, key, str, default).strip().lower()
    if word != default and word not in choices:
        raise unknown(word, choices, f"value of '{key}'")
    return word


def positive(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 1e-9 < value < 1e18:  # noqa: PLR2004
        raise InputError(f"'{key}' must be a number above zero, with no unit or quotes")
    return value


def settings_in(table: Mapping[str, Any], key: str, folder: Path) -> dict[str, Any]:
    """By their dotted keys, as `--set` takes them. A file's name counts from `folder`."""
    settings: dict[str, Any] = {}
    for name, value in dotted(take(table, key, dict, {})).items():
        if name.rpartition(".")[2] in ("flows", "phases") and isinstance(value, list):
            entries = {f"{name}.{place}": entry for place, entry in enumerate(value)}
            settings |= settings_in({key: entries}, key, folder)
        else:
            settings[name] = str(folder / str(value)) if names_file(name) else value
    return settings


def zone_commands(table: Any) -> ZoneCommands:
    with within("zone"):
        check_keys(table, "written", "actions")
        actions = tuple(map(str, take(table, "actions", list)))
        for action in set(actions) - set(ZONE_ACTIONS):
            raise unknown(action, ZONE_ACTIONS, "action")
        if not actions or len(set(actions)) != len(actions):
            raise InputError("'actions' must name one or more, and none twice")
        written = size_of(take(table, "written", str), "written") if "written" in table else 0
        if written % UNIT:
            raise InputError(f"written: {written} bytes are no multiple of {UNIT}")
        return ZoneCommands(written, actions)


def text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LONGEST_FIO_OUTPUT + 1)
        if len(content) > LONGEST_FIO_OUTPUT:
            raise InputError(f"it is longer than {LONGEST_FIO_OUTPUT >> 20} MiB")
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"it is not UTF-8 or UTF-16 text: {error}") from error


class Reader:
    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._capacity = folder, capacity
        self.files: list[Path] = []
        self.warnings: list[str] = []

    def measurements(self, entry: Any) -> list[Measurement]:
        from_fio = isinstance(entry, dict) and "fio" in entry
        own_keys = ("fio", "jobs") if from_fio else ("name", "measured", "zone")
        check_keys(entry, *own_keys, "load", "host", "use", "tolerance")
        host = choice(entry, "host", HOSTS, "")
        load = (host_settings(host) if host else {}) | settings_in(entry, "load", self._folder)
        changes: dict[str, Any] = {}
        if choice(entry, "use", ("fit", "check"), "fit") == "check":
            changes["fitted"] = False
        if "tolerance" in entry:
            changes["tolerance"] = math.log1p(positive("tolerance", entry["tolerance"]))
        return [
            replace(
                each,
                load={**each.load, **load},
                figures=tuple(replace(figure, **changes) for figure in each.figures),
            )
            for each in (self._jobs(entry) if from_fio else [self._measurement(entry)])
        ]

    def _measurement(self, entry: Mapping[str, Any]) -> Measurement:
        take(entry, "load", dict, {} if "zone" in entry else None)
        figures = tuple(
            Figure(key, None, False, 0)
            if value is None
            else Figure(key, positive(key, value), True, usual_tolerance(key))
            for key, value in dotted(take(entry, "measured", dict)).items()
        )
        if not figures:
            raise InputError("'measured' has no figure")
        zone = zone_commands(entry["zone"]) if "zone" in entry else None
        return Measurement(take(entry, "name", str), {}, figures, zone=zone)

    def _jobs(self, entry: Mapping[str, Any]) -> list[Measurement]:
        path = self._folder / take(entry, "fio", str)
        self.files.append(path)
        with within(path):
            found, warnings = read_fio_output(text_of(path), self._capacity)
        names = [str(name) for name in take(entry, "jobs", list, [])]
        for name in set(names) - {each.name for each in found}:
            raise unknown(name, [each.name for each in found], f"job of '{path}' that can be used")
        chosen = tuple(f"job '{name}'" for name in names)
        self.warnings += [text for text in warnings if not names or text.startswith(chosen)]
        return [each for each in found if not names or each.name in names]


def with_names_apart(measurements: list[Measurement]) -> Iterator[Measurement]:
    seen: Counter[str] = Counter()
    for each in measurements:
        seen[each.name] += 1
        yield (
            replace(each, name=f"{each.name} ({seen[each.name]})") if seen[each.name] > 1 else each
        )


def datasheet_from(table: Any, path: Path, given: Mapping[str, Any]) -> Datasheet:
    version = table.get("format_version", 1) if isinstance(table, dict) else 1
    if version != FORMAT_VERSION:
        raise InputError(f"its format_version is {version!r}, and this ssdtlm reads only 1")
    keys = ("format_version", "name", "source", "capacity", "cell", "known", "measurements")
    check_keys(table, *keys, "reclaim_unit")
    known = settings_in(table, "known", path.parent) | given.get("known", {})
    table = {"capacity": known.pop("ftl.capacity", None), **table, **given}
    if not isinstance(table["capacity"], str | int):
        raise InputError('give the bytes that the drive exports, as "capacity" or --capacity')
    capacity = size_of(table["capacity"], "capacity")
    if not LEAST_CAPACITY <= capacity <= MOST_CAPACITY:
        raise InputError(f"capacity: {capacity} bytes are not from 256MiB to 256TiB")

    reader, measurements = Reader(path.parent, capacity), []
    for place, entry in enumerate(take(table, "measurements", list), 1):
        name = entry.get("name") if isinstance(entry, dict) else None
        with within(f"measurement '{name}'" if name else f"measurement {place}"):
            measurements += reader.measurements(entry)
        if len(measurements) > MOST_MEASUREMENTS:
            raise InputError(f"it has more than {MOST_MEASUREMENTS} measurements")
    if not any(each.fitted for each in measurements):
        raise InputError("it has no figure to fit: all are null or only to be checked")
    unit = take(table, "reclaim_unit", str, "")
    by_bits = {str(cell.bits): name for name, cell in CELLS.items()}
    return Datasheet(
        name=take(table, "name", str, path.stem),
        capacity=capacity,
        cell=choice(table, "cell", CELLS, by_bits.get(str(known.get("nand.bits_per_cell")), "tlc")),
        known=known,
        measurements=tuple(with_names_apart(measurements)),
        source=take(table, "source", str, ""),
        files=(path, *reader.files),
        warnings=tuple(reader.warnings),
        reclaim_unit=size_of(unit, "reclaim_unit") if unit else 0,
    )


def read_datasheet(name: str, given: Mapping[str, Any] | None = None) -> Datasheet:
    """A shipped drive, a calibration file or fio's output. `given` overrides the file's keys."""
    path = SHIPPED / f"{name}.json" if name in shipped_drives() else Path(name)
    with within(name):
        text = text_of(path)
        if is_fio_output(text):
            return datasheet_from({"measurements": [{"fio": path.name}]}, path, given or {})
        if len(text) > LONGEST_FILE:
            raise InputError(f"a calibration file may hold at most {LONGEST_FILE >> 10} KiB")
        try:
            table = json5.loads(text, allow_duplicate_keys=False)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"it is not JSON: {str(error).replace('<string>:', 'line ')}"
            ) from error
        return datasheet_from(table, path, given or {})
