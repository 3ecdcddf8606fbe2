"""Runs and sweeps as pandas frames. This module is the package's public interface.

    from ssdtlm import api
    frame = api.sweep(config="tiny", vary={"ftl": ["page", "dftl"], "seed": range(1, 6)})
    figure = api.run("tiny").charts.latency_tail()

Bad input raises InputError, a fault that `run` finds FaultError, and anything else Error.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ssdtlm.errors import Error, FaultError, InputError
from ssdtlm.frames import Charts, Run
from ssdtlm.report import runs
from ssdtlm.report.folders import report_of
from ssdtlm.results import Results, read_results
from ssdtlm.sweep.frame import with_axes
from ssdtlm.sweep.options import make_execution
from ssdtlm.sweep.points import Point
from ssdtlm.sweep.report.page import report_html
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.store import check_format
from ssdtlm.sweep.study import read_study, study_from, with_trace_in
from ssdtlm.sweep.sweep import run_sweep, write_sweep
from ssdtlm.sweep.table import fields_of

__all__ = [
    "Charts",
    "Error",
    "FaultError",
    "InputError",
    "Run",
    "charts",
    "read_requests",
    "read_run",
    "read_runs",
    "read_sweep",
    "run",
    "save_snapshot",
    "sweep",
]

FileName = str | os.PathLike[str]

# Text, even where it holds only digits or is empty.
TEXT_COLUMNS = ("status", "reason", "warnings", "folder", "command", "simulator.hash", "trace.hash")


def _plain(value: Any) -> Any:
    """As a study file would hold it: paths, ranges and NumPy's types become Python's own."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


def _simulator(plugins: FileName | Iterable[FileName]) -> Simulator:
    named = _plain(plugins)
    return Simulator([named] if isinstance(named, str) else named)


def _words(
    config: FileName | Iterable[FileName], settings: Mapping[str, Any] | None
) -> tuple[str, ...]:
    study = study_from(_plain({"config": config, "set": settings or {}}))
    return Point(study.configs, study.settings).words()


@contextmanager
def _folder(out: FileName | None) -> Iterator[Path]:
    if out is not None:
        yield Path(out)
        return
    with tempfile.TemporaryDirectory(prefix="ssdtlm-") as folder:
        yield Path(folder)


def _read_csv(path: Path, **options: Any) -> pd.DataFrame:
    try:
        frame: pd.DataFrame = pd.read_csv(path, **options)
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"'{path}' is not a table: {error}") from error
    return frame


def _row(results: Results, folder: FileName) -> dict[str, Any]:
    try:
        about = {"partial": results["partial"], "warnings": " | ".join(results["warnings"])}
        return about | fields_of(results)
    except (LookupError, TypeError) as error:
        raise InputError(f"the results.json in '{folder}' is damaged: {error}") from error


def run(  # noqa: PLR0913 (they are the command's options)
    config: FileName | Iterable[FileName] = (),
    settings: Mapping[str, Any] | None = None,
    *,
    out: FileName | None = None,
    requests_csv: bool = False,
    snapshot: FileName | None = None,
    plugins: FileName | Iterable[FileName] = (),
) -> Run:
    """Simulate once, as `ssdtlm run` does, and return what `read_run` would."""
    if requests_csv and out is None:
        raise InputError("requests_csv needs a folder in `out` to write into")
    words = _words(config, settings) + ("--requests-csv",) * requests_csv
    if snapshot is not None:
        words += (f"--snapshot={os.fspath(snapshot)}",)
    with _folder(out) as folder:
        _simulator(plugins).call("run", *words, f"--out={folder}")
        if out is not None:
            return read_run(out)
        unnamed = runs.read_run(folder, "run", runs.LINES[0])
        return Run.of(_row(unnamed.results, folder), unnamed)


def save_snapshot(
    file: FileName,
    config: FileName | Iterable[FileName] = (),
    settings: Mapping[str, Any] | None = None,
    *,
    plugins: FileName | Iterable[FileName] = (),
) -> None:
    """Precondition a drive and save it, as `ssdtlm snapshot save` does, for `run` to start from."""
    _simulator(plugins).call("snapshot", "save", Path(file).absolute(), *_words(config, settings))


def sweep(  # noqa: PLR0913 (they are the command's options)
    study: FileName | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    out: FileName | None = None,
    plugins: FileName | Iterable[FileName] = (),
    jobs: int | None = None,
    memory: str | int | None = None,
    timeout: str | float | None = None,
    scheduler: Any = None,
    quiet: bool = False,
    snapshots: bool = True,
    **keys: Any,
) -> pd.DataFrame:
    """Run a sweep, as `ssdtlm sweep` does, and return the rows of sweep.csv.

    `study` is a shipped study or a file. `keys` are those of a study file, such as `config`,
    `vary` and `hold`, and `settings` is its `set`. `scheduler` is an address, a Dask cluster or a
    Dask client. Without `out`, nothing is kept.
    """
    asked = study_from(_plain(keys if settings is None else keys | {"set": settings}))
    if study is not None:
        asked = read_study(os.fspath(study)).overridden_by(asked)
    if out is not None:
        asked = with_trace_in(asked, Path(out))
    execution = replace(
        make_execution(jobs, memory, timeout, scheduler), quiet=quiet, snapshots=snapshots
    )
    with _folder(out) as folder:
        done = run_sweep(asked, _simulator(plugins), folder, execution)
        write_sweep(done, folder, None if out is None else report_html(done))
        frame = read_sweep(folder)
    return frame.drop(columns="folder") if out is None else frame


def read_run(folder: FileName) -> Run:
    """The row of `read_runs`, with the run's settings, series, latency distribution and charts."""
    (stored,) = runs.read_runs([Path(folder)])
    return Run.of({"folder": os.fspath(folder), **_row(stored.results, folder)}, stored)


def read_runs(*folders: FileName) -> pd.DataFrame:
    """A row for each folder of `ssdtlm run --out`, with the result columns of sweep.csv."""
    return pd.DataFrame(
        [{"folder": os.fspath(each), **_row(read_results(Path(each)), each)} for each in folders]
    )


def charts(folder: FileName, *others: FileName) -> Charts:
    """The charts of `ssdtlm report` for these folders, each a function that returns its figure."""
    return Charts(report_of([Path(each) for each in (folder, *others)]))


def read_sweep(folder: FileName) -> pd.DataFrame:
    """The sweep.csv in a folder. Axes with units are numbers, and `folder` leads to each point."""
    check_format(Path(folder))
    frame = _read_csv(
        Path(folder) / "sweep.csv",
        keep_default_na=False,
        na_values=[""],
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        low_memory=False,
    )
    if "folder" not in frame:
        raise InputError(f"'{Path(folder) / 'sweep.csv'}' is not the table of a sweep")
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(lambda c: c.removeprefix("'") if isinstance(c, str) else c)
    frame["folder"] = frame["folder"].map(lambda name: str(Path(folder) / name), na_action="ignore")
    for name in ("reason", "warnings", "folder"):
        frame[name] = frame[name].astype(object).fillna("")
    return with_axes(frame.copy(), Path(folder))  # The copy is in one block of memory again.


def read_requests(folder: FileName) -> pd.DataFrame:
    """The requests.csv in a run's or a point's folder: a row for each request, with its stages."""
    return _read_csv(Path(folder) / "requests.csv")
