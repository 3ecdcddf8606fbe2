"""A measurement made ready to simulate: its traffic, the drive's state, and the length of a run."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ssdtlm.calibrate.closed_forms import IS_AGED, UNIT
from ssdtlm.calibrate.measurements import Measurement, Traffic, ZoneCommands, quantile_of
from ssdtlm.calibrate.space import numbers_of
from ssdtlm.errors import InputError
from ssdtlm.files import write_atomically
from ssdtlm.outputs import check_outputs
from ssdtlm.sweep.drive import DIES, product, whole
from ssdtlm.sweep.points import Point, Settings
from ssdtlm.sweep.quantities import magnitude
from ssdtlm.sweep.simulator import Simulator

# What `geometry.shrink` is to leave of a block, so that a short run collects several victims, or
# fills the SLC cache, or can be aged by its own load.
WORD_LINES_FOR_VICTIMS, WORD_LINES_FOR_CACHE, WORD_LINES_FOR_AGEING = 64, 16, 8
# Write amplification follows from the blocks of a plane and the spare, so a few dies show it.
DIES_FOR_AMPLIFICATION = 8
IDLE_SECONDS = 100  # Before each zone command.
REQUEST_SIZE = "workload.request_size"
OWN_LENGTH = ("workload.requests", "workload.duration")
OF_THE_WHOLE_DRIVE = (
    "geometry.",
    "ftl.",
    "buffer.",
    "workload.span",
    "workload.offset",
    *OWN_LENGTH,
)
UNEVEN_REQUESTS = (
    "workload.sizes",
    "workload.write_sizes",
    "workload.alignment",
    "workload.misalignment",
    "workload.across_fraction",
)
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
        appends=settings["workload.zone_append"],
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
    def __init__(
        self,
        measurement: Measurement,
        simulator: Simulator,
        capacity: int,
        *,
        is_zoned: bool = False,
    ) -> None:
        """Raises InputError for a bad setting."""
        self.measurement, self._capacity, self._defaults = measurement, capacity, simulator.defaults
        self._given = dict(measurement.load)
        simulator.check_keys(self._given)
        settings = dict(simulator.settings_of(Point(settings=self._given)))
        self.is_described = not any(settings[key] for key in OWN_LOADS)
        self._has_length = not self.is_described or any(key in self._given for key in OWN_LENGTH)
        self.mode = str(settings["precondition.mode"])
        is_aligned = not any(key in self._given for key in UNEVEN_REQUESTS)
        self._alignment = whole(settings, REQUEST_SIZE) if is_aligned else UNIT
        if is_zoned and self.mode in ("steady", "workload"):  # Zones leave no garbage.
            self.mode = settings["precondition.mode"] = "full"
        if zone := measurement.zone:
            if not is_zoned or self._has_length:
                raise InputError(
                    "zone: it is a whole load, and needs zns.namespaces among the known settings"
                )
            self.traffic = Traffic(UNIT, read_share=0, random=False, depth=1, zone=zone)
            self.mode = "footprint" if zone.written else "none"
        elif measurement.fio:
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
        drive = self._as_run(drive)
        length, traffic = self._length(drive, 1), self._traffic_on(drive)
        each = 1 - (1 - WORK_OF_READ) * traffic.read_share
        each += WORK_OF_FURTHER_UNIT * (traffic.size / UNIT - 1)
        return (length.warm_up + length.measured) * each + length.aged_slots * WORK_OF_AGEING_A_SLOT

    def point(self, drive: Settings, seed: int, out: Path, stretch: float = 1) -> Point:
        """`stretch` makes the run so many times as long."""
        drive = self._as_run(drive)
        settings: dict[str, Any] = {**drive, "seed": seed, "precondition.mode": self.mode}
        length = self._length(drive, stretch)
        if length.shrink > 1:
            settings["geometry.shrink"] = length.shrink
        if zone := self.measurement.zone:
            settings["trace.file"] = keep_load(out, ".csv", "".join(trace_of(zone)))
        elif fio := self.measurement.fio:
            ramp, run = (n * length.shrink / fio.iops for n in (length.warm_up, length.measured))
            times = f"ramp_time={math.ceil(1e3 * ramp)}ms\nruntime={math.ceil(1e3 * run)}ms\n"
            settings["fio.file"] = keep_load(
                out, ".fio", f"[global]\ntime_based=1\n{times}{fio.sections}"
            )
        elif not self._has_length:
            warm_up = int(magnitude(self._given.get("warmup.requests")) or length.warm_up)
            settings |= {"warmup.requests": warm_up, "workload.requests": warm_up + length.measured}
        given = {key: value for key, value in self._given.items() if key != "precondition.mode"}
        if REQUEST_SIZE in drive:
            given[REQUEST_SIZE] = drive[REQUEST_SIZE]
        return Point(settings=settings | given)

    def _traffic_on(self, drive: Settings) -> Traffic:
        if REQUEST_SIZE in drive:
            return replace(self.traffic, size=whole(drive, REQUEST_SIZE))
        return self.traffic

    def _as_run(self, drive: Settings) -> Settings:
        """To age all dies of a large drive by the load's own writes takes minutes."""
        fields = {figure.field for figure in self.measurement.figures}
        names_places = any(key.startswith(OF_THE_WHOLE_DRIVE) for key in self._given)
        is_narrow = self.mode == "workload" and self.is_described and not self.measurement.fio
        if is_narrow and fields == {"write_amplification"} and not names_places:
            return {**drive, **slice_of({**self._defaults, **drive}, self._alignment)}
        return drive

    def _length(self, drive: Settings, stretch: float) -> Length:
        traffic, settings = self._traffic_on(drive), {**self._defaults, **drive, **self._given}
        capacity = int(magnitude(settings["ftl.capacity"]) or self._capacity)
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
                written = settings["precondition.fill"] * capacity / shrink
                warm_up += written  # Ageing ends in the middle of one.
        if must_fill_cache:
            warm_up += 3 * settings["slc.fixed"] * capacity / shrink
        elif not self.numbers[IS_AGED]:  # GC is not to begin, nor the SLC cache to fill.
            cached = settings["slc.cache"] == "on" and self.mode == "full"
            room = settings["slc.fixed"] / 2 if cached else 0.02
            written = min(written, max(room * capacity, 20 * row))
        each = max(traffic.size, UNIT) * max(1 - traffic.read_share, 0.25)
        return replace(
            length,
            warm_up=max(length.warm_up, round(warm_up / each)),
            measured=max(length.measured if traffic.read_share else 100, round(written / each)),
            shrink=shrink,
            aged_slots=aged_slots,
        )


