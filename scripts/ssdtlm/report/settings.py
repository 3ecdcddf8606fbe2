"""The settings, with those that matter first, and every other figure of the results."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ssdtlm.errors import Error
from ssdtlm.executable import call
from ssdtlm.page import Page
from ssdtlm.report.load import settings_used
from ssdtlm.report.runs import Run
from ssdtlm.results import flatten
from ssdtlm.units import MISSING, number

Column = Mapping[str, Any]

# These have sections of their own.
SHOWN_ELSEWHERE = (
    "config",
    "stages_us",
    "root_causes_us",
    "bottleneck",
    "series",
    "latency_histogram",
    "latency_tail",
)
NAMES_A_LOAD = ("workload.pattern", "trace.file", "fio.file")
# A report is sent to others, and stored results may hold absolute paths in these.
PLACES = ("simulator.directory", "simulator.snapshot.file")


def setting_text(value: Any) -> str:
    return MISSING if value is None else value if isinstance(value, str) else json.dumps(value)


def figure_text(value: Any) -> str:
    return number(value) if type(value) in (int, float) else setting_text(value)


def keys_of(columns: Sequence[Column]) -> list[str]:
    return list(dict.fromkeys(key for column in columns for key in column))


def add_columns(
    page: Page,
    header: Sequence[str],
    keys: Sequence[str],
    columns: Sequence[Column],
    describe: Callable[[Any], str] = setting_text,
) -> None:
    rows = ([key, *(describe(column.get(key)) for column in columns)] for key in keys)
    page.table(header, rows, text_columns=range(len(header)))


def default_settings() -> Column | None:
    """None if the simulator is not at hand, which a report can do without."""
    try:
        return flatten(json.loads(call("config", "show")))
    except (Error, OSError, ValueError):
        return None


def differing_settings(columns: Sequence[Column], defaults: Column | None) -> list[str]:
    """A setting that only some runs use counts if it names their load, or is not the default."""

    def differs(key: str) -> bool:
        first, *others = values = [column[key] for column in columns if key in column]
        is_notable = key in NAMES_A_LOAD or not defaults or first != defaults.get(key)
        return any(other != first for other in others) or (
            len(values) < len(columns) and is_notable
        )

    return list(filter(differs, keys_of(columns)))


def add_settings(page: Page, runs: Sequence[Run]) -> None:
    page.section("Settings")
    columns = [settings_used(run) for run in runs]
    names = [run.name for run in runs] if len(runs) > 1 else ["Value"]
    first, defaults = columns[0], default_settings()
    differing = differing_settings(columns, defaults)
    if differing:
        page.heading("Different among the runs")
        add_columns(page, ["Setting", *names], differing, columns)
    elif len(runs) > 1:
        page.paragraph("The runs have the same settings.")

    shared = [key for key in first if key not in differing and all(key in c for c in columns)]
    if defaults and (changed := [key for key in shared if first[key] != defaults.get(key)]):
        page.heading("Different from the defaults" + " in all runs" * (len(runs) > 1))
        add_columns(page, ["Setting", "Value", "Default"], changed, [first, defaults])
    with page.folded(f"All {len(shared)} {'shared ' * (len(runs) > 1)}settings"):
        add_columns(page, ["Setting", "Value"], shared, [first])


def add_counters(page: Page, runs: Sequence[Run]) -> None:
    def counters(run: Run) -> Column:
        fields = flatten(
            {
                key: value
                for key, value in run.results.items()
                if key not in SHOWN_ELSEWHERE and not isinstance(value, list)
            }
        )
        return {key: value for key, value in fields.items() if key not in PLACES}

    columns = [counters(run) for run in runs]
    page.section("Counters")
    with page.folded("The other fields of results.json, which 'ssdtlm counters' explains"):
        header = ["Field", *(run.name for run in runs)]
        add_columns(page, header, keys_of(columns), columns, figure_text)
