"""A paper's claim, and its measurement on the runs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from ssdtlm.reproduce.figures import FIGURES, Figure
from ssdtlm.reproduce.runs import NO_GC, UNEQUAL_SPARE, Run, Selector, have_unequal_spare, selects
from ssdtlm.reproduce.verdict import Claimed, Verdict
from ssdtlm.units import MISSING, number

# What a figure's ratio to its baseline becomes in the paper's words.
RELATIONS: Mapping[str, Callable[[float], float]] = {
    "below": lambda times: 1 - times,
    "above": lambda times: times - 1,
    "times": lambda times: times,
}

TAKES: Mapping[str, Callable[[Sequence[float]], float]] = {
    "mean": fmean,
    "least": min,
    "most": max,
}

NO_TRACE = "no trace"

Pair = tuple[Run, Run | None]


def ratio(value: float, base: float) -> float:
    """Two zeros are equal, and anything else is infinitely more than none."""
    return value / base if base else math.inf if value else 1


@dataclass(frozen=True)
class Measurement:
    value: float | None
    verdict: Verdict
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    """That a figure of the runs `of`, alone or in a relation to `baseline`, is as `claimed`.

    With `than`, the claim is of the difference from the same measure on those other runs.
    """

    name: str
    source: str
    text: str
    claimed: Claimed
    figure: Figure
    of: Selector
    relation: str | None = None
    baseline: Selector = field(default_factory=dict)
    than: Selector = field(default_factory=dict)
    take: str = "mean"
    needs_gc: bool = False

    @staticmethod
    def parse(name: str, table: Mapping[str, Any]) -> "Claim":
        rest = dict(table)
        relation = next((word for word in RELATIONS if word in rest), None)
        claimed = Claimed.parse(rest.pop("claimed"))
        return Claim(
            name=name,
            claimed=claimed,
            figure=FIGURES[rest.pop("figure")],
            relation=relation,
            baseline=rest.pop(relation) if relation else {},
            take=rest.pop("take", "most" if claimed.is_maximum else "mean"),
            **rest,
        )

    def with_scheme(self, old: str, new: str) -> "Claim | None":
        """The same claim with one scheme in the place of another, if it is about that one."""
        if self.of["scheme"] == old:
            return replace(self, of={**self.of, "scheme": new})
        if self.baseline.get("scheme") == old:
            return replace(self, baseline={**self.baseline, "scheme": new})
        return None

    def pairs(self, runs: Sequence[Run]) -> list[Pair]:
        """Each of its runs, with its baseline if it has one."""
        return [pair for side in self._sides(runs) for pair in side]

    def runs_used(self, runs: Sequence[Run]) -> list[Run]:
        return [run for pair in self.pairs(runs) for run in pair if run is not None]

    def measure(self, runs: Sequence[Run]) -> Measurement:
        sides, used = self._sides(runs), self.runs_used(runs)
        if not all(sides):
            return Measurement(None, Verdict.NONE, (NO_TRACE,))
        if any(run.failure for run in used):
            return Measurement(None, Verdict.NONE, ("a run failed",))
        value, *others = (self._value(side) for side in sides)
        for other in others:
            value = None if value is None or other is None else value - other
        if self.needs_gc and not all(run.collected for run in used):
            return Measurement(value, Verdict.NONE, (NO_GC,))
        if value is None:
            return Measurement(None, Verdict.NONE, ("undefined",))
        remarks = sorted({remark for run in used for remark in run.remarks})
        remarks += [UNEQUAL_SPARE] * have_unequal_spare(used)
        return Measurement(value, self.claimed.judge(value, self._no_effect()), tuple(remarks))

    def overshoots(self, before: Measurement, control: Measurement | None) -> bool:
        """Whether a control has the claim's direction, and yet is further from it."""
        if not control or control.verdict is Verdict.AGREES:
            return False
        if before.value is None or control.value is None:
            return False
        return self.claimed.distance(control.value) > self.claimed.distance(before.value)

    def show(self, value: float | None) -> str:
        if value is None:
            return MISSING
        if math.isinf(value):
            return "∞" if value > 0 else "-∞"
        if self.relation == "times":
            return f"{number(value)} times"
        digits = 0 if abs(value) >= 1 else 2 if abs(value) < 1 / 100 else 1
        return f"{value:,.{digits}%}"

    def _no_effect(self) -> float | None:
        if self.than:
            return 0
        return RELATIONS[self.relation](1) if self.relation else None

    def _sides(self, runs: Sequence[Run]) -> list[list[Pair]]:
        selectors = [self.of, {**self.of, **self.than}] if self.than else [self.of]
        return [self._pairs(selector, runs) for selector in selectors]

    def _pairs(self, selector: Selector, runs: Sequence[Run]) -> list[Pair]:
        chosen = [run for run in runs if selects(selector, run.labels)]
        if not self.relation:
            return [(run, None) for run in chosen]
        return [(run, other) for run in chosen for other in run.counterparts(self.baseline, runs)]

    def _value(self, pairs: Sequence[Pair]) -> float | None:
        values = []
        for run, baseline in pairs:
            if (value := self.figure.of(run.results)) is None:
                return None
            if baseline and self.relation:
                if (base := self.figure.of(baseline.results)) is None:
                    return None
                value = RELATIONS[self.relation](ratio(value, base))
            values.append(value)
        return TAKES[self.take](values)
