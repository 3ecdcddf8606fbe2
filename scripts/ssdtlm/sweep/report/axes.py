"""How a sweep's axes go onto a chart's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from ssdtlm.sweep.designs import Design, design_axes
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.quantities import base_unit, magnitude, split
from ssdtlm.sweep.summary import short_names
from ssdtlm.sweep.sweep import Sweep

Json = dict[str, Any]

MOST_TICKS = 16
MOST_VALUE_TICKS = 7
MOST_LOG_TICKS = 12
WIDE_RANGE = 30
NARROW_RANGE = 0.1
WIDE_AXIS = 8


@dataclass(frozen=True)
class Axis:
    """One dimension of the grid: an axis, with those that are zipped to it."""

    keys: tuple[str, ...]
    labels: tuple[str, ...]  # Of the first key.
    places: dict[str, float] | None  # If they are numbers.

    @property
    def key(self) -> str:
        return self.keys[0]

    def place_of(self, design: Design) -> float | str:
        return self.places[design.labels[self.key]] if self.places else self.label_of(design)

    def label_of(self, design: Design) -> str:
        return " / ".join(design.labels[key] for key in self.keys)

    def layout(self) -> Json:
        title = {"text": " / ".join(self.keys)}
        if not self.places:
            return {"title": title, "type": "category", "categoryarray": self.labels}
        places = sorted(self.places.values())
        # Values that grow by a factor crowd at the start of a linear axis.
        crowded = median(places) < 0.45 * (places[0] + places[-1])
        is_log = places[0] > 0 and places[-1] >= WIDE_AXIS * places[0] and crowded
        ticks = sorted(self.places, key=self.places.__getitem__)[:: len(places) // MOST_TICKS + 1]
        units = (base_unit(parts[1]) for parts in map(split, ticks) if parts)
        return {
            "title": title,
            "unit": max(units, default=""),
            "type": "log" if is_log else "linear",
            "tickvals": [self.places[label] for label in ticks],
            "ticktext": ticks,
        }


def axes_of(sweep: Sweep) -> list[Axis]:
    """Those that take more than one value."""
    keys = design_axes(sweep.study)
    zipped = {key: group for group in sweep.study.zips for key in group}
    axes = []
    for group in dict.fromkeys(
        tuple(k for k in zipped.get(key, (key,)) if k in keys) for key in keys
    ):
        steps = dict.fromkeys(
            tuple(design.labels[key] for key in group) for design in sweep.designs
        )
        numbers = {step[0]: magnitude(step[0]) for step in steps}
        places = {label: float(value) for label, value in numbers.items() if value is not None}
        if len(steps) > 1:
            labels = tuple(" / ".join(step) for step in steps)
            axes.append(Axis(group, labels, places if len(places) == len(steps) else None))
    return axes


def grouped(designs: Iterable[Design], axes: Sequence[Axis]) -> dict[str, list[Design]]:
    """The designs that agree in these axes, under a name for that."""
    names = short_names([key for axis in axes for key in axis.keys])
    groups: dict[str, list[Design]] = defaultdict(list)
    for design in designs:
        groups[", ".join(f"{name} {design.labels[key]}" for key, name in names.items())].append(
            design
        )
    return groups


def titled(title: str, facet: str) -> str:
    return f"{title}: {facet}" if facet else title


def round_ticks(low: float, high: float, is_log: bool, is_size: bool) -> list[float]:
    """Round in binary for sizes, and in decimal otherwise."""
    base, factors = (2, (1,)) if is_size else (10, (1, 2, 5))
    first = low if is_log else (high - low) / MOST_VALUE_TICKS
    powers = range(math.floor(math.log(first, base)), math.ceil(math.log(high, base)) + 1)
    steps = [factor * float(base) ** power for power in powers for factor in factors]
    if not is_log:
        step = next(step for step in steps if step >= first)
        return [(low // step + count) * step for count in range(2 * MOST_VALUE_TICKS)]
    return steps[:: len(factors) * (1 + len(powers) // 8)] if len(steps) > MOST_LOG_TICKS else steps


def metric_layout(
    metric: Metric, designs: Iterable[Design], *, from_zero: bool = True, also: float | None = None
) -> Json:
    """Logarithmic if the values lie far apart. Close ones start at zero, or ticks would repeat."""
    figures = (also, *(design.figure(metric) for design in designs))
    values = [figure for figure in figures if figure is not None]
    low, high = min(values, default=0), max(values, default=0)
    is_log = low > 0 and high > WIDE_RANGE * low
    from_zero = not is_log and (from_zero or high - low <= NARROW_RANGE * high)
    layout: Json = {"type": "log" if is_log else "linear"}
    if from_zero:
        layout["rangemode"] = "tozero"
    if low >= 0 and high > 0:
        is_size = metric.base_unit == "B"
        ticks = round_ticks(0 if from_zero else low, high, is_log, is_size)
        texts = [re.sub(r"\.0+\b|(\.\d*[1-9])0+\b", r"\1", metric.describe(t)) for t in ticks]
        layout |= {"tickvals": ticks, "ticktext": texts, "unit": metric.base_unit}
        return {"title": {"text": metric.heading}, **layout}
    return {"title": {"text": metric.data_heading}, **layout}
