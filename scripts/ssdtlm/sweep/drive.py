"""What follows from a drive's settings without simulating it."""

import math

from ssdtlm.errors import InputError
from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.quantities import magnitude

BLOCKS = "geometry.blocks_per_plane"
DIES_PER_CHANNEL = ("geometry.chips_per_channel", "geometry.dies_per_chip")
DIES = ("geometry.channels", *DIES_PER_CHANNEL)
PAGES_IN_DIE_ROW = ("geometry.planes_per_die", "geometry.pages_per_block")
PAGES_IN_ROW = (*DIES, *PAGES_IN_DIE_ROW)
SPARE_SCALE = 10**9
USUAL_MAPPING_UNIT = 4096
COMPUTED_SCHEMES = ("page", "dftl", "parallel-dftl", "s-ftl")
COMPUTED_POLICIES = ("greedy", "fifo")

# Measured under page and dftl: what a run takes at the least, and for each slot that it fills.
BASE_MEMORY = 24 << 20
MEMORY_PER_SLOT = 36


def whole(settings: Settings, key: str) -> int:
    value = magnitude(settings[key])
    if value is None or value < 1 or value.denominator != 1:
        raise InputError(f"{key}: '{settings[key]}' is not a whole number above zero")
    return int(value)


def product(settings: Settings, keys: tuple[str, ...]) -> int:
    return math.prod(whole(settings, key) for key in keys)


def exported_parts(settings: Settings) -> int:
    """The share of the pages that the host sees, in parts of SPARE_SCALE as the firmware has it."""
    spare = magnitude(settings["ftl.spare_factor"])
    if spare is None or not 0 <= spare < 1:
        raise InputError(f"ftl.spare_factor: '{settings['ftl.spare_factor']}' is not below 1")
    return max(1, SPARE_SCALE - round(spare * SPARE_SCALE))


def raw_capacity(settings: Settings) -> int:
    return product(settings, (*PAGES_IN_ROW, BLOCKS, "geometry.page_size"))


def die_size(settings: Settings) -> int:
    return product(settings, (*PAGES_IN_DIE_ROW, BLOCKS, "geometry.page_size"))


def capacity(settings: Settings) -> int:
    if given := magnitude(settings["ftl.capacity"]):
        return int(given) - int(given) % slot_size(settings)
    pages = product(settings, (*PAGES_IN_ROW, BLOCKS)) * exported_parts(settings) // SPARE_SCALE
    return pages * whole(settings, "geometry.page_size")


def count_for(settings: Settings, key: str, wanted: int) -> int:
    """The least value of one count of the geometry with which the drive exports `wanted` bytes."""
    pages = -(-wanted // whole(settings, "geometry.page_size"))
    others = tuple(other for other in (*PAGES_IN_ROW, BLOCKS) if other != key)
    return -(-pages * SPARE_SCALE // (product(settings, others) * exported_parts(settings)))


def blocks_for(settings: Settings, wanted: int) -> int:
    """The fewest blocks in a plane with which the drive exports `wanted` bytes."""
    return count_for(settings, BLOCKS, wanted)


def is_fitted(settings: Settings) -> bool:
    """Then only the simulator knows the capacity, once it has read the trace."""
    return bool(settings["geometry.fit"] != "none")


def has_zones(settings: Settings) -> bool:
    """Then `capacity` is a bound: only the simulator knows how many whole zones fit."""
    return bool(settings.get("zns.namespaces"))


def has_host_log(settings: Settings) -> bool:
    return settings.get("host_log.enabled") is True


def slot_size(settings: Settings) -> int:
    """A guess where it is left to the scheme, which may take whole pages."""
    unit, page = settings["ftl.mapping_unit"], whole(settings, "geometry.page_size")
    if unit == "scheme" and page % USUAL_MAPPING_UNIT == 0:
        return USUAL_MAPPING_UNIT
    return int(magnitude(unit) or page)


def is_computed(settings: Settings) -> bool:
    """A guess at whether preconditioning makes no writes."""
    mode = settings["precondition.mode"]
    if settings["precondition.method"] == "writes" or has_host_log(settings):
        return False
    if settings.get("zns.namespaces") == settings["nvme.namespaces"]:
        return True
    if settings["ftl.scheme"] not in COMPUTED_SCHEMES:
        return False
    padded = magnitude(settings["buffer.size"]) == 0 and slot_size(settings) < whole(
        settings, "geometry.page_size"
    )
    return mode == "full" or (
        mode == "steady" and settings["gc.policy"] in COMPUTED_POLICIES and not padded
    )


def simulated_capacity(settings: Settings) -> int:
    return raw_capacity(settings) // whole(settings, "geometry.shrink")


def memory_needed(settings: Settings) -> int:
    """A first guess. A load can fill more of the drive, which the worker sees as it happens."""
    if (
        settings["precondition.mode"] in ("none", "footprint")
        or is_fitted(settings)
        or is_computed(settings)
    ):
        return BASE_MEMORY
    filled = simulated_capacity(settings) / slot_size(settings) * settings["precondition.fill"]
    return BASE_MEMORY + int(filled * MEMORY_PER_SLOT)


def slots_preconditioned(settings: Settings, filled_bytes: int | None = None) -> float:
    """About how many it programs; without the bytes that it writes first, at most how many."""
    mode = settings["precondition.mode"]
    if mode == "none" or is_computed(settings):
        return 0
    if is_fitted(settings):
        return math.inf
    raw = simulated_capacity(settings)
    filled = raw if filled_bytes is None else filled_bytes
    written = {
        "steady": filled + 2 * raw,
        "workload": 8 * raw,
        "aged": raw * float(settings["precondition.used"]),
    }
    return written.get(mode, filled) / slot_size(settings)
