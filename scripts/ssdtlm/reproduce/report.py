"""report.html: the claims, the traces, and each experiment's charts and runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ssdtlm.page import Link, Page
from ssdtlm.reproduce import tables
from ssdtlm.reproduce.claims import Claim
from ssdtlm.reproduce.figures import FIGURES
from ssdtlm.reproduce.paper import Paper
from ssdtlm.reproduce.plots import charts, claim_chart
from ssdtlm.reproduce.record import Record, record_of
from ssdtlm.reproduce.reproduction import Reproduction
from ssdtlm.reproduce.runs import NO_GC, Run, describe, have_unequal_spare
from ssdtlm.results import field
from ssdtlm.units import duration, number, size

MOST_NAMED_RUNS = 6
OTHER_CLAIMS = "Other claims"


class Plots:
    """The charts of each section. They have their anchors before the claims link to them."""

    def __init__(
        self, page: Page, paper: Paper, claims: Sequence[Claim], runs: Sequence[Run]
    ) -> None:
        self.sections = {
            experiment.title: [
                chart for plot in experiment.plots for chart in charts(plot, experiment.name, runs)
            ]
            for experiment in paper.experiments
        }
        printed = [chart for section in self.sections.values() for chart in section]
        others = self.sections[OTHER_CLAIMS] = []
        shown = {}
        for claim in claims:
            shown[claim.name] = [chart for chart in printed if chart.shows(claim, runs)]
            if not shown[claim.name] and (chart := claim_chart(claim, runs)):
                others.append(chart)
                shown[claim.name] = [chart]
        self.anchors = {chart: page.anchor(chart.title) for chart in printed + others}
        self.links = {
            name: [
                Link(chart.source if count == 1 else f"plot {count}", self.anchors[chart])
                for count, chart in enumerate(own, 1)
            ]
            for name, own in shown.items()
        }

    def add(self, page: Page, section: str, is_synthetic: bool) -> None:
        with page.columns():
            for chart in self.sections[section]:
                is_stand_in = is_synthetic and any("workload" in run.labels for run in chart.runs)
                notes = ["On synthetic stand-ins."] * is_stand_in
                notes += ["The schemes have unequal spare."] * have_unequal_spare(chart.runs)
                notes += ["The scale is logarithmic."] * chart.is_logarithmic
                anchor, caption = self.anchors[chart], " ".join(notes)
                page.chart(chart.title, chart.drawing, caption=caption, height=300, anchor=anchor)


def add_claims(page: Page, record: Record, links: Mapping[str, Sequence[Link]]) -> None:
    for paragraph in record.tallies:
        page.paragraph(paragraph)
    header = [*record.claims.header, "Plots"]
    rows = ([*row, links.get(row[0], "")] for row in record.claims.rows)
    page.table(header, rows, text_columns=range(len(header)))
    for note in record.notes:
        page.paragraph(note)
    if record.causes:
        page.section("Causes")
    for paragraph in record.causes:
        page.paragraph(paragraph)


def run_row(run: Run) -> list[str]:
    remarks = [run.failure] if run.failure else run.remarks + [NO_GC] * (not run.collected)
    return [
        describe(run.labels, without={"experiment"}),
        size(field(run.results, "drive.capacity_bytes")),
        size(field(run.results, "map.ram_bytes")),
        number(field(run.results, "space.usable_spare_blocks")),
        number(field(run.results, "flash.erases.total")),
        duration(FIGURES["latency"].of(run.results)),
        ", ".join(remarks),
        f"points/{run.folder.name}" if run.folder else "",
    ]


def add_warnings(page: Page, runs: Sequence[Run]) -> None:
    """Each of the simulator's once, with the runs that it is about."""
    about = defaultdict(list)
    for run in runs:
        for text in run.warnings:
            about[text].append(describe(run.labels, without={"experiment"}))
    if not about:
        return
    with page.folded(f"The {len(about)} warning(s) of these runs"):
        for text, names in about.items():
            more = len(names) - MOST_NAMED_RUNS
            named = "; ".join(names[:MOST_NAMED_RUNS]) + f"; and {more} more" * (more > 0)
            page.warning(f"{text} ({named})")


def add_runs(page: Page, runs: Sequence[Run]) -> None:
    header = ["Run", "Capacity", "Map RAM", "Spare blocks", "Erases", "Mean", "Remarks", "Folder"]
    with page.folded(f"The {len(runs)} runs, with their RAM and spare"):
        page.table(header, map(run_row, runs), text_columns=(0, 6, 7))
    add_warnings(page, runs)


def page_of(record: Record, paper: Paper, runs: Sequence[Run]) -> Page:
    page = Page(f"Reproducing {paper.title}: {paper.citation}")
    (page.warning if record.is_synthetic else page.paragraph)(record.provenance)
    for paragraph in record.conditions:
        page.paragraph(paragraph)
    names = {row[0] for row in record.claims.rows}
    claims = [claim for claim in paper.claims if claim.name in names]
    plots = Plots(page, paper, claims, runs)
    page.section("Claims")
    for warning in tables.spare_warnings(runs):
        page.warning(warning)
    add_claims(page, record, plots.links)
    for exhibit in record.exhibits:
        page.section(exhibit.title)
        if exhibit.text:
            page.paragraph(exhibit.text)
        page.table(exhibit.header, exhibit.rows, text_columns=(0, 1))
    for experiment in paper.experiments:
        if own := [run for run in runs if run.labels["experiment"] == experiment.name]:
            page.section(experiment.title)
            plots.add(page, experiment.title, record.is_synthetic)
            add_runs(page, own)
    if plots.sections[OTHER_CLAIMS]:
        page.section(OTHER_CLAIMS)
        plots.add(page, OTHER_CLAIMS, record.is_synthetic)
    return page


def make_report(reproduction: Reproduction) -> Page:
    return page_of(record_of(reproduction), reproduction.request.paper, reproduction.runs)
