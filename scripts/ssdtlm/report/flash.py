"""Flash operations, amplification and merges, by cause."""

from collections.abc import Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import Parts, Quantity, add_by_cause
from ssdtlm.report.runs import Run

OPERATIONS = {
    "reads": ("Pages read", "Pages"),
    "programs": ("Pages programmed", "Pages"),
    "erases": ("Blocks erased", "Blocks"),
}
MERGES = {"count": ("Merges", "Merges"), "copies": ("Pages copied by merges", "Pages")}


def causes(run: Run, operation: str) -> Parts:
    return {cause: count for cause, count in run[f"flash.{operation}"].items() if cause != "total"}


def merges(run: Run, figure: str) -> Parts:
    """Only those of a log-block scheme: the others call every collection a merge."""
    has_logs = run["merges.full"] is not None
    kinds = ("switch", "partial", "full")
    return {kind: run[f"merges.{kind}.{figure}"] if has_logs else None for kind in kinds}


def add_flash(page: Page, runs: Sequence[Run]) -> None:
    page.section("Flash operations")
    with page.columns():
        for operation, (title, unit) in OPERATIONS.items():
            rows = {run.name: causes(run, operation) for run in runs}
            add_by_cause(page, title, rows, Quantity(unit))
        rows = {run.name: run["write_amplification_parts"] for run in runs}
        add_by_cause(page, "Write amplification", rows, Quantity("Bytes programmed / written"))
        for figure, (title, unit) in MERGES.items():
            add_by_cause(
                page, title, {r.name: merges(r, figure) for r in runs}, Quantity(unit), "Merge"
            )
    for operation, (title, _) in OPERATIONS.items():
        if not any(run[f"flash.{operation}.total"] for run in runs):
            page.paragraph(f"No {title.lower().replace(' ', ' were ')}.")
