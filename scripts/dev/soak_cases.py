"""Random drives, loads and faults for scripts/dev/soak."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from random import Random
from typing import Any

Case = dict[str, str]

# Flags and choices are drawn from the schema, except these.
NOT_DRAWN = (
    "check.",
    "geometry.",
    "host_log.",
    "trace.",
    "workload.",
    "flow.",
    "phase.",
    "precondition.",
    "power.",
)

# These replace parts of a scheme, and few schemes have the part.
SELDOM = ("ftl.layout", "ftl.map_store", "ftl.map_replacement", "ftl.translation")

# What makes the default drive, if it is left unset.
OF_THE_DEFAULT_DRIVE = (
    "buffer.size",
    "ftl.mapping_unit",
    "flash.scheduler",
    "flash.suspend",
    "flash.multi_plane",
)

DIE_LEVELS = ("channels", "chips_per_channel", "dies_per_chip")
NOT_ON_SUPERBLOCKS = ("ftl.allocation", "gc.copy_back")

# Values of other settings, mostly at the edges of what is sensible.
VALUES = {
    "accelerators.gc_copy.queue_depth": "1",
    "accelerators.map_lookup.queue_depth": "1",
    "across.spare_share": "0.1 0.3",
    "asa.sample_size": "4",
    "block.replacement_blocks": "1 8",
    "blog.blocks_per_log": "1 8",
    "blog.logs_per_block": "1 4",
    "buffer.high_watermark": "0.55 1",
    "buffer.low_watermark": "0 0.3",
    "buffer.size": "16KiB 32KiB 256KiB 4MiB",
    "buffer.write_depth": "1 64",
    "bus.rate": "40MT/s 333MT/s",
    "controller.command_slots": "1 3 32",
    "controller.cores": "1 2 16",
    "controller.frequency": "50MHz",
    "controller.idle_time": "1us 100us",
    "controller.max_transfer": "4KiB 32KiB",
    "ecc.max_read_retries": "1 3",
    "flash.max_overtakes": "1 200",
    "flash.max_suspends": "1",
    "flash.reads_per_suspend": "1",
    "flash.search_window": "1 4",
    "flash.status_polling": "40us 150us",
    "flash.suspend_interval": "0s 300us",
    "ftl.bitmap_bits": "2 auto",
    "ftl.dirty_area": "1 8",
    "ftl.log_fraction": "0.1 0.2",
    "ftl.lru_window": "1 4",
    "ftl.map_cache": "64B 1KiB 4KiB 24KiB",
    "ftl.map_prefetch": "1 16",
    "ftl.map_spare_factor": "0 0.9",
    "ftl.padding_delay": "0s 2ms",
    "ftl.queue_depth": "1 4",
    "ftl.write_back_batch": "1 64",
    "gc.batch_pages": "1 3 64",
    "gc.erase_dies": "1 3",
    "gc.idle_threshold": "0.3",
    "gc.stop_threshold": "0.15",
    "gc.threshold": "0.1 0.2",
    "host.completion_time": "3us",
    "host.memory_latency": "5us",
    "host.queue_depth": "1 7",
    "host.software_latency": "4us",
    "host.submit_time": "2us 50us",
    "host.threads": "1 2",
    "kast.associativity": "1 16",
    "log.cached_pieces": "2 256",
    "log.merge_batch_pages": "1 64",
    "nand.copy_back_limit": "1",
    "nand.partial_read_ratio": "0.2",
    "nand.planes_per_group": "1 2",
    "nand.slc.t_program": "3us 900us",
    "nand.slc.t_read": "2us 90us",
    "nand.t_erase": "10us",
    "nand.t_program": "5us 200us,900us,2ms",
    "nand.t_read": "20us,70us 3us",
    "nvme.arbitration_burst": "2 64",
    "nvme.coalesce_count": "5",
    "nvme.host_memory": "8KiB 1MiB",
    "nvme.host_memory_reads": "1",
    "precondition.fill": "0.6",
    "precondition.passes": "1",
    "read_cache.size": "0B 32KiB 1MiB",
    "read_cache.streams": "1 3",
    "read_cache.trigger": "1 4",
    "sata.tags": "1 5",
    "superblock.extra_blocks": "1 2",
    "superblock.logical_blocks": "1 3",
    "vbp.buffer_big_pages": "1 16",
    "vpi.associativity": "1 16",
    "vpi.filter_share": "0 0.5",
    "vpi.reused_share": "0 1",
    "warmup.requests": "100",
    "wear.static_gap": "2 10",
}
FAULTS = {
    "nand.bit_error_rate": "3e-4 5e-3",
    "nand.disturb_reads": "20 1000",
    "nand.erase_failure_rate": "0.001 0.02",
    "nand.factory_bad_blocks": "0.04",
    "nand.grown_bad_blocks": "0.08",
    "nand.initial_age": "1s 60d",
    "nand.program_failure_rate": "0.0001 0.005",
    "nand.retention_time": "100ms 30d",
    "nand.slc_error_factor": "1",
    "refresh.max_age": "30ms 400ms",
    "refresh.max_reads": "5 30",
}
LOADS = {
    "workload.across_fraction": "0.3",
    "workload.alignment": "512B",
    "workload.distribution": "zipf hot-cold",
    "workload.flush_fraction": "0.001 0.05",
    "workload.fua_fraction": "0.1 0.6",
    "workload.queue_depth": "1 4 256",
    "workload.read_fraction": "0.1 0.9",
    "workload.sequential_reads": "0.8",
    "workload.sequential_writes": "0.5 0.95",
    "workload.sizes": "512B-8KiB 512B-4KiB:9,64KiB:1 4KiB-32KiB",
    "workload.span": "96KiB 512KiB",
    "workload.trim_fraction": "0.02 0.3",
}
SUPERBLOCKS = {
    "flash.one_shot": "on",
    "ftl.parity_stripe": "2 3 4",
    "gc.pace": "paced",
    "nand.bits_per_cell": "2",
}
SLC_CACHE = {"slc.borrowed": "0.1 0.5", "slc.fixed": "0.05 0.15"}
ZONES = {
    "workload.open_zones": "2 3",
    "workload.zone_append": "true",
    "zns.max_active": "6",
    "zns.max_open": "3 4",
    "zns.read_only_zones": "1",
    "zns.zone_capacity": "24KiB 60KiB 120KiB",
}
HOST_LOG = {
    "host_log.block_size": "512B",
    "host_log.cleaning_depth": "1",
    "host_log.empty_zones": "1 3",
}
HANDLES = {
    "fdp.persistent_handles": "1 all",
    "workload.handle_ranges": "48KiB",
    "workload.placement_handle": "1",
    "workload.reclaim_group": "0",
}
CUTS = {
    "buffer.size": "32KiB 256KiB",
    "power.directory_interval": "4KiB 64KiB 1MiB",
    "power.hold_up": "20us 2ms 200ms",
    # What a flush makes durable: trims, erase counts and bad blocks.
    "nand.erase_failure_rate": "0.02",
    "workload.flush_fraction": "0.01 0.1",
    "workload.trim_fraction": "0.05 0.3",
}


def choices_in(schema: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    """The values of every flag and choice, a plugin's too."""
    for name, entry in schema.get("properties", {}).items():
        if "enum" in entry:
            yield prefix + name, entry["enum"]
        elif entry.get("type") == "boolean":
            yield prefix + name, ["true", "false"]
        else:
            yield from choices_in(entry, f"{prefix}{name}.")


