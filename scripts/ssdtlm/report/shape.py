"""What the report needs of its input files, so that a damaged one is refused by key."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError


@dataclass(frozen=True)
class Nullable:
    shape: Any


class Later(Nullable):
    """A key that the results of an earlier release lack, or those of another kind of drive."""


@dataclass(frozen=True)
class Each:
    """An object with any keys, whose values have this shape."""

    shape: Any


class Columns(dict[str, Any]):
    """An object with these keys, each a list of the key's shape, and all of one length."""


# Otherwise a shape is a type, a list of one shape, or a dict of the shapes of required keys.
# Here `float` is any number that is not negative.
FIGURE = Nullable(float)
PERCENTILES = ("mean", "min", "p50", "p90", "p99", "p99_9", "p99_99", "max")
KINDS = ("all", "read", "write")
ZONE_ACTIONS = ("open", "close", "finish", "reset", "offline", "report")
GROUPS = ("all", "slowest_1pct")
LATENCY = dict.fromkeys(PERCENTILES, FIGURE)

LOAD = {
    "requests": {
        **dict.fromkeys(
            ("issued", "completed", "reads", "writes", "bytes_read", "bytes_written"), int
        ),
        "zone_actions": Later(Each(int)),
    },
    "latency_us": {**dict.fromkeys(KINDS, LATENCY), **dict.fromkeys(ZONE_ACTIONS, Later(LATENCY))},
    "throughput": dict.fromkeys(("time_us", "iops", "mb_per_s", "offered_iops"), FIGURE),
}
STAGES = {"all": Each(FIGURE)}
SERIES = ("iops", "mb_per_s", "mean_latency_us", "max_latency_us")
DIE_POSITION = dict.fromkeys(("channel", "chip", "die"), int)
DIE_SHARES = ("utilization", "array_share", "transfer_share", "bus_wait_share", "poll_wait_share")
PARTS_OF_LOAD = Later([{"phases": Later([{}])}])
ZONE_FIGURES = ("count", "capacity_bytes", "size_bytes", "max_open", "max_active")
ZONE_COUNTS = ("open_buffer_bytes", "resets", "finishes", "closed_by_drive")
FDP_FIGURES = ("reclaim_groups", "unit_bytes", "buffer_bytes", "host_bytes_written")
FDP_MEDIA = ("media_bytes_written", "media_bytes_erased")

RESULTS = {
    **LOAD,
    "partial": bool,
    "warnings": [str],
    "workload": [str],
    "drive": dict.fromkeys(("capacity_bytes", "raw_bytes", "page_bytes"), int),
    "simulated_time_us": float,
    "warmup": {"requests": int, "time_us": float},
    "stages_us": dict.fromkeys(GROUPS, Each(FIGURE)),
    "root_causes_us": Later(dict.fromkeys(GROUPS, Each(FIGURE))),
    "waited_for_us": dict.fromkeys(GROUPS, Each(Each(FIGURE))),
    "bottleneck": Nullable({"text": str}),
    "latency_histogram": {"edges_us": [float], "all": [int], "read": [int], "write": [int]},
    "latency_tail": Columns(quantiles=float, all_us=FIGURE, read_us=FIGURE, write_us=FIGURE),
    "series": Columns(
        dict.fromkeys((*SERIES, "write_amplification", "free_blocks"), FIGURE), time_us=float
    ),
    "phases": Later([{**LOAD, "name": str, "flow": Nullable(str), "stages_us": STAGES}]),
    "flows": [{**LOAD, "name": str, "share": FIGURE, "stages_us": STAGES}],
    "steady_state": Later({"settled": Nullable(bool), "ci95": Nullable(Each(FIGURE))}),
    "fairness": Nullable({"jain_index": float}),
    "check": {
        "sectors_checked": Nullable(int),
        "mismatches": Nullable(int),
        "fault": Nullable(str),
    },
    "write_amplification": FIGURE,
    "write_amplification_parts": Each(FIGURE),
    "zones": Later({**dict.fromkeys(ZONE_FIGURES + ZONE_COUNTS, int), "at_end": Each(int)}),
    "fdp": Later(
        {
            **dict.fromkeys(FDP_FIGURES + FDP_MEDIA, int),
            "handles": [{"host_bytes_written": int, "media_bytes_moved": int}],
        }
    ),
    "host_log": Later(Each(FIGURE)),
    "cycles": Each(int),
    "map": {"hit_ratio": Later(float), "ram_bytes": float},
    "flash": dict.fromkeys(("reads", "programs", "erases"), Each(int)),
    "wear": {"erase_counts": Each(FIGURE), "lifetime": Each(FIGURE)},
    "channels": [
        {"utilization": FIGURE, "worst_waits": [{"wait_us": float, "window": str}]},
    ],
    "dies": [{**dict.fromkeys(DIE_SHARES, FIGURE), **DIE_POSITION, "erases": int}],
    "config": {"ftl": {"scheme": str}, "flows": PARTS_OF_LOAD, "phases": PARTS_OF_LOAD},
    "simulator": {"version": str, "hash": Nullable(str)},
}

TIMELINE = {
    "truncated": bool,
    "tenures": Columns(
        DIE_POSITION,
        from_ns=float,
        to_ns=float,
        waited_ns=float,
        command=str,
        cause=str,
        request=Nullable(int),
    ),
}

LARGEST = 1e30
WORDS = {float: "a number, zero or more", int: "a count", str: "text", bool: "true or false"}


def is_a(value: Any, kind: type) -> bool:
    if kind in (int, float):
        return type(value) in (int, kind) and 0 <= value < LARGEST
    return isinstance(value, kind)


def require(holds: bool, file: Path, key: str, expected: str) -> None:
    if not holds:
        raise InputError(f"'{file}': {key} must be {expected}")


def check_members(value: Any, shape: Any, file: Path, key: str) -> None:
    require(isinstance(value, dict), file, key, "an object")
    members = dict.fromkeys(value, shape.shape) if isinstance(shape, Each) else shape
    for name, member in members.items():
        path = f"{key}.{name}" if key else name
        if name not in value and not isinstance(member, Later):
            raise InputError(f"'{file}' lacks {path}")
        check_shape(value.get(name), [member] if isinstance(shape, Columns) else member, file, path)
    if isinstance(shape, Columns):
        require(len({len(value[name]) for name in shape}) == 1, file, key, "lists of one length")


def check_shape(value: Any, shape: Any, file: Path, key: str = "") -> None:
    if isinstance(shape, Nullable):
        if value is not None:
            check_shape(value, shape.shape, file, key)
    elif isinstance(shape, type):
        require(is_a(value, shape), file, key, WORDS[shape])
    elif isinstance(shape, list):
        require(isinstance(value, list), file, key, "a list")
        for index, item in enumerate(value):
            check_shape(item, shape[0], file, f"{key}.{index}")
    else:
        check_members(value, shape, file, key)
