"""Random drives, loads and faults for scripts/soak."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

Case = dict[str, str]

# Flags and choices are drawn from the schema, except these.
NOT_DRAWN = ("check.", "geometry.", "trace.", "workload.", "flow.", "precondition.")

# These replace parts of a scheme, and few schemes have the part.
SELDOM = ("ftl.layout", "ftl.map_store", "ftl.map_replacement", "ftl.translation")

# Values of other settings, mostly at the edges of what is sensible.
VALUES = {
    "across.spare_share": "0.1 0.3",
    "accelerators.gc_copy.queue_depth": "1",
    "accelerators.map_lookup.queue_depth": "1",
    "block.replacement_blocks": "1 8",
    "buffer.size": "32KiB 256KiB 4MiB",
    "buffer.write_depth": "1 64",
    "bus.rate": "40MT/s 333MT/s",
    "controller.command_slots": "1 3 32",
    "controller.cores": "1 2 16",
    "controller.frequency": "50MHz",
    "controller.idle_time": "1us 100us",
    "controller.max_transfer": "4KiB 32KiB",
    "ecc.read_retries": "1 3",
    "flash.max_overtakes": "1 200",
    "flash.max_suspends": "1",
    "flash.search_window": "1 4",
    "flash.status_polling": "40us 150us",
    "ftl.dirty_area": "1 8",
    "ftl.log_fraction": "0.1 0.2",
    "ftl.map_cache": "1KiB 4KiB 24KiB",
    "ftl.map_prefetch": "1 16",
    "ftl.queue_depth": "1 4",
    "ftl.write_back_batch": "1 64",
    "gc.batch_pages": "1 3 64",
    "gc.idle_threshold": "0.3",
    "gc.threshold": "0.1 0.2",
    "host.queue_depth": "1 7",
    "kast.associativity": "1 16",
    "log.cached_pieces": "2 256",
    "log.merge_batch_pages": "1 64",
    "nand.copy_back_limit": "1",
    "nand.t_read": "20us,70us 3us",
    "nvme.coalesce_count": "5",
    "superblock.logical_blocks": "1 3",
    "vbp.buffer_big_pages": "1 16",
    "vpi.associativity": "1 16",
    "warmup.requests": "100",
    "wear.static_gap": "2 10",
}
FAULTS = {
    "nand.bit_error_rate": "3e-4 5e-3",
    "nand.erase_failure_rate": "0.001 0.02",
    "nand.factory_bad_blocks": "0.04",
    "nand.program_failure_rate": "0.0001 0.005",
}
LOADS = {
    "workload.across_fraction": "0.3",
    "workload.alignment": "512B",
    "workload.distribution": "zipf hot-cold",
    "workload.flush_fraction": "0.001 0.05",
    "workload.fua_fraction": "0.1",
    "workload.queue_depth": "1 4 256",
    "workload.read_fraction": "0.1 0.9",
    "workload.sequential_writes": "0.5 0.95",
    "workload.sizes": "512B-8KiB 512B-4KiB:9,64KiB:1 4KiB-32KiB",
    "workload.span": "96KiB 512KiB",
    "workload.trim_fraction": "0.02 0.3",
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


def draw_drive(random: Random) -> Case:
    """One so small that garbage collection never rests."""
    unit = 512 * random.choice([1, 2, 3, 4, 8, 8, 8])
    drive = {
        "geometry.channels": random.randint(1, 3),
        "geometry.chips_per_channel": random.randint(1, 2),
        "geometry.dies_per_chip": random.randint(1, 2),
        "geometry.planes_per_die": random.randint(1, 3),
        "geometry.blocks_per_plane": random.randint(40, 90),
        "geometry.pages_per_block": random.choice([5, 8, 12, 16, 32]),
        "geometry.page_size": f"{unit}B",
        "ftl.spare_factor": random.choice([0.25, 0.35, 0.5]),
        "precondition.mode": random.choice(["none", "footprint", "full", "steady"]),
    }
    if random.randrange(4) == 0:
        drive["geometry.page_size"] = f"{unit * random.randint(2, 4)}B"
        drive["ftl.mapping_unit"] = f"{unit}B"
    return {key: str(value) for key, value in drive.items()}


def draw_case(seed: int, choices: Mapping[str, Sequence[str]], requests: int) -> Case:
    random = Random(seed)
    case = draw_drive(random) | {"seed": str(seed), "check.protocol": "true"}
    for key, values in choices.items():
        if not key.startswith(NOT_DRAWN) and random.random() < (0.05 if key in SELDOM else 0.3):
            case[key] = random.choice(values)
    for table, chance in ((VALUES, 0.2), (FAULTS, 0.15), (LOADS, 0.4)):
        drawn = [key for key in table if random.random() < chance]
        case |= {key: random.choice(table[key].split()) for key in drawn}
    if random.randrange(5) == 0:  # An open loop, whose pauses let the idle work start.
        case["workload.arrivals"] = random.choice(["poisson", "bursty"])
        case["workload.iops"] = random.choice(["100", "2000"])
    if random.randrange(6) == 0:
        case |= {"flows.0.weight": "3", "flows.1.workload.pattern": "randrw"}
    return case | {
        "ftl.scheme": random.choice(choices["ftl.scheme"]),
        "workload.pattern": random.choice(["randrw", "randrw", "randrw", "rw"]),
        "workload.requests": str(requests),
    }
