"""fio's JSON output as measurements: one for each set of jobs that ran at the same time."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from ssdtlm.calibrate.hosts import host_of_fio
from ssdtlm.calibrate.measurements import Figure, FioJobs, Measurement, Traffic, usual_tolerance
from ssdtlm.errors import InputError

DIRECTIONS = ("read", "write")
# The calibration chooses the length, and plays each set of jobs alone.
LEFT_OUT = re.compile(
    "name|runtime|timeout|ramp_time|time_based|loops|io_size|io_limit|number_ios|startdelay|"
    "stonewall|wait_for.*|new_group|exitall.*|exec_.*|ss|ss_.*|steadystate.*"
)
SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "ms": 1e-3, "us": 1e-6}
# In capacities written.
FITS_THE_SPARE, EXCEEDS_SLC_CACHE, FILLS, AGES, OUTWEIGHS_THE_START = 0.04, 0.3, 0.9, 1, 2

Entry = Mapping[str, Any]  # Of `jobs`, with the global options among its own.


def is_fio_output(text: str) -> bool:
    return re.search(r'"fio version"\s*:', text) is not None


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
    def writes_uniformly(self) -> bool:
        return not self.has_random_map and all(
            entry["options"].get("random_distribution", "random") == "random"
            and entry["options"].get("size", "100%") == "100%"
            for entry in self.writers
        )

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
        if any(entry.get("error") for entry in self.entries):
            return "fio reported an error"
        if any(entry.get("trim", {}).get("io_bytes") for entry in self.entries):
            return "it trims"
        if not self.total("total_ios") or not self.total("iops"):
            return "it has no reads or writes"
        for entry in self.entries:
            engine = entry["options"].get("ioengine", "")
            direct = is_on(entry, "direct") or entry["options"].get("buffered") == "0"
            if not direct and not re.search("spdk|_cmd|xnvme", engine):
                return "without direct=1 it measured the page cache"
            kind = pattern_of(entry).partition(":")[0].removeprefix("rand")
            if any(kind in DIRECTIONS and way != kind and entry[way]["iops"] for way in DIRECTIONS):
                return "group_reporting has merged several jobs, and kept the options of one"
        return ""


def section_of(job: Entry) -> str:
    options = {key: value for key, value in job["options"].items() if not LEFT_OUT.fullmatch(key)}
    if "spdk" in options.get("ioengine", ""):
        options |= {"ioengine": "libaio", "direct": "1"}
    if "filename" in options:
        options["filename"] = "/dev/drive"
    lines = (f"{key}={value}" if value else key for key, value in options.items())
    return "[job]\n" + "".join(" ".join(line.split()) + "\n" for line in lines)


def traffic_of(group: Group) -> Traffic:
    requests, iops = group.total("total_ios"), group.total("iops")
    reads = group.total("total_ios", ["read"]) / requests
    threads = sum(int(job["options"].get("numjobs", 1)) for job in group.jobs)
    mean_us = reads * (group.latency("read") or 0) + (1 - reads) * (group.latency("write") or 0)
    return Traffic(
        size=group.total("io_bytes") / requests,
        read_share=reads,
        random=any(pattern_of(entry).startswith("rand") for entry in group.entries),
        depth=max(threads, round(iops * mean_us / 1e6)),  # By Little's law.
        rate=iops if group.is_paced else None,
        random_map=group.has_random_map,
        threads=threads,
    )


def figures_of(group: Group, traffic: Traffic) -> Iterator[Figure]:
    """How a drive holds writes back is its vendor's own, so their tails are only predicted."""
    reads, writes = traffic.read_share > 0, traffic.read_share < 1
    paced = group.is_paced
    for field, value, fitted in (
        ("throughput.iops", group.total("iops"), not paced),
        ("latency_us.read.mean", group.latency("read"), paced or writes),
        ("latency_us.read.p99", group.latency("read", "99.000000"), traffic.random),
        ("latency_us.write.mean", group.latency("write"), paced and not reads),
        ("latency_us.write.p99", group.latency("write", "99.000000"), False),
    ):
        # A closed loop's mean latency repeats its rate.
        if value and (paced or (reads and writes) or not field.endswith(".mean")):
            yield Figure(field, value, fitted, usual_tolerance(field))


