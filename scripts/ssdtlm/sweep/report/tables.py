"""Designs as rows: of a table on the page, or of a chart's data."""

from collections.abc import Iterable, Sequence

from ssdtlm.page import Page
from ssdtlm.sweep.designs import Design
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.report.axes import Json
from ssdtlm.sweep.summary import Column, design_table

MOST_ROWS = 1000


def add_designs(page: Page, designs: Sequence[Design], columns: Sequence[Column]) -> None:
    header, *lines = design_table(designs[:MOST_ROWS], columns)
    words = [place for place, column in enumerate(columns) if column.is_text]
    page.table(header, lines, text_columns=words)
    if len(designs) > len(lines):
        page.paragraph(f"These are the first {len(lines):,} of {len(designs):,}; see sweep.csv.")


def data_of(design: Design, metrics: Iterable[Metric]) -> Json:
    row: Json = dict(design.labels)
    for metric in metrics:
        row[metric.data_heading] = design.figure(metric)
        if (interval := design.deciding(metric).interval(metric.name)) is not None:
            row[f"{metric.data_heading}, 95% interval"] = interval
    return row


def hover_text(design: Design, metrics: Sequence[Metric]) -> str:
    lines = [f"{key} = {value}" for key, value in design.labels.items()]
    lines += [f"{metric.heading}: {design.describe(metric)}" for metric in metrics]
    return "\n".join([*lines, f"Bottleneck: {design.bottleneck}"])
