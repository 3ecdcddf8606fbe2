"""The distribution of latency, and its tail."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ssdtlm.page import Page
from ssdtlm.report.charts import BLUE, DARK, ORANGE, Json, latency_axis, translucent
from ssdtlm.report.runs import Run
from ssdtlm.report.shape import PERCENTILES
from ssdtlm.units import duration, number

COUNTS = {"all": "requests.completed", "read": "requests.reads", "write": "requests.writes"}
KIND_COLOURS = {"all": DARK, "read": BLUE, "write": ORANGE}


@dataclass(frozen=True)
class Curve:
    """One kind of request of one run."""

    name: str
    run: Run
    kind: str
    line: Mapping[str, str]

    @property
    def count(self) -> int:
        return int(self.run[COUNTS[self.kind]])

    @property
    def bins(self) -> list[tuple[tuple[float, float], int]]:
        """The edges of each in microseconds, and its requests."""
        histogram = self.run["latency_histogram"]
        return list(zip(pairwise(histogram["edges_us"]), histogram[self.kind], strict=False))

    @property
    def tail(self) -> list[tuple[float, float]]:
        """Quantiles with their latencies."""
        tail = self.run["latency_tail"]
        points = zip(tail["quantiles"], tail[f"{self.kind}_us"], strict=True)
        return [(quantile, latency) for quantile, latency in points if latency is not None]


def kinds_of(runs: Sequence[Run]) -> list[str]:
    """The kinds of request that there were; `all` only if no other kind says the same."""
    counts = {kind: sum(run[path] for run in runs) for kind, path in COUNTS.items()}
    if counts["all"] in (counts["read"], counts["write"]):
        del counts["all"]
    return [kind for kind, count in counts.items() if count]


def histogram_trace(curve: Curve, filled: bool) -> Json:
    bins = curve.bins
    # A logarithmic axis has no place for the edge at zero.
    starts = [start or end / 2 for (start, end), _ in bins]
    words = [f"{duration(start)} to {duration(end)}: {count:,}" for (start, end), count in bins]
    return {
        "name": curve.name,
        "mode": "lines",
        "x": [*starts[:1], *starts, *(end for (_, end), _ in bins[-1:])],
        "y": [0, *(count / curve.count for _, count in bins), 0],
        "line": {**curve.line, "shape": "hv", "width": 1.5},
        "fill": "tozeroy" if filled else "none",
        "fillcolor": translucent(curve.line["color"], 0.25),
        "customdata": [*words[:1], *words, *words[-1:]],
        "hovertemplate": "%{customdata} requests<extra>%{fullData.name}</extra>",
    }


def tail_trace(curve: Curve) -> Json:
    points = [(quantile, latency) for quantile, latency in curve.tail if quantile < 1]
    return {
        "name": curve.name,
        "mode": "lines+markers",
        "x": [-math.log10(1 - quantile) for quantile, _ in points],
        "y": [latency for _, latency in points],
        "line": curve.line,
        "marker": {"size": 4},
        "customdata": [f"{100 * q:.7g}% within {duration(latency)}" for q, latency in points],
        "hovertemplate": "%{customdata}<extra>%{fullData.name}</extra>",
    }


def nines_axis() -> Json:
    nines = [0, math.log10(2), *range(1, 8)]
    return {
        "title": {"text": "Percentile"},
        "fixedrange": True,  # Between these ticks, no other would be true.
        "tickvals": nines,
        "ticktext": [f"{100 - 100 / 10**count:.7g}" for count in nines],
    }


def histogram_rows(curves: Sequence[Curve]) -> Iterator[Json]:
    for curve in curves:
        for (start, end), count in curve.bins:
            edges = {"Latency from, µs": start, "Latency to, µs": end}
            counts = {"Requests": count, "Share of requests": count / curve.count}
            yield {"Series": curve.name, **edges, **counts}


def tail_rows(curves: Sequence[Curve]) -> Iterator[Json]:
    for curve in curves:
        for quantile, latency in curve.tail:
            percentile = round(100 * quantile, 10)
            yield {"Series": curve.name, "Percentile": percentile, "Latency, µs": latency}


def add_curves(page: Page, suffix: str, curves: Sequence[Curve], filled: bool) -> None:
    steps = [histogram_trace(curve, filled and curve.kind != "all") for curve in curves]
    layout = {
        "showlegend": True,
        "xaxis": latency_axis(x for trace in steps for x in trace["x"]),
        "yaxis": {
            "title": {"text": "Share of requests"},
            "tickformat": "~%",
            "rangemode": "tozero",
        },
    }
    height = 330 + 10 * len(curves)
    figure = {"data": steps, "layout": layout}
    page.chart(f"Latency distribution{suffix}", figure, height=height, data=histogram_rows(curves))

    tails = [tail_trace(curve) for curve in curves]
    latencies = [latency for trace in tails for latency in trace["y"]]
    if any(latencies):
        layout = {"showlegend": True, "xaxis": nines_axis(), "yaxis": latency_axis(latencies)}
        figure = {"data": tails, "layout": layout}
        page.chart(f"Latency tail{suffix}", figure, height=height, data=tail_rows(curves))


def add_percentiles(page: Page, heading: str, curves: Sequence[Curve]) -> None:
    rows = (
        [curve.name, number(curve.count)]
        + [duration(curve.run[f"latency_us.{curve.kind}.{key}"]) for key in PERCENTILES]
        for curve in curves
    )
    page.table([heading, "requests", *(key.replace("_", ".") for key in PERCENTILES)], rows)


def add_latency(page: Page, runs: Sequence[Run]) -> None:
    kinds = kinds_of(runs)
    if not kinds:
        return
    page.section("Latency")
    if len(runs) == 1:
        curves = [Curve(kind, runs[0], kind, {"color": KIND_COLOURS[kind]}) for kind in kinds]
        with page.columns():
            add_curves(page, "", curves, filled=True)
        add_percentiles(page, "", curves)
        return
    for kind in kinds:
        subject = "all requests" if kind == "all" else f"{kind}s"
        curves = [Curve(run.name, run, kind, run.line) for run in runs if run[COUNTS[kind]]]
        with page.columns():
            add_curves(page, f", {subject}", curves, filled=False)
        with page.folded(f"Percentiles of {subject}"):
            add_percentiles(page, "Run", curves)
