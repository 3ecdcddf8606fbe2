"""The kinds of chart, and of axis, that several sections use."""

import math
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from plotly.colors import hex_to_rgb

from ssdtlm.page import COLOURS, Page
from ssdtlm.report.load import same_load
from ssdtlm.report.runs import Run
from ssdtlm.units import TIME_UNITS, duration, fitting_unit, number, percent

Json = dict[str, Any]
Parts = Mapping[str, float | None]

BLUE, ORANGE, GREEN, RED, PINK, SKY, YELLOW, DARK, PURPLE, BROWN, LIME, GREY = COLOURS

# A cause has one colour wherever it appears.
CAUSE_COLOURS = {
    "host": BLUE,
    "host_read": BLUE,
    "host_write": ORANGE,
    "rmw": SKY,
    "padding": SKY,
    "zone_padding": YELLOW,
    "host_log": ORANGE,
    "gc": RED,
    "merge": PINK,
    "map": GREEN,
    "wear": PURPLE,
    "bad_block": DARK,
    "recovery": "#8c6d31",
    "parity": "#7f7f7f",
    "fold": "#bcbd22",
    "refresh": "#17808f",
    "read_ahead": "#393b79",
}


@dataclass(frozen=True)
class Quantity:
    """How the values of a chart are put on its axis, and into words."""

    axis_title: str
    describe: Callable[[float | None], str] = number
    scale: float = 1
    data_title: str = ""  # Of the unscaled values, if the axis chooses its unit by their size.
    keys: tuple[str, ...] = ()  # What a row of bars stands for, and what a part of one does.

    @staticmethod
    def time(largest_us: float) -> "Quantity":
        unit, scale = fitting_unit(largest_us, TIME_UNITS)
        return Quantity(f"Time, {unit}", duration, scale, "Time, µs")

    def by(self, *keys: str) -> "Quantity":
        return replace(self, keys=keys)

    @property
    def unit(self) -> str:
        return self.axis_title.rpartition(", ")[2]

    def on_axis(self, values: Iterable[float | None]) -> list[float | None]:
        return [value / self.scale if value and self.scale != 1 else value for value in values]


def total(parts: Parts) -> float:
    return sum(value or 0 for value in parts.values())


def wrapped(name: str) -> str:
    return "\n".join(textwrap.wrap(name, 30)) or name


def colours_of(names: Iterable[str], fixed: Mapping[str, str]) -> dict[str, str]:
    """The fixed colours, and for other names those that are left."""
    colours = {name: fixed.get(name, "") for name in names}
    left = [colour for colour in COLOURS if colour not in colours.values()] or list(COLOURS)
    for index, name in enumerate([name for name, colour in colours.items() if not colour]):
        colours[name] = left[index % len(left)]
    return colours


def translucent(colour: str, opacity: float) -> str:
    return f"rgba{(*hex_to_rgb(colour), opacity)}"


def latency_axis(values_us: Iterable[float | None]) -> Json:
    """A logarithmic axis for microseconds, with each tick in the unit that suits it."""
    positive = [value for value in values_us if value] or [1.0]
    low, high = math.log10(min(positive)) - 0.08, math.log10(max(positive)) + 0.08
    steps_by_decades = {0.6: (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), 2.2: (1, 2, 5), math.inf: (1,)}
    steps = next(steps for decades, steps in steps_by_decades.items() if high - low < decades)
    ticks = [
        step * 10.0**power for power in range(math.floor(low), math.ceil(high)) for step in steps
    ]
    units = [fitting_unit(tick, TIME_UNITS) for tick in ticks]
    return {
        "title": {"text": "Latency"},
        "unit": "µs",
        "type": "log",
        "range": [low, high],
        "tickvals": ticks,
        "ticktext": [
            f"{t / scale:g} {unit}" for t, (unit, scale) in zip(ticks, units, strict=True)
        ],
    }


def bar_trace(name: str, values: Parts, quantity: Quantity, colour: str | Sequence[str]) -> Json:
    """Horizontal bars, a row for each key."""
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": list(values),
        "x": quantity.on_axis(values.values()),
        "meta": {"unscaled": list(values.values())},
        "marker": {"color": colour},
        "customdata": [quantity.describe(value) for value in values.values()],
        "hovertemplate": "%{customdata}<extra>%{fullData.name}</extra>",
    }


def bar_rows(traces: Sequence[Json], quantity: Quantity) -> Iterator[Json]:
    for trace in traces:
        values = trace["meta"]["unscaled"] if quantity.data_title else trace["x"]
        for row, value in zip(trace["y"], values, strict=True):
            if value is not None:
                keys = dict(zip(quantity.keys, (row, trace["name"]), strict=False))
                yield keys | {quantity.data_title or quantity.axis_title: value}


