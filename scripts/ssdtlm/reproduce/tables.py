"""A reproduction in words and tables, for the terminal, the report and the CSV files."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ssdtlm.reproduce.causes import Cause, Finding, Standing
from ssdtlm.reproduce.claims import Claim, Measurement, ratio
from ssdtlm.reproduce.figures import FIGURES
from ssdtlm.reproduce.printed import PrintedTable
from ssdtlm.reproduce.reproduction import Column, Reproduction
from ssdtlm.reproduce.runs import SPARE, UNEQUAL_SPARE, Run, describe, with_unequal_spare
from ssdtlm.reproduce.verdict import LEAST_EFFECT, TOLERANCE, Verdict
from ssdtlm.reproduce.workloads import QUICK_REQUESTS
from ssdtlm.results import field
from ssdtlm.sweep.points import as_word
from ssdtlm.units import MISSING, number, percent, size

WIDTH = 100
DAGGER = "† The paper says this in words, and the figure is our reading of them."
RULE = (
    f"A measurement agrees if it is within the claimed range, or within {TOLERANCE:.0%} of a "
    'single figure and with the same scheme ahead; "up to" is set against our maximum. Otherwise '
    "it has the same direction if the same scheme is ahead, and else it disagrees. A level, such "
    "as a hit ratio, has no direction, and disagrees unless it agrees. A claim about garbage "
    "collection gets no verdict unless it started in every run compared. Schemes within "
    f"{LEAST_EFFECT:.1%} of each other count as equal. A control measures a claim again without a "
    "suspected cause. It removes a disagreement if the claim then agrees, or has the same "
    "direction and is no further from the paper's figure than before."
)
CLAIM_HEADER = ("Name", "Source", "Claim", "Paper")

# What shows whether the schemes met on equal terms.
FAIRNESS = {
    "capacity_bytes": "drive.capacity_bytes",
    "ram_bytes": "map.ram_bytes",
    "usable_spare_blocks": SPARE,
}


@dataclass(frozen=True)
class Exhibit:
    """A table with its title and explanation."""

    title: str
    text: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def lines(self) -> Iterator[str]:
        yield from (self.title, *textwrap.wrap(self.text, WIDTH, break_on_hyphens=False))
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        for row in (self.header, *self.rows):
            yield "    " + "  ".join(map(str.ljust, row, widths)).rstrip()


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


def spare_warnings(runs: Sequence[Run]) -> list[str]:
    cases = []
    for group in with_unequal_spare(runs):
        spare = (f"{run.labels['scheme']} {field(run.results, SPARE):,}" for run in group)
        cases.append(
            f"{group[0].labels.get('workload', 'no trace')}: {', '.join(dict.fromkeys(spare))}"
        )
    text = (
        "Unequal spare: translation pages take over a tenth of the spare blocks, so a scheme with "
        "its map in flash collects more often than the others. The claims that this touches are "
        f'marked "{UNEQUAL_SPARE}". Usable spare blocks on {"; on ".join(cases)}.'
    )
    return [text] * bool(cases)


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


def verdicts(column: Column) -> str:
    return f"Verdicts, {heading(column)}. {tally(column).capitalize()}."


def standings_tally(reproduction: Reproduction) -> str:
    counts = Counter(reproduction.standings.values())
    rare = (Standing.UNTRIED, Standing.UNTESTABLE)
    shown = (each for each in Standing if counts[each] or each not in rare)
    parts = ", ".join(f"{standing.value}: {counts[standing]}" for standing in shown)
    return f"Of the {counts.total()} that disagree, {parts}."


def control_of(cause: Cause) -> str:
    settings = " ".join(f"{key}={as_word(value)}" for key, value in cause.settings.items())
    return settings + f" for {describe(cause.only)}" * bool(cause.only)


def finding_text(claim: Claim, finding: Finding) -> str:
    if finding.control is None:
        return f"{finding.cause.name}: {Standing.of(finding).value}"
    return f"{finding.cause.name}: the control gives {cell(claim, finding.control)}"


def explanation(reproduction: Reproduction, claim: Claim) -> list[str]:
    words = [finding_text(claim, each) for each in reproduction.findings.get(claim.name, ())]
    is_open = reproduction.standings.get(claim.name) is Standing.UNEXPLAINED
    return words + [Standing.UNEXPLAINED.value] * is_open


def cause_paragraphs(reproduction: Reproduction) -> Iterator[str]:
    found = {each.cause.name for findings in reproduction.findings.values() for each in findings}
    for cause in reproduction.request.paper.causes:
        if cause.name in found:
            test = f"Proof: {cause.proof}" if cause.proof else f"Control: {control_of(cause)}."
            yield f"{cause.name}: {cause.text} {test}"


def printed_exhibit(table: PrintedTable, reproduction: Reproduction) -> Exhibit:
    rows = [
        [
            describe(entry.run.labels, without={"experiment"}),
            entry.column,
            number(entry.paper),
            number(entry.ours),
            MISSING if entry.ours is None else f"{ratio(entry.ours, entry.paper) - 1:+.1%}",
        ]
        for entry in table.entries(reproduction.runs)
    ]
    return Exhibit(table.title, table.text, ["Run", "Column", "Paper", "Ours", "Difference"], rows)


def exhibits(reproduction: Reproduction) -> list[Exhibit]:
    """The paper's own tables beside our figures, and what was chosen for each run."""
    request = reproduction.request
    tables = (table for table in request.paper.tables if request.concerns(table.on))
    made = [printed_exhibit(table, reproduction) for table in tables]
    if choice := request.paper.choice:
        rule = (
            f"Each run tries every value, and keeps the first with the least of: "
            f"{choice.least.title}. The table gives that figure."
        )
        rows = [
            [
                describe(trial.kept.point.labels, without={"experiment"}),
                as_word(trial.kept.point.settings[choice.setting]),
                *(number(choice.least.of(outcome.results)) for outcome in trial.tried),
            ]
            for trial in reproduction.choices
        ]
        header = ["Run", "Chosen", *map(as_word, choice.values)]
        made.append(Exhibit(f"Choice of {choice.setting}", f"{choice.text} {rule}", header, rows))
    return [exhibit for exhibit in made if exhibit.rows]


