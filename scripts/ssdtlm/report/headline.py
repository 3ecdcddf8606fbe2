"""What was simulated, the main figures, and the reasons to doubt them."""

from collections.abc import Callable, Mapping, Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import Quantity, add_by_run, add_run_table
from ssdtlm.report.load import load_name, same_load
from ssdtlm.report.runs import Run
from ssdtlm.units import duration, number, percent, size

FIGURES: Mapping[str, Callable[[Run], str]] = {
    "IOPS": lambda run: number(run["throughput.iops"]),
    "MB/s": lambda run: number(run["throughput.mb_per_s"]),
    "Mean latency": lambda run: duration(run["latency_us.all.mean"]),
    "p99": lambda run: duration(run["latency_us.all.p99"]),
    "p99.9": lambda run: duration(run["latency_us.all.p99_9"]),
    "Write amplification": lambda run: number(run["write_amplification"]),
    "Map hits": lambda run: percent(run["map.hit_ratio"]),
}

# A comparison is fair only if these are equal, or in sight.
MEANS: Mapping[str, Callable[[Run], str]] = {
    "Map RAM": lambda run: size(run["map.ram_bytes"]),
    "Spare": lambda run: percent(
        1
        - (run["host_log.capacity_bytes"] or run["drive.capacity_bytes"])
        / max(1, run["drive.raw_bytes"]),
    ),
}
HOST_MEANS: Mapping[str, Callable[[Run], str]] = {
    "Host RAM": lambda run: size(run["host_log.ram_bytes"] or 0),
}

UNSETTLED = "Not settled: the figures were still drifting, and are not those of a steady state."


def drive_text(run: Run) -> str:
    all_zoned = run["zones"] and run["config.zns.namespaces"] == run["config.nvme.namespaces"]
    firmware = "zoned" if all_zoned else f"{run['config.ftl.scheme']} FTL"
    return (
        f"{size(run['drive.capacity_bytes'])} of {size(run['drive.raw_bytes'])} raw; "
        f"channels {len(run['channels'])}, dies {len(run['dies'])}, "
        f"pages of {size(run['drive.page_bytes'])}; "
        f"{firmware} with {size(run['map.ram_bytes'])} of RAM; "
        f"precondition {run['config.precondition.mode']}"
    )


def requests_text(run: Run) -> str:
    counts = run["requests"]
    time_us = run["throughput.time_us"]
    time = "" if time_us is None else f" in {duration(time_us)}"
    text = (
        f"{counts['completed']:,} of {counts['issued']:,} completed{time}: "
        f"{counts['reads']:,} reads ({size(counts['bytes_read'])}), "
        f"{counts['writes']:,} writes ({size(counts['bytes_written'])})"
    )
    for kind in ("trims", "flushes", "zone_commands", "refused", "read_errors"):
        if counts.get(kind):
            text += f", {counts[kind]} {kind.replace('_', ' ')}"
    if offered := run["throughput.offered_iops"]:
        text += f"; {number(offered)} IOPS offered"
    if left_out := run["warmup.requests"]:
        text += f"; after a warm-up of {left_out:,} requests"
    return text


def check_text(run: Run) -> str:
    if run["check.sectors_checked"] is None or run["check.mismatches"] is None:
        return "unknown: only the platform knows what its reads must return"
    if run["config.check.data"] is False:
        return "off"
    return f"{run['check.sectors_checked']:,} sectors checked, {run['check.mismatches']:,} wrong"


def settling_text(run: Run) -> str:
    """Nothing where it cannot matter."""
    if run["steady_state.settled"] is None:
        return ""
    figures = {
        "IOPS": ("iops", "throughput.iops"),
        "write amplification": ("write_amplification", "write_amplification"),
    }
    widths = [
        f"{name} ±{percent(width / run[path])}"
        for name, (key, path) in figures.items()
        if run[path] and (width := run[f"steady_state.ci95.{key}"]) is not None
    ]
    verdict = "settled" if run["steady_state.settled"] else "not settled"
    return verdict + f"; with 95% confidence, {', '.join(widths)}" * bool(widths)


