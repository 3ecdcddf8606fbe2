"""The result folders that a report shows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.files import read_versioned_json
from ssdtlm.page import COLOURS
from ssdtlm.report.shape import RESULTS, TIMELINE, check_shape
from ssdtlm.results import Results, field, read_results

TIMELINE_FORMAT_VERSION = 1

# As many as can be told apart in a chart of lines.
LINES = [{"color": colour, "dash": dash} for dash in ("solid", "dot") for colour in COLOURS]


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    line: Mapping[str, str]  # The same in every chart.
    results: Results
    timeline: Mapping[str, Any] | None

    def __getitem__(self, path: str) -> Any:
        return field(self.results, path)


def distinct_names(folders: Sequence[Path]) -> list[str]:
    """The folders' last names, with as many of their parents as tell them apart."""
    paths = [Path(os.path.normpath(folder.absolute())).parts for folder in folders]
    for depth in range(1, max(map(len, paths)) + 1):
        names = [str(Path(*parts[-depth:])) for parts in paths]
        if len(set(names)) == len(names):
            return names
    twice = next(name for name in names if names.count(name) > 1)
    raise InputError(f"'{twice}' is given more than once")


def read_timeline(file: Path) -> Mapping[str, Any] | None:
    if not file.exists():
        return None
    timeline = read_versioned_json(file, TIMELINE_FORMAT_VERSION)
    check_shape(timeline, TIMELINE, file)
    return timeline


def read_run(folder: Path, name: str, line: Mapping[str, str]) -> Run:
    if not folder.is_dir():
        raise InputError(f"'{folder}' is not a folder")
    if not (folder / "results.json").exists():
        raise InputError(f"'{folder}' has no results.json, which 'ssdtlm run --out DIR' writes")
    results = read_results(folder)
    check_shape(results, RESULTS, folder / "results.json")
    return Run(name, folder, line, results, read_timeline(folder / "bus_timeline.json"))


def read_runs(paths: Sequence[Path]) -> list[Run]:
    if len(paths) > len(LINES):
        raise InputError(
            f"a report compares at most {len(LINES)} runs, not {len(paths)}; "
            "'ssdtlm sweep' is for more"
        )
    folders = [path.parent if path.name == "results.json" else path for path in paths]
    return list(map(read_run, folders, distinct_names(folders), LINES))
