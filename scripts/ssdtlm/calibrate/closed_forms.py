"""A drive's figures by formula. They give the start, and the slopes between simulations.

Times are in µs and sizes in bytes, so rates are in MB/s. Each part is a queue with a fixed service
time (M/D/1). Programs and read-ahead go on behind a buffer, so they only limit the rate.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from scipy.optimize import brentq
from scipy.special import lambertw

from ssdtlm.calibrate.measurements import LATENCY, Traffic, ZoneCommands, quantile_of

Numbers = Mapping[str, float]  # By setting. A word such as `off` or `auto` is 0.

# The pseudo-settings of a drive and of a load.
READ_SPREAD = "slowest page type / fastest"
FLASH_RATIO = "flash / capacity"
IS_SATA, HAS_SLC, IS_AGED = "is SATA", "has an SLC cache", "is aged"

UNIT = 4096
BUS_COMMANDS = 1.2
FREE_SUPERBLOCKS = 2.5
SHARPNESS = 40  # Of the corner between two limits. A smooth one tells the optimizer what is near.


def page_times(mean: float, spread: float, slowness: tuple[float, ...]) -> list[float]:
    weights = [1 + (spread - 1) * share for share in slowness]
    return [mean * weight / fmean(weights) for weight in weights]


def valid_share(ratio: float, *, random_map: bool) -> float:
    """Of the mean victim, with `ratio` times as much flash in use as there is data."""
    if not random_map:
        return float(-lambertw(-ratio * math.exp(-ratio)).real / ratio)
    # A pass first uses up the spare. From then on GC goes over the data that the pass has yet to
    # overwrite, and copies about that / (2 × spare) for each write.
    copies = max(0, 2 - ratio) ** 2 / (4 * (ratio - 1))
    return copies / (1 + copies)


def link_rate(drive: Numbers) -> float:
    if drive[IS_SATA]:
        return 75 * 2 ** drive["sata.generation"] * 8192 / (8192 + drive["sata.frame_overhead"])
    generation, payload = drive["pcie.generation"], drive["pcie.max_payload"]
    lane = 250 * generation if generation < 3 else 984.6 * 2 ** (generation - 3)  # noqa: PLR2004
    lanes = drive["pcie.lanes"] * (drive["pcie.lane_rate"] or lane)
    return lanes * payload / (payload + drive["pcie.packet_overhead"])


@dataclass
class Queue:
    service: float
    demand: float  # The time of one server that a request takes, on average.


def wait_in(queues: list[Queue], rate: float) -> float:
    total = 0.0
    for queue in queues:
        busy = min(rate * queue.demand, 0.9999)
        total += queue.service * busy / (2 * (1 - busy))
    return total


class ClosedForms:
    def __init__(self, drive: Numbers, traffic: Traffic, slowness: tuple[float, ...]) -> None:
        self._drive, self._traffic, self._slowness = drive, traffic, slowness
        self._dies = (
            drive["geometry.channels"]
            * drive["geometry.chips_per_channel"]
            * drive["geometry.dies_per_chip"]
        )
        self._groups = 1.0  # Of a die's planes, that read independently.
        if drive["flash.plane_reads"]:
            self._groups = max(1, drive["geometry.planes_per_die"] / drive["nand.planes_per_group"])
        self._byte_on_bus = (1 + drive["bus.spare_ratio"]) / drive["bus.rate"]
        self._pages = max(1, traffic.size / drive["geometry.page_size"])
        self._piece = max(UNIT, traffic.size / self._pages)
        self._zoned = drive["zns.namespaces"] == drive["nvme.namespaces"]
        self._reads, self._writes = traffic.read_share, 1 - traffic.read_share
        self._of_others = 1 if traffic.rate else 1 - 1 / traffic.depth  # The share of the rate.
        # The time to load a page into each plane of a die.
        self._load = (
            drive["geometry.planes_per_die"] * drive["geometry.page_size"] * self._byte_on_bus
        )
        self._program = 0.0  # The time of all dies that the writes of a request take.
        self._amplification = 1.0
        self._limits: list[float] = []
        self._plan_writes()
        self._plan_reads()
        self._plan_front()
        self._rate = self._solve()

    def figure(self, field: str) -> float | None:
        """None if there is no formula for it."""
        if zone := self._traffic.zone:
            return self._zone_command(field.split(".")[1], zone)
        if latency := LATENCY.fullmatch(field):
            return self._latency(latency[1], quantile_of(field))
        return {
            "throughput.iops": self._rate * 1e6,
            "throughput.mb_per_s": self._rate * self._traffic.size,
            "write_amplification": self._amplification,
        }.get(field)

    def _sense(self, size: float) -> float:
        """The share of tR that it takes."""
        page, ratio = self._drive["geometry.page_size"], self._drive["nand.partial_read_ratio"]
        if size >= page or not self._drive["flash.partial_reads"]:
            return 1
        return ratio + (1 - ratio) * (size - UNIT) / (page - UNIT)

    def _plan_writes(self) -> None:
        drive, traffic = self._drive, self._traffic
        if not self._writes:
            return
        page, planes = drive["geometry.page_size"], drive["geometry.planes_per_die"]
        bits, stripe = len(self._slowness), drive["ftl.parity_stripe"]
        data_share = 1 - 1 / stripe if stripe else 1
        valid, program = 0.0, drive["nand.t_program"] + drive["nand.t_cbsy"] / bits
        if drive[IS_AGED]:
            flash = drive[FLASH_RATIO] * (1 - FREE_SUPERBLOCKS / drive["geometry.blocks_per_plane"])
            flash = flash * data_share - drive[HAS_SLC] * bits * drive["slc.fixed"]
            ratio = max(1.005, flash / max(drive["precondition.fill"], 0.02))
            valid = valid_share(ratio, random_map=traffic.random_map)
            program += drive["nand.t_erase"] / drive["geometry.pages_per_block"]
        elif drive[HAS_SLC]:
            program = drive["nand.slc.t_program"] + drive["nand.t_cbsy"]
        # A cache program hides the loading of the next word lines, until GC's reads come between.
        exposed = min(0.8, 2 * valid) if drive["flash.cache_program"] else 1
        program += exposed * self._load
        written = self._writes * max(traffic.size, UNIT)
        programmed, moved = written / (1 - valid) / data_share, written * valid / (1 - valid)
        # GC senses each page of a victim that has a valid unit.
        sensed = (moved + written) / page * (1 - (1 - valid) ** max(1, page / self._piece))
        transfers = moved * self._byte_on_bus + sensed * BUS_COMMANDS
        reading = sensed * drive["nand.t_read"] / planes + 1.3 * transfers / math.sqrt(self._groups)
        self._program = (programmed / page / planes * program + reading) / self._dies
        self._amplification = programmed / self._writes / traffic.size
        on_bus = (programmed + moved + self._reads * traffic.size) * self._byte_on_bus
        self._limits.append(on_bus / drive["geometry.channels"])

    def _plan_reads(self) -> None:
        drive = self._drive
        together = drive["geometry.planes_per_die"] / self._groups
        groups = self._dies * self._groups
        transfer = self._piece * self._byte_on_bus + BUS_COMMANDS
        self._t_read = drive["nand.t_read"] * self._sense(self._piece)
        service = self._t_read + transfer
        pages = self._reads * self._pages
        planes = Queue(service, pages * (self._t_read / min(together, self._pages) + transfer))
        planes.demand /= groups
        bus = Queue(transfer, pages * transfer / drive["geometry.channels"])
        self._flash, self._in_flash, self._interruption = [planes, bus], 0.0, 0.0
        if self._traffic.random:
            ecc = drive["ecc.decode_latency"] + self._piece / drive["ecc.rate"]
            rest = (min(self._pages, 12) - 1) * transfer  # A die's word lines share its bus.
            self._in_flash = service + rest + ecc + 2 * drive["controller.interconnect_latency"]
            # A read suspends a program, but waits while a die's word lines are loaded.
            self._interruption = drive["nand.t_suspend"]
            self._interruption += 2 * len(self._slowness) * self._load**2 / drive["nand.t_program"]
        else:
            whole_pages = self._reads * self._traffic.size / drive["geometry.page_size"]
            on_bus = drive["geometry.page_size"] * self._byte_on_bus + BUS_COMMANDS
            planes.demand = whole_pages * (drive["nand.t_read"] / together + on_bus) / groups
            self._limits.append(whole_pages * on_bus / drive["geometry.channels"])
            self._flash = []
        self._limits.append(self._time_of_dies(pages, service) if self._writes else planes.demand)

    def _time_of_dies(self, pages: float, service: float) -> float:
        """Reads suspend a program, and those that come before the next suspension share that."""
        drive, time = self._drive, self._program
        for _ in range(4 if pages else 0):
            between = drive["flash.suspend_interval"] + drive["nand.t_suspend"]
            more = pages / self._dies / time * between
            stop = drive["nand.t_suspend"] + drive["nand.t_resume"]
            stop += service * (1 + more / self._groups)
            time = self._program + pages * stop / (1 + more) / self._dies
        return time

    def _cycles(self, units: float) -> tuple[float, float, float]:
        """Of any command, of a read on top of that, and of programming a unit behind the buffer."""
        drive = self._drive
        command = drive["cycles.dispatch"] + drive["cycles.completion"]
        read = self._pages * drive["cycles.flash_op"]
        page_unit = drive["cycles.flash_op"] * UNIT / drive["geometry.page_size"]
        if self._zoned:  # A zone has a write pointer in place of an entry for each unit.
            write = drive["cycles.zone_write"] + self._traffic.appends * drive["cycles.zone_append"]
            return command + self._writes * write, read + drive["cycles.map_lookup"], page_unit
        return (
            command + units * drive["cycles.buffer_lookup"],
            units * drive["cycles.map_lookup"] + read,
            drive["cycles.buffer_write_out"] + drive["cycles.map_update"] + page_unit,
        )

    def _zone_command(self, action: str, zone: ZoneCommands) -> float | None:
        drive = self._drive
        steps = ("dispatch", "completion", "zone_management")
        cycles = sum(drive[f"cycles.{step}"] for step in steps)
        time = drive["host.submit_time"] + drive["host.completion_time"]
        time += drive["host.software_latency"] + 4 * drive["host.link_latency"]
        if action == "reset":
            cycles += drive["cycles.zone_reset"]
            cycles += zone.written / UNIT * drive["cycles.zone_reset_unit"]
        elif action == "finish" and zone.written:  # It programs the rest of the zone.
            if not (capacity := drive["zns.zone_capacity"] or drive["zns.zone_size"]):
                return None
            time += max(0, capacity - zone.written) * self._program / self._traffic.size
            time += len(self._slowness) * drive["nand.t_program"]
        return time + cycles / drive["controller.frequency"]

    def _plan_front(self) -> None:
        drive, size = self._drive, self._traffic.size
        units, cores = max(1, size / UNIT), drive["controller.cores"]
        command, read, write = self._cycles(units)
        cycles = command + self._reads * read + self._writes * self._amplification * units * write
        on_core = cycles / drive["controller.frequency"] / cores
        # Under SATA a command takes four frames beside its data, on the same wire.
        on_link = size + (4.4 * drive["sata.frame_overhead"] + 76 if drive[IS_SATA] else 64)
        on_link /= link_rate(drive)
        busier = 1 if drive[IS_SATA] else max(self._reads, self._writes)
        on_thread = drive["host.submit_time"] + drive["host.completion_time"]
        self._front = [Queue(on_core, on_core), Queue(on_link, on_link * busier)]
        self._limits += [2 * size / drive["dram.rate"], on_thread / self._traffic.threads]
        fixed = on_thread + drive["host.software_latency"] + on_link + size / drive["dram.rate"]
        flights = (2 if drive[IS_SATA] else 4) * drive["host.link_latency"]
        self._lone_write = fixed + flights + 2 * drive["host.link_latency"]
        self._lone_write += command / drive["controller.frequency"]
        self._lone_read = fixed + flights + (command + read) / drive["controller.frequency"]
        self._lone_read += self._in_flash

    def _waits(self, rate: float) -> tuple[float, float]:
        """Of a read and of a write, less that for room in the buffer."""
        others = self._of_others * rate
        front = wait_in(self._front, others)
        flash = wait_in(self._flash, others) + min(1, rate * self._program) * self._interruption
        return front + flash, front

    def _mean(self, rate: float) -> float:
        read, write = self._waits(rate)
        return self._reads * (self._lone_read + read) + self._writes * (self._lone_write + write)

    def _solve(self) -> float:
        depth = self._traffic.depth
        if self._traffic.rate:
            rate = self._traffic.rate / 1e6
        elif depth == 1:
            rate = 1 / self._mean(1 / self._mean(0))
        else:
            rate = brentq(lambda x: x * self._mean(x) - depth, 0, 1.001 * depth / self._mean(0))
        rate = min(rate, 1 / max(queue.demand for queue in self._front + self._flash))
        limits = [1 / rate, *self._limits]
        most = max(limits)
        return float(1 / most / sum((x / most) ** SHARPNESS for x in limits) ** (1 / SHARPNESS))

    def _latency(self, operation: str, quantile: float | None) -> float:
        read_wait, write_wait = self._waits(self._rate)
        read, write = self._lone_read + read_wait, self._lone_write + write_wait
        if not self._traffic.rate:
            held_back = self._traffic.depth / self._rate - self._mean(self._rate)
            write += held_back / (self._writes or 1)
            read += 0 if self._writes else held_back
        if quantile and self._flash:
            read += self._tail(quantile) + write_wait - read_wait
        mixed = self._reads * read + self._writes * write
        return {"read": read, "write": write}.get(operation, mixed)

    def _tail(self, quantile: float) -> float:
        """A read's time in the flash beyond the mean of a lone one. Each wait is exponential."""
        drive, beyond = self._drive, 1 - quantile
        times = sorted(page_times(self._t_read, drive[READ_SPREAD], self._slowness))
        tail = times[int(quantile * len(times) - 1e-9)] - self._t_read
        reading = min(1, self._rate * self._flash[0].demand)
        waits = wait_in(self._flash, self._of_others * self._rate)
        tail += waits / max(reading, 1e-9) * math.log1p(reading**2 / beyond)
        # The longest are for the loading of word lines, into this die or others on its bus.
        on_bus = self._dies / drive["geometry.channels"]
        loading = len(self._slowness) * self._load * math.sqrt(min(on_bus, 4) / 2)
        writing = min(1, self._rate * self._program)
        stall = drive["nand.t_suspend"] / 2 + 0.4 * loading
        return tail + stall * math.log1p((0.6 * writing / beyond) ** 2) / 2