def add_bars(
    page: Page,
    title: str,
    traces: Sequence[Json],
    labels: Mapping[str, str],
    quantity: Quantity,
) -> None:
    """Stack the traces in a row for each key of `labels`, with the label at the row's end."""
    ends = dict.fromkeys(labels, 0.0)
    for trace in traces:
        for row, value in zip(trace["y"], trace["x"], strict=True):
            ends[row] += value or 0
    if not any(ends.values()):
        return
    beside = {"xanchor": "left", "xshift": 3, "showarrow": False}
    has_legend = any(trace.get("showlegend") for trace in traces)
    layout = {
        "barmode": "stack",
        "showlegend": has_legend,
        "legend": {"traceorder": "normal"},
        "margin": {"t": 10, "b": 46},
        # Plotly makes room for the labels, at any width.
        "xaxis": {"title": {"text": quantity.axis_title}, "rangemode": "tozero"},
        "yaxis": row_axis(list(labels)),
        "annotations": [
            {"x": ends[row], "y": index, "text": label, **beside}
            for index, (row, label) in enumerate(labels.items())
        ],
    }
    lines = max(wrapped(row).count("\n") for row in labels)
    height = 64 + len(labels) * (26 + 14 * lines) + has_legend * 22 * math.ceil(len(traces) / 4)
    figure = {"data": traces, "layout": layout}
    page.chart(title, figure, height=height, data=bar_rows(traces, quantity))


def row_axis(rows: Sequence[str]) -> Json:
    return {
        "type": "category",
        "categoryarray": rows,
        "range": [len(rows) - 0.5, -0.5],
        "tickvals": rows,
        "ticktext": [wrapped(row) for row in rows],
        "ticklabelstandoff": 4,
        "showgrid": False,
        "fixedrange": True,
    }


def share_labels(parts: Parts, quantity: Quantity) -> dict[str, str]:
    """For each part that is not zero, its value and its share: 9.24 ms (40.8%)."""
    return {
        name: f"{quantity.describe(value)} ({percent(value / total(parts))})"
        for name, value in parts.items()
        if value
    }


def add_stacks(
    page: Page,
    title: str,
    rows: Mapping[str, Parts],
    quantity: Quantity,
    fixed_colours: Mapping[str, str],
) -> None:
    """A bar for each row, divided into its parts."""
    names = dict.fromkeys(name for parts in rows.values() for name in parts)
    used = [name for name in names if any(parts.get(name) for parts in rows.values())]
    traces = [
        bar_trace(name, {row: parts.get(name) for row, parts in rows.items()}, quantity, colour)
        | {"showlegend": True}
        for name, colour in colours_of(used, fixed_colours).items()
    ]
    labels = {
        row: quantity.describe(total(parts) if any(v is not None for v in parts.values()) else None)
        for row, parts in rows.items()
    }
    add_bars(page, title, traces, labels, quantity)


def add_by_cause(
    page: Page, title: str, rows: Mapping[str, Parts], quantity: Quantity, part: str = "Cause"
) -> None:
    """A bar for each cause of a single row; for several rows, a stack each."""
    if len(rows) > 1:
        add_stacks(page, title, rows, quantity.by("Run", part), CAUSE_COLOURS)
        return
    ((name, parts),) = rows.items()
    labels = share_labels(parts, quantity)
    colours = list(colours_of(labels, CAUSE_COLOURS).values())
    trace = bar_trace(name, {cause: parts[cause] for cause in labels}, quantity, colours)
    add_bars(page, title, [trace], labels, quantity.by(part))


def add_by_run(page: Page, title: str, runs: Sequence[Run], path: str, quantity: Quantity) -> None:
    """A bar for each run's field, with its ratio to the first run's if it had the same load."""
    values, first = {run.name: run[path] for run in runs}, runs[0][path]
    labels = {name: quantity.describe(value) for name, value in values.items()}
    for run in runs[1:]:
        if first and run[path] is not None and same_load(run, runs[0]):
            labels[run.name] += f" (×{number(run[path] / first)})"
    trace = bar_trace(title, values, quantity, [run.line["color"] for run in runs])
    add_bars(page, title, [trace], labels, quantity.by("Run"))


def title_for(title: str, run: Run, runs: Sequence[Run]) -> str:
    """The title of what is shown once for each run."""
    return title if len(runs) == 1 else f"{title}: {run.name}"


def add_run_table(
    page: Page,
    runs: Sequence[Run],
    columns: Mapping[str, Callable[[Run], str]],
    text_columns: Collection[int] = (0,),
) -> None:
    rows = ([run.name, *(cell(run) for cell in columns.values())] for run in runs)
    page.table(["Run", *columns], rows, text_columns=text_columns)
