"""Designs: the points that differ only in their seed and their load, taken together."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ssdtlm.sweep.expressions import Expression
from ssdtlm.sweep.grid import SEED
from ssdtlm.sweep.metrics import Metric, metric_named
from ssdtlm.sweep.points import as_word
from ssdtlm.sweep.quantities import magnitude
from ssdtlm.sweep.ranking import half_width, pareto_front
from ssdtlm.sweep.study import LOAD, Study
from ssdtlm.sweep.table import ALL_TARGETS, PARETO, TARGET, Row
from ssdtlm.sweep.targets import bounds_of, holds, margin_of

# A study may derive its own `cost`. The others go by their columns, which no axis can hide.
COST = metric_named("cost")
POWER, DIE = metric_named("power_w.total"), metric_named("drive.die_bytes")
NO_FIGURE = "no such figure"


def as_figure(value: Any) -> float | None:
    if isinstance(value, int | float):
        return value
    number = magnitude(value)
    return None if number is None else float(number)


@dataclass(frozen=True, eq=False)
class Design:
    labels: Mapping[str, str]  # Of each axis but the seed.
    rows: Sequence[Row]
    loads: Mapping[str, "Design"] = field(default_factory=dict)  # Its rows under each, if named.

    @property
    def name(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.labels.items()) or "the drive"

    @property
    def finished(self) -> list[Row]:
        return [row for row in self.rows if row.ok]

    @property
    def bottleneck(self) -> str:
        """What most of its seeds name, or else why it has no results."""
        if self.loads:
            return " / ".join(each.bottleneck for each in self.loads.values())
        return self.most_named("bottleneck.kind") if self.finished else self.rows[0].outcome.status

    @property
    def meets_target(self) -> bool:
        return all(row.labels.get(TARGET) for row in self.rows)

    @property
    def unsettled(self) -> bool:
        return any(row.unsettled for row in self.rows)

    @property
    def on_front(self) -> bool:
        return any(row.labels.get(PARETO) for row in self.rows)

    def most_named(self, name: str) -> str:
        words = Counter(row.value(name) or "none" for row in self.finished)
        return str(words.most_common(1)[0][0])

    def under(self, load: str) -> "Design":
        return self.loads.get(load, self)

    def deciding(self, metric: Metric) -> "Design":
        """The rows that give it this figure: those of the metric's load, or else of the worst."""
        if metric.load or not self.loads:
            return self.under(metric.load)
        worst = min if metric.more_is_better else max
        known = (each for each in self.loads.values() if each.values(metric.name))
        return worst(known, key=lambda each: each.mean(metric.name) or 0, default=self)

    def figure(self, metric: Metric) -> float | None:
        return self.deciding(metric).mean(metric.name)

    def least(self, metric: Metric) -> float | None:
        """Over the seeds, each of which must meet a target."""
        return min(self.deciding(metric).values(metric.name), default=None)

    def values(self, name: str) -> list[float]:
        figures = (as_figure(row.value(name)) for row in self.finished)
        return [figure for figure in figures if figure is not None]

    def mean(self, name: str) -> float | None:
        values = self.values(name)
        if len(set(values)) == 1:
            return values[0]
        return fmean(values) if values else None

    def interval(self, name: str) -> float | None:
        return half_width(self.values(name))

    def describe(self, metric: Metric) -> str:
        text = metric.describe(self.figure(metric))
        interval = self.deciding(metric).interval(metric.name)
        return f"{text} ± {metric.describe(interval).lstrip('+')}" if interval else text


def design_axes(study: Study) -> list[str]:
    """A sweep of seeds alone has one design, and no axis."""
    return [axis for axis in study.axes if axis != SEED]


def designs_of(rows: Sequence[Row], study: Study) -> list[Design]:
    axes = design_axes(study)
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(as_word(row.labels[axis]) for axis in axes)].append(row)
    designs = []
    for key, own in groups.items():
        labels = dict(zip(axes, key, strict=True))
        loads = {
            load: Design(labels | {LOAD: load}, [row for row in own if row.labels[LOAD] == load])
            for load in study.loads
        }
        designs.append(Design(labels, own, loads))
    return designs


def lacking_figures(row: Row, targets: Iterable[Expression]) -> list[str]:
    """A warning for each target that is missed for want of a figure, as of reads without reads."""
    return [
        f"{NO_FIGURE}: the run has no {name}, so it misses the target '{target.text}'"
        for target in targets
        if row.ok and not holds(target, row.value)
        for name in target.names
        if row.value(name) is None
    ]


def mark_targets(designs: Sequence[Design], study: Study) -> None:
    """Give each row its verdict and its margins. A point that has not settled meets no target."""
    if not study.all_targets:
        return
    bounds = {load: bounds_of(study.targets_under(load)) for load in study.load_names}
    margins = bounds_of(study.all_targets)
    for design in designs:
        for load in study.load_names:
            for row in design.under(load).rows:
                row.labels[TARGET] = row.ok and all(
                    holds(target, row.value) and not row.unsettled
                    for target in study.targets_under(load)
                )
                row.warnings.extend(lacking_figures(row, study.targets_under(load)))
                own = bounds[load] if row.ok else {}
                row.labels.update({m: margin_of(own.get(m, ()), row.value) for m in margins})
        for row in design.rows if study.loads else ():
            row.labels[ALL_TARGETS] = design.meets_target


def mark_front(designs: Sequence[Design], metrics: Sequence[Metric]) -> None:
    """By the means over seeds. A design that lacks a metric or misses the target is not on it."""
    costs = {}
    for design in designs:
        means = [design.figure(metric) for metric in metrics]
        has_run = all(each.finished for each in design.loads.values())
        is_allowed = design.meets_target or TARGET not in design.rows[0].labels
        if None not in means and has_run and is_allowed:
            signs = (-1 if metric.more_is_better else 1 for metric in metrics)
            costs[design] = tuple(
                sign * (mean or 0) for sign, mean in zip(signs, means, strict=True)
            )
    candidates = list(costs)
    front = {candidates[place] for place in pareto_front(list(costs.values()))}
    for design in designs:
        for row in design.rows:
            row.labels[PARETO] = design in front and row.ok


def ranked(designs: Iterable[Design]) -> list[Design]:
    """Those that meet the targets first; then the cheaper, and then that which draws less power."""

    def key(design: Design) -> list[float]:
        figures = (not design.meets_target, design.figure(COST), design.figure(POWER))
        return [math.inf if figure is None else figure for figure in figures]

    return sorted(designs, key=key)


def summary_cells(design: Design) -> dict[str, Any]:
    """A row of summary.csv: each figure's mean over the seeds, and its interval."""
    cells: dict[str, Any] = {**design.labels, "seeds": len(design.finished)}
    figures = (
        f"results.{key}" if key in row.labels and source is row.fields else key
        for row in design.finished
        for source in (row.labels, row.fields)
        for key, value in source.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    )
    for name in dict.fromkeys(figures):
        if name not in cells and name != SEED:
            cells |= {name: design.mean(name), f"{name}.ci95": design.interval(name)}
    return cells
