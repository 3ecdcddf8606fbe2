"""The charts that stand for a paper's figures."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ssdtlm.page import COLOURS
from ssdtlm.reproduce.claims import Claim
from ssdtlm.reproduce.figures import FIGURES, Figure
from ssdtlm.reproduce.paper import Plot
from ssdtlm.reproduce.runs import Run, describe, selects

PERCENTILES = {"p50": "50%", "p90": "90%", "p99": "99%", "p99_9": "99.9%", "max": "all"}
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")  # For lines that coincide.
LOGARITHMIC_FROM = 100  # The ratio of the largest value to the least.

Lines = Mapping[str, Sequence[tuple[Any, float]]]

# The titles of axes over a label.
LABEL_TITLES = {
    "workload": "Workload",
    "cache": "Map cache",
    "size": "Request size",
    "dies": "Dies",
    "range": "Range",
    "speed": "Speed of the flash",
}


@dataclass(frozen=True, eq=False)
class Chart:
    source: str
    subject: str
    panel: str
    drawing: Mapping[str, Any]  # For Plotly.
    runs: Sequence[Run]  # Those drawn, and those that they are divided by.
    figure: Figure | None = None

    @property
    def title(self) -> str:
        return f"{self.source}: {self.subject}" + f" ({self.panel})" * bool(self.panel)

    @property
    def is_logarithmic(self) -> bool:
        return bool(self.drawing["layout"]["yaxis"].get("type") == "log")

    def shows(self, claim: Claim, runs: Sequence[Run]) -> bool:
        """Whether it has the claim's figure for one of its runs, and for that run's baseline."""
        drawn = [run.labels for run in self.runs]
        return self.figure is claim.figure and any(
            all(run.labels in drawn for run in pair if run) for pair in claim.pairs(runs)
        )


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


def draw(lines: Lines, names: Sequence[str], x: str, y_title: str) -> Mapping[str, Any]:
    """Each of `names` keeps its colour from chart to chart."""
    is_bars = x in ("workload", "Run")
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
    x_type = "category" if isinstance(points[0][0], str) else "linear"
    layout = {
        "showlegend": True,
        "xaxis": {"title": {"text": LABEL_TITLES.get(x, x)}, "type": x_type},
        "yaxis": {
            "title": {"text": "\n".join(textwrap.wrap(y_title, 32))},
            **({"type": "log", "dtick": 1} if is_wide else {"rangemode": "tozero"}),
        },
    }
    return {"data": data, "layout": layout}


def series_names(plot: Plot, runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(series_name(plot, run) for run in runs if plot.series in run.labels))


def series_name(plot: Plot, run: Run) -> str:
    return describe({plot.series: run.labels[plot.series]})


def percentile_charts(plot: Plot, chosen: Sequence[Run], names: Sequence[str]) -> Iterator[Chart]:
    for panel, group in panels(chosen, [plot.series]).items():
        lines = {
            series_name(plot, run): [
                (share, run.results["latency_us"]["all"][key]) for key, share in PERCENTILES.items()
            ]
            for run in group
        }
        drawing = draw(lines, names, "Requests that are as fast", "Response time, µs")
        yield Chart(plot.source, "Distribution of response time", panel, drawing, group)


def charts(plot: Plot, experiment: str, runs: Sequence[Run]) -> Iterator[Chart]:
    selector = {"experiment": experiment, **(plot.only or {})}
    chosen = [run for run in runs if run.results and selects(selector, run.labels)]
    names = series_names(plot, runs)
    if plot.percentiles:
        yield from percentile_charts(plot, chosen, names)
    # Over a figure, such as the hit ratio, a line joins the runs of several caches.
    x_figure = FIGURES.get(plot.x)
    shown = ["cache" if x_figure else plot.x, plot.series]
    for figure in (FIGURES[name] for name in plot.figures):
        y_title = f"Ratio to {plot.relative_to['scheme']}" if plot.relative_to else figure.title
        for panel, group in panels(chosen, shown).items():
            lines = defaultdict(list)
            for run in group:
                x = x_figure.of(run.results) if x_figure else str(run.labels[plot.x])
                if (y := value_of(figure, run, plot, runs)) is not None and x is not None:
                    lines[series_name(plot, run)].append((x, y))
            if lines:
                drawing = draw(lines, names, x_figure.title if x_figure else plot.x, y_title)
                bases = (
                    run.counterparts(plot.relative_to, runs) for run in group if plot.relative_to
                )
                used = [*group, *chain(*bases)]
                yield Chart(plot.source, figure.name, panel, drawing, used, figure)


def claim_chart(claim: Claim, runs: Sequence[Run]) -> Chart | None:
    """For a claim that no plot of the paper shows: its figure in each run that it rests on."""
    used = claim.runs_used(runs)
    lines = defaultdict(list)
    for run in runs:
        if any(run is each for each in used) and (y := claim.figure.of(run.results)) is not None:
            place = (
                describe(run.labels, without={"experiment", "scheme"}) or run.labels["experiment"]
            )
            lines[run.labels["scheme"]].append((place, y))
    if not lines:
        return None
    names = list(dict.fromkeys(run.labels["scheme"] for run in runs))
    drawing = draw(lines, names, "Run", claim.figure.title)
    return Chart(claim.source, claim.figure.name, claim.name, drawing, used, claim.figure)
