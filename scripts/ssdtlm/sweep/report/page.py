"""The page: the answer first, then the charts, then every point."""

import itertools
import shlex
from collections import Counter
from collections.abc import Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import BLUE, GREY
from ssdtlm.sweep.designs import Design, design_axes
from ssdtlm.sweep.engine import tally
from ssdtlm.sweep.metrics import Metric, metric_named
from ssdtlm.sweep.points import Point
from ssdtlm.sweep.ranking import LEAST_DIFFERENCE
from ssdtlm.sweep.report.axes import Json, axes_of, metric_layout
from ssdtlm.sweep.report.lines import add_lines, hover_text
from ssdtlm.sweep.report.maps import add_maps
from ssdtlm.sweep.summary import (
    design_table,
    point_name,
    rows_by_warning,
    target_text,
    which_points,
)
from ssdtlm.sweep.sweep import Sweep

MOST_ROWS = 1000
MOST_WARNINGS = 8
MOST_PAIRS = 10


def add_designs(
    page: Page, sweep: Sweep, designs: Sequence[Design], metrics: Sequence[Metric]
) -> None:
    shown = designs[:MOST_ROWS]
    header, *lines = design_table(sweep, shown, metrics)
    for line, design in zip(lines, shown, strict=True):
        folder = next((row.outcome.folder for row in design.rows if row.outcome.folder), None)
        line.append(f"points/{folder.name}" if folder else "")
    axes = len(design_axes(sweep.study))
    words = [*range(axes), *range(axes + len(metrics), len(header) + 1)]
    page.table([*header, "Folder"], lines, text_columns=words)
    if len(designs) > len(shown):
        page.paragraph(f"These are the first {len(shown):,} of {len(designs):,}; see sweep.csv.")


def add_summary(page: Page, sweep: Sweep) -> None:
    study = sweep.study
    page.section("Summary")
    for text in filter(None, (study.description, target_text(sweep), *sweep.notes)):
        page.paragraph(text)
    limits = Counter(design.bottleneck for design in sweep.designs if design.finished)
    facts = {
        "Points": tally([row.outcome for row in sweep.rows]),
        "Axes": " × ".join(f"{key} ({len(values)})" for key, values in study.axes.items()),
        "In common": shlex.join(Point(study.configs, study.settings).words()) or "the defaults",
        "Constraints": "\n".join(condition.text for condition in study.where),
        "Derived": "\n".join(f"{key} = {formula.text}" for key, formula in study.derive.items()),
        "Bottlenecks": ", ".join(f"{kind} in {count}" for kind, count in limits.most_common()),
        "Simulator": sweep.simulator.hash,
    }
    page.table([], ([key, text] for key, text in facts.items() if text), text_columns=(0, 1))
    warnings = rows_by_warning(sweep)
    for text, rows in itertools.islice(warnings.items(), MOST_WARNINGS):
        page.warning(f"At {which_points(rows, sweep)}: {text}")
    if len(warnings) > MOST_WARNINGS:
        page.warning(f"sweep.csv has {len(warnings) - MOST_WARNINGS} more warnings.")
    if failed := [row for row in sweep.rows if not row.ok]:
        page.heading("Points without results")
        lines = ([point_name(row, sweep), row.outcome.status, row.outcome.reason] for row in failed)
        page.table(
            ["Point", "Status", "Reason"], itertools.islice(lines, MOST_ROWS), text_columns=range(3)
        )


def front_figure(sweep: Sweep, x: Metric, y: Metric) -> Json:
    def trace(name: str, designs: Sequence[Design], marker: Json) -> Json:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "marker": marker,
            "x": [design.mean(x.name) for design in designs],
            "y": [design.mean(y.name) for design in designs],
            "customdata": [hover_text(design, sweep.front) for design in designs],
            "hovertemplate": "%{customdata}<extra></extra>",
        }

    others = [design for design in sweep.designs if design.finished and not design.on_front]
    front = [design for design in sweep.designs if design.on_front]
    return {
        "data": [
            trace("Others", others, {"color": GREY, "size": 6}),
            trace("On the front", front, {"color": BLUE, "size": 10, "symbol": "diamond"}),
        ],
        "layout": {
            "xaxis": metric_layout(x, sweep.designs),
            "yaxis": metric_layout(y, sweep.designs),
            "showlegend": True,
        },
    }


def add_front(page: Page, sweep: Sweep) -> None:
    front = [design for design in sweep.designs if design.on_front]
    if not front or not sweep.front:
        return
    page.section("Pareto front")
    aims = (f"{m.title} ({'more' if m.more_is_better else 'less'})" for m in sweep.front)
    among = " that meets the target" if sweep.study.target else ""
    page.paragraph(
        f"For {len(front)} of {len(sweep.designs)} designs, no other{among} is at least as good in "
        f"all of these and better in one: {', '.join(aims)}. "
        f"Figures within {LEAST_DIFFERENCE:.1%} count as equal."
    )
    with page.columns():
        for y, x in itertools.islice(itertools.combinations(sweep.front, 2), MOST_PAIRS):
            page.chart(f"Front: {y.title}, {x.title}", front_figure(sweep, x, y))
    add_designs(page, sweep, front, sweep.front)


def report_html(sweep: Sweep) -> str:
    page = Page(f"ssdtlm sweep: {sweep.study.title or ' × '.join(sweep.study.axes)}")
    axes = axes_of(sweep)
    add_summary(page, sweep)
    if any(design.finished for design in sweep.designs):
        add_maps(page, sweep, axes)
        add_lines(page, sweep, axes)
        add_front(page, sweep)
    page.section("Every design")
    page.paragraph("'ssdtlm report FOLDER' and 'ssdtlm explain FOLDER --slowest' look into one.")
    # A comparison is fair only if these are equal, or in sight.
    means = map(metric_named, ("capacity", "raw_capacity", "ram"))
    metrics = {metric.field: metric for metric in (*sweep.plots, *means)}
    add_designs(page, sweep, sweep.designs, list(metrics.values()))
    return page.html()
