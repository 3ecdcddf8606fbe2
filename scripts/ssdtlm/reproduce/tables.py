"""A reproduction in words and tables, for the terminal, the report and the CSV files."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ssdtlm.reproduce.claims import Claim, Measurement
from ssdtlm.reproduce.figures import FIGURES
from ssdtlm.reproduce.reproduction import Column, Reproduction
from ssdtlm.reproduce.verdict import Verdict
from ssdtlm.reproduce.workloads import QUICK_REQUESTS
from ssdtlm.results import field
from ssdtlm.sweep.points import as_word
from ssdtlm.units import number, percent, size

WIDTH = 100
DAGGER = "† The paper says this in words, and the figure is our reading of them."

# What shows whether the schemes met on equal terms.
FAIRNESS = {
    "capacity_bytes": "drive.capacity_bytes",
    "ram_bytes": "map.ram_bytes",
    "usable_spare_blocks": "space.usable_spare_blocks",
}


def provenance(reproduction: Reproduction) -> str:
    request, names = reproduction.request, [trace.name for trace in reproduction.workloads]
    if request.traces:
        text = "These results are from the traces given with --trace, with caches of full size."
    else:
        text = (
            "These results are from SYNTHETIC stand-ins, which match only a few published figures "
            "of the paper's traces, and so neither confirm nor refute it. Give real ones with "
            "--trace NAME=FILE."
        )
    missing = [name for name in request.paper.workloads if name not in names]
    return text + (f" Not run: {', '.join(missing)}." if missing else "")


def conditions(reproduction: Reproduction) -> Iterator[str]:
    request = reproduction.request
    yield request.paper.setup
    has_synthetic = not request.traces or any(
        not experiment.workloads for experiment in request.paper.experiments
    )
    scaling = [request.sizing.in_words()] * has_synthetic
    if request.quick:
        cut = [f"Each real trace is cut to {QUICK_REQUESTS:,} requests."] * bool(request.traces)
        scaling = [
            "This is a quick run, which shows the method and is too small to cite.",
            *cut,
            *scaling,
        ]
    if scaling:
        yield " ".join(scaling)
    costs = "Only the arrays and the data on the bus take time, as under the preset 'ideal'."
    if request.real_costs:
        costs += (
            " With real costs, the claims about time are measured again with a SATA link, ONFI "
            "command cycles, ECC, DRAM and firmware on two cores of 400 MHz."
        )
    yield costs
    if request.settings:
        changes = (f"{key}={as_word(value)}" for key, value in request.settings.items())
        yield f"Changed from the paper's set-up: {', '.join(changes)}."


def heading(column: Column) -> str:
    subject = f"with {column.scheme}" if column.is_added else "measured"
    return subject + ", real costs" * column.real_costs


def cell(claim: Claim, measurement: Measurement | None) -> str:
    if measurement is None:
        return ""
    remarks = f" ({', '.join(measurement.remarks)})" if measurement.remarks else ""
    value = "" if measurement.value is None else f"{claim.show(measurement.value)}: "
    return f"{value}{measurement.verdict.value}{remarks}"


def tally(column: Column) -> str:
    counts = Counter(measurement.verdict for measurement in column.measurements.values())
    return ", ".join(f"{verdict.value}: {counts[verdict]}" for verdict in Verdict)


def footnotes(claims: Sequence[Claim]) -> list[str]:
    return [DAGGER] * any("†" in claim.text for claim in claims)


def summary(reproduction: Reproduction) -> str:
    paper, columns = reproduction.request.paper, reproduction.columns
    claims = reproduction.request.chosen_claims
    lines = [f"{paper.title}: {paper.citation}", ""]
    for paragraph in (provenance(reproduction), *conditions(reproduction)):
        lines += [textwrap.fill(paragraph, WIDTH, break_on_hyphens=False), ""]
    width = max(len(heading(column)) for column in columns)
    for claim in claims:
        lines += [
            f"{claim.text} ({claim.source}) [{claim.name}]",
            f"    {'paper':{width}}  {claim.claimed.text}",
        ]
        lines += [
            f"    {heading(column):{width}}  {cell(claim, column.measurements[claim.name])}"
            for column in columns
            if claim.name in column.measurements
        ]
    lines += [*footnotes(claims), ""]
    lines += [f"{heading(column):{width}}  {tally(column)}" for column in columns]
    return "\n".join(lines)


def workload_table(reproduction: Reproduction) -> tuple[list[str], list[list[str]]]:
    header = ["Workload", "Trace", "Requests", "Writes", "Mean size", "A second", "Footprint"]
    return [*header, "Sequential", "Across 8 KiB pages"], [
        [
            trace.name,
            trace.origin,
            number(stats["requests"]),
            percent(stats["writes"] / stats["requests"] if stats["requests"] else None),
            size(stats["mean_size"]),
            number(stats["iops"]),
            size(stats["footprint_bytes"]),
            percent(stats["sequential_fraction"]),
            percent(stats["across_page_fraction"]),
        ]
        for trace in reproduction.workloads
        for stats in [trace.stats]
    ]


def claim_rows(reproduction: Reproduction) -> Iterator[dict[str, Any]]:
    for claim in reproduction.request.chosen_claims:
        for column in reproduction.columns:
            if measurement := column.measurements.get(claim.name):
                yield {
                    "claim": claim.name,
                    "source": claim.source,
                    "text": claim.text,
                    "claimed": claim.claimed.text,
                    "scheme": column.scheme,
                    "costs": "real" if column.real_costs else "ideal",
                    "traces": "real" if reproduction.request.traces else "synthetic",
                    "measured": measurement.value,
                    "verdict": measurement.verdict.value,
                    "remarks": ", ".join(measurement.remarks),
                }


def run_rows(reproduction: Reproduction) -> Iterator[dict[str, Any]]:
    labels = dict.fromkeys(key for run in reproduction.runs for key in run.labels)
    for costs, runs in (("ideal", reproduction.runs), ("real", reproduction.real_cost_runs)):
        for run in runs:
            yield {
                **{key: run.labels.get(key) for key in labels},
                "costs": costs,
                **{name: field(run.results, path) for name, path in FAIRNESS.items()},
                **{name: figure.of(run.results) for name, figure in FIGURES.items()},
                "failure": run.failure,
                "warnings": " ".join(run.results.get("warnings", [])),
                "folder": f"points/{run.folder.name}" if run.folder else "",
            }
