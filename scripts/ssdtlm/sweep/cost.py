"""What a design costs: the amount of each part, times its price."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.quantities import magnitude

MIB, GIB = 2**20, 2**30
TLC_BITS = 3
TOTAL = "cost.total"


@dataclass(frozen=True)
class Part:
    title: str
    price: float  # Assumed, and relative to a GiB of TLC flash.
    paid_for: str


PARTS: Mapping[str, Part] = {
    "flash": Part("Flash", 1, "a GiB of TLC, or as many cells of another kind"),
    "die": Part("Dies", 4, "a die, besides its cells"),
    "channel": Part("Channels", 20, "a channel"),
    "core": Part("Cores", 10, "a core"),
    "accelerator": Part("Accelerators", 4, "an accelerator"),
    "sram": Part("SRAM", 4, "a MiB"),
    "dram": Part("DRAM", 60, "a GiB"),
}


def memory_bytes(settings: Settings, fields: Mapping[str, Any]) -> dict[str, int]:
    """What lies in each memory. The host's is free."""
    held = {"sram": 0, "dram": 0, "host": 0}
    # The results give the buffer as it was simulated, which is less on a shrunk drive.
    buffer = max(fields.get("buffer.size_bytes", 0), int(magnitude(settings["buffer.size"]) or 0))
    open_zones = fields.get("zones.open_buffer_bytes", 0)  # They count in map.ram_bytes.
    held[settings["memory.buffers"]] += buffer + open_zones + fields.get("read_cache.size_bytes", 0)
    held[settings["memory.tables"]] += fields["map.ram_bytes"] - open_zones
    return held


def amounts_of(settings: Settings, fields: Mapping[str, Any]) -> dict[str, float]:
    memory = memory_bytes(settings, fields)
    switches = (k for k in settings if k.startswith("accelerators.") and k.endswith(".enabled"))
    return {
        "flash": fields["drive.raw_bytes"] / GIB * TLC_BITS / settings["nand.bits_per_cell"],
        "die": fields["drive.dies"],
        "channel": fields["drive.channels"],
        "core": settings["controller.cores"],
        "accelerator": sum(settings[key] for key in switches),
        "sram": memory["sram"] / MIB,
        "dram": memory["dram"] / GIB,
    }


def prices_with(given: Mapping[str, float]) -> dict[str, float]:
    return {name: given.get(name, part.price) for name, part in PARTS.items()}


def cost_fields(
    settings: Settings, fields: Mapping[str, Any], given_prices: Mapping[str, float]
) -> dict[str, float]:
    """Only a run tells how much RAM a scheme takes, so `fields` are a run's."""
    amounts, prices = amounts_of(settings, fields), prices_with(given_prices)
    costs = {f"cost.{name}": float(amounts[name] * prices[name]) for name in PARTS}
    return {TOTAL: sum(costs.values()), **costs}
