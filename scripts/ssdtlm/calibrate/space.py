"""The plausible drives: which settings are fitted, within what, and what is assumed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from ssdtlm.calibrate.cells import CELLS, Range
from ssdtlm.calibrate.closed_forms import (
    FLASH_RATIO,
    HAS_SLC,
    IS_SATA,
    READ_SPREAD,
    link_rate,
    page_times,
)
from ssdtlm.calibrate.measurements import Datasheet
from ssdtlm.errors import InputError
from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.quantities import magnitude

Choice = str | int
Shape = tuple[tuple[str, Choice], ...]  # The value of each setting of CHOICES.

CHIPS, DIES, PLANES = (
    "geometry.chips_per_channel",
    "geometry.dies_per_chip",
    "geometry.planes_per_die",
)
GROUP, BLOCKS, PAGES = (
    "nand.planes_per_group",
    "geometry.blocks_per_plane",
    "geometry.pages_per_block",
)
WIDTH = "ftl.superblock_dies"
PER_CHANNEL: Mapping[Choice, float] = {1: 0, 2: 0, 3: 1.5, 4: 0, 6: 1.5, 8: 0, 12: 1.5, 16: 0.5}

# The values of each, with how unusual they are: the negative logarithm of their odds.
CHOICES: Mapping[str, Mapping[Choice, float]] = {
    "geometry.channels": {8: 0, 4: 0.7, 16: 1, 2: 2.5},
    CHIPS: PER_CHANNEL,
    PLANES: {4: 0, 2: 0.7, 6: 1.5, 1: 3},
    GROUP: {1: 0, 2: 0.2, 4: 0.7},
    "slc.cache": {"off": 0, "on": 1.5},
    "flash.cache_program": {True: 0, False: 0.3},
    "ftl.parity_stripe": {32: 0, "off": 0.1, 16: 0.5},
    "host.interface": {"nvme": 0, "sata": 1},
    "pcie.generation": {4: 0, 3: 0.5, 5: 0.7},
    "controller.cores": {4: 0, 8: 0.5, 16: 1.5},
}
# With their units. The cell type adds the array times.
RANGES: Mapping[str, tuple[Range, str]] = {
    READ_SPREAD: (Range(1, 1.25, 2.2, 1.25), ""),
    "nand.slc.t_program": (Range(60, 150, 260, 1.35), "us"),
    "nand.t_suspend": (Range(10, 50, 250, 1.8), "us"),
    "bus.rate": (Range(200, 1400, 3200, 1.5), "MT/s"),
    "controller.frequency": (Range(100, 1000, 2000, 1.4), "MHz"),
    "cycles.flash_op": (Range(100, 300, 5000, 2.5), ""),
    "cycles.buffer_write_out": (Range(30, 60, 2000, 3), ""),
    "controller.interconnect_latency": (Range(0.03, 0.5, 12, 6), "us"),
    "host.link_latency": (Range(0.15, 0.5, 8, 2.5), "us"),
    "sata.frame_overhead": (Range(64, 400, 1200, 2), "B"),
    "pcie.packet_overhead": (Range(20, 26, 64, 1.35), "B"),
}
# On a drive with zones. Their pointers are kept in order, and so perhaps by a single core.
ZONE_RANGES: Mapping[str, tuple[Range, str]] = {
    "cycles.zone_write": (Range(50, 200, 20_000, 6), ""),
    "cycles.zone_append": (Range(50, 200, 20_000, 6), ""),
    "cycles.zone_reset": (Range(2000, 20_000, 2e7, 10), ""),
    "cycles.zone_reset_unit": (Range(1, 4, 1000, 6), ""),
}
ZONE_CORES: Mapping[Choice, float] = {4: 0, 2: 0.5, 1: 1, 8: 0.5}
# What a known setting leaves no room for.
DECIDED_BY = {
    READ_SPREAD: ("nand.t_read",),
    FLASH_RATIO: (BLOCKS, "ftl.spare_factor"),
    "slc.cache": ("slc.fixed", "slc.borrowed"),
    "host.interface": ("pcie.generation", "pcie.lanes", "sata.generation"),
}
USUAL_SLC_CACHE = {"slc.fixed": 0.006, "slc.borrowed": 0.1}
CONSUMER_FLASH = 1.19  # Times the capacity: between drives of 1000 and of 960 GB.
LEAST_SPARE, MOST_FLASH = 0.04, 3.0
# A controller's channels are built to feed its link, with spare bytes and commands on top.
BUS_OVER_LINK, SLOWEST_BUS, FASTEST_BUS = 1.5, 400, 2400
LEAST_BLOCKS, WORD_LINES = 500, (512, 256, 128, 64, 32, 16, 8)
SHRINKABLE = 32  # Word lines, of which a block has a multiple if a reclaim unit decides its size.
USUAL_DIE_PER_BIT, DIE_SCATTER = 25 * 2**30, 2.0  # 600 Gbit of TLC.


def numbers_of(settings: Settings) -> dict[str, float]:
    """As the closed forms take them. The times of page types become their mean."""
    numbers = {}
    for key, value in settings.items():
        items = value if isinstance(value, list) and value else [value]
        values = [
            1e12 if item == "unlimited" else float(magnitude(item) or item is True)
            for item in items
        ]
        numbers[key] = fmean(values)
        if key == "nand.t_read":
            numbers[READ_SPREAD] = max(values) / max(min(values), 1e-6)
    if "host.interface" in settings:
        numbers[IS_SATA] = settings["host.interface"] == "sata"
    if "slc.cache" in settings:
        numbers[HAS_SLC] = settings["slc.cache"] == "on"
    return numbers


def usual_flash_ratio(capacity: int) -> float:
    """Dies hold a little more than a power of two, and there are 2^n or 3 × 2^n of them."""
    least = 1.02 * capacity
    nominal = min(k * 2 ** math.ceil(math.log2(least / k)) for k in (1, 1.5))
    return float(1.06 * nominal / capacity)


def rounded(value: float, unit: str) -> float:
    """To what a user would write, and finer than any tolerance."""
    return round(value) if unit == "B" else float(f"{value:.3g}")


def as_setting(value: float, unit: str) -> str | int:
    return f"{value:g}{unit}" if unit else round(value)


@dataclass(frozen=True)
class Drive:
    shape: Shape
    values: Mapping[str, float]


class Family:
    """The drives of one shape."""

    def __init__(self, space: "Space", shape: Shape) -> None:
        self.shape, self._space = shape, space
        sheet, cell = space.sheet, space.cell
        fixed = self._fixed = {**space.assumed, **dict(shape), **sheet.known}
        if not sheet.known.keys().isdisjoint(USUAL_SLC_CACHE):
            fixed.setdefault("slc.cache", "on")
        elif fixed["slc.cache"] == "on":
            fixed |= USUAL_SLC_CACHE
        numbers = space.defaults | numbers_of(fixed)
        self._dies = numbers["geometry.channels"] * numbers[CHIPS] * numbers[DIES]
        row = self._dies * numbers[PLANES] * cell.bits * numbers["geometry.page_size"]
        fixed.setdefault(PAGES, cell.bits * self._word_lines(row, numbers))
        # Four word lines of each plane are in flight, and as much again waits.
        fixed.setdefault("buffer.size", f"{round(8 * row / 1024)}KiB")
        if numbers["pcie.generation"] > 4:  # noqa: PLR2004
            fixed.setdefault("dram.rate", "51.2GB/s")
        numbers = self._numbers = space.defaults | numbers_of(fixed)
        self._superblock = row / cell.bits * numbers[PAGES] / sheet.capacity  # In capacities.

        stripe = numbers["ftl.parity_stripe"]
        least = 1 + LEAST_SPARE + numbers[HAS_SLC] * cell.bits * numbers["slc.fixed"]
        least = (least + 6 * self._superblock) / (1 - 1 / stripe if stripe else 1)
        self.ranges = dict(space.ranges)
        if FLASH_RATIO in self.ranges:
            usual = max(space.usual_flash, least * 1.01)
            self.ranges[FLASH_RATIO] = Range(least, usual, MOST_FLASH, 1.15)
            flash = usual
        elif BLOCKS in sheet.known:
            flash = numbers[FLASH_RATIO] = numbers[BLOCKS] * self._superblock
        else:
            flash = numbers[FLASH_RATIO] = 1 / (1 - numbers["ftl.spare_factor"])
        if "bus.rate" in self.ranges:
            feeds_link = BUS_OVER_LINK * link_rate(numbers) / numbers["geometry.channels"]
            usual = min(max(feeds_link, SLOWEST_BUS), FASTEST_BUS)
            self.ranges["bus.rate"] = replace(self.ranges["bus.rate"], usual=usual)
        if not numbers[HAS_SLC]:
            self.ranges.pop("nand.slc.t_program", None)
        self.ranges.pop("pcie.packet_overhead" if numbers[IS_SATA] else "sata.frame_overhead", None)

        self.is_possible = (
            least - LEAST_SPARE / 2
            < flash
            < (MOST_FLASH if FLASH_RATIO in self.ranges else math.inf)
            and numbers[PLANES] % numbers[GROUP] == 0
            and (not stripe or self._dies * numbers[PLANES] % stripe == 0)
            and (not numbers[HAS_SLC] or cell.bits > 1)
        )
        die = flash * sheet.capacity / self._dies / cell.bits / USUAL_DIE_PER_BIT
        self.oddness = math.hypot(2, math.log(die, DIE_SCATTER)) * 2 - 4
        self.oddness += sum(space.choices[key][value] for key, value in shape)

    def _word_lines(self, row: float, numbers: Mapping[str, float]) -> int:
        """Of a block, if one of each plane holds `row` bytes."""
        space, stripe = self._space, numbers["ftl.parity_stripe"]
        data = row * (1 - 1 / stripe if stripe else 1) * (numbers[WIDTH] or self._dies) / self._dies
        if zone := numbers["zns.zone_capacity"] or numbers["zns.zone_size"]:
            superblocks = math.ceil(zone / data / WORD_LINES[0])  # A zone takes whole ones.
            return max(WORD_LINES[-1], math.ceil(zone / data / superblocks))
        if space.sheet.reclaim_unit:
            return SHRINKABLE * max(1, round(space.sheet.reclaim_unit / data / SHRINKABLE))
        rows = space.usual_flash * space.sheet.capacity / row
        return next((n for n in WORD_LINES if rows / n >= LEAST_BLOCKS), WORD_LINES[-1])

    def numbers(self, values: Mapping[str, float]) -> dict[str, float]:
        numbers = self._numbers | dict(values)
        numbers[BLOCKS] = numbers[FLASH_RATIO] / self._superblock
        return numbers

    def drive(self, values: Mapping[str, float]) -> Drive:
        """With values that settings can hold."""
        held = {key: rounded(value, self._space.units[key]) for key, value in values.items()}
        if FLASH_RATIO in values:
            held[FLASH_RATIO] = round(values[FLASH_RATIO] / self._superblock) * self._superblock
        return Drive(self.shape, held)

    def settings(self, values: Mapping[str, float]) -> dict[str, Any]:
        numbers, units = self.numbers(values), self._space.units
        own = values.keys() - {FLASH_RATIO, READ_SPREAD}
        settings = {key: as_setting(values[key], units[key]) for key in own} | self._fixed
        if "nand.t_read" in values:
            spread = numbers.get(READ_SPREAD, 1)
            times = page_times(values["nand.t_read"], spread, self._space.cell.slowness)
            settings["nand.t_read"] = [f"{time:.1f}us" for time in times]
        settings[BLOCKS] = round(numbers[BLOCKS])
        settings.pop("ftl.spare_factor", None)
        if self._space.sheet.is_zoned:
            del settings["slc.cache"]
        if numbers[IS_SATA]:
            settings.pop("pcie.generation", None)
        return dict(sorted(settings.items()))


class Space:
    def __init__(self, sheet: Datasheet, defaults: Settings) -> None:
        self.sheet, self.cell = sheet, CELLS[sheet.cell]
        self.defaults = numbers_of(defaults)
        self.usual_flash = usual_flash_ratio(sheet.capacity)
        if int(sheet.known.get("nand.bits_per_cell", self.cell.bits)) != self.cell.bits:
            raise InputError(f"known: nand.bits_per_cell contradicts the cell type {sheet.cell}")
        self.assumed: dict[str, Any] = {
            "ftl.capacity": f"{sheet.capacity}B",
            "nand.bits_per_cell": self.cell.bits,
            "nand.t_erase": self.cell.t_erase,
            "nand.endurance": self.cell.endurance,
            "geometry.page_size": "16KiB",
            DIES: 1,
            "controller.command_slots": 1024,
        }
        if "sata.generation" in sheet.known:
            self.assumed["host.interface"] = "sata"
        ranges = {
            FLASH_RATIO: (Range(1, self.usual_flash, MOST_FLASH, 1), ""),
            "nand.t_read": (self.cell.t_read, "us"),
            "nand.t_program": (self.cell.t_program, "us"),
            **RANGES,
        }
        if sheet.is_zoned:
            ranges |= ZONE_RANGES
            del ranges["cycles.buffer_write_out"]
        if self.cell.bits == 1:
            del ranges[READ_SPREAD]
        self.ranges = {key: span for key, (span, _) in ranges.items() if self._is_open(key)}
        self.units = {key: unit for key, (_, unit) in ranges.items()}
        choices = {**CHOICES, DIES: PER_CHANNEL} if CHIPS in sheet.known else CHOICES
        if self.cell.bits > 2 and self.usual_flash < CONSUMER_FLASH:  # noqa: PLR2004
            choices = {**choices, "slc.cache": {"on": 0, "off": 1.5}}
        if sheet.is_zoned:
            choices = {**choices, "controller.cores": ZONE_CORES}
        if sheet.is_zoned or sheet.known.get("fdp.handles"):  # A cache would mix what is placed.
            self.assumed["slc.cache"] = "off"
        self.choices = {key: values for key, values in choices.items() if self._is_open(key)}
        if "slc.cache" in self.assumed:
            self.choices.pop("slc.cache", None)
        self._families: dict[Shape, Family] = {}

    def _is_open(self, key: str) -> bool:
        return self.sheet.known.keys().isdisjoint((key, *DECIDED_BY.get(key, ())))

    def family(self, shape: Shape) -> Family:
        if shape not in self._families:
            self._families[shape] = Family(self, shape)
        return self._families[shape]

    def settings(self, drive: Drive) -> dict[str, Any]:
        return self.family(drive.shape).settings(drive.values)
