"""The state in which each of fio's jobs found the drive."""

from ssdtlm.calibrate.fio_groups import Group

# In capacities written.
FITS_THE_SPARE, EXCEEDS_SLC_CACHE, FILLS, AGES, OUTWEIGHS_THE_START = 0.04, 0.3, 0.9, 0.98, 2


class History:
    """The state in which the jobs so far have left the drive."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._known = False
        self._random_writes = 0.0  # In capacities, since the drive was last in order.
        self._uneven_writes = 0.0  # The last of those, as far as they were not uniform.
        self.warnings: list[str] = []

    def state_for(self, group: Group, *, is_last_random_writer: bool) -> dict[str, str] | None:
        """The settings for the state in which it ran, or None if it led from one to another."""
        written = group.total("io_bytes", ["write"]) / self._capacity
        if not group.writes_at_random:
            trimmed = sum(entry.get("trim", {}).get("io_bytes", 0) for entry in group.entries)
            if max(written, trimmed / self._capacity) >= FILLS:
                self._known, self._random_writes, self._uneven_writes = True, 0, 0
            cache = {"slc.cache": "off"} if written > EXCEEDS_SLC_CACHE else {}
            return {
                "precondition.mode": "steady" if self._random_writes >= AGES else "full"
            } | cache

        ramp = group.ramp_bytes / self._capacity
        aged = self._random_writes + ramp >= AGES
        self._random_writes += ramp + written
        self._uneven_writes = 0 if group.writes_uniformly else self._uneven_writes + ramp + written
        is_brief = not aged and self._random_writes <= FITS_THE_SPARE
        if is_brief and self._known:
            return {"precondition.mode": "full"}
        mode = "workload" if self._uneven_writes >= AGES else "steady"
        if not aged:
            if is_last_random_writer:
                if self._known and written < OUTWEIGHS_THE_START:
                    return None
            elif self._known or written >= AGES:
                return None
            mode = "full" if is_brief and group.is_confined else mode
            self.warnings.append(
                f"job '{group.name}': the output does not show the drive's state, and "
                f"precondition.mode={mode} is assumed; a calibration file can give another"
            )
        return {"precondition.mode": mode}
