"""report.html: the claims, the traces, and each experiment's charts and runs."""

from collections.abc import Sequence

from ssdtlm.page import Page
from ssdtlm.reproduce import tables
from ssdtlm.reproduce.figures import FIGURES
from ssdtlm.reproduce.paper import Experiment
from ssdtlm.reproduce.plots import charts
from ssdtlm.reproduce.reproduction import Reproduction
from ssdtlm.reproduce.runs import NO_GC, Run, describe
from ssdtlm.results import field
from ssdtlm.units import duration, number, size

RULE = (
    "A measurement agrees if it is within the claimed range, or within a quarter of a single "
    'figure; "up to" is set against our maximum. Otherwise it has the same direction if the same '
    "scheme is ahead, and else it disagrees. A claim about garbage collection gets no verdict "
    "unless it started in every run compared. Schemes within 0.1% of each other count as equal. "
    "A control measures a claim again without a suspected cause, and removes a disagreement if the "
    "claim then agrees or has the same direction."
)


def add_claims(page: Page, reproduction: Reproduction) -> None:
    claims, columns = reproduction.request.chosen_claims, reproduction.columns
    page.section("Claims")
    for column in columns:
        page.paragraph(f"Verdicts, {tables.heading(column)}. {tables.tally(column).capitalize()}.")
    page.paragraph(tables.standings_tally(reproduction))
    header = ["Name", "Source", "Claim", "Paper", *map(tables.heading, columns), "Cause"]
    rows = (
        [claim.name, claim.source, claim.text, claim.claimed.text]
        + [tables.cell(claim, column.measurements.get(claim.name)) for column in columns]
        + ["; ".join(tables.explanation(reproduction, claim))]
        for claim in claims
    )
    page.table(header, rows, text_columns=range(len(header)))
    for note in (*tables.footnotes(claims), RULE):
        page.paragraph(note)
    if causes := list(tables.cause_paragraphs(reproduction)):
        page.section("Causes")
        for paragraph in causes:
            page.paragraph(paragraph)
    for exhibit in tables.exhibits(reproduction):
        page.section(exhibit.title)
        page.paragraph(exhibit.text)
        page.table(exhibit.header, exhibit.rows, text_columns=(0, 1))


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


def add_experiment(page: Page, experiment: Experiment, runs: Sequence[Run]) -> None:
    own = [run for run in runs if run.labels["experiment"] == experiment.name]
    if not own:
        return
    page.section(experiment.title)
    with page.columns():
        for plot in experiment.plots:
            for title, figure in charts(plot, experiment.name, runs):
                page.chart(title, figure, height=300)
    header = ["Run", "Capacity", "Map RAM", "Spare blocks", "Erases", "Mean", "Remarks", "Folder"]
    with page.folded(f"The {len(own)} runs, with their RAM and spare"):
        page.table(header, map(run_row, own), text_columns=(0, 6, 7))


def make_report(reproduction: Reproduction) -> Page:
    paper = reproduction.request.paper
    page = Page(f"{paper.title}: {paper.citation}")
    (page.paragraph if reproduction.request.traces else page.warning)(
        tables.provenance(reproduction)
    )
    for paragraph in tables.conditions(reproduction):
        page.paragraph(paragraph)
    add_claims(page, reproduction)
    page.section("Traces")
    page.table(*tables.workload_table(reproduction), text_columns=(0, 1))
    for experiment in paper.experiments:
        add_experiment(page, experiment, reproduction.runs)
    return page
