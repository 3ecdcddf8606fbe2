"""The report of a reproduction's folder, made again from what it holds."""

import csv
import html
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.outputs import is_removable
from ssdtlm.page import Page, is_page
from ssdtlm.report.shape import RESULTS, check_shape
from ssdtlm.reproduce import tables
from ssdtlm.reproduce.causes import REAL
from ssdtlm.reproduce.claims import Measurement
from ssdtlm.reproduce.paper import PAPERS, read_paper
from ssdtlm.reproduce.record import RECORD, Record, read_record
from ssdtlm.reproduce.report import page_of
from ssdtlm.reproduce.reproduction import Column
from ssdtlm.reproduce.runs import Run
from ssdtlm.reproduce.tables import Exhibit
from ssdtlm.reproduce.verdict import Verdict
from ssdtlm.results import read_results
from ssdtlm.sweep.store import check_format
from ssdtlm.sweep.values import typed

Row = Mapping[str, str]

RUN_COLUMNS = ("experiment", "scheme", "costs", "failure", "folder")
CLAIM_COLUMNS = (
    *("claim", "source", "text", "claimed", "scheme", "costs"),
    *("traces", "measured", "verdict", "remarks"),
)


def read_rows(path: Path, columns: Sequence[str]) -> list[Row]:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            header, *lines = [line for line in csv.reader(file) if line] or [[]]
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"'{path}' is not a table: {error}") from error
    if lines and (missing := [column for column in columns if column not in header]):
        raise InputError(f"'{path}' lacks the column {missing[0]}")
    for number, line in enumerate(lines, 2):
        if len(line) != len(header):
            raise InputError(f"{path}:{number}: it has {len(line)} cells, not {len(header)}")
    return [dict(zip(header, (c.removeprefix("'") for c in line), strict=True)) for line in lines]


def run_from(row: Row, folder: Path) -> Run:
    names = list(row)[: list(row).index("costs")]
    labels = {name: typed(row[name]) for name in names if row[name] and name != "scheme"}
    labels["scheme"] = row["scheme"]
    place = folder / row["folder"] if row["folder"] else None
    if row["failure"] or not place:
        return Run(labels, {}, row["failure"], place)
    if not (place / "results.json").exists():
        return Run(labels, {}, "its results have been removed", place)
    results = read_results(place)
    check_shape(results, RESULTS, place / "results.json")
    return Run(labels, results, "", place)


def texts_in(markup: str, tag: str) -> list[str]:
    return [html.unescape(text) for text in re.findall(f"<{tag}(?: [^>]*)?>([^<]*)</", markup)]


def words_of_page(path: Path) -> tuple[list[str], list[Exhibit]]:
    """The opening paragraphs and the table of traces, which such a folder has nowhere else."""
    page = path.read_text(encoding="utf-8", errors="replace") if is_removable(path, is_page) else ""
    opening = page.partition("</noscript>")[2].partition("<h2")[0]
    traces = page.partition(">Traces</h2>")[2].partition("</table>")[0]
    header, *rows = (texts_in(line, "t[hd]") for line in traces.split("</tr>"))
    exhibits = [Exhibit("Traces", "", header, rows[:-1])] if header else []
    return texts_in(opening, "p"), exhibits


def columns_from(rows: Sequence[Row], own_scheme: str, path: Path) -> list[Column]:
    groups: dict[tuple[str, str], dict[str, Measurement]] = defaultdict(dict)
    for number, row in enumerate(rows, 2):
        try:
            value, verdict = float(row["measured"]) if row["measured"] else None, row["verdict"]
            remarks = (row["remarks"],) if row["remarks"] else ()
            measurement = Measurement(value, Verdict(verdict), remarks)
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from error
        groups[row["scheme"], row["costs"]][row["claim"]] = measurement
    return [
        Column(scheme, scheme != own_scheme, costs == REAL, measurements)
        for (scheme, costs), measurements in groups.items()
    ]


def record_from_tables(folder: Path) -> Record:
    """For a folder from before reproduction.json. Its verdicts stay as they were given."""
    path = folder / "claims.csv"
    rows = read_rows(path, CLAIM_COLUMNS)
    schemes = {paper.scheme: paper for paper in map(read_paper, PAPERS)}
    if not rows or rows[0]["scheme"] not in schemes:
        raise InputError(f"'{path}' has no claim of any of {', '.join(PAPERS)}")
    paper = schemes[rows[0]["scheme"]]
    claims = {claim.name: claim for claim in paper.claims}
    if unknown := {row["claim"] for row in rows} - claims.keys():
        raise InputError(f"'{path}': {paper.title} has no claim '{min(unknown)}'")
    columns = columns_from(rows, paper.scheme, path)
    cells = [
        [name, row["source"], row["text"], row["claimed"]]
        + [tables.cell(claims[name], column.measurements.get(name)) for column in columns]
        for name, row in {row["claim"]: row for row in rows}.items()
    ]
    paragraphs, exhibits = words_of_page(folder / "report.html")
    unknown_set_up = f"These results are from {rows[0]['traces']} traces, at a scale not recorded."
    provenance, *conditions = paragraphs or [unknown_set_up]
    return Record(
        paper=paper.name,
        is_synthetic=rows[0]["traces"] != REAL,
        provenance=provenance,
        conditions=conditions,
        tallies=[*map(tables.verdicts, columns)],
        claims=Exhibit("Claims", "", [*tables.CLAIM_HEADER, *map(tables.heading, columns)], cells),
        notes=[*tables.footnotes([claims[row["claim"]] for row in rows]), tables.RULE],
        causes=[],
        exhibits=exhibits,
    )


def report_of(folder: Path) -> Page:
    check_format(folder)
    has_record = (folder / RECORD).exists()
    record = read_record(folder / RECORD) if has_record else record_from_tables(folder)
    rows = read_rows(folder / "runs.csv", RUN_COLUMNS)
    own = (row for row in rows if row["costs"] != REAL and not row.get("control"))
    return page_of(record, read_paper(record.paper), [run_from(row, folder) for row in own])
