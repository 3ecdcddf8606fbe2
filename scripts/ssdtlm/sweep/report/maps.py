"""Heat maps over channels and dies, or over two other axes, with the bottleneck in each cell."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ssdtlm.page import COLOURS, Page
from ssdtlm.report.charts import (
    BLUE,
    BROWN,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    PURPLE,
    RED,
    SKY,
    YELLOW,
    colours_of,
)
from ssdtlm.sweep.designs import Design
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.report.axes import WIDE_RANGE, Axis, Json, grouped, titled
from ssdtlm.sweep.report.lines import hover_text
from ssdtlm.sweep.sweep import Sweep

MOST_MAPS = 8  # Of each metric.
MOST_CELLS = 2500
MOST_LABELLED_COLUMNS = 10

BOTTLENECK_COLOURS = {
    "dies": BLUE,
    "bus": ORANGE,
    "bus_contention": BROWN,
    "link": GREEN,
    "cores": RED,
    "memory": PINK,
    "map": PURPLE,
    "queue_depth": SKY,
    "command_slots": YELLOW,
    "arrival_rate": GREY,
}
SHADES = [[0, "#f5f9fd"], [1, "#4fa3d6"]]


@dataclass(frozen=True)
class Side:
    title: str
    labels: Sequence[str]
    label_of: Callable[[Design], str]

    def layout(self) -> Json:
        return {
            "title": {"text": self.title},
            "type": "category",
            "categoryarray": self.labels,
            "showgrid": False,
        }


@dataclass(frozen=True)
class Plane:
    x: Side
    y: Side
    facets: Mapping[str, Sequence[Design]]

    def cells(self, designs: Sequence[Design]) -> list[list[Design | None]]:
        at = {(self.x.label_of(design), self.y.label_of(design)): design for design in designs}
        return [[at.get((x, y)) for x in self.x.labels] for y in self.y.labels]

    def is_unambiguous(self) -> bool:
        return all(
            len({(self.x.label_of(d), self.y.label_of(d)) for d in designs}) == len(designs)
            for designs in self.facets.values()
        )


def drive_plane(designs: Sequence[Design], axes: Sequence[Axis]) -> Plane | None:
    """Channels by dies a channel, whichever settings or derived values make them vary."""
    known = [design for design in designs if design.rows[0].settings]

    def side(title: str, name: str) -> Side:
        counts = sorted({design.rows[0].fields[name] for design in known})
        return Side(title, list(map(str, counts)), lambda d: str(d.rows[0].fields[name]))

    x, y = side("Channels", "drive.channels"), side("Dies a channel", "drive.dies_per_channel")
    if len(x.labels) <= 1 or len(y.labels) <= 1:
        return None

    def shapes_drive(axis: Axis) -> bool:
        alike = grouped(known, [other for other in axes if other != axis]).values()
        return any(len({(x.label_of(d), y.label_of(d)) for d in each}) > 1 for each in alike)

    others = [axis for axis in axes if not shapes_drive(axis)]
    # Chips and dies a chip can give the same dies a channel; then one of them gets a map a value.
    for extra in ([], *([axis] for axis in reversed(axes) if axis not in others)):
        if (plane := Plane(x, y, grouped(known, others + extra))).is_unambiguous():
            return plane
    return None


def axes_plane(designs: Sequence[Design], axes: Sequence[Axis]) -> Plane | None:
    if not axes[1:]:
        return None
    longest = sorted(axes, key=lambda axis: -len(axis.labels))[:2]
    x, y = (Side(" / ".join(a.keys), a.labels, a.label_of) for a in axes if a in longest)
    return Plane(x, y, grouped(designs, [axis for axis in axes if axis not in longest]))


def add_map(page: Page, title: str, plane: Plane, trace: Json) -> None:
    labelled = len(plane.x.labels) <= MOST_LABELLED_COLUMNS
    common = {
        "type": "heatmap",
        "x": list(plane.x.labels),
        "y": plane.y.labels,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": "%{customdata}<extra></extra>",
        **({"texttemplate": "%{text}", "textfont": {"size": 12}} if labelled else {}),
    }
    layout = {"xaxis": plane.x.layout(), "yaxis": plane.y.layout(), "margin": {"t": 10}}
    height = min(900, 90 + 48 * len(plane.y.labels))
    page.chart(title, {"data": [common | trace], "layout": layout}, height=height)


def each_cell(
    cells: Sequence[Sequence[Design | None]], show: Callable[[Design], object], empty: object = None
) -> list[list[object]]:
    return [[show(design) if design else empty for design in line] for line in cells]


def add_metric_maps(page: Page, plane: Plane, metric: Metric) -> None:
    """All maps of a metric share their shades."""
    means = [design.mean(metric.name) for designs in plane.facets.values() for design in designs]
    values = [mean for mean in means if mean is not None]
    if not values:
        return
    is_log = min(values) > 0 and max(values) > WIDE_RANGE * min(values)

    def shade(value: float | None) -> float | None:
        return math.log10(value) if is_log and value else value

    def text(design: Design) -> str:
        mark = " ✓" if design.meets_target else ""
        return f"{metric.describe(design.mean(metric.name))}{mark}\n{design.bottleneck}"

    for facet, designs in plane.facets.items():
        cells = plane.cells(designs)
        trace = {
            "z": each_cell(cells, lambda design: shade(design.mean(metric.name))),
            "zmin": shade(min(values)),
            "zmax": shade(max(values)),
            "colorscale": SHADES,
            "textfont": {"size": 12, "color": "#111"},
            "text": each_cell(cells, text, ""),
            "customdata": each_cell(cells, lambda design: hover_text(design, [metric]), ""),
        }
        if any(design.values(metric.name) for design in designs):
            add_map(page, titled(f"{metric.heading} at each point", facet), plane, trace)


def add_bottleneck_maps(page: Page, plane: Plane, sweep: Sweep) -> None:
    found = (design.bottleneck for design in sweep.designs if design.finished)
    colours = colours_of(found, BOTTLENECK_COLOURS) or {"none": COLOURS[0]}
    kinds = list(colours)
    scale = [
        [(place + edge) / len(kinds), colours[kind]]
        for place, kind in enumerate(kinds)
        for edge in (0, 1)
    ]

    def text(design: Design) -> str:
        share = design.mean("bottleneck.utilization")
        is_part = design.bottleneck not in ("queue_depth", "command_slots", "arrival_rate")
        return design.bottleneck + (f"\n{share:.0%} busy" if share and is_part else "")

    for facet, designs in plane.facets.items():
        cells = plane.cells(designs)
        trace = {
            "z": each_cell(cells, lambda d: kinds.index(d.bottleneck) if d.finished else None),
            "zmin": -0.5,
            "zmax": len(kinds) - 0.5,
            "colorscale": scale,
            "text": each_cell(cells, text, ""),
            "customdata": each_cell(cells, lambda design: hover_text(design, sweep.plots), ""),
        }
        if any(design.finished for design in designs):
            add_map(page, titled("Bottleneck at each point", facet), plane, trace)


def add_maps(page: Page, sweep: Sweep, axes: Sequence[Axis]) -> None:
    plane = drive_plane(sweep.designs, axes)
    if not plane and not sweep.study.sample:
        plane = axes_plane(sweep.designs, axes)
    if not plane or len(plane.x.labels) * len(plane.y.labels) > MOST_CELLS:
        return
    page.section("Heat maps")
    ticks = " A tick marks those that meet the target." if sweep.study.target else ""
    page.paragraph(f"Darker is more. Each cell names what limits that drive.{ticks}")
    if len(plane.facets) > MOST_MAPS:
        page.paragraph(
            f"The other axes have {len(plane.facets)} combinations; here are {MOST_MAPS}."
        )
        plane = Plane(plane.x, plane.y, dict(list(plane.facets.items())[:MOST_MAPS]))
    with page.columns():
        for metric in sweep.plots[:1]:
            add_metric_maps(page, plane, metric)
        add_bottleneck_maps(page, plane, sweep)
        for metric in sweep.plots[1:]:
            add_metric_maps(page, plane, metric)
