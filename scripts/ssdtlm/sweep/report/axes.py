"""How a sweep's axes go onto a chart's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from ssdtlm.report.charts import latency_axis
from ssdtlm.sweep.designs import Design, design_axes
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.quantities import magnitude
from ssdtlm.sweep.summary import short_names
from ssdtlm.sweep.sweep import Sweep
from ssdtlm.units import SIZE_UNITS, duration, fitting_unit, size

Json = dict[str, Any]

MOST_TICKS = 16
WIDE_RANGE = 30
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
        return {
            "title": title,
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


def metric_layout(metric: Metric, designs: Iterable[Design]) -> Json:
    """From zero, or logarithmic if the values lie far apart."""
    values = [mean for design in designs if (mean := design.mean(metric.name)) is not None]
    low, high = min(values, default=0), max(values, default=0)
    is_log = low > 0 and high > WIDE_RANGE * low
    layout: Json = {"type": "log"} if is_log else {"type": "linear", "rangemode": "tozero"}
    if metric.describe is duration and is_log:
        return {"title": {"text": metric.title}, **latency_axis(values)}
    if metric.describe is size and high >= 1:
        unit = fitting_unit(high, SIZE_UNITS)[1]
        top = 2 ** int(high / unit).bit_length() * unit
        ticks = [top / 4**n for n in range(16)] if is_log else [top * n / 8 for n in range(9)]
        labels = {"tickvals": ticks, "ticktext": [size(tick) for tick in ticks]}
        return {"title": {"text": metric.title}, **layout, **labels}
    return {"title": {"text": metric.axis_title}, **layout}