def slice_of(drive: Settings, alignment: int) -> dict[str, Any]:
    """The changes that leave a few dies, with their share of the capacity and of the buffer.

    Requests of whole pages amplify alike under any mapping unit, and a page is the quickest. They
    become single pages, since a shrunk superblock with few requests gives GC too good a choice.
    """
    dies, stripe = product(drive, DIES), int(magnitude(drive["ftl.parity_stripe"]) or 0)
    kept = max(DIES_FOR_AMPLIFICATION, stripe)
    sizes = {key: magnitude(drive[key]) for key in ("ftl.capacity", "buffer.size")}
    is_alike = drive["ftl.scheme"] == "page" and drive["ftl.superblock_dies"] == "auto"
    if kept >= dies or not is_alike or drive["ftl.parity_stripe"] == "auto":
        return {}
    shares = {key: f"{size * kept // dies}B" for key, size in sizes.items() if size}
    if alignment % whole(drive, "geometry.page_size") == 0:
        shares["ftl.mapping_unit"] = drive["geometry.page_size"]
        if alignment > UNIT:  # Otherwise their sizes may differ.
            shares[REQUEST_SIZE] = drive["geometry.page_size"]
    return dict(zip(DIES, (kept, 1, 1), strict=True)) | shares


def trace_of(zone: ZoneCommands) -> Iterator[str]:
    """Preconditioning fills the zone up to the first write of a trace."""
    yield "time_s,op,offset,size\n"
    if zone.written:
        yield f"0,write,{zone.written - UNIT},{UNIT}\n"
    for place, action in enumerate(zone.actions, 1):
        yield f"{place * IDLE_SECONDS},{action},0,0\n"


def keep_load(out: Path, suffix: str, text: str) -> str:
    """The name of a job file or trace follows from its text, so that it replaces no other."""
    name = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    path = out / "jobs" / f"{name}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    check_outputs({path: lambda start: start.startswith(text[:20])})
    write_atomically(path, text)
    return str(path)
