"""fio's JSON output as measurements: one for each set of jobs that ran at the same time."""

import json
import re
from collections.abc import Iterator

from ssdtlm.calibrate.fio_groups import Entry, Group, groups_of, overlap_unseen, pattern_of
from ssdtlm.calibrate.fio_history import History
from ssdtlm.calibrate.hosts import host_of_fio
from ssdtlm.calibrate.measurements import Figure, FioJobs, Measurement, Traffic, usual_tolerance
from ssdtlm.errors import InputError

# The calibration chooses the length, and plays each set of jobs alone.
LEFT_OUT = re.compile(
    "name|runtime|timeout|ramp_time|time_based|loops|io_size|io_limit|number_ios|startdelay|"
    "stonewall|wait_for.*|new_group|exitall.*|exec_.*|ss|ss_.*|steadystate.*"
)


def is_fio_output(text: str) -> bool:
    return re.search(r'"fio version"\s*:', text) is not None


def section_of(job: Entry) -> str:
    options = {key: value for key, value in job["options"].items() if not LEFT_OUT.fullmatch(key)}
    if "spdk" in options.get("ioengine", ""):
        options |= {"ioengine": "libaio", "direct": "1"}
    if options.get("filename", "").startswith(("/dev/", "trtype=")):
        options["filename"] = "/dev/drive"
    lines = (f"{key}={value}" if value else key for key, value in options.items())
    return "[job]\n" + "".join(" ".join(line.split()) + "\n" for line in lines)


def traffic_of(group: Group) -> Traffic:
    requests, iops = group.total("total_ios"), group.total("iops")
    reads = group.total("total_ios", ["read"]) / requests
    threads = sum(int(job["options"].get("numjobs", 1)) for job in group.jobs)
    mean_us = reads * (group.latency("read") or 0) + (1 - reads) * (group.latency("write") or 0)
    asked = sum(
        int(job["options"].get("numjobs", 1)) * int(job["options"].get("iodepth", 1))
        for job in group.jobs
    )
    return Traffic(
        size=group.total("io_bytes") / requests,
        read_share=reads,
        random=any(pattern_of(entry).startswith("rand") for entry in group.entries),
        depth=max(threads, round(iops * mean_us / 1e6) or asked),  # By Little's law.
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


def measurements_in(text: str, capacity: int) -> tuple[list[Measurement], list[str]]:
    groups, history = groups_of(text), History(capacity)
    last_writer = next((group for group in reversed(groups) if group.writes_at_random), None)
    keeps_flags = any("" in entry["options"].values() for g in groups for entry in g.entries)
    if overlap_unseen(groups):
        raise InputError(
            "some groups of jobs ran at the same time, and the output does not say which; add "
            '"new_group": "1" to the options of the jobs that had it'
        )
    measurements = []
    for group in groups:
        state = history.state_for(group, is_last_random_writer=group is last_writer)
        if (obstacle := group.obstacle()) or state is None:
            reason = obstacle or "it aged the drive, so its figures are of no one state"
            history.warnings.append(f"job '{group.name}' is left out: {reason}")
            continue
        traffic = traffic_of(group)
        if state["precondition.mode"] == "workload" and group.has_random_map and not keeps_flags:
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
