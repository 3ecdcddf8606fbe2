"""How a point gets its size: dies of a given size, and a capacity that stays while others vary."""

from collections import ChainMap
from fractions import Fraction
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.sweep import drive
from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.quantities import dimension_of, split, written
from ssdtlm.units import size

# A sweep's own setting, which the simulator does not see.
DIE_SIZE = "die_size"
OWN_DIE = "drive"
CAPACITY = "ftl.capacity"
CHIPS, DIES_PER_CHIP = drive.DIES_PER_CHANNEL
NOTABLE_EXCESS = 1.01


def die_bytes(value: Any) -> int:
    parts = split(str(value))
    if not parts or "B" not in dimension_of(parts[1]) or parts[0] < 1:
        raise InputError(f"{DIE_SIZE}: '{value}' is neither a size, such as 1Tbit, nor '{OWN_DIE}'")
    return int(parts[0])


def blocks_of_die(settings: Settings) -> int:
    """In each plane. As in a real die, they are rounded up."""
    if settings[DIE_SIZE] == OWN_DIE:
        return drive.whole(settings, drive.BLOCKS)
    row = drive.product(settings, (*drive.PAGES_IN_DIE_ROW, "geometry.page_size"))
    return -(-die_bytes(settings[DIE_SIZE]) // row)


class Sizing:
    """`given` are the keys that the study sets, and `varied` those of them that it varies."""

    def __init__(self, held: int | None, base: Settings, given: set[str], varied: set[str]) -> None:
        self._by_dies = DIE_SIZE in given
        self._capacity = None if held is None else held or drive.capacity(base)
        self._counted = DIES_PER_CHIP if CHIPS in given else CHIPS
        self._package = {} if DIES_PER_CHIP in given else {DIES_PER_CHIP: 1}
        if (self._by_dies or held is not None) and (
            {drive.BLOCKS, "geometry.fit"} & varied or drive.is_fitted(base)
        ):
            raise InputError(
                f"{DIE_SIZE if self._by_dies else 'hold'}: it chooses {drive.BLOCKS}, which then "
                "can be neither varied nor derived, nor left to geometry.fit"
            )
        if self._by_dies and held is not None:
            if {CHIPS, DIES_PER_CHIP} <= given:
                raise InputError(
                    f"hold: with {DIE_SIZE} it chooses the number of dies, so leave it "
                    f"{CHIPS} or {DIES_PER_CHIP}"
                )
            if CAPACITY in given:
                raise InputError(f"hold: with {DIE_SIZE} it sets {CAPACITY}, so leave that out")

    def shape(self, settings: ChainMap[str, Any]) -> dict[str, Any]:
        """The settings that follow from `die_size`."""
        if not self._by_dies:
            return {}
        shape: dict[str, Any] = {drive.BLOCKS: blocks_of_die(settings)}
        if self._capacity is not None:
            shape |= self._package
            sized = settings.new_child(shape)
            shape[self._counted] = drive.count_for(sized, self._counted, self._capacity)
            # What the last dies bring beyond the capacity is spare, as in a real drive.
            shape[CAPACITY] = written(Fraction(self._capacity), "B")
        return shape

    def apply(self, effective: ChainMap[str, Any], labels: dict[str, Any]) -> tuple[str, ...]:
        """Size a point. Return a warning if it cannot have the capacity."""
        shape = self.shape(effective)
        effective.update(shape)
        labels |= {key: shape[key] for key in (drive.BLOCKS, self._counted) if key in shape}
        if self._by_dies or self._capacity is None:
            return ()
        blocks = drive.blocks_for(effective, self._capacity)
        effective[drive.BLOCKS] = labels[drive.BLOCKS] = blocks
        if (exported := drive.capacity(effective)) <= NOTABLE_EXCESS * self._capacity:
            return ()
        return (
            f"Whole blocks cannot hold the capacity at {size(self._capacity)}: "
            f"with {blocks} in a plane this drive has {size(exported)}.",
        )
