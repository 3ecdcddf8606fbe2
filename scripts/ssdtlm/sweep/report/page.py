"""The page: the answer first, then the charts, then every point."""

import itertools
import shlex
from collections import Counter
from functools import partial

from ssdtlm.page import Page
from ssdtlm.sweep.designs import COST, DIE, POWER, Design
from ssdtlm.sweep.engine import WORDS_FOR_STATUS
from ssdtlm.sweep.metrics import metric_named, under
from ssdtlm.sweep.points import Point
from ssdtlm.sweep.report.axes import axes_of
from ssdtlm.sweep.report.front import add_front
from ssdtlm.sweep.report.lines import add_lines
from ssdtlm.sweep.report.maps import add_maps
from ssdtlm.sweep.report.tables import MOST_ROWS, add_designs
from ssdtlm.sweep.report.targets import add_cost, add_targets
from ssdtlm.sweep.study import Load
from ssdtlm.sweep.summary import (
    Column,
    columns_of,
    point_name,
    rows_by_warning,
    target_text,
    which_points,
)
from ssdtlm.sweep.sweep import Sweep

MOST_WARNINGS = 8


def lines_of(load: Load) -> str:
    return "\n".join([*load.configs, *Point(settings=load.settings).assignments()])


def facts_of(sweep: Sweep) -> dict[str, str]:
    study = sweep.study
    statuses = Counter(
        WORDS_FOR_STATUS.get(row.outcome.status, "with results") for row in sweep.rows
    )
    runs = (design.under(load) for design in sweep.designs for load in study.load_names)
    limits = Counter(run.bottleneck for run in runs if run.finished)
    return {
        "Points": ", ".join(f"{count} {words}" for words, count in statuses.most_common()),
        "Axes": " × ".join(f"{key} ({len(values)})" for key, values in study.axes.items()),
        "In common": shlex.join(Point(study.configs, study.settings).words()),
        "Constraints": "\n".join(condition.text for condition in study.where),
        "Derived": "\n".join(f"{key} = {formula.text}" for key, formula in study.derive.items()),
        "Bottlenecks": ", ".join(f"{kind} in {count}" for kind, count in limits.most_common()),
        "Simulator": sweep.simulator_hash,
    }


def add_summary(page: Page, sweep: Sweep) -> None:
    study = sweep.study
    page.section("Summary")
    for text in filter(None, (study.description, target_text(sweep), *sweep.notes)):
        page.paragraph(text)
    if study.loads:
        loads = (
            [name, "\n".join(each.text for each in study.targets_under(name)), lines_of(load)]
            for name, load in study.loads.items()
        )
        page.table(["Load", "Targets", "Settings"], loads, text_columns=range(3))
    facts = facts_of(sweep).items()
    page.table([], ([key, text] for key, text in facts if text), text_columns=(0, 1))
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


def folder_under(load: str, design: Design) -> str:
    folders = (row.outcome.folder for row in design.under(load).rows)
    return next((f"points/{folder.name}" for folder in folders if folder), "")


def add_every_design(page: Page, sweep: Sweep) -> None:
    page.section("Every design")
    page.paragraph("'ssdtlm report FOLDER' and 'ssdtlm explain FOLDER --slowest' look into one.")
    # A comparison is fair only if these are equal, or in sight.
    means = map(metric_named, ("capacity", "raw_capacity", "ram"))
    columns = columns_of(sweep, [*sweep.plots_by_load, *means, DIE, COST, POWER])
    for load in sweep.study.load_names:
        columns.append(Column(under("Folder", load), partial(folder_under, load)))
    add_designs(page, sweep.designs, columns)


def report_page(sweep: Sweep) -> Page:
    subject = sweep.study.title or " × ".join(sweep.study.axes or sweep.study.loads)
    page = Page(f"ssdtlm sweep: {subject}")
    axes = axes_of(sweep)
    add_summary(page, sweep)
    if any(design.finished for design in sweep.designs):
        add_targets(page, sweep)
        if sweep.has_targets:  # Then cost is the question, and otherwise an afterthought.
            add_cost(page, sweep)
            add_front(page, sweep)
        add_maps(page, sweep, axes)
        add_lines(page, sweep, axes)
        if not sweep.has_targets:
            add_front(page, sweep)
            add_cost(page, sweep)
    add_every_design(page, sweep)
    return page


def report_html(sweep: Sweep) -> str:
    return report_page(sweep).html()
