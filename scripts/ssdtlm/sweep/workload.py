"""One workload for drives of different sizes.

Left alone, a generator addresses the whole drive and a trace is compacted to fit it, so a larger
drive would also get another load. Here `host.span`, and if need be `trace.extent`, are pinned to
what the smallest drive gives. Points that they would not change keep their settings and their keys.
"""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import dropwhile
from typing import Any

from ssdtlm.errors import Error, InputError
from ssdtlm.sweep import drive
from ssdtlm.sweep.jobs import input_paths, stamp_of
from ssdtlm.sweep.points import Point, Settings
from ssdtlm.sweep.quantities import written
from ssdtlm.sweep.simulator import Simulator, dotted
from ssdtlm.units import size

SPAN, EXTENT = "host.span", "trace.extent"
APART = "This drive is too small for the address mapping that the others share, and has its own."
# With the trace's own settings, these decide where its addresses go.
SHAPE_KEYS = ("geometry.page_size", "geometry.pages_per_block", "ftl.mapping_unit")
DRIVE_KEYS = (
    "geometry.",
    "ftl.spare_factor",
    "ftl.capacity",
    "ftl.mapping_unit",
    "ftl.superblock_dies",
    "nvme.namespaces",
    "host.interface",
    *("zns.", "fdp.", "host_log."),
    # A drive without handles refuses these.
    *("workload.placement_handle", "workload.reclaim_group", "workload.handle_ranges"),
)
PACE_KEYS = ("trace.time_scale", "trace.queue_depth", "trace.repeat", "trace.max_gap")


def as_size(count: int) -> Any:
    return written(Fraction(count), "B")


def placing_settings(settings: Settings, prefixes: tuple[str, ...]) -> str:
    keys = (key for key in settings if key.startswith(prefixes) and key not in PACE_KEYS)
    return json.dumps({key: settings[key] for key in keys})


def generator_fills_drive(settings: Settings, inherited: Settings | None = None) -> bool:
    """Whether some flow or phase takes its span from the drive."""
    own = {**(inherited or {}), **settings}
    for name in ("flows", "phases"):
        if own.get(name):
            entries = map(dotted, own[name])
            return any(generator_fills_drive(entry, own | {name: []}) for entry in entries)
    return bool(own["fio.file"] or (not own["trace.file"] and own["workload.span"] == "drive"))


@dataclass
class Member:
    place: int  # Among the sweep's points.
    point: Point
    changes: Settings
    settings: Settings
    room: int  # In each of its namespaces.

    @property
    def load(self) -> str:
        return placing_settings(self.changes, ("trace.", "flows", "phases", SPAN))

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(self.settings[key] for key in SHAPE_KEYS)


@dataclass(frozen=True)
class Common:
    """What the smallest drive makes of a load."""

    span: int
    moves_trace: bool = False
    pins: Settings = field(default_factory=dict)


def extent_of(traces: Sequence[Any]) -> int:
    """One that is no larger than any in which these traces moved; 0 if none did."""
    return math.gcd(*(trace["extent_bytes"] for trace in traces))


