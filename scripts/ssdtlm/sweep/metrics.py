"""The figures that a sweep plots and ranks by, under short names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ssdtlm.errors import InputError
from ssdtlm.units import duration, fitting_unit, number, size

ENERGY_UNITS = (("µJ", 1.0), ("mJ", 1e3), ("J", 1e6))
SENSES = {"min": False, "max": True}


def whole_or_number(value: float | None) -> str:
    return number(int(value) if value is not None and value == int(value) else value)


def energy(microjoules: float | None) -> str:
    if not microjoules:
        return number(microjoules)
    name, scale = fitting_unit(microjoules, ENERGY_UNITS)
    return f"{number(microjoules / scale)} {name}"


@dataclass(frozen=True)
class Metric:
    field: str
    title: str
    unit: str = ""  # Unless `describe` gives one.
    more_is_better: bool | None = False
    describe: Callable[[float | None], str] = whole_or_number
    name: str = ""  # As the user calls it.

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


METRICS: Mapping[str, Metric] = {
    "throughput": Metric("throughput.mb_per_s", "Throughput", "MB/s", True),
    "iops": Metric("throughput.iops", "IOPS", "", True),
    "latency": Metric("latency_us.all.mean", "Mean latency", describe=duration),
    "p99": Metric("latency_us.all.p99", "p99 latency", describe=duration),
    "write_amplification": Metric("write_amplification", "Write amplification"),
    "energy": Metric("energy_uj.total", "Energy", describe=energy),
    "ram": Metric("ram_bytes", "RAM", describe=size),
    "channels": Metric("drive.channels", "Channels"),
    "dies": Metric("drive.dies", "Dies"),
    "dies_per_channel": Metric("drive.dies_per_channel", "Dies a channel"),
    "capacity": Metric("drive.capacity_bytes", "Capacity", "", True, size),
    "raw_capacity": Metric("drive.raw_bytes", "Raw capacity", describe=size),
}


def metric_named(text: str) -> Metric:
    """A short name, or the name of any column, after an optional `min:` or `max:`."""
    sense, _, name = text.rpartition(":")
    if sense and sense not in SENSES:
        raise InputError(f"'{text}' begins with neither min: nor max:")
    by_field = {metric.field: metric for metric in METRICS.values()}
    metric = METRICS.get(name) or by_field.get(name)
    if not metric and name.startswith(("latency_us.", "stages_us.")):
        metric = Metric(name, name, describe=duration)
    metric = replace(metric or Metric(name, name, more_is_better=None), name=name)
    return replace(metric, more_is_better=SENSES[sense]) if sense else metric
