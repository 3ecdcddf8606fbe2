"""A study: what a file, the command line or a Python call asks for, before it becomes points."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.outputs import keep_trace
from ssdtlm.sweep.cost import PARTS
from ssdtlm.sweep.expressions import Expression, suggestion
from ssdtlm.sweep.metrics import MARGIN
from ssdtlm.sweep.options import size_of
from ssdtlm.sweep.points import Settings, Value
from ssdtlm.sweep.simulator import dotted, names_file
from ssdtlm.sweep.values import MOST_VALUES, parse_values

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT_VERSION = 1
LARGEST_FILE = 1 << 20
SHIPPED = Path(__file__).parent / "studies"

# The options of `run` that stand for a setting, which may be varied under either name.
SHORTHANDS = {"ftl": "ftl.scheme", "trace": "trace.file", "fio": "fio.file"}
CONFIG = "config"
LOAD = "load"


@dataclass(frozen=True)
class Choice:
    """One value of an axis."""

    label: Value
    settings: Settings = field(default_factory=dict)
    configs: tuple[str, ...] = ()


def replays(*tables: Mapping[str, Any]) -> bool:
    return any(key in table for table in tables for key in ("trace.file", "fio.file"))


def remaining(entries: Mapping[str, Any], *later: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys of the later tables, and without the generator's if those name a file."""
    return {
        key: value
        for key, value in entries.items()
        if not any(key in table for table in later)
        and not (replays(*later) and key.startswith("workload."))
    }


@dataclass(frozen=True)
class Load:
    """What every design is put under, and must achieve there."""

    settings: Settings = field(default_factory=dict)
    configs: tuple[str, ...] = ()
    targets: tuple[Expression, ...] = ()

    def overridden_by(self, other: "Load") -> "Load":
        return Load(
            {**remaining(self.settings, other.settings), **other.settings},
            self.configs + other.configs,
            other.targets or self.targets,
        )


@dataclass(frozen=True)
class Study:
    title: str = ""
    description: str = ""
    configs: tuple[str, ...] = ()
    settings: Settings = field(default_factory=dict)
    axes: Mapping[str, tuple[Choice, ...]] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)  # Of axes given by a shorthand.
    loads: Mapping[str, Load] = field(default_factory=dict)
    zips: tuple[tuple[str, ...], ...] = ()
    sample: int | None = None
    sample_seed: int | None = None
    where: tuple[Expression, ...] = ()
    derive: Mapping[str, Expression] = field(default_factory=dict)
    hold_capacity: int | None = None  # In bytes; 0 is that of the drive before anything varies.
    own_span: bool = False
    outputs: tuple[str, ...] = ()
    plot: tuple[str, ...] = ()
    pareto: tuple[str, ...] = ()
    targets: tuple[Expression, ...] = ()  # Under every load.
    prices: Mapping[str, float] = field(default_factory=dict)
    file: Path | None = None  # That it was read from.

    def targets_under(self, load: str) -> tuple[Expression, ...]:
        return self.targets + (self.loads[load].targets if load else ())

    @property
    def load_names(self) -> list[str]:
        """A study without `loads` has one load, which has no name."""
        return list(self.loads) or [""]

    def gives(self, key: str) -> bool:
        choices = (choice for axis in self.axes.values() for choice in axis)
        return key in self.settings or any(key in choice.settings for choice in choices)

    @property
    def all_targets(self) -> tuple[Expression, ...]:
        return self.targets + tuple(each for load in self.loads.values() for each in load.targets)

    def without_loads(self) -> "Study":
        """What it said of them goes with them."""

        def for_any_load(metrics: tuple[str, ...]) -> tuple[str, ...]:
            kept = (text for text in metrics if not (MARGIN in text and "@" in text))
            return tuple(dict.fromkeys(text.partition("@")[0] for text in kept))

        plot, pareto = for_any_load(self.plot), for_any_load(self.pareto)
        return replace(self, loads={}, title="", description="", plot=plot, pareto=pareto)

    def overridden_by(self, other: "Study") -> "Study":
        """Presets and constraints add up. A key that `other` sets no longer varies."""
        if self.loads and replays(other.settings, other.axes):
            return self.without_loads().overridden_by(other)

        def kept(entries: Mapping[str, Any]) -> dict[str, Any]:
            return remaining(entries, other.settings, other.axes, other.derive)

        loads = {
            name: replace(load, settings=kept(load.settings)) for name, load in self.loads.items()
        }
        for name, load in other.loads.items():
            if self.loads and name not in self.loads and not (load.settings or load.configs):
                hint = suggestion(name, self.loads) or f"; its loads are {', '.join(self.loads)}"
                raise InputError(f"loads: a target for '{name}', which the study lacks{hint}")
            loads[name] = loads.get(name, Load()).overridden_by(load)
        axes = {
            key: self.axes[key] for key in self.axes if key in other.axes or key in kept(self.axes)
        }
        zips = tuple(tuple(key for key in keys if key in axes) for keys in self.zips)
        given = {
            name: value
            for name, value in vars(other).items()
            if value not in (None, "", (), {}) and value is not False
        }
        return replace(
            replace(self, **given),
            configs=self.configs + other.configs,
            settings={**kept(self.settings), **other.settings},
            axes={**axes, **other.axes},
            aliases={**kept(self.aliases), **other.aliases},
            loads=loads,
            prices={**self.prices, **other.prices},
            zips=tuple(keys for keys in zips if len(keys) > 1) + other.zips,
            where=self.where + other.where,
            derive={**kept(self.derive), **other.derive},
        )


