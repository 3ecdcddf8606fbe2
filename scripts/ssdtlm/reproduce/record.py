"""What a reproduction's page says in words and tables. It is stored, to make the page again."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.files import read_versioned_json
from ssdtlm.report.shape import check_shape
from ssdtlm.reproduce import tables
from ssdtlm.reproduce.paper import PAPERS
from ssdtlm.reproduce.reproduction import Reproduction
from ssdtlm.reproduce.tables import Exhibit

RECORD = "reproduction.json"
FORMAT_VERSION = 1

EXHIBIT = {"title": str, "text": str, "header": [str], "rows": [[str]]}
SHAPE = {
    "paper": str,
    "is_synthetic": bool,
    "provenance": str,
    **{key: [str] for key in ("conditions", "tallies", "notes", "causes")},
    "claims": EXHIBIT,
    "exhibits": [EXHIBIT],
}


@dataclass(frozen=True)
class Record:
    paper: str
    is_synthetic: bool
    provenance: str
    conditions: Sequence[str]
    tallies: Sequence[str]
    claims: Exhibit  # Each row begins with a claim's name.
    notes: Sequence[str]
    causes: Sequence[str]
    exhibits: Sequence[Exhibit]

    def text(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1) + "\n"


def is_record(start: str) -> bool:
    return re.match(r'\{\s*"format_version": \d+,\s*"paper":', start) is not None


def record_of(reproduction: Reproduction) -> Record:
    request, columns = reproduction.request, reproduction.columns
    rows = [
        [claim.name, claim.source, claim.text, claim.claimed.text]
        + [tables.cell(claim, column.measurements.get(claim.name)) for column in columns]
        + ["; ".join(tables.explanation(reproduction, claim))]
        for claim in request.chosen_claims
    ]
    header = [*tables.CLAIM_HEADER, *map(tables.heading, columns), "Cause"]
    return Record(
        paper=request.paper.name,
        is_synthetic=not request.traces,
        provenance=tables.provenance(reproduction),
        conditions=[*tables.conditions(reproduction)],
        tallies=[*map(tables.verdicts, columns), tables.standings_tally(reproduction)],
        claims=Exhibit("Claims", "", header, rows),
        notes=[*tables.footnotes(request.chosen_claims), tables.RULE],
        causes=[*tables.cause_paragraphs(reproduction)],
        exhibits=[*tables.exhibits(reproduction), tables.workload_exhibit(reproduction)],
    )


def read_record(path: Path) -> Record:
    content = read_versioned_json(path, FORMAT_VERSION)
    check_shape(content, SHAPE, path)
    if content["paper"] not in PAPERS:
        raise InputError(f"'{path}': paper must be one of {', '.join(PAPERS)}")
    if not all(content["claims"]["rows"]):
        raise InputError(f"'{path}': claims.rows has an empty row")
    claims, *exhibits = (
        Exhibit(*(each[key] for key in EXHIBIT))
        for each in (content["claims"], *content["exhibits"])
    )
    content |= {"claims": claims, "exhibits": exhibits}
    return Record(**{each.name: content[each.name] for each in fields(Record)})
