"""The papers' measures, each computed from the results of one run."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ssdtlm.results import Results, field

ENTRY_BYTES = 4

Getter = Callable[[str], float]


class UndefinedError(Exception):
    """The run has no such field, as when its scheme does not count it."""


@dataclass(frozen=True)
class Figure:
    title: str
    formula: Callable[[Getter], float]
    timed: bool = False

    @property
    def name(self) -> str:
        """The title without its unit."""
        return self.title.partition(", ")[0]

    def of(self, results: Results) -> float | None:
        def get(path: str) -> float:
            if (value := field(results, path)) is None:
                raise UndefinedError(path)
            return float(value)

        try:
            return self.formula(get)
        except (UndefinedError, ZeroDivisionError):
            return None


def plain(title: str, path: str, *, timed: bool = False) -> Figure:
    return Figure(title, lambda get: get(path), timed)


def share(title: str, part: str, whole: str) -> Figure:
    return Figure(title, lambda get: get(part) / get(whole))


def operations(get: Getter, *causes: str) -> float:
    return sum(get(f"flash.{kind}.{cause}") for kind in ("reads", "programs") for cause in causes)


def extra_operations(get: Getter) -> float:
    return operations(get, "gc", "merge", "map")


def translation_operations(get: Getter) -> float:
    return get("map.overhead.reads.translation") + get("map.overhead.writes.translation")


def gc_operations(get: Getter) -> float:
    count = extra_operations(get)
    with suppress(UndefinedError):
        count -= translation_operations(get)
    return count


def across_writes(get: Getter) -> float:
    return get("across.direct_writes") + get("across.profitable_merges")


def map_bytes(get: Getter) -> float:
    """The whole map, in RAM and in flash, less the room for entries that do not exist."""
    size = get("map.ram_bytes")
    with suppress(UndefinedError):
        return size - get("map.cache_bytes") + get("mrsm.entries") * ENTRY_BYTES
    by_area = ["across.table_bytes"]
    with suppress(UndefinedError):
        size += get("map.translation_pages") * get("drive.page_bytes") - get("map.cache_bytes")
        by_area.append("across.index_bytes")  # Beside a paged map, the index too is sized by areas.
    with suppress(UndefinedError):
        tables = sum(map(get, by_area))
        size -= tables * (1 - get("across.areas") / get("across.most_areas"))
    return size


FIGURES = {
    "latency": plain("Mean response time, µs", "latency_us.all.mean", timed=True),
    "read_latency": plain("Mean read time, µs", "latency_us.read.mean", timed=True),
    "write_latency": plain("Mean write time, µs", "latency_us.write.mean", timed=True),
    "deviation": plain("Deviation of response time, µs", "latency_us.all.stddev", timed=True),
    "p90": plain("90th percentile of response time, µs", "latency_us.all.p90", timed=True),
    "queue_time": plain(
        "Mean time in the host's queue, µs", "stages_us.all.host_queue", timed=True
    ),
    "device_time": Figure(
        "Mean time in the device, µs",
        lambda get: get("latency_us.all.mean") - get("stages_us.all.host_queue"),
        timed=True,
    ),
    "bandwidth": plain("Bandwidth, MB/s", "throughput.mb_per_s", timed=True),
    "write_back_time": plain("Wait for write-backs, µs", "map.wait_us.write_back", timed=True),
    "load_time": plain("Wait for map loads, µs", "map.wait_us.load", timed=True),
    "energy": Figure(
        "Energy of flash operations, µJ",
        lambda get: sum(get(f"energy_uj.{kind}") for kind in ("reads", "programs", "erases")),
    ),
    "reads": plain("Flash reads", "flash.reads.total"),
    "programs": plain("Flash writes", "flash.programs.total"),
    "erases": plain("Erases", "flash.erases.total"),
    "data_erases": Figure(
        "Erases of data blocks", lambda get: get("flash.erases.gc") + get("flash.erases.merge")
    ),
    "gc_reads": Figure(
        "Data pages read to be copied", lambda get: get("flash.reads.gc") + get("flash.reads.merge")
    ),
    "host_operations": Figure(
        "The host's pages that reach flash", lambda get: operations(get, "host")
    ),
    "gc_operations": Figure("Reads and writes of garbage collection", gc_operations),
    "update_reads": plain("Reads for partial writes", "flash.reads.rmw"),
    "extra_operations": Figure("Extra reads and writes", extra_operations),
    "gc_copies": Figure("Data pages copied", lambda get: operations(get, "gc", "merge") / 2),
    "victim_searches": plain("Blocks examined for victims", "gc.blocks_examined"),
    "switch_merges": plain("Switch merges", "merges.switch.count"),
    "partial_merges": plain("Partial merges", "merges.partial.count"),
    "full_merges": plain("Full merges", "merges.full.count"),
    "hit_ratio": plain("Hit ratio", "map.hit_ratio"),
    "request_hit_ratio": plain("Hit ratio of requests", "map.requests.hit_ratio"),
    "translation_operations": Figure("Flash accesses for translation", translation_operations),
    "translation_share": Figure(
        "Translation's share of the extra operations",
        lambda get: translation_operations(get) / extra_operations(get),
    ),
    "write_backs": plain("Translation pages written back", "map.overhead.writes.translation"),
    "map_erases": plain("Erases of translation blocks", "flash.erases.map"),
    "clean_evictions": Figure(
        "Share of evictions that are clean",
        lambda get: 1 / (1 + get("map.evictions.dirty") / get("map.evictions.clean")),
    ),
    "map_write_share": share(
        "The map's share of writes", "flash.programs.map", "flash.programs.total"
    ),
    "map_read_share": share("The map's share of reads", "flash.reads.map", "flash.reads.total"),
    "map_bytes": Figure("Size of the map, bytes", map_bytes),
    "dram_accesses": plain("DRAM accesses", "dram.lookups"),
    "across_share": Figure(
        "Share of writes that go to an across-page area",
        lambda get: across_writes(get) / get("requests.writes"),
    ),
    "rollback_share": share(
        "Share of areas rolled back", "across.rollbacks", "across.direct_writes"
    ),
    "unprofitable_share": Figure(
        "Share of writes to areas that are unprofitable",
        lambda get: (
            1 - across_writes(get) / (across_writes(get) + get("across.unprofitable_merges"))
        ),
    ),
    "merged_read_share": share(
        "Merged reads for each flash read", "across.merged_reads", "flash.reads.total"
    ),
    "extra_writes": Figure(
        "Extra writes", lambda get: get("flash.programs.gc") + get("flash.programs.merge")
    ),
    "extra_writes_and_holes": Figure(
        "Extra writes and holes", lambda get: get("log.extra_writes") + get("flash.holes")
    ),
    "unused_erased": plain("Unused pages erased", "flash.unused_pages_erased"),
    "invalid_released": plain("Invalid pages released", "log.invalid_pages_released"),
    "holes": plain("Pages lost to holes", "flash.holes"),
    "blocks_spared": plain("Merges that the filter spared", "log.filter.blocks_spared"),
}