@contextmanager
def about(subject: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}" if subject else str(error)) from None


def expect(value: Any, kind: type, words: str) -> Any:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise InputError(f"it takes {words}")
    return value


def texts(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(expect(item, str, "a text or a list of texts") for item in items)


def names(value: Any) -> tuple[str, ...]:
    return tuple(name.strip() for text in texts(value) for name in text.split(","))


def count(value: Any, least: int) -> int:
    if expect(value, int, "a whole number") < least:
        raise InputError(f"it is at least {least}")
    return int(value)


def conditions(value: Any) -> tuple[Expression, ...]:
    return tuple(map(Expression.condition, texts(value)))


def prices(table: Any) -> dict[str, float]:
    for name, price in expect(table, Mapping, "a table of parts with prices").items():
        if name not in PARTS:
            raise InputError(f"there is no part '{name}'; they are {', '.join(PARTS)}")
        if type(price) not in (int, float) or not 0 <= price < sys.float_info.max:
            raise InputError(f"{name} takes a number, which is 0 or more")
    return dict(table)


def held_capacity(value: Any) -> int:
    name, has_size, size = expect(value, str, "a text").partition("=")
    if name != "capacity":
        raise InputError(f"'{value}' is neither 'capacity' nor, say, 'capacity=64GiB'")
    return size_of(size, "capacity") if has_size else 0


def zipped(value: Any) -> tuple[tuple[str, ...], ...]:
    """Either one group of axes, or a list of groups."""
    is_one = isinstance(value, list) and all(isinstance(v, str) and "," not in v for v in value)
    groups = value if isinstance(value, list) and not (is_one and len(value) > 1) else [value]
    return tuple(tuple(SHORTHANDS.get(key, key) for key in names(group)) for group in groups)


class StudyReader:
    """Turns a table into a study. Files are sought from `folder`, if there is one."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def study(self, table: Mapping[str, Any]) -> Study:
        readers: dict[str, tuple[str, Callable[[Any], Any]]] = {
            "title": ("title", lambda value: expect(value, str, "a text")),
            "description": ("description", lambda value: expect(value, str, "a text")),
            CONFIG: ("configs", self._configs),
            "set": ("settings", self._settings),
            "vary": ("axes", self._varied),
            "cases": ("axes", self._cases),
            "zip": ("zips", zipped),
            "sample": ("sample", lambda value: count(value, 1)),
            "sample_seed": ("sample_seed", lambda value: count(value, 0)),
            "where": ("where", conditions),
            "derive": ("derive", self._derived),
            "hold": ("hold_capacity", held_capacity),
            "own_span": ("own_span", lambda value: expect(value, bool, "true or false")),
            "plot": ("plot", names),
            "pareto": ("pareto", names),
            "target": ("targets", conditions),
            "loads": ("loads", self._loads),
            "prices": ("prices", prices),
        }
        fields: dict[str, Any] = {}
        for key, value in table.items():
            if key not in readers:
                raise InputError(f"a study has no key '{key}'{suggestion(key, readers)}")
            name, read = readers[key]
            with about(key):
                part = read(value)
                if twice := name in fields and fields[name].keys() & part.keys():
                    raise InputError(f"the axis '{min(twice)}' is given twice")
            fields[name] = fields[name] | part if name in fields else part
        varied = dotted(table.get("vary", {}))
        aliases = {key: name for name, key in SHORTHANDS.items() if name in varied}
        return Study(**fields, aliases=aliases)

    def _configs(self, value: Any) -> tuple[str, ...]:
        """A name is a preset's unless such a file lies beside the study."""
        folder = self._folder
        return tuple(
            str(folder / name) if folder and (folder / name).exists() else name
            for name in texts(value)
        )

    def _value(self, key: str, value: Any) -> Value:
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str | int | float) for item in items):
            raise InputError(f"{key} takes a number, a text, true or false, or a list of times")
        if self._folder and names_file(key) and isinstance(value, str) and value:
            return str(self._folder / value)
        return value if isinstance(value, list) else items[0]

    def _settings(self, table: Any) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for name, value in dotted(expect(table, Mapping, "a table of settings")).items():
            key = SHORTHANDS.get(name, name)
            if isinstance(value, list) and value and isinstance(value[0], Mapping):
                settings |= self._settings({key: {str(n): each for n, each in enumerate(value)}})
            else:
                settings[key] = self._value(key, value)
        return settings

    def _varied(self, table: Any) -> dict[str, tuple[Choice, ...]]:
        axes = {}
        for name, given in dotted(expect(table, Mapping, "a table of keys with values")).items():
            key = SHORTHANDS.get(name, name)
            with about(name):
                if key in axes:
                    raise InputError("it is varied twice")
                is_text = isinstance(given, str)
                has_ranges = not names_file(key) and key != CONFIG
                values = parse_values(given, ranges=has_ranges) if is_text else given
                if not 0 < len(expect(values, list, "a list or a range")) <= MOST_VALUES:
                    raise InputError(f"an axis has from 1 to {MOST_VALUES:,} values")
            axes[key] = tuple(self._choice(key, value) for value in values)
        return axes

    def _choice(self, key: str, value: Any) -> Choice:
        if key == CONFIG:
            return Choice(value, configs=self._configs(value))
        return Choice(value, {key: self._value(key, value)})

    def _cases(self, table: Any) -> dict[str, tuple[Choice, ...]]:
        axes = {}
        for axis, cases in expect(table, Mapping, "a table for each axis").items():
            with about(axis):
                if not expect(cases, Mapping, "a table for each case"):
                    raise InputError("it has no case")
                axes[axis] = tuple(self._case(label, case) for label, case in cases.items())
        return axes

    def _case(self, label: str, case: Any) -> Choice:
        with about(label):
            settings = dict(expect(case, Mapping, "a table of settings"))
            configs = self._configs(settings.pop(CONFIG, []))
            return Choice(label, self._settings(settings), configs)

    def _loads(self, table: Any) -> dict[str, Load]:
        loads = {}
        for name, given in expect(table, Mapping, "a table for each load").items():
            with about(name):
                if not re.fullmatch(r"\w[\w-]*", name):
                    raise InputError("a load's name has only letters, digits, _ and -")
                keys = dict(expect(given, Mapping, "a table of settings, with a target"))
                with about("target"):
                    targets = conditions(keys.pop("target", []))
            case = self._case(name, keys)
            loads[name] = Load(case.settings, case.configs, targets)
        return loads

    def _derived(self, table: Any) -> dict[str, Expression]:
        formulas = dotted(expect(table, Mapping, "a table of keys with expressions"))
        return {
            SHORTHANDS.get(key, key): Expression(expect(text, str, f"a text for {key}"))
            for key, text in formulas.items()
        }


