"""A setting that a paper tuned for each workload, and that a stated rule chooses here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ssdtlm.reproduce.figures import FIGURES, Figure
from ssdtlm.reproduce.runs import Selector, selects
from ssdtlm.sweep.points import Outcome, Point, Value


@dataclass(frozen=True)
class Choice:
    """Each run that `only` selects tries all `values`, and keeps the first that gives least."""

    setting: str
    values: Sequence[Value]
    least: Figure
    only: Selector
    text: str  # What the paper did.

    @staticmethod
    def parse(table: Mapping[str, Any]) -> "Choice":
        return Choice(**{**table, "least": FIGURES[table["least"]]})

    def candidates(self, point: Point) -> list[Point]:
        if not selects(self.only, point.labels):
            return [point]
        return [point.with_settings({self.setting: value}) for value in self.values]

    def best(self, tried: Sequence[Outcome]) -> Outcome:
        """A failed run wins, so that no claim rests on a choice among fewer values."""

        def cost(outcome: Outcome) -> float:
            value = self.least.of(outcome.results)
            return -math.inf if value is None else value

        return min(tried, key=cost)
