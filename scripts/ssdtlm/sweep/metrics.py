"""The figures that a sweep plots and ranks by, under short names."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ssdtlm.errors import InputError
from ssdtlm.sweep.cost import PARTS, TOTAL
from ssdtlm.sweep.quantities import BITS
from ssdtlm.units import duration, fitting_unit, number, percent, size

ENERGY_UNITS = (("µJ", 1.0), ("mJ", 1e3), ("J", 1e6))
DIE_UNITS = tuple((name, float(scale)) for name, scale in BITS.items())
MARGIN = "margin."
SENSES = {"min": False, "max": True}


def whole_or_number(value: float | None) -> str:
    return number(int(value) if value is not None and value == int(value) else value)


def energy(microjoules: float | None) -> str:
    if not microjoules:
        return number(microjoules)
    name, scale = fitting_unit(microjoules, ENERGY_UNITS)
    return f"{number(microjoules / scale)} {name}"


def bits(count: float | None) -> str:
    """The size of a die, to three digits: a 1 Tbit die has a few blocks more."""
    if not count:
        return number(count)
    name, scale = fitting_unit(count, DIE_UNITS)
    return f"{whole_or_number(float(f'{count / scale:.3g}'))} {name}"


def under(title: str, load: str) -> str:
    return f"{title} under {load}" if load else title


BASE_UNITS: Mapping[object, str] = {duration: "µs", size: "B", bits: "B", energy: "µJ"}


@dataclass(frozen=True)
class Metric:
    field: str
    title: str
    unit: str = ""  # Unless `describe` gives one.
    more_is_better: bool | None = False
    describe: Callable[[float | None], str] = whole_or_number
    name: str = ""  # As the user calls it.
    base_unit: str = ""  # Of the bare figure, where `describe` chooses a unit.
    load: str = ""  # Without one, a design has the figure of its worst load.

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def data_heading(self) -> str:
        return f"{self.title} ({self.base_unit})" if self.base_unit else self.heading

    @property
    def is_of_drive(self) -> bool:
        """Then it is the same under every load."""
        return self.field.startswith(("drive.", "cost.", "ram_bytes"))

    def under(self, load: str) -> "Metric":
        return replace(self, load=load, title=under(self.title, load)) if load else self


METRICS: Mapping[str, Metric] = {
    "throughput": Metric("throughput.mb_per_s", "Throughput", "MB/s", True),
    "iops": Metric("throughput.iops", "IOPS", "", True),
    "latency": Metric("latency_us.all.mean", "Mean latency", describe=duration),
    "p99": Metric("latency_us.all.p99", "p99 latency", describe=duration),
    "read_p99": Metric("latency_us.read.p99", "Read p99", describe=duration),
    "write_p99": Metric("latency_us.write.p99", "Write p99", describe=duration),
    "write_amplification": Metric("write_amplification", "Write amplification"),
    "energy": Metric("energy_uj.total", "Energy", describe=energy),
    "power": Metric("power_w.total", "Power", "W"),
    "cost": Metric(TOTAL, "Cost", "assumed", describe=number),
    "ram": Metric("ram_bytes", "RAM", describe=size),
    "channels": Metric("drive.channels", "Channels"),
    "dies": Metric("drive.dies", "Dies"),
    "dies_per_channel": Metric("drive.dies_per_channel", "Dies a channel"),
    "capacity": Metric("drive.capacity_bytes", "Capacity", "", True, size),
    "raw_capacity": Metric("drive.raw_bytes", "Raw capacity", describe=size),
    "die_size": Metric("drive.die_bytes", "Die size", describe=bits),
    "spare": Metric("drive.spare_factor", "Spare", describe=percent),
}
BY_FIELD = {metric.field: metric for metric in METRICS.values()} | {
    f"cost.{name}": Metric(f"cost.{name}", f"Cost of {part.title}", "assumed")
    for name, part in PARTS.items()
}


def margin_in(figure: Metric, name: str) -> Metric:
    def signed(margin: float | None) -> str:
        if not margin:
            return figure.describe(margin)
        return f"{'+' if margin > 0 else '-'}{figure.describe(abs(margin))}"

    return Metric(name, f"{figure.title} margin", figure.unit, True, signed, name, figure.base_unit)


def metric_of(name: str) -> Metric:
    """By a short name, or that of any column."""
    if name.startswith(MARGIN):
        return margin_in(metric_of(name.removeprefix(MARGIN)), name)
    if name in METRICS or name in BY_FIELD:
        metric = METRICS.get(name) or BY_FIELD[name]
    elif re.fullmatch(r"((flows|phases)\.\d+\.)*\w+_us\.[\w.]+", name):
        metric = Metric(name, name, describe=duration)
    else:
        is_size = re.fullmatch(r"[\w.]+_bytes", name)
        metric = Metric(name, name, "", None, size if is_size else whole_or_number)
    return replace(metric, name=name, base_unit=BASE_UNITS.get(metric.describe, ""))


def metric_named(text: str) -> Metric:
    """A name, with an optional `min:` or `max:` before it and `@LOAD` after it."""
    sense, _, rest = text.rpartition(":")
    if sense and sense not in SENSES:
        raise InputError(f"'{text}' begins with neither min: nor max:")
    name, _, load = rest.partition("@")
    metric = metric_of(name).under(load)
    return replace(metric, more_is_better=SENSES[sense]) if sense else metric