DESCRIPTIONS: Mapping[str, Callable[[Run], str]] = {
    "Bottleneck": lambda run: run["bottleneck.text"] or "",
    "Drive": drive_text,
    "Workload": lambda run: "\n".join(run["workload"]),
    "Requests": requests_text,
    "Steady state": settling_text,
    "Data check": check_text,
    "Simulator": lambda run: f"ssdtlm {run['simulator.version']}, {run['simulator.hash']}",
}


def doubts(run: Run) -> list[str]:
    warnings = [UNSETTLED] * (run["steady_state.settled"] is False) + run["warnings"]
    if not run["partial"]:
        return list(warnings)
    reason = (
        f"ended with a fault: {run['check.fault']}" if run["check.fault"] else "was interrupted."
    )
    return [f"Partial results: the run {reason}", *warnings]


def add_warnings(page: Page, runs: Sequence[Run]) -> None:
    """Each warning once, with the runs that it is about unless that is all of them."""
    for text in dict.fromkeys(text for run in runs for text in doubts(run)):
        names = [run.name for run in runs if text in doubts(run)]
        page.warning(text if len(names) == len(runs) else f"{', '.join(names)}: {text}")
    if len({run["simulator.hash"] for run in runs}) > 1:
        page.warning("The runs were made by different builds of the simulator or its plugins.")


def add_descriptions(page: Page, runs: Sequence[Run]) -> None:
    """What all runs share stands once; for the rest there is a table with a row for each."""
    texts = {topic: [describe(run) for run in runs] for topic, describe in DESCRIPTIONS.items()}
    shared = {topic: each[0] for topic, each in texts.items() if len(set(each)) == 1}
    page.table([], ([topic, text] for topic, text in shared.items() if text), text_columns=(0, 1))

    def add_differing(topics: Sequence[str]) -> None:
        rows = zip((run.name for run in runs), *(texts[topic] for topic in topics), strict=True)
        page.table(["Run", *topics], rows, text_columns=range(len(topics) + 1))

    if "Bottleneck" not in shared:
        add_differing(["Bottleneck"])
    if differing := [topic for topic in texts if topic not in shared and topic != "Bottleneck"]:
        with page.folded(f"The runs differ in: {', '.join(differing).lower()}"):
            add_differing(differing)


def add_comparison(page: Page, runs: Sequence[Run]) -> None:
    others = [run.name for run in runs if not same_load(run, runs[0])]
    loads = {"Load": load_name} if others else {}
    host = HOST_MEANS if any(run["host_log"] for run in runs) else {}
    add_run_table(
        page, runs, {**loads, **FIGURES, **MEANS, **host}, text_columns=range(1 + len(loads))
    )
    if others:
        page.warning(
            f"Different loads: {', '.join(others)} did not run the load of {runs[0].name}, so the "
            "figures do not compare the drives, and no ratio is given."
        )


def add_headline(page: Page, runs: Sequence[Run]) -> None:
    page.section("Summary")
    if len(runs) == 1:
        page.cards((name, figure(runs[0])) for name, figure in FIGURES.items())
    else:
        add_comparison(page, runs)
    add_warnings(page, runs)
    add_descriptions(page, runs)
    if len(runs) == 1:
        return
    with page.columns():
        add_by_run(page, "Requests a second", runs, "throughput.iops", Quantity("IOPS"))
        add_by_run(page, "Bytes a second", runs, "throughput.mb_per_s", Quantity("MB/s"))
        for title, key in (("Mean latency", "mean"), ("p99 latency", "p99")):
            path = f"latency_us.all.{key}"
            add_by_run(page, title, runs, path, Quantity.time(max(run[path] or 0 for run in runs)))
