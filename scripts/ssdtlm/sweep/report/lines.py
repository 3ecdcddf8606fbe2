"""Each metric against an axis, with the confidence intervals over seeds."""

from collections.abc import Sequence

from ssdtlm.page import COLOURS, Page
from ssdtlm.sweep.designs import Design
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.report.axes import Axis, Json, grouped, metric_layout, titled
from ssdtlm.sweep.report.tables import data_of, hover_text
from ssdtlm.sweep.sweep import Sweep, has_summary

MOST_CHARTS = 32
MOST_FACETS = 6
LEGEND_LINE, SHORT_NAME = 20, 20


def trace_of(name: str, designs: Sequence[Design], x: Axis, metric: Metric, joined: bool) -> Json:
    ordered = sorted(designs, key=x.place_of) if x.places else designs
    intervals = [design.interval(metric.name) for design in ordered]
    trace: Json = {
        "type": "scatter",
        "mode": "lines+markers" if joined else "markers",
        "marker": {"size": 6 if x.places else 10},
        "name": name or metric.title,
        "x": [x.place_of(design) for design in ordered],
        "y": [design.mean(metric.name) for design in ordered],
        "customdata": [hover_text(design, [metric]) for design in ordered],
        "hovertemplate": "%{customdata}<extra></extra>",
    }
    if any(interval is not None for interval in intervals):
        trace["error_y"] = {"type": "data", "array": intervals, "thickness": 1.2}
    return trace


def add_chart(
    page: Page, title: str, series: dict[str, list[Design]], x: Axis, metric: Metric
) -> None:
    series = {name: [each.deciding(metric) for each in own] for name, own in series.items()}
    designs = [design for each in series.values() for design in each]
    if not any(design.values(metric.name) for design in designs):
        return
    joined = bool(x.places) and all(len(set(map(x.place_of, s))) == len(s) for s in series.values())
    layout = {
        "xaxis": x.layout(),
        "yaxis": metric_layout(metric, designs),
        "showlegend": len(series) > 1,
        "scattermode": "overlay" if x.places else "group",
        "scattergap": 0.6,
    }
    traces = [trace_of(name, each, x, metric, joined) for name, each in series.items()]
    # Long names take a line of the legend each.
    height = 340 + LEGEND_LINE * (len(series) if max(map(len, series)) > SHORT_NAME else 2)
    data = [data_of(design, [metric]) for design in designs]
    page.chart(title, {"data": traces, "layout": layout}, height=height, data=data)


def add_scatters(page: Page, sweep: Sweep, axes: Sequence[Axis]) -> None:
    """Too few designs agree in the other axes to draw lines, so each axis gets a cloud."""
    page.paragraph("Each dot is a design. The other axes vary too, and spread the dots.")
    words = next((a for a in axes if not a.places and len(a.labels) <= len(COLOURS)), None)
    charts = [(metric, x) for metric in sweep.plots_by_load for x in axes]
    with page.columns():
        for metric, x in charts[:MOST_CHARTS]:
            series = grouped(sweep.designs, [words] if words and words != x else [])
            add_chart(page, f"{metric.title} against {x.key}", series, x, metric)


def add_lines(page: Page, sweep: Sweep, axes: Sequence[Axis]) -> None:
    if not axes or not sweep.plots:
        return
    page.section("Lines")
    if has_summary(sweep.study):
        page.paragraph("Each mark is the mean over the seeds, with its 95% confidence interval.")
    x = max(axes, key=lambda axis: (bool(axis.places), len(axis.labels)))
    in_legend = [axis for axis in axes if axis != x]
    apart: list[Axis] = []
    while len(grouped(sweep.designs, in_legend)) > len(COLOURS):
        apart.insert(0, in_legend.pop())
    facets = grouped(sweep.designs, apart)
    if len(facets) > MOST_FACETS or (sweep.study.sample and len(axes) > 1):
        add_scatters(page, sweep, axes)
        return
    with page.columns():
        for metric in sweep.plots_by_load:
            for facet, designs in facets.items():
                add_chart(page, titled(metric.title, facet), grouped(designs, in_legend), x, metric)
