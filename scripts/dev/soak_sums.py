"""The sums over a whole run that the soak checks. The simulator checks data and protocol."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

FLASH_OPERATIONS = ("reads", "programs", "erases")
DIE_SHARES = ("array_share", "transfer_share", "bus_wait_share", "poll_wait_share")
ROUNDING = 1e-9

Results = Mapping[str, Any]
# What is wrong if a rule does not hold, and whether it holds.
Rules = Iterator[tuple[str, bool]]


def add_up(parts: Iterable[float], whole: float) -> bool:
    return math.isclose(sum(parts), whole, rel_tol=ROUNDING, abs_tol=ROUNDING)


def fit_in(parts: Iterable[float], whole: float) -> bool:
    return sum(parts) <= whole + ROUNDING


def counts(results: Results) -> Rules:
    requests = results["requests"]
    yield "not all requests completed", requests["completed"] == requests["issued"]
    for kind in FLASH_OPERATIONS:
        causes = results["flash"][kind]
        yield f"the {kind} by cause miss their total", sum(causes.values()) == 2 * causes["total"]
    if (whole := results["write_amplification"]) is not None:
        parts = results["write_amplification_parts"].values()
        yield "the parts miss the write amplification", add_up(parts, whole)
    if shares := [flow["share"] for flow in results["flows"] if flow["share"] is not None]:
        yield "the flows' shares miss 1", add_up(shares, 1)


def latencies(results: Results) -> Rules:
    def near(parts: Mapping[str, float], whole: float) -> bool:
        return math.isclose(sum(parts.values()), whole, abs_tol=1e-6)

    stages = results["stages_us"]["all"]
    yield "the stages miss the latency", near(stages, results["latency_us"]["all"]["mean"])
    roots = results["root_causes_us"]["all"]
    yield "the root causes miss the latency", near(roots, results["latency_us"]["all"]["mean"])
    for stage, parties in results["waited_for_us"]["all"].items():
        yield f"the parties miss the stage {stage}", near(parties, stages[stage])


def shares_of_time(results: Results) -> Rules:
    for die in results["dies"]:
        shares = [die[share] for share in DIE_SHARES]
        yield "a die's shares of time add up to more than the run", fit_in(shares, 1)
        yield (
            "a die's array and transfers miss its utilization",
            add_up(shares[:2], die["utilization"]),
        )
    for number, channel in enumerate(results["channels"]):
        busy = channel["utilization"]
        holds = [die["transfer_share"] for die in results["dies"] if die["channel"] == number]
        yield "a bus is busy for more than the run", fit_in([busy], 1)
        yield "the dies hold a bus for longer than it is busy", fit_in(holds, busy)
        yield (
            "a bus moves data for longer than it is busy",
            fit_in([channel["transfer_share"]], busy),
        )
    link = results["link"]
    if "utilization" in link:
        directions = [link[way]["utilization"] for way in ("to_drive", "to_host")]
        yield (
            "the directions miss the use of their one wire",
            add_up(directions, link["utilization"]),
        )


def recovery(results: Results) -> Rules:
    power = results.get("power", {})
    if not power.get("cuts"):
        return
    ram = results["map"]["ram_bytes"] + results["buffer"]["size_bytes"]
    yield (
        "recovery takes more RAM than the firmware has",
        power["recovery"]["ram_bytes"] <= ram + results["drive"]["page_bytes"],
    )


def placement(results: Results) -> Rules:
    if not results.get("power", {}).get("cuts"):
        yield "a command was refused", not results["requests"]["refused"]
    if zones := results.get("zones"):
        whole = zones["count"] * results["config"]["zns"]["namespaces"]
        yield "the zones by state miss their number", add_up(zones["at_end"].values(), whole)
    if fdp := results.get("fdp"):
        parts = [handle["host_bytes_written"] for handle in fdp["handles"]]
        rule = fit_in if zones else add_up
        yield "the handles miss what the host wrote", rule(parts, fdp["host_bytes_written"])


def flaw_in(results: Results) -> str:
    """The first rule that the results break."""
    groups = (counts, latencies, shares_of_time, recovery, placement)
    return next((flaw for rules in groups for flaw, holds in rules(results) if not holds), "")