class History:
    """The state in which the jobs so far have left the drive."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._known = False
        self._random_writes = 0.0  # In capacities, since the drive was last in order.
        self.warnings: list[str] = []

    def state_for(self, group: Group, *, is_last_random_writer: bool) -> dict[str, str] | None:
        """The settings for the state in which it ran, or None if it led from one to another."""
        written = group.total("io_bytes", ["write"]) / self._capacity
        if not group.writes_at_random:
            trimmed = sum(entry.get("trim", {}).get("io_bytes", 0) for entry in group.entries)
            if max(written, trimmed / self._capacity) >= FILLS:
                self._known, self._random_writes = True, 0
            cache = {"slc.cache": "off"} if written > EXCEEDS_SLC_CACHE else {}
            return {
                "precondition.mode": "steady" if self._random_writes >= AGES else "full"
            } | cache

        ramp = group.ramp_bytes / self._capacity
        aged = self._random_writes + ramp >= AGES
        self._random_writes += ramp + written
        if not aged and self._known and self._random_writes <= FITS_THE_SPARE:
            return {"precondition.mode": "full"}
        if not aged:
            if is_last_random_writer:
                if self._known and written < OUTWEIGHS_THE_START:
                    return None
            elif self._known or written >= AGES:
                return None
            self.warnings.append(
                f"job '{group.name}': the output does not show that the drive was in its steady "
                "state, and that is assumed; a calibration file can give another precondition.mode"
            )
        own_state = ramp + written >= AGES and not group.writes_uniformly
        return {"precondition.mode": "workload" if own_state else "steady"}


def groups_of(text: str) -> list[Group]:
    # fio prints its notes before the JSON, and with --status-interval several, the last in full.
    starts = [match.start() for match in re.finditer(r'\{\s*"fio version"', text)]
    output, _ = json.JSONDecoder().raw_decode(text, starts[-1] if starts else 0)
    entries, number = [], 0
    for job in output["jobs"]:
        options = output.get("global options", {}) | job["job options"]
        entries.append(job | {"options": {key: str(value) for key, value in options.items()}})
        beside = is_on(entries[-1], "new_group") and not is_on(entries[-1], "stonewall")
        number += len(entries) > 1 and job["groupid"] != entries[-2]["groupid"] and not beside
        entries[-1]["set"] = number
    return [Group([*alike]) for _, alike in groupby(entries, lambda entry: entry["set"])]


def measurements_in(text: str, capacity: int) -> tuple[list[Measurement], list[str]]:
    groups, history = groups_of(text), History(capacity)
    last_writer = next((group for group in reversed(groups) if group.writes_at_random), None)
    keeps_flags = any("" in entry["options"].values() for g in groups for entry in g.entries)
    measurements = []
    for group in groups:
        state = history.state_for(group, is_last_random_writer=group is last_writer)
        if (obstacle := group.obstacle()) or state is None:
            reason = obstacle or "it aged the drive, so its figures are of no one state"
            history.warnings.append(f"job '{group.name}' is left out: {reason}")
            continue
        traffic = traffic_of(group)
        if state["precondition.mode"] != "workload":
            traffic = replace(traffic, random_map=False)  # Too short for it to matter.
        elif group.has_random_map and not keeps_flags:
            history.warnings.append(
                f"job '{group.name}' is played with fio's random map. Some versions of fio do not "
                'list an option without a value: if it had norandommap, add "norandommap": "1" '
                "to its options"
            )
        first = group.entries[0]
        busy = sum((e["usr_cpu"] + e["sys_cpu"]) * e["job_runtime"] for e in group.entries) * 10
        host = host_of_fio(first["options"].get("ioengine", ""), busy / group.total("total_ios"))
        jobs = FioJobs("".join(map(section_of, group.jobs)), group.total("iops"), traffic)
        measurements.append(
            Measurement(group.name, {**host, **state}, tuple(figures_of(group, traffic)), jobs)
        )
    return measurements, history.warnings


def read_fio_output(text: str, capacity: int) -> tuple[list[Measurement], list[str]]:
    """The measurements, and warnings about the jobs that are left out or in doubt."""
    try:
        measurements, warnings = measurements_in(text, capacity)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not whole output of fio --output-format=json: {error}") from error
    except KeyError as error:
        raise InputError(f"it lacks {error}, which the JSON of fio 3 has") from error
    except (TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"it is not as fio 3 writes its JSON: {error}") from error
    if not measurements:
        raise InputError("; ".join(["no job can be used", *warnings]))
    return measurements, warnings
