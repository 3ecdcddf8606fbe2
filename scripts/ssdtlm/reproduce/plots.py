"""The charts that stand for a paper's figures."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ssdtlm.page import COLOURS
from ssdtlm.reproduce.figures import FIGURES, Figure
from ssdtlm.reproduce.paper import Plot
from ssdtlm.reproduce.runs import Run, describe, selects

PERCENTILES = {"p50": "50%", "p90": "90%", "p99": "99%", "p99_9": "99.9%", "max": "all"}
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")  # For lines that coincide.
LOGARITHMIC_FROM = 100  # The ratio of the largest value to the least.

Chart = tuple[str, Mapping[str, Any]]  # Its title and its Plotly figure.
Lines = Mapping[str, Sequence[tuple[Any, float]]]


def panels(runs: Sequence[Run], shown: Collection[str]) -> dict[str, list[Run]]:
    """Runs by the labels that a chart does not show, each group for a chart of its own."""
    groups = defaultdict(list)
    for run in runs:
        groups[describe(run.labels, without={"experiment", *shown})].append(run)
    return groups


def value_of(figure: Figure, run: Run, plot: Plot, runs: Sequence[Run]) -> float | None:
    value = figure.of(run.results)
    if value is None or not plot.relative_to:
        return value
    bases = [figure.of(other.results) for other in run.counterparts(plot.relative_to, runs)]
    return value / bases[0] if bases and bases[0] else None


def draw(lines: Lines, names: Sequence[str], x_title: str, y_title: str) -> Mapping[str, Any]:
    """Each of `names` keeps its colour from chart to chart."""
    is_bars = x_title == "workload"
    data = []
    for name, line in lines.items():
        place = names.index(name)
        look: dict[str, Any] = {"color": COLOURS[place % len(COLOURS)]}
        if not is_bars:
            look |= {"symbol": f"{SYMBOLS[place % len(SYMBOLS)]}-open", "size": 9}
        kind = {"type": "bar"} if is_bars else {"type": "scatter", "mode": "lines+markers"}
        xs, ys = zip(*line, strict=True)
        data.append({**kind, "name": name, "x": xs, "y": ys, "marker": look})
    points = [point for line in lines.values() for point in line]
    values = [y for _, y in points]
    is_wide = min(values) > 0 and max(values) / min(values) > LOGARITHMIC_FROM
    if is_wide:
        y_title = f"{y_title}, logarithmic" if y_title else "logarithmic"
    x_type = "category" if isinstance(points[0][0], str) else "linear"
    layout = {
        "showlegend": True,
        "xaxis": {"title": {"text": "" if is_bars else x_title}, "type": x_type},
        "yaxis": {
            "title": {"text": y_title},
            **({"type": "log"} if is_wide else {"rangemode": "tozero"}),
        },
    }
    return {"data": data, "layout": layout}


def series_names(plot: Plot, runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(series_name(plot, run) for run in runs if plot.series in run.labels))


def series_name(plot: Plot, run: Run) -> str:
    return describe({plot.series: run.labels[plot.series]})


def title_of(plot: Plot, subject: str, panel: str) -> str:
    return f"{plot.source}: {subject}" + f" ({panel})" * bool(panel)


def percentile_charts(plot: Plot, chosen: Sequence[Run], names: Sequence[str]) -> Iterator[Chart]:
    for panel, group in panels(chosen, [plot.series]).items():
        lines = {
            series_name(plot, run): [
                (share, run.results["latency_us"]["all"][key]) for key, share in PERCENTILES.items()
            ]
            for run in group
        }
        chart = draw(lines, names, "requests that are as fast", "µs")
        yield title_of(plot, "Distribution of response time", panel), chart


def charts(plot: Plot, experiment: str, runs: Sequence[Run]) -> Iterator[Chart]:
    selector = {"experiment": experiment, **(plot.only or {})}
    chosen = [run for run in runs if run.results and selects(selector, run.labels)]
    names = series_names(plot, runs)
    if plot.percentiles:
        yield from percentile_charts(plot, chosen, names)
    # Over a figure, such as the hit ratio, a line joins the runs of several caches.
    x_figure = FIGURES.get(plot.x)
    shown = ["cache" if x_figure else plot.x, plot.series]
    y_title = f"times {plot.relative_to['scheme']}" if plot.relative_to else ""
    for figure in (FIGURES[name] for name in plot.figures):
        subject = figure.name if plot.relative_to else figure.title
        for panel, group in panels(chosen, shown).items():
            lines = defaultdict(list)
            for run in group:
                x = x_figure.of(run.results) if x_figure else str(run.labels[plot.x])
                if (y := value_of(figure, run, plot, runs)) is not None and x is not None:
                    lines[series_name(plot, run)].append((x, y))
            if lines:
                chart = draw(lines, names, x_figure.title if x_figure else plot.x, y_title)
                yield title_of(plot, subject, panel), chart
