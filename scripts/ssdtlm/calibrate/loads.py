"""A measurement made ready to simulate: its traffic, the drive's state, and the length of a run."""

import hashlib
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ssdtlm.calibrate.closed_forms import IS_AGED, UNIT
from ssdtlm.calibrate.measurements import Measurement, Traffic, quantile_of
from ssdtlm.calibrate.space import numbers_of
from ssdtlm.files import write_atomically
from ssdtlm.outputs import check_outputs
from ssdtlm.sweep.drive import DIES, product, whole
from ssdtlm.sweep.points import Point, Settings
from ssdtlm.sweep.quantities import magnitude
from ssdtlm.sweep.simulator import Simulator

# What `geometry.shrink` is to leave of a block, so that a short run collects several victims, or
# fills the SLC cache, or can be aged by its own load.
WORD_LINES_FOR_VICTIMS, WORD_LINES_FOR_CACHE, WORD_LINES_FOR_AGEING = 64, 16, 8
OWN_LENGTH = ("workload.requests", "workload.duration")
OWN_LOADS = ("trace.file", "fio.file", "flows", "phases")
# CPU time in units of a 4 KiB write with GC. A slot is programmed at least eight times in ageing.
WORK_OF_READ, WORK_OF_FURTHER_UNIT, WORK_OF_AGEING_A_SLOT = 0.5, 0.1, 1.0


def traffic_of(settings: Settings, numbers: dict[str, float]) -> Traffic:
    pattern = settings["workload.pattern"]
    reads = {"read": 1, "write": 0}.get(pattern.removeprefix("rand"))
    return Traffic(
        size=numbers["workload.request_size"],
        read_share=numbers["workload.read_fraction"] if reads is None else reads,
        random=pattern.startswith("rand"),
        depth=numbers["workload.queue_depth"],
        rate=None if settings["workload.arrivals"] == "closed" else numbers["workload.iops"],
        random_map=settings["workload.random_map"],
    )


def settled_mode(settings: Settings, traffic: Traffic, capacity: int) -> str:
    """Endless writes lead from `steady` to a state of their own, unless they are uniform."""
    mode = str(settings["precondition.mode"])
    if mode not in ("steady", "workload") or traffic.read_share == 1:
        return "steady" if mode == "workload" else mode
    filled = settings["precondition.fill"] * capacity
    if (magnitude(settings["workload.span"]) or capacity) < 0.99 * filled:
        return "workload"
    if not traffic.random:
        return "full"  # They leave GC nothing to copy.
    uniform = settings["workload.distribution"] == "uniform" and not traffic.random_map
    return "steady" if uniform else "workload"


@dataclass(frozen=True)
class Length:
    warm_up: int  # Requests.
    measured: int
    shrink: int
    aged_slots: float


