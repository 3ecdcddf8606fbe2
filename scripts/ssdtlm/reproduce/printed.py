"""A table as the paper prints it, to be set beside our figures."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ssdtlm.reproduce.claims import ratio
from ssdtlm.reproduce.figures import FIGURES, plain
from ssdtlm.reproduce.runs import Run, Selector, selects


@dataclass(frozen=True)
class Entry:
    run: Run
    column: str
    paper: float
    ours: float | None


@dataclass(frozen=True)
class PrintedTable:
    name: str
    title: str
    columns: Mapping[str, str]  # For each heading a figure's name, or a path in results.json.
    rows: Sequence[Mapping[str, Any]]  # `of` selects a run, and `paper` has nan for an empty cell.
    relative_to: Selector = field(default_factory=dict)  # Both sides are divided by that row.
    on: str = ""  # The one kind of traces that it concerns.
    text: str = ""

    def entries(self, runs: Sequence[Run]) -> Iterator[Entry]:
        for row in self.rows:
            base = self._row({**row["of"], **self.relative_to})
            if self.relative_to and base is row:
                continue
            for run in (run for run in runs if selects(row["of"], run.labels)):
                others = run.counterparts(self.relative_to, runs) if self.relative_to else []
                cells = zip(self.columns.items(), row["paper"], base["paper"], strict=True)
                for (heading, name), paper, paper_base in cells:
                    figure = FIGURES.get(name) or plain(heading, name)
                    ours = figure.of(run.results)
                    if self.relative_to:
                        our_base = figure.of(others[0].results) if others else None
                        ours = None if ours is None or our_base is None else ratio(ours, our_base)
                    printed = ratio(paper, paper_base) if self.relative_to else paper
                    if not math.isnan(printed):
                        yield Entry(run, heading, printed, ours)

    def _row(self, selector: Selector) -> Mapping[str, Any]:
        return next(row for row in self.rows if row["of"] == selector)