class Sharing:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._placed: dict[str, Any] = {}
        self.notes: list[str] = []

    def members(self, points: Mapping[int, Point]) -> list[Member]:
        """Without those that will not run, and those whose load takes whole zones."""
        self._simulator.look_ahead(list(points.values()))
        members = []
        for place, point in points.items():
            with suppress(InputError):
                members.append(self._member(place, point))
        return members

    def _member(self, place: int, point: Point) -> Member:
        settings = self._simulator.settings_of(point)
        capacity = drive.capacity(settings)
        if drive.has_zones(settings) and not drive.has_host_log(settings):
            raise InputError("its addresses are those of its zones")
        if drive.is_fitted(settings) or drive.has_host_log(settings):
            capacity = (self._placement(point) or {}).get("capacity_bytes", 0)
        spaces = 1 if settings["host.interface"] == "sata" else settings["nvme.namespaces"]
        page = drive.whole(settings, "geometry.page_size")
        if (room := capacity // page // spaces * page) == 0:
            raise InputError("it has no room")
        return Member(place, point, self._simulator.changes_of(point), settings, room)

    def share(self, members: Sequence[Member], has_files: bool) -> dict[int, Point]:
        """The points, among those that read the same files, that need another setting."""
        drives: dict[tuple[int, Any], list[Member]] = defaultdict(list)
        for member in sorted(members, key=lambda member: member.room):
            drives[member.room, member.shape].append(member)
        if len(drives) == 1:
            return {}
        working = dropwhile(lambda alike: not any(map(self._works, alike)), drives.values())
        if not (ascending := [alike[0] for alike in working]):
            return {}
        loads: dict[str, list[Member]] = defaultdict(list)
        for member in members:
            loads[member.load].append(member)
        changed: dict[int, Point] = {}
        for alike in loads.values():
            common = self._common(alike[0], ascending) if has_files else Common(ascending[0].room)
            changed |= self._pin(alike, common) if common else {}
        return changed

    def _common(self, load: Member, ascending: Sequence[Member]) -> Common | None:
        """Of the smallest drive that takes the load. One that is too small holds no other back."""
        pages = {drive.whole(member.settings, "geometry.page_size") for member in ascending}
        # With other blocks or pages, a drive would move a trace in other pieces.
        free_extent = (
            len({each.shape for each in ascending}) > 1 and load.settings[EXTENT] == "auto"
        )
        for member in ascending:
            trial, pins = self._on_drive(load, member), {}
            placement = self._placement(trial)
            if placement and free_extent and (extent := extent_of(placement["traces"])):
                pins = {EXTENT: as_size(math.lcm(extent, *pages))}
                placement = self._placement(trial.with_settings(pins))
            if placement:
                moved = any(t["placement"] in ("compact", "wrap") for t in placement["traces"])
                return Common(member.room, moved, pins)
        return None

    def _pin(self, alike: Sequence[Member], common: Common) -> dict[int, Point]:
        changed, span = {}, common.span
        for member in alike:
            if member.room < span and self._placement(member.point) and self._works(member):
                changed[member.place] = replace(
                    member.point, warnings=(*member.point.warnings, APART)
                )
        alike = [member for member in alike if member.room >= span]
        if common.pins and alike:
            self.notes.append(f"The trace moves in extents of {common.pins[EXTENT]} ({EXTENT}).")
            changed |= {each.place: each.point.with_settings(common.pins) for each in alike}
            # Another extent gives a fitted drive another size.
            alike = self.members({each.place: changed[each.place] for each in alike})
            span = min(
                (each.room for each in alike if drive.is_fitted(each.settings)), default=span
            )
        for member in alike:
            is_free = member.settings[SPAN] == "drive" and member.room > span
            if is_free and (common.moves_trace or generator_fills_drive(member.settings)):
                changed[member.place] = member.point.with_settings({SPAN: as_size(span)})
                self.notes.append(
                    f"The load addresses the first {size(span)} of each drive, "
                    f"which is what the smallest holds ({SPAN})."
                )
        return changed

    def _works(self, member: Member) -> bool:
        """Whether its scheme accepts the drive. An invalid one must not shrink the load."""
        if drive.is_fitted(member.settings):
            return True
        with suppress(Error):
            return bool(self._simulator.call("counters", *member.point.words()))
        return False

    def _on_drive(self, load: Member, other: Member) -> Point:
        keys = (key for key in other.settings if key.startswith(DRIVE_KEYS))
        return load.point.with_settings({key: other.settings[key] for key in keys})

    def _placement(self, point: Point) -> Any:
        """What `ssdtlm trace place` says, or None if it refuses."""
        changes = self._simulator.changes_of(point)
        key = placing_settings(changes, (*DRIVE_KEYS, "trace.", "fio.", "flows", "phases", SPAN))
        if key not in self._placed:
            self._placed[key] = None
            with suppress(Error, OSError):
                for path in input_paths(point, self._simulator.settings_of(point)).values():
                    stamp_of(path)  # It refuses a pipe, on which the command would wait.
                self._placed[key] = json.loads(
                    self._simulator.call("trace", "place", *point.words())
                )
        return self._placed[key]


def share_workload(points: Sequence[Point], simulator: Simulator) -> tuple[list[Point], list[str]]:
    """The points with one workload, and what was done for that, in words."""
    sharing = Sharing(simulator)
    by_files: dict[tuple[str, ...], list[Member]] = defaultdict(list)
    for member in sharing.members(dict(enumerate(points))):
        by_files[tuple(input_paths(member.point, member.settings).values())].append(member)
    changed: dict[int, Point] = {}
    for files, members in by_files.items():
        changed |= sharing.share(members, bool(files))
    shared = [changed.get(place, point) for place, point in enumerate(points)]
    return shared, list(dict.fromkeys(sharing.notes))
