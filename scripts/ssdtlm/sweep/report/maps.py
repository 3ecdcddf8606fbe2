"""Heat maps over channels and dies, or over two other axes, with the bottleneck in each cell."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ssdtlm.page import COLOURS, Page
from ssdtlm.report.charts import (
    BLUE,
    BROWN,
    DARK,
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
from ssdtlm.sweep.drive import DIES_PER_CHANNEL
from ssdtlm.sweep.metrics import Metric, metric_named, under
from ssdtlm.sweep.report.axes import WIDE_RANGE, Axis, Json, grouped, titled
from ssdtlm.sweep.report.tables import data_of, hover_text
from ssdtlm.sweep.summary import short_names
from ssdtlm.sweep.sweep import Sweep

MOST_MAPS = 8  # Of each metric.
MOST_JOINED_COLUMNS, MOST_JOINED_ROWS = 4, 16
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
    "gc": DARK,
    "queue_depth": SKY,
    "command_slots": YELLOW,
    "arrival_rate": GREY,
}
UTILIZATION = metric_named("bottleneck.utilization")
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

    def showing(self, part: Callable[[Design], Design]) -> "Plane":
        facets = {facet: list(map(part, designs)) for facet, designs in self.facets.items()}
        return Plane(self.x, self.y, facets)

    def data(self, designs: Sequence[Design], metric: Metric) -> list[Json]:
        return [
            {side.title: side.label_of(design) for side in (self.x, self.y)}
            | data_of(design, [metric])
            | {"Bottleneck": design.bottleneck}
            for design in designs
        ]

    def is_unambiguous(self) -> bool:
        return all(
            len({(self.x.label_of(d), self.y.label_of(d)) for d in designs}) == len(designs)
            for designs in self.facets.values()
        )


def drive_plane(designs: Sequence[Design], axes: Sequence[Axis]) -> Plane | None:
    """Channels by dies a channel, whichever settings or derived values make them vary."""
    known = [design for design in designs if "drive.dies_per_channel" in design.rows[0].fields]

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


def side_of(designs: Sequence[Design], axes: Sequence[Axis]) -> Side:
    def label_of(design: Design) -> str:
        return " / ".join(axis.label_of(design) for axis in axes)

    keys = [key for axis in axes for key in axis.keys]
    if not axes[1:]:
        return Side(" / ".join(keys), axes[0].labels, label_of)
    labels = list(dict.fromkeys(map(label_of, designs)))
    return Side(" / ".join(short_names(keys).values()), labels, label_of)


def axes_plane(designs: Sequence[Design], axes: Sequence[Axis]) -> Plane | None:
    """Over the two longest axes. Short ones join a side, where they would make many maps."""
    if not axes[1:]:
        return None

    def size(group: Iterable[Axis]) -> int:
        return math.prod(len(axis.labels) for axis in group)

    longest = sorted(axes, key=lambda axis: -len(axis.labels))[:2]
    x, y = ([axis] for axis in axes if axis in longest)
    others = [axis for axis in axes if axis not in longest]
    if size(others) > MOST_MAPS // 2:
        for side, most in ((x, MOST_JOINED_COLUMNS), (y, MOST_JOINED_ROWS)):
            while others and size([*side, others[0]]) <= most:
                side.append(others.pop(0))
    return Plane(side_of(designs, x), side_of(designs, y), grouped(designs, others))


def has_chosen_dies(sweep: Sweep) -> bool:
    """Then they follow from other axes, which a map over channels and dies would hide."""
    chosen = sweep.rows[0].labels.keys() - {*sweep.study.axes, *sweep.study.derive}
    return not chosen.isdisjoint(DIES_PER_CHANNEL)


def add_map(page: Page, title: str, plane: Plane, trace: Json, data: Sequence[Json]) -> None:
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
        **({"texttemplate": "%{text}"} if labelled else {}),
    }
    layout = {"xaxis": plane.x.layout(), "yaxis": plane.y.layout(), "margin": {"t": 10}}
    height = min(900, 90 + 48 * len(plane.y.labels))
    page.chart(title, {"data": [common | trace], "layout": layout}, height=height, data=data)


def each_cell(
    cells: Sequence[Sequence[Design | None]], show: Callable[[Design], object], empty: object = None
) -> list[list[object]]:
    return [[show(design) if design else empty for design in line] for line in cells]


def add_metric_maps(page: Page, plane: Plane, metric: Metric) -> None:
    """All maps of a metric share their shades."""
    plane = plane.showing(lambda design: design.deciding(metric))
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
            "textfont": {"color": "#111"},
            "text": each_cell(cells, text, ""),
            "customdata": each_cell(cells, lambda design: hover_text(design, [metric]), ""),
        }
        if any(design.values(metric.name) for design in designs):
            title = titled(f"{metric.heading} at each point", facet)
            add_map(page, title, plane, trace, plane.data(designs, metric))


def add_bottleneck_maps(page: Page, plane: Plane, sweep: Sweep, load: str) -> None:
    plane = plane.showing(lambda design: design.under(load))
    plots = [metric for metric in sweep.plots if metric.load in ("", load)]
    runs = (design.under(name) for design in sweep.designs for name in sweep.study.load_names)
    found = (design.bottleneck for design in runs if design.finished)
    colours = colours_of(found, BOTTLENECK_COLOURS) or {"none": COLOURS[0]}
    kinds = list(colours)
    scale = [
        [(place + edge) / len(kinds), colours[kind]]
        for place, kind in enumerate(kinds)
        for edge in (0, 1)
    ]

    def text(design: Design) -> str:
        share = design.mean(UTILIZATION.name)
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
            "customdata": each_cell(cells, lambda design: hover_text(design, plots), ""),
        }
        if any(design.finished for design in designs):
            title = titled(f"{under('Bottleneck', load)} at each point", facet)
            add_map(page, title, plane, trace, plane.data(designs, UTILIZATION))


def add_maps(page: Page, sweep: Sweep, axes: Sequence[Axis]) -> None:
    plane = None if has_chosen_dies(sweep) else drive_plane(sweep.designs, axes)
    if not plane and not sweep.study.sample:
        plane = axes_plane(sweep.designs, axes)
    if not plane or len(plane.x.labels) * len(plane.y.labels) > MOST_CELLS:
        return
    page.section("Heat maps")
    whose = "that load's" if sweep.study.loads else "the"
    ticks = f" A tick marks those that meet {whose} target." if sweep.has_targets else ""
    page.paragraph(f"Darker is more. Each cell names what limits that drive.{ticks}")
    if len(plane.facets) > MOST_MAPS:
        page.paragraph(
            f"The other axes have {len(plane.facets)} combinations; here are {MOST_MAPS}."
        )
        plane = Plane(plane.x, plane.y, dict(list(plane.facets.items())[:MOST_MAPS]))
    with page.columns():
        for metric in sweep.plots_by_load[:1]:
            add_metric_maps(page, plane, metric)
        for load in sweep.study.load_names:
            add_bottleneck_maps(page, plane, sweep, load)
        for metric in sweep.plots_by_load[1:]:
            add_metric_maps(page, plane, metric)
