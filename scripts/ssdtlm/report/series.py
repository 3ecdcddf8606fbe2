"""Throughput, latency, amplification and free blocks over time, on one time axis."""

from collections.abc import Iterator, Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import Json, Quantity, latency_axis
from ssdtlm.report.runs import Run
from ssdtlm.units import duration, number

PANELS = {
    "iops": "IOPS",
    "mb_per_s": "MB/s",
    "mean_latency_us": "Mean latency",
    "max_latency_us": "Max latency",
    "write_amplification": "Amplification",
    "free_blocks": "Free blocks",
}
PANEL_HEIGHT = 105  # All panels and their one time axis fit into a window.


def series_trace(run: Run, key: str, clock: Quantity) -> Json:
    values = run[f"series.{key}"]
    describe = duration if key.endswith("_us") else number
    # A point between gaps has no line to show it.
    padded = [None, *values, None]
    alone = [padded[index] is None and padded[index + 2] is None for index in range(len(values))]
    return {
        "name": run.name,
        "legendgroup": run.name,
        "meta": key,
        "mode": "lines+markers" if any(alone) else "lines",
        "x": clock.on_axis(run["series.time_us"]),
        "y": values,
        "line": {**run.line, "width": 1.5},
        "marker": {
            "size": [4 * is_alone for is_alone in alone],
            "opacity": 1,
            "line": {"width": 0},
        },
        "customdata": [describe(value) for value in values],
        "hovertemplate": "%{customdata}<extra>%{fullData.name}</extra>",
    }


def value_axis(key: str, runs: Sequence[Run]) -> Json:
    if key.endswith("_us"):
        return latency_axis(value for run in runs for value in run[f"series.{key}"])
    return {"rangemode": "tozero"}


def series_rows(run: Run) -> Iterator[Json]:
    """Under the names of results.json."""
    keys = ("time_us", *PANELS)
    for values in zip(*(run[f"series.{key}"] for key in keys), strict=True):
        yield dict(zip(keys, values, strict=True))


def add_series(page: Page, runs: Sequence[Run]) -> None:
    keys = [key for key in PANELS if any(any(run[f"series.{key}"]) for run in runs)]
    if not keys:
        return
    clock = Quantity.time(max(time for run in runs for time in run["series.time_us"]) or 1)
    traces: list[Json] = []
    layout: Json = {
        "showlegend": len(runs) > 1,
        "hovermode": "x",
        "hoversubplots": "axis",
        "legend": {"y": 1.005, "tracegroupgap": 0},
        "xaxis": {
            "title": {"text": f"Simulated time, {clock.unit}"},
            "rangemode": "nonnegative",
            "anchor": "free",
            "position": 0,
        },
    }
    for row, key in enumerate(keys):
        suffix = str(row + 1) if row else ""
        placed = {"yaxis": f"y{suffix}", "showlegend": row == 0}
        traces += [series_trace(run, key, clock) | placed for run in runs]
        layout[f"yaxis{suffix}"] = value_axis(key, runs) | {
            "title": {"text": PANELS[key], "font": {"size": 12}},
            "domain": [1 - (row + 1) / len(keys), 1 - (row + 0.16) / len(keys)],
            "fixedrange": True,
            "showline": True,
        }
    intervals = dict.fromkeys(
        duration(times[1] - times[0]) for run in runs if len(times := run["series.time_us"]) > 1
    )
    page.section("Course of the run")
    page.paragraph("Drag to zoom; double-click to return.")
    page.chart(
        "Over time",
        {"data": traces, "layout": layout},
        caption=f"A point stands at the start of its interval of {' or '.join(intervals)}."
        * bool(intervals),
        data=({"run": run.name, **row} for run in runs for row in series_rows(run)),
        height=90 + PANEL_HEIGHT * len(keys),
    )