def footnotes(claims: Sequence[Claim]) -> list[str]:
    return [DAGGER] * any("†" in claim.text for claim in claims)


def summary(reproduction: Reproduction) -> str:
    paper, columns = reproduction.request.paper, reproduction.columns
    claims = reproduction.request.chosen_claims
    lines = [f"{paper.title}: {paper.citation}", ""]
    warnings = spare_warnings(reproduction.runs)
    for paragraph in (provenance(reproduction), *conditions(reproduction), *warnings):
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
        lines += [f"    {'cause':{width}}  {text}" for text in explanation(reproduction, claim)]
    lines += [*footnotes(claims), ""]
    for paragraph in cause_paragraphs(reproduction):
        lines += [textwrap.fill(paragraph, WIDTH, break_on_hyphens=False), ""]
    for exhibit in exhibits(reproduction):
        lines += [*exhibit.lines(), ""]
    lines += [f"{heading(column):{width}}  {tally(column)}" for column in columns]
    return "\n".join([*lines, standings_tally(reproduction)])


def workload_exhibit(reproduction: Reproduction) -> Exhibit:
    header = ["Workload", "Trace", "Requests", "Writes", "Mean size", "A second", "Footprint"]
    rows = [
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
    return Exhibit("Traces", "", [*header, "Sequential", "Across 8 KiB pages"], rows)


def cause_cells(reproduction: Reproduction, claim: Claim) -> dict[str, Any]:
    """The cause that does most to settle the claim."""
    findings = reproduction.findings.get(claim.name, ())
    best = next((each for each in findings if Standing.of(each) is Standing.best(findings)), None)
    standing, control = reproduction.standings.get(claim.name), best.control if best else None
    return {
        "standing": standing.value if standing else None,
        "cause": best.cause.name if best else None,
        "control_measured": control.value if control else None,
        "control_verdict": control.verdict.value if control else None,
    }


def claim_rows(reproduction: Reproduction) -> Iterator[dict[str, Any]]:
    for claim in reproduction.request.chosen_claims:
        cause = cause_cells(reproduction, claim)
        for column in reproduction.columns:
            if measurement := column.measurements.get(claim.name):
                yield {
                    "claim": claim.name,
                    "source": claim.source,
                    "text": claim.text,
                    "claimed": claim.claimed.text,
                    "scheme": column.scheme,
                    "costs": "real" if column.real_costs else "ideal",
                    "traces": reproduction.request.kind,
                    "measured": measurement.value,
                    "verdict": measurement.verdict.value,
                    "remarks": ", ".join(measurement.remarks),
                    **(cause if column is reproduction.columns[0] else dict.fromkeys(cause)),
                }


def run_rows(reproduction: Reproduction) -> Iterator[dict[str, Any]]:
    labels = dict.fromkeys(key for run in reproduction.runs for key in run.labels)
    groups = [("ideal", "", reproduction.runs), ("real", "", reproduction.real_cost_runs)]
    groups += [("ideal", *item) for item in reproduction.control_runs.items()]
    for costs, control, runs in groups:
        for run in runs:
            yield {
                **{key: run.labels.get(key) for key in labels},
                "costs": costs,
                "control": control,
                **{name: field(run.results, path) for name, path in FAIRNESS.items()},
                **{name: figure.of(run.results) for name, figure in FIGURES.items()},
                "failure": run.failure,
                "warnings": " ".join(run.warnings),
                "folder": f"points/{run.folder.name}" if run.folder else "",
            }
