"""What is known of a real drive."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ssdtlm.sweep.points import Settings

LATENCY = re.compile(r"latency_us\.(all|read|write)\.(mean|p\d+(?:_\d+)?)")
ZONE_ACTIONS = ("open", "close", "finish", "reset")


def quantile_of(result_field: str) -> float | None:
    """0.999 for `latency_us.read.p99_9`, and None for what is no percentile."""
    match = LATENCY.fullmatch(result_field)
    return float(match[2][1:].replace("_", ".")) / 100 if match and match[2] != "mean" else None


def usual_tolerance(result_field: str) -> float:
    """About what separates two runs, of a drive or of the model."""
    if result_field.startswith("throughput.") or result_field == "write_amplification":
        return 0.01
    if result_field.endswith(".mean"):
        return 0.02
    return 0.05 if (quantile_of(result_field) or 1) <= 0.99 else 0.15  # noqa: PLR2004


@dataclass(frozen=True)
class Figure:
    field: str  # Of results.json.
    measured: float | None
    fitted: bool
    tolerance: float


@dataclass(frozen=True)
class ZoneCommands:
    """On an idle drive, one after another, for a zone that holds so many bytes."""

    written: int
    actions: tuple[str, ...]


@dataclass(frozen=True)
class Traffic:
    """A load as the closed forms see it."""

    size: float  # Bytes.
    read_share: float
    random: bool
    depth: float
    rate: float | None = None  # Requests a second, in an open loop.
    random_map: bool = False
    threads: int = 1
    appends: bool = False
    zone: ZoneCommands | None = None


@dataclass(frozen=True)
class FioJobs:
    """Jobs that ran at the same time."""

    sections: str  # Of a job file, without their lengths.
    iops: float
    traffic: Traffic


@dataclass(frozen=True)
class Measurement:
    name: str
    load: Settings
    figures: tuple[Figure, ...]
    fio: FioJobs | None = None
    zone: ZoneCommands | None = None

    @property
    def fitted(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.fitted]


@dataclass(frozen=True)
class Datasheet:
    name: str
    capacity: int
    cell: str
    known: Settings
    measurements: tuple[Measurement, ...]
    source: str = ""
    files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = field(default=())
    reclaim_unit: int = 0  # Bytes, or zero if they are not known.

    @property
    def is_zoned(self) -> bool:
        """Whether all its namespaces are."""
        return bool(self.known.get("zns.namespaces") == self.known.get("nvme.namespaces", 1))
