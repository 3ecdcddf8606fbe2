"""The finished points of an output folder: `points/KEY/`, each as `ssdtlm run --out` leaves it."""

import errno
import fcntl
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ssdtlm.errors import Error, InputError
from ssdtlm.files import read_versioned_json, write_atomically
from ssdtlm.results import field, read_results
from ssdtlm.sweep.jobs import STORE_FORMAT_VERSION, Job
from ssdtlm.sweep.worker import Ending

UNFINISHED = ".unfinished-"
SNAPSHOT = ".snapshot-"
FORMAT_FILE = "format.json"


def check_format(out: Path) -> None:
    """Refuse an output folder that a later ssdtlm has laid out in another way."""
    if (out / FORMAT_FILE).exists():
        read_versioned_json(out / FORMAT_FILE, STORE_FORMAT_VERSION)


def write_results(folder: Path, results: Any) -> None:
    text = json.dumps(results, indent=2, ensure_ascii=False)
    write_atomically(folder / "results.json", text + "\n")


def point_at_inputs(results: Any, job: Job) -> bool:
    """Name the job's files in `config`, where `explain` looks. Return whether that changed it."""
    changed = False
    for key, file in job.inputs.items():
        group = field(results, f"config.{key}".removesuffix(".file"))
        changed |= group["file"] != file.path
        group["file"] = file.path
    if job.inputs and results["simulator"]["directory"] != str(Path.cwd()):
        results["simulator"]["directory"] = str(Path.cwd())
        changed = True
    return changed


class Store:
    """A point's folder appears whole or not at all, so a sweep may be killed at any time."""

    def __init__(self, folder: Path, simulator_hash: str) -> None:
        self._folder, self._hash = folder, simulator_hash

    def folder_of(self, job: Job) -> Path:
        return self._folder / job.key

    def snapshot_of(self, drive: str) -> Path:
        return self._folder.absolute() / (SNAPSHOT + drive)

    def saved_drives(self) -> set[str]:
        return {file.name.removeprefix(SNAPSHOT) for file in self._folder.glob(f"{SNAPSHOT}*")}

    def find(self, job: Job) -> Ending | None:
        """How the job ended before. A damaged folder counts as none."""
        folder = self.folder_of(job)
        with suppress(InputError, LookupError, TypeError):
            results = read_results(folder)
            fault = results["check"]["fault"]
            if results["simulator"]["hash"] == self._hash and (fault or not results["partial"]):
                if point_at_inputs(results, job):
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
            return ending
        try:
            results = read_results(folder)
        except InputError:
            return ending[0] if ending[1] else "failed", ending[1] or "it left no results"
        if results["simulator"]["hash"] != self._hash:
            return "failed", "the simulator or a plugin changed during the sweep"
        for file in job.inputs.values():
            if file.has_changed():
                return "failed", f"'{file.path}' changed during the sweep"
        shutil.rmtree(self.folder_of(job), ignore_errors=True)
        folder.rename(self.folder_of(job))
        return ("fault", results["check"]["fault"]) if ending[0] == "fault" else ending


@contextmanager
def open_store(out: Path, simulator_hash: str) -> Iterator[Store]:
    folder = out / "points"
    try:
        check_format(out)
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("w")
    except OSError as error:
        raise InputError(f"cannot write into '{out}': {error.strerror}") from error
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
            shutil.rmtree(left, ignore_errors=True)
        yield Store(folder, simulator_hash)
