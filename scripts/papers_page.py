"""The parts of docs/papers.md that update-papers writes, each between two HTML comments."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from measuring import rewritten
from ssdtlm.errors import InputError
from ssdtlm.reproduce.causes import REAL, SYNTHETIC, Standing
from ssdtlm.reproduce.claims import Claim, ratio
from ssdtlm.reproduce.paper import PAPERS, Paper
from ssdtlm.reproduce.tables import control_of
from ssdtlm.reproduce.verdict import Verdict
from ssdtlm.units import MISSING, size

Row = Mapping[str, Any]
Record = Mapping[str, Sequence[Row]]  # "claims" as in claims.csv, "defaults" and "printed".
Cells = Sequence[str]

WORST_FIRST = (Verdict.DISAGREES, Verdict.SAME_DIRECTION, Verdict.AGREES, Verdict.NONE)
STANDINGS = (Standing.REMOVED, Standing.PROVED, Standing.UNTESTABLE, Standing.UNEXPLAINED)
TOTAL = "All"


def rows_of(record: Record, claim: Claim, **cells: str) -> list[Row]:
    wanted = {"claim": claim.name, "costs": "ideal", **cells}.items()
    return [row for row in record["claims"] if wanted <= row.items()]


def disagreements(record: Record, claim: Claim, **cells: str) -> list[Row]:
    return rows_of(record, claim, verdict=Verdict.DISAGREES.value, **cells)


def check_record(paper: Paper, record: Record) -> None:
    measured = {(row["claim"], row["claimed"]) for row in record["claims"]}
    causes = {row["cause"] for row in record["claims"] if row["cause"]}
    claims = {(claim.name, claim.claimed.text) for claim in paper.claims}
    if measured != claims or causes - {cause.name for cause in paper.causes}:
        raise InputError(f"{paper.name}.toml has changed since it was measured")


def headline(claim: Claim, record: Record) -> Cells:
    def cell(**cells: str) -> str:
        rows = rows_of(record, claim, **cells)
        return next((claim.show(row["measured"]) for row in rows), MISSING)

    ours = cell(traces=REAL), cell(traces=REAL, costs="real"), cell(traces=SYNTHETIC)
    return [claim.text, claim.claimed.text, *ours]


def counts(paper: Paper, record: Record) -> list[int]:
    """A claim has the worse of its verdicts, and of its standings, on the two kinds of traces."""
    found: Counter[object] = Counter()
    for claim in paper.claims:
        verdicts = (Verdict(row["verdict"]) for row in rows_of(record, claim))
        found[min(verdicts, key=WORST_FIRST.index)] += 1
        if rows := disagreements(record, claim):
            found[max((Standing(row["standing"]) for row in rows), key=STANDINGS.index)] += 1
            found.update(row["traces"] for row in rows)
    columns = (
        Verdict.AGREES,
        Verdict.SAME_DIRECTION,
        Verdict.DISAGREES,
        REAL,
        SYNTHETIC,
        *STANDINGS,
    )
    return [len(paper.claims), *(found[column] for column in columns)]


def against_baseline(row: Row) -> Cells:
    times = (f"{round(ratio(*row[key]) - 1, 3) + 0:+.1%}" for key in ("latency", "programs"))
    ram = " / ".join(map(size, row["ram"]))
    return [f"`{row['baseline']}`", row["drive"], *times, ram, ", ".join(row["remarks"])]


def printed_lines(record: Record) -> Iterator[str]:
    for title, rows in groupby(record["printed"], key=lambda row: row["table"]):
        cells = (f"{row['column']} {ratio(row['ours'], row['paper']) - 1:+.0%}" for row in rows)
        yield from (f"**{title}**, ours against the paper's: {'; '.join(cells)}.", "")


def outcome(claim: Claim, row: Row) -> str:
    words = f"{claim.show(row['measured'])} {row['traces']}"
    if row["control_verdict"]:
        tried = f" for {row['cause']}" * (row["standing"] == Standing.UNEXPLAINED.value)
        words += f" (control{tried}: {claim.show(row['control_measured'])})"
    return words


def cause_lines(paper: Paper, record: Record) -> Iterator[str]:
    """Each disagreement, under the cause that settles it."""
    settled: dict[str, list[str]] = defaultdict(list)
    for claim in paper.claims:
        outcomes = defaultdict(list)
        for row in disagreements(record, claim):
            is_open = row["standing"] == Standing.UNEXPLAINED.value
            outcomes["" if is_open else row["cause"]].append(outcome(claim, row))
        for name, ours in outcomes.items():
            claimed = f"{claim.text} ({claim.source}): {claim.claimed.text}"
            settled[name].append(f"  - {claimed}; ours {', '.join(ours)}.")
    for cause in paper.causes:
        if cause.name in settled:
            test = f"Proof: {cause.proof}" if cause.proof else f"Control: `{control_of(cause)}`."
            yield f"- **{cause.name.replace('-', ' ').capitalize()}.** {cause.text} {test}"
            yield from settled[cause.name]
    if "" in settled:
        yield from ("- **Unexplained.**", *settled[""])
    if not settled:
        yield "No claim disagrees."


def with_rows(text: str, name: str, paper: Paper, new: Sequence[Cells], total: bool = False) -> str:
    """Replace one paper's rows of a table, which each begin with a link to their paper."""

    def anchor(row: Cells) -> str:
        return row[0].partition("#")[2].rstrip(")")

    def change(lines: list[str]) -> list[str]:
        old = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:])
        rows = [row for row in old if row[0] != TOTAL and anchor(row) != paper.name]
        rows += ([f"[{paper.title}](#{paper.name})", *cells] for cells in new)
        rows.sort(key=lambda row: PAPERS.index(anchor(row)))
        if total:
            _, *columns = zip(*rows, strict=True)
            rows.append([TOTAL, *(str(sum(map(int, column))) for column in columns)])
        return [*lines[:2], *(f"| {' | '.join(row)} |" for row in rows)]

    return rewritten(text, name, change)


def with_paper(text: str, paper: Paper, headlines: Sequence[str], record: Record) -> str:
    check_record(paper, record)
    claims = {claim.name: claim for claim in paper.claims}
    text = with_rows(text, "headlines", paper, [headline(claims[n], record) for n in headlines])
    text = with_rows(text, "counts", paper, [[*map(str, counts(paper, record))]], total=True)
    text = with_rows(text, "defaults", paper, [*map(against_baseline, record["defaults"])])
    lines = [*printed_lines(record), *cause_lines(paper, record)]
    return rewritten(text, f"causes {paper.name}", lambda _: lines)
