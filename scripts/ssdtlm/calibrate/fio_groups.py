"""The entries of fio's JSON output, in groups that ran at the same time."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ssdtlm.errors import InputError

DIRECTIONS = ("read", "write")
SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "ms": 1e-3, "us": 1e-6}

Entry = Mapping[str, Any]  # Of `jobs`, with the global options among its own.


def is_on(entry: Entry, option: str) -> bool:
    return str(entry["options"].get(option, "0")) != "0"


def pattern_of(entry: Entry) -> str:
    return str(entry["options"].get("rw", entry["options"].get("readwrite", "read")))


@dataclass(frozen=True)
class Group:
    entries: Sequence[Entry]

    @property
    def jobs(self) -> list[Entry]:
        """Without `group_reporting`, each thread of a job has an entry."""
        return list({json.dumps([e["jobname"], e["options"]]): e for e in self.entries}.values())

    @property
    def name(self) -> str:
        return " beside ".join(str(job["jobname"]) for job in self.jobs)

    def total(self, key: str, directions: Sequence[str] = DIRECTIONS) -> float:
        return float(sum(entry[way][key] for entry in self.entries for way in directions))

    @property
    def writers(self) -> list[Entry]:
        return [entry for entry in self.entries if entry["write"]["io_bytes"]]

    @property
    def writes_at_random(self) -> bool:
        return any(pattern_of(entry).startswith("rand") for entry in self.writers)

    @property
    def has_random_map(self) -> bool:
        return self.writes_at_random and not all(is_on(e, "norandommap") for e in self.writers)

    @property
    def is_confined(self) -> bool:
        return any(entry["options"].get("size", "100%") != "100%" for entry in self.writers)

    @property
    def writes_uniformly(self) -> bool:
        skews = {entry["options"].get("random_distribution", "random") for entry in self.writers}
        return not self.has_random_map and not self.is_confined and skews == {"random"}

    @property
    def is_paced(self) -> bool:
        return any(is_on(e, rate) for e in self.entries for rate in ("rate", "rate_iops"))

    @property
    def ramp_bytes(self) -> float:
        """What it wrote before fio began to count."""
        ramp = re.match(r"(\d+)(ms|us|[dhm])?", self.entries[0]["options"].get("ramp_time", "0"))
        seconds = int(ramp[1]) * SECONDS_IN.get(ramp[2], 1) if ramp else 0
        return seconds * self.total("bw_bytes", ["write"])

    def latency(self, direction: str, percentile: str | None = None) -> float | None:
        """In µs from submission. The threads of a job count by their requests."""
        total = 0.0
        for figures in (entry[direction] for entry in self.entries):
            if not figures["total_ios"]:
                continue
            value = figures["lat_ns"]["mean"]
            if percentile:
                whole = "percentile" in figures["lat_ns"]
                timed = figures["lat_ns" if whole else "clat_ns"]
                if percentile not in timed.get("percentile", {}) or len(self.jobs) > 1:
                    return None
                value += timed["percentile"][percentile] - timed["mean"]
            total += value * figures["total_ios"]
        return total / self.total("total_ios", [direction]) / 1e3 if total > 0 else None

    def obstacle(self) -> str:
        names = {name for e in self.entries for name in e["options"].get("filename", "").split(":")}
        for holds, reason in (
            (any(entry.get("error") for entry in self.entries), "fio reported an error"),
            (any(entry.get("trim", {}).get("io_bytes") for entry in self.entries), "it trims"),
            (not self.total("total_ios") or not self.total("iops"), "it has no reads or writes"),
            (sum(name.startswith("/dev/") for name in names) > 1, "it addresses several devices"),
        ):
            if holds:
                return reason
        for entry in self.entries:
            engine = entry["options"].get("ioengine", "")
            direct = is_on(entry, "direct") or entry["options"].get("buffered") == "0"
            if not direct and not re.search("spdk|_cmd|xnvme", engine):
                return "without direct=1 it measured the page cache"
            if has_other_options(entry):
                return (
                    "its figures do not fit its options, as after a second [global], or if "
                    "group_reporting has merged several jobs"
                )
        return ""


def has_other_options(entry: Entry) -> bool:
    """fio lists those of the last [global], and of the last job that group_reporting merges."""
    options, kind = entry["options"], pattern_of(entry).partition(":")[0].removeprefix("rand")
    active = {way: entry[way] for way in DIRECTIONS if entry[way]["total_ios"]}
    if not active:
        return False
    threads = entry["job_runtime"] / max(1, *(each["runtime"] for each in active.values()))
    if threads > int(options.get("numjobs", 1)) + 0.5 or (
        kind in DIRECTIONS and {*active} != {kind}
    ):
        return True
    size = re.fullmatch(r"(\d+)([km]?)", options.get("bs", options.get("blocksize", "4k")).lower())
    if not size or not options.keys().isdisjoint(("bssplit", "bsrange", "blocksize_range")):
        return False
    listed = int(size[1]) * 1024 ** " km".index(size[2] or " ")
    sizes = (each["io_bytes"] / each["total_ios"] for each in active.values())
    return not all(math.isclose(each, listed, rel_tol=0.2) for each in sizes)


def groups_of(text: str) -> list[Group]:
    # fio prints its notes before the JSON, and with --status-interval several, the last in full.
    starts = [match.start() for match in re.finditer(r'\{\s*"fio version"', text)]
    output, _ = json.JSONDecoder().raw_decode(text, starts[-1] if starts else 0)
    entries, number = [], 0
    for job in output["jobs"]:
        options = output.get("global options", {}) | job["job options"]
        entries.append(job | {"options": {key: str(value) for key, value in options.items()}})
        entry, before = entries[-1], entries[max(0, len(entries) - 2)]
        if "write" not in entry and "mixed" in entry:
            raise InputError("unified_rw_reporting has merged reads and writes; set it to 'both'")
        beside = is_on(entry, "new_group") and not is_on(entry, "stonewall")
        waits = is_on(entry, "wait_for") and entry["options"] != before["options"]
        number += waits or (entry["groupid"] != before["groupid"] and not beside)
        entries[-1]["set"] = number
    return [Group([*alike]) for _, alike in groupby(entries, lambda entry: entry["set"])]


def overlap_unseen(groups: Sequence[Group]) -> bool:
    """Whether they took too little time to have run in turn, as after a bare `new_group`."""
    entries = [entry for group in groups for entry in group.entries]
    in_turn = sum(max(e[way]["runtime"] for e in g.entries for way in DIRECTIONS) for g in groups)
    walled = all(is_on(group.entries[0], "stonewall") for group in groups[1:])
    return not walled and in_turn / 1e3 > max(entry["elapsed"] for entry in entries) + 1