@dataclass(frozen=True)
class Offer:
    """What the simulator has to choose from."""

    choices: Mapping[str, Sequence[str]]
    recovering_schemes: Sequence[str]
    superblock_schemes: Sequence[str] = ()


def draw_from(table: Mapping[str, str], chance: float, random: Random) -> Case:
    drawn = [key for key in table if random.random() < chance]
    return {key: random.choice(table[key].split()) for key in drawn}


def draw_drive(random: Random) -> Case:
    """One so small that garbage collection never rests."""
    unit = 512 * random.choice([1, 2, 3, 4, 5, 8, 8, 8, 16])
    drive = {
        "defaults": random.choice(["plain", "plain", "modern"]),
        "geometry.channels": random.choice([1, 1, 2, 3]),
        "geometry.chips_per_channel": random.choice([1, 1, 2]),
        "geometry.dies_per_chip": random.choice([1, 1, 1, 2, 3]),
        "geometry.planes_per_die": random.choice([1, 1, 2, 3]),
        "geometry.blocks_per_plane": random.randint(28, 90),
        "geometry.pages_per_block": random.choice([2, 5, 8, 8, 12, 16, 32]),
        "geometry.page_size": f"{unit}B",
        "ftl.spare_factor": random.choice([0, 0.25, 0.35, 0.5]),  # 0 becomes the least that works.
        "precondition.mode": random.choice(
            ["none", "footprint", "full", "steady", "steady", "workload", "aged"]
        ),
        "precondition.method": random.choice(["auto", "auto", "writes"]),
    }
    if random.randrange(4) == 0:
        drive["geometry.page_size"] = f"{unit * random.randint(2, 4)}B"
        drive["ftl.mapping_unit"] = f"{unit}B"
    if random.randrange(12) == 0:
        drive["ftl.ram"] = random.choice(["16KiB", "256KiB"])
    return {key: str(value) for key, value in drive.items()}


def draw_crowded_map(random: Random) -> Case:
    """So many translation pages that collecting their blocks has valid ones to move."""
    return {
        "geometry.page_size": "512B",
        "ftl.mapping_unit": "512B",
        "geometry.blocks_per_plane": str(random.randint(150, 400)),
        "geometry.pages_per_block": random.choice(["3", "5", "8"]),
        "ftl.map_cache": random.choice(["512B", "1KiB"]),
        "ftl.map_spare_factor": "0",
        "gc.copy_back": random.choice(["true", "false"]),
    }


