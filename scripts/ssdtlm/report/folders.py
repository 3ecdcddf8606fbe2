"""The kinds of folder that ssdtlm writes, and the report of each."""

import pkgutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ssdtlm.errors import InputError
from ssdtlm.page import Page
from ssdtlm.report.page import make_report
from ssdtlm.report.runs import read_runs


class Kind(NamedTuple):
    name: str
    marker: str  # The file that such a folder has.
    report: str  # A function from the folder to its Page, which is imported only when needed.


RUN = Kind("a run", "results.json", "ssdtlm.report.page:report_of")

# The first that fits counts.
KINDS = (
    Kind("a calibration", "calibration.json", "ssdtlm.calibrate.report:report_of"),
    Kind("a reproduction", "claims.csv", "ssdtlm.reproduce.stored:report_of"),
    Kind("a sweep", "sweep.csv", "ssdtlm.sweep.report.stored:report_of"),
    RUN,
    Kind(
        "an unfinished sweep, reproduction or calibration",
        "format.json",
        "ssdtlm.report.points:report_of",
    ),
)


def identify(path: Path) -> tuple[Path, Kind]:
    """The folder and its kind. Where several commands wrote into one, a marker's path chooses."""
    for kind in KINDS:
        if path.name == kind.marker and path.is_file():
            return path.parent, kind
    if not path.is_dir():
        raise InputError(f"'{path}' is not a folder")
    for kind in KINDS:
        if (path / kind.marker).exists():
            return path, kind
    markers = ", ".join(kind.marker for kind in KINDS if kind is not RUN)
    raise InputError(f"'{path}' has no {RUN.marker}, nor any of {markers}; give a command's --out")


def stored_files(folder: Path) -> Iterator[Path]:
    """All that a report may read."""
    for pattern in ("*.json", "*.csv", "points/*/results.json"):
        yield from folder.glob(pattern)


def report_of(paths: Sequence[Path]) -> Page:
    """The report of any one folder, or the comparison of several runs."""
    if len(paths) == 1:
        folder, kind = identify(paths[0])
        page: Page = pkgutil.resolve_name(kind.report)(folder)
        return page
    for folder, kind in map(identify, filter(Path.exists, paths)):
        if kind is not RUN:
            raise InputError(f"'{folder}' holds {kind.name}, and only runs can be compared")
    return make_report(read_runs(paths))