def study_from(table: Mapping[str, Any], source: str = "", folder: Path | None = None) -> Study:
    with about(source):
        return StudyReader(folder).study(table)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise InputError(f"{path}: a study may hold at most 1 MiB")
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
        table = tomllib.loads(text)
        dotted(table)  # For its RecursionError: a dotted key nests without limit.
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except RecursionError:
        raise InputError(f"{path}: it is nested too deep") from None
    return table


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def read_study(name: str) -> Study:
    """A shipped study by its name, or else a file."""
    shipped = shipped_studies()
    path = shipped.get(name, Path(name))
    if not path.exists():
        raise InputError(
            f"there is no study file '{name}', and the shipped studies are {', '.join(shipped)}"
        )
    table = read_toml(path)
    version = table.pop("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: its format_version is {version}, and this ssdtlm reads {FORMAT_VERSION}"
        )
    return replace(study_from({"title": path.stem, **table}, str(path), path.parent), file=path)


def with_trace_in(study: Study, out: Path) -> Study:
    """Replay a copy of a shipped trace, so that no result tells where ssdtlm is installed."""
    trace = Path(str(study.settings.get("trace.file", "")))
    if trace.parent != SHIPPED or not trace.is_file():
        return study
    copy = keep_trace(out, trace.stem, trace.read_text(encoding="utf-8"))
    return replace(study, settings={**study.settings, "trace.file": str(copy)})