class Load:
    def __init__(self, measurement: Measurement, simulator: Simulator, capacity: int) -> None:
        """Raises InputError for a bad setting."""
        self.measurement, self._capacity, self._defaults = measurement, capacity, simulator.defaults
        self._given = dict(measurement.load)
        simulator.check_keys(self._given)
        settings = dict(simulator.settings_of(Point(settings=self._given)))
        self.is_described = not any(settings[key] for key in OWN_LOADS)
        self._has_length = not self.is_described or any(key in self._given for key in OWN_LENGTH)
        self.mode = str(settings["precondition.mode"])
        if measurement.fio:
            self.traffic = measurement.fio.traffic
        else:
            self.traffic = traffic_of(settings, numbers_of(settings))
            if not self._has_length:
                asked, self.mode = self.mode, settled_mode(settings, self.traffic, capacity)
                if self.mode == "full" != asked:  # Sustained writes go past the SLC cache.
                    settings["slc.cache"] = self._given.setdefault("slc.cache", "off")
        if self.mode != "workload":  # The run is then too short for the map to change the state.
            self.traffic = replace(self.traffic, random_map=False)
        self.numbers = numbers_of({key: settings[key] for key in self._given if key in settings})
        self.numbers[IS_AGED] = self.mode in ("steady", "workload")

    @property
    def is_rough(self) -> bool:
        """Whether the closed forms miss how it depends on the settings."""
        fields = (figure.field for figure in self.measurement.fitted)
        tails = self.traffic.depth > 1 and any(map(quantile_of, fields))
        return not self.is_simple or tails

    @property
    def is_simple(self) -> bool:
        """Only reads or only writes, from the generator or from fio's output."""
        return self.is_described and self.traffic.read_share in (0, 1)

    def work(self, drive: Settings) -> float:
        length, traffic = self._length(drive, 1), self.traffic
        each = 1 - (1 - WORK_OF_READ) * traffic.read_share
        each += WORK_OF_FURTHER_UNIT * (traffic.size / UNIT - 1)
        return (length.warm_up + length.measured) * each + length.aged_slots * WORK_OF_AGEING_A_SLOT

    def point(self, drive: Settings, seed: int, out: Path, stretch: float = 1) -> Point:
        """`stretch` makes the run so many times as long."""
        settings: dict[str, Any] = {**drive, "seed": seed, "precondition.mode": self.mode}
        length = self._length(drive, stretch)
        if length.shrink > 1:
            settings["geometry.shrink"] = length.shrink
        if fio := self.measurement.fio:
            ramp, run = (n * length.shrink / fio.iops for n in (length.warm_up, length.measured))
            times = f"ramp_time={math.ceil(1e3 * ramp)}ms\nruntime={math.ceil(1e3 * run)}ms\n"
            settings["fio.file"] = keep_jobs(out, f"[global]\ntime_based=1\n{times}{fio.sections}")
        elif not self._has_length:
            warm_up = int(magnitude(self._given.get("warmup.requests")) or length.warm_up)
            settings |= {"warmup.requests": warm_up, "workload.requests": warm_up + length.measured}
        given = {key: value for key, value in self._given.items() if key != "precondition.mode"}
        return Point(settings=settings | given)

    def _length(self, drive: Settings, stretch: float) -> Length:
        traffic, settings = self.traffic, {**self._defaults, **drive, **self._given}
        tail = max(quantile_of(figure.field) or 0 for figure in self.measurement.figures)
        units = max(1, traffic.size / UNIT)
        measured = (10_000 + 400 * min(traffic.depth, 1024)) / math.sqrt(units)
        measured = max(
            measured, 20 * traffic.depth, min(300 / max(1 - tail, 1e-9), 300_000) / units
        )
        length = Length(round(4 * traffic.depth + 2000 / units), round(stretch * measured), 1, 0)
        if traffic.read_share == 1:
            return length

        bits = whole(settings, "nand.bits_per_cell")
        row = bits * product(settings, (*DIES, "geometry.planes_per_die", "geometry.page_size"))
        word_lines = whole(settings, "geometry.pages_per_block") // bits
        warm_up = 10.0 * row + 2 * float(magnitude(settings["buffer.size"]) or 0)
        written = stretch * min(max(800e6, 60 * row), 250 * row)
        shrink, aged_slots = whole(settings, "geometry.shrink"), 0.0
        must_fill_cache = self.numbers[IS_AGED] and settings["slc.cache"] != "off"
        if self.numbers[IS_AGED] and self.is_described and "geometry.shrink" not in self._given:
            least = word_lines if traffic.read_share else WORD_LINES_FOR_VICTIMS
            least = WORD_LINES_FOR_CACHE if must_fill_cache else least
            least = WORD_LINES_FOR_AGEING if self.mode == "workload" else least
            shrink = max(
                (n for n in range(1, word_lines // least + 1) if word_lines % n == 0), default=1
            )
        if self.mode == "workload":
            aged_slots = (
                row * word_lines * whole(settings, "geometry.blocks_per_plane") / UNIT / shrink
            )
            if traffic.random_map:  # Write amplification rises and falls with each pass.
                written = settings["precondition.fill"] * self._capacity / shrink
                warm_up += written  # Ageing ends in the middle of one.
        if must_fill_cache:
            warm_up += 3 * settings["slc.fixed"] * self._capacity / shrink
        elif not self.numbers[IS_AGED]:  # GC is not to begin, nor the SLC cache to fill.
            cached = settings["slc.cache"] != "off" and self.mode == "full"
            room = settings["slc.fixed"] / 2 if cached else 0.02
            written = min(written, max(room * self._capacity, 20 * row))
        each = max(traffic.size, UNIT) * max(1 - traffic.read_share, 0.25)
        return replace(
            length,
            warm_up=max(length.warm_up, round(warm_up / each)),
            measured=max(length.measured if traffic.read_share else 100, round(written / each)),
            shrink=shrink,
            aged_slots=aged_slots,
        )


def keep_jobs(out: Path, text: str) -> str:
    """The name of a job file follows from its text, so that it replaces no other."""
    path = out / "jobs" / f"{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}.fio"
    path.parent.mkdir(exist_ok=True)
    check_outputs({path: lambda start: start.startswith("[global]\ntime_based=1\n")})
    write_atomically(path, text)
    return str(path)
