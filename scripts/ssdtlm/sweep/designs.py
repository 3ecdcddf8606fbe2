"""Designs: the points that differ only in their seed, taken together."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ssdtlm.sweep.grid import SEED
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.points import as_word
from ssdtlm.sweep.quantities import magnitude
from ssdtlm.sweep.ranking import half_width, pareto_front
from ssdtlm.sweep.study import Study
from ssdtlm.sweep.table import PARETO, TARGET, Row


def as_figure(value: Any) -> float | None:
    if isinstance(value, int | float):
        return value
    number = magnitude(value)
    return None if number is None else float(number)


@dataclass(frozen=True, eq=False)
class Design:
    labels: Mapping[str, str]  # Of each axis but the seed.
    rows: Sequence[Row]

    @property
    def name(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.labels.items()) or "the drive"

    @property
    def finished(self) -> list[Row]:
        return [row for row in self.rows if row.ok]

    @property
    def bottleneck(self) -> str:
        """What most of its seeds name, or else why it has no results."""
        kinds = Counter(row.value("bottleneck.kind") or "none" for row in self.finished)
        return kinds.most_common(1)[0][0] if kinds else self.rows[0].outcome.status

    @property
    def meets_target(self) -> bool:
        return all(row.labels.get(TARGET) for row in self.rows)

    @property
    def unsettled(self) -> bool:
        return any(row.unsettled for row in self.rows)

    @property
    def on_front(self) -> bool:
        return any(row.labels.get(PARETO) for row in self.rows)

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
        text, interval = metric.describe(self.mean(metric.name)), self.interval(metric.name)
        return f"{text} ± {metric.describe(interval)}" if interval else text


def design_axes(study: Study) -> list[str]:
    """A sweep of seeds alone has one design, and no axis."""
    return [axis for axis in study.axes if axis != SEED]


def designs_of(rows: Sequence[Row], study: Study) -> list[Design]:
    axes = design_axes(study)
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(as_word(row.labels[axis]) for axis in axes)].append(row)
    return [Design(dict(zip(axes, key, strict=True)), each) for key, each in groups.items()]


def mark_front(designs: Sequence[Design], metrics: Sequence[Metric]) -> None:
    """By the means over seeds. A design that lacks a metric or misses the target is not on it."""
    costs = {}
    for design in designs:
        means = [design.mean(metric.name) for metric in metrics]
        if None not in means and (design.meets_target or TARGET not in design.rows[0].labels):
            signs = (-1 if metric.more_is_better else 1 for metric in metrics)
            costs[design] = tuple(
                sign * (mean or 0) for sign, mean in zip(signs, means, strict=True)
            )
    ranked = list(costs)
    front = {ranked[place] for place in pareto_front(list(costs.values()))}
    for design in designs:
        for row in design.rows:
            row.labels[PARETO] = design in front and row.ok


def smallest_meeting_target(designs: Sequence[Design]) -> list[Design]:
    """Those with the fewest dies, then the fewest channels, then the least raw capacity."""
    sizes = {
        design: tuple(design.mean(name) or 0 for name in ("dies", "channels", "raw_capacity"))
        for design in designs
        if design.meets_target
    }
    least = min(sizes.values(), default=None)
    return [design for design, size in sizes.items() if size == least]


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
