"""Shrinking a synthetic experiment, with its caches in proportion to its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.quantities import magnitude

# What shrinks with the data, and the unit to which it is rounded down.
SIZES = {"workload.span": 1 << 20, "buffer.size": 4096, "ftl.map_cache": 8}
LENGTHS = ("workload.requests", "warmup.requests")
DISTANCES = "workload.reuse_scale"
BLOCKS = "geometry.blocks_per_plane"


def bytes_of(size: Any) -> int:
    return int(magnitude(size) or 0)


@dataclass(frozen=True)
class Sizing:
    scale: int = 1  # Divides spans, reuse distances, requests and caches.
    length: float = 1  # The share of the remaining requests that is made.
    workloads: Sequence[str] = ()  # If given, only these stand-ins run.
    least_cache: int = 8  # A page, for the schemes that cache whole translation pages.

    def shrunk(self, settings: Settings) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for key, value in settings.items():
            if key in SIZES:
                least = self.least_cache if key == "ftl.map_cache" else SIZES[key]
                units = bytes_of(value) // self.scale // SIZES[key]
                changes[key] = f"{max(least, units * SIZES[key])}B"
            elif key in LENGTHS:
                changes[key] = round(value * self.length / self.scale)
            elif key == DISTANCES:
                changes[key] = value / self.scale
            elif key == BLOCKS:
                changes[key] = value // self.scale
        return {**settings, **changes}

    def in_words(self) -> str:
        words = (
            f"Synthetic loads have 1/{self.scale} of their span and reuse distances, and caches "
            f"1/{self.scale} of the size that their label gives"
            if self.scale > 1
            else "Synthetic loads have their whole span, and caches the size that their label gives"
        )
        if self.scale > 1 and self.least_cache > SIZES["ftl.map_cache"]:
            words += f", but at least {self.least_cache:,} bytes"
        if (shorter := self.scale / self.length) > 1:
            words += f"; they make 1/{shorter:.4g} of their requests"
        return words + "."
