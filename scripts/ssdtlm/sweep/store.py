"""The finished points of an output folder: `points/KEY/`, each as `ssdtlm run --out` leaves it."""

import errno
import fcntl
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ssdtlm.errors import Error, InputError
from ssdtlm.files import read_versioned_json, write_atomically
from ssdtlm.outputs import check_outputs, is_foreign, writing_into
from ssdtlm.results import field, read_results
from ssdtlm.sweep.jobs import STORE_FORMAT_VERSION, Job
from ssdtlm.sweep.worker import Ending

UNFINISHED = ".unfinished-"
SNAPSHOT = ".snapshot-"
FORMAT_FILE = "format.json"
# What lies in a point's scratch folder: see `worker.simulate`.
SCRATCH_FILES = re.compile(r"out|settings\.json|\.ssdtlm-.*")


def check_format(out: Path) -> None:
    """Refuse an output folder that a later ssdtlm has laid out in another way."""
    if (out / FORMAT_FILE).exists():
        read_versioned_json(out / FORMAT_FILE, STORE_FORMAT_VERSION)


def is_format_file(start: str) -> bool:
    """A settings file has a format_version too."""
    return re.fullmatch(r'\{"format_version": \d+\}\s*', start) is not None


def is_snapshot(start: str) -> bool:
    return start.startswith("ssdtlm snapshot\n")


def write_results(folder: Path, results: Any) -> None:
    text = json.dumps(results, indent=2, ensure_ascii=False)
    write_atomically(folder / "results.json", text + "\n")


def way_to_inputs(job: Job, folder: Path) -> str:
    """`simulator.directory` for results in `folder`, by the rule of tb/app/config/saved_run.hpp."""
    if all(Path(file.path).is_absolute() for file in job.inputs.values()):
        return ""
    here, start = Path.cwd(), folder.resolve()
    by_root = here != here.parent and os.path.commonpath([here, start]) == here.anchor
    return "" if by_root else os.path.relpath(here, start)


def point_at_inputs(results: Any, job: Job, folder: Path) -> bool:
    """Name the job's files as `explain` finds them from `folder`. Return whether that is new."""
    names = {f"config.{key}": file.path for key, file in job.inputs.items()}
    names["simulator.directory"] = way_to_inputs(job, folder)
    if job.drive and results["simulator"]["snapshot"]:
        names["simulator.snapshot.file"] = f"../{SNAPSHOT}{job.drive}"
    changed = any(field(results, path) != name for path, name in names.items())
    for path, name in names.items():
        group, _, key = path.rpartition(".")
        field(results, group)[key] = name
    return changed


def move_point(folder: Path, place: Path) -> None:
    if not place.is_dir():
        folder.rename(place)
        return
    # Its results are damaged, but a user may keep notes there, or a view saved from GTKWave.
    views = [view.name for view in place.glob("*.gtkw")]
    later = shutil.ignore_patterns("results.json", *views)
    shutil.copytree(folder, place, ignore=later, copy_function=os.replace, dirs_exist_ok=True)
    (folder / "results.json").replace(place / "results.json")


class Store:
    """A point's folder appears whole or not at all, so a sweep may be killed at any time."""

    def __init__(self, folder: Path, simulator_hash: str) -> None:
        self._folder, self._hash = folder, simulator_hash

    def folder_of(self, job: Job) -> Path:
        return self._folder / job.key

    def snapshot_of(self, drive: str) -> Path:
        return self._folder.absolute() / (SNAPSHOT + drive)

    def saved_drives(self) -> set[str]:
        files = self._folder.glob(f"{SNAPSHOT}*")
        own = (file for file in files if not is_foreign(file, is_snapshot))
        return {file.name.removeprefix(SNAPSHOT) for file in own}

    def find(self, job: Job) -> Ending | None:
        """How the job ended before. A damaged folder counts as none."""
        folder = self.folder_of(job)
        with suppress(InputError, LookupError, TypeError):
            results = read_results(folder)
            fault = results["check"]["fault"]
            if results["simulator"]["hash"] == self._hash and (fault or not results["partial"]):
                if point_at_inputs(results, job, folder):
                    write_results(folder, results)
                return ("fault", fault) if fault else ("ok", "")
        return None

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        """A path for a point to run into, which `keep` takes."""
        with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=self._folder) as scratch:
            yield Path(scratch).absolute() / "out"

    def keep(self, job: Job, folder: Path, ending: Ending) -> Ending:
        """Store results, unless they are of something else than the job's key says."""
        if job.order["ages"]:
            if ending[0] == "ok":
                folder.replace(self.snapshot_of(job.key))
            return ending
        if ending[1].startswith((f"cannot write '{folder}", "--out: cannot create")):
            raise Error(ending[1])  # The other points would fail too, and replace good rows.
        if ending[0] not in ("ok", "fault"):
            return ending[0], ending[1].replace(f"{folder}/", "")
        try:
            results = read_results(folder)
        except InputError:
            return ending[0] if ending[1] else "failed", ending[1] or "it left no results"
        if results["simulator"]["hash"] != self._hash:
            return "failed", "the simulator or a plugin changed during the sweep"
        for file in job.inputs.values():
            if file.has_changed():
                return "failed", f"'{file.path}' changed during the sweep"
        place = self.folder_of(job)
        if point_at_inputs(results, job, place):
            write_results(folder, results)
        move_point(folder, place)
        return ("fault", results["check"]["fault"]) if ending[0] == "fault" else ending


@contextmanager
def open_store(out: Path, simulator_hash: str) -> Iterator[Store]:
    folder = out / "points"
    with writing_into(out):
        check_format(out)
        if out.is_dir():
            check_outputs({out / FORMAT_FILE: is_format_file})
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("a")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            # Other errors come from a file system without locks.
            if error.errno == errno.EWOULDBLOCK:
                raise InputError(f"another sweep is writing into '{out}'") from error
        version = json.dumps({"format_version": STORE_FORMAT_VERSION})
        write_atomically(out / FORMAT_FILE, version + "\n")
        for left in folder.glob(f"{UNFINISHED}*"):
            if all(SCRATCH_FILES.fullmatch(file.name) for file in left.glob("*")):
                shutil.rmtree(left, ignore_errors=True)
        yield Store(folder, simulator_hash)