def on_default_drive(case: Case, random: Random) -> Case:
    """With large pages, and every default that has to yield to the rest of the case."""
    kept = {key: value for key, value in case.items() if key not in OF_THE_DEFAULT_DRIVE}
    return kept | {"defaults": "modern", "geometry.page_size": random.choice(["8KiB", "16KiB"])}


def on_superblocks(case: Case, random: Random) -> Case:
    """With what is built on them, and without what they cannot have."""
    dies = prod(int(case[f"geometry.{level}"]) for level in DIE_LEVELS)
    width = random.choice([count for count in range(1, dies + 1) if dies % count == 0])
    case = {key: value for key, value in case.items() if key not in NOT_ON_SUPERBLOCKS}
    case |= draw_from(SUPERBLOCKS, 0.6, random) | {
        "ftl.superblock_dies": str(width),
        "geometry.pages_per_block": random.choice(["6", "12", "18"]),
    }
    if random.randrange(3) == 0:
        case |= {"slc.cache": "on"} | draw_from(SLC_CACHE, 0.7, random)
    if width < dies and random.randrange(2) == 0:
        case |= {"nvme.namespaces": str(dies // width), "ftl.reserved_namespaces": "1"}
    if width > 1 and random.randrange(4) == 0:
        case |= {"nand.failed_die": "0.0.0", "ftl.parity_stripe": str(width)}
        case |= draw_from({"nand.die_fails_after": "5ms 200ms"}, 0.7, random)
    return case


def with_placement(case: Case, random: Random) -> Case:
    """On superblocks: half get zones or placement handles, and some both."""
    kind = random.choice(["zones", "zones", "log", "handles", "handles", "both", *[""] * 6])
    if not kind:
        return case
    unfit = ("host.interface", "ftl.reserved_namespaces", "slc.")
    case = {key: value for key, value in case.items() if not key.startswith(unfit)}
    if kind in ("handles", "both"):
        case |= {"fdp.handles": "3"} | draw_from(HANDLES, 0.5, random)
    if kind == "handles":
        return case
    case |= {"zns.namespaces": "1", "nvme.namespaces": "1"} | draw_from(ZONES, 0.4, random)
    if kind == "log":
        log = {"host_log.enabled": "true", "host_log.spare_factor": "0.4"}
        return case | log | draw_from(HOST_LOG, 0.3, random)
    if kind == "both" or random.randrange(3) == 0:
        # The second flow gets the zoned namespace.
        case |= {
            "nvme.namespaces": "2",
            "flows.0.weight": "1",
            "flows.1.workload.trim_fraction": "0",
        }
    return case


def draw_load(random: Random) -> Case:
    load = draw_from(LOADS, 0.4, random)
    load["workload.pattern"] = random.choice(["randrw", "randrw", "randrw", "rw"])
    if random.randrange(5) == 0:  # An open loop, whose pauses let the idle work start.
        load["workload.arrivals"] = random.choice(["poisson", "bursty", "fixed"])
        load["workload.iops"] = random.choice(["100", "2000"])
    if random.randrange(6) == 0:
        load |= {"flows.0.weight": "3", "flows.1.workload.pattern": "randrw"}
        load |= draw_from({"nvme.namespaces": "2"}, 0.3, random)
    elif random.randrange(10) == 0:
        load |= {"phases.0.workload.pattern": "write", "phases.1.workload.queue_depth": "8"}
    return load


def draw_cuts(random: Random, requests: int) -> Case:
    """The near ones hit the recovery from the one before."""
    distance = max(1, int(requests * random.choice([0.1, 0.5, 2])))
    when = [{"power.cut_at_operation": str(distance)}, {"power.cut_after": f"{100 * distance}us"}]
    cuts = {"power.spacing": "random", "power.max_cuts": random.choice(["2", "6", "12"])}
    return cuts | random.choice([*when, when[0] | when[1]]) | draw_from(CUTS, 0.45, random)


def draw_case(seed: int, offer: Offer, requests: int) -> Case:
    """A seed gives the same drive and kind of load for any number of requests."""
    random = Random(seed)
    case = draw_drive(random) | {"seed": str(seed)}
    for key, values in offer.choices.items():
        if not key.startswith(NOT_DRAWN) and random.random() < (0.05 if key in SELDOM else 0.3):
            case[key] = random.choice(values)
    case |= draw_from(VALUES, 0.2, random) | draw_from(FAULTS, 0.15, random) | draw_load(random)
    case["ftl.scheme"] = random.choice(offer.choices["ftl.scheme"])
    if offer.recovering_schemes and random.randrange(4) == 0:
        case |= draw_cuts(random, requests)
        case["ftl.scheme"] = random.choice(offer.recovering_schemes)
    if random.randrange(6) == 0:
        case |= draw_crowded_map(random)
    elif random.randrange(3) == 0:
        case = on_default_drive(case, random)
    if case["ftl.scheme"] in offer.superblock_schemes and random.randrange(2) == 0:
        case = with_placement(on_superblocks(case, random), random)
    return case | {"workload.requests": str(requests)}
