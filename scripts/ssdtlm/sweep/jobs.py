"""A point made ready to run: its key, its files, and the order for a worker."""

import hashlib
import json
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.sweep.drive import memory_needed
from ssdtlm.sweep.points import Point, Settings, as_word
from ssdtlm.sweep.simulator import Simulator, dotted, entries_of, names_file
from ssdtlm.sweep.worker import Order

# Part of every key. Raise it when a stored point of an earlier release must not be reused.
STORE_FORMAT_VERSION = 1
KEY_DIGITS = 20


def stamp_of(path: str) -> tuple[int, int]:
    status = Path(path).stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"'{path}' is not a plain file, and a sweep reads it for each point")
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class File:
    path: str  # As the user gave it.
    digest: str
    stamp: tuple[int, int]
    whole: bytes | None = None  # What it stands for, if that is more than it holds.

    @staticmethod
    def read(path: str) -> "File":
        if path == "-":
            raise InputError("a sweep reads its trace for each point, so not from standard input")
        if "\0" in path:
            raise InputError("a file's name holds a null character")
        digest = hashlib.sha256()
        try:
            stamp = stamp_of(path)
            with Path(path).open("rb") as file:
                while piece := file.read(1 << 20):
                    digest.update(piece)
        except OSError as error:
            raise InputError(f"cannot read '{path}': {error.strerror}") from error
        return File(path, digest.hexdigest(), stamp)

    def has_changed(self) -> bool:
        try:
            return stamp_of(self.path) != self.stamp
        except (OSError, InputError):
            return True


@dataclass(frozen=True)
class Job:
    key: str
    inputs: Mapping[str, File]  # By the setting that names each.
    order: Order
    drive: str = ""  # The key of the snapshot that it starts from, and of the job that makes that.


def input_paths(point: Point, settings: Settings) -> dict[str, str]:
    paths = {
        prefix + key: value
        for prefix, entry in entries_of(settings)
        for key, value in entry.items()
        if value and isinstance(value, str) and names_file(key)
    }
    # A name that is not UTF-8 has not survived the simulator's JSON.
    return {key: as_word(point.settings.get(key, path)) for key, path in paths.items()}


def files_read(simulator: Simulator, points: Sequence[Point]) -> set[Path]:
    """The plugins, settings files, saved runs, traces and job files of these points."""
    simulator.look_ahead(points)
    configs = {name for point in points for name in point.configs}
    names = configs | {f"{name}/results.json" for name in configs}
    for point in points:
        names |= {as_word(value) for key, value in point.settings.items() if names_file(key)}
        with suppress(InputError):
            names.update(input_paths(point, simulator.changes_of(point)).values())
    return {*simulator.plugins, *map(Path, names)}


def without_files(value: Any) -> Any:
    if isinstance(value, list):
        return [without_files(item) for item in value]
    if isinstance(value, Mapping):
        flat = dotted(value)
        return {key: "" if names_file(key) else without_files(flat[key]) for key in flat}
    return value


class JobMaker:
    """It reads each file once, however many points name it."""

    def __init__(self, simulator: Simulator, timeout: float | None) -> None:
        self._simulator, self._timeout = simulator, timeout
        self._files: dict[str, File] = {}

    def job_of(self, point: Point) -> Job:
        """Raises InputError for a point that cannot run."""
        simulator = self._simulator
        settings = simulator.settings_of(point)
        inputs = {key: self._file(key, path) for key, path in input_paths(point, settings).items()}
        changes = without_files(simulator.changes_of(point))
        digests = {key: file.digest for key, file in inputs.items()}
        identity = [STORE_FORMAT_VERSION, simulator.hash, changes, digests, sorted(point.outputs)]
        key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        order = Order(
            executable=str(simulator.executable),
            libraries=[],
            plugins=[str(plugin) for plugin in simulator.plugins],
            inputs={key: file.path for key, file in inputs.items()},
            defaults=simulator.defaults,
            settings=changes,
            outputs=list(point.outputs),
            memory=memory_needed(settings),
            timeout=self._timeout,
            ages=False,
            snapshot="",
        )
        return Job(key[:KEY_DIGITS], inputs, order)

    def _file(self, key: str, path: str) -> File:
        if path not in self._files:
            file = File.read(path)
            if key == "fio.file":  # Its includes and variables are part of it.
                whole = os.fsencode(self._simulator.call("config", "jobs", "--", path))
                file = replace(file, digest=hashlib.sha256(whole).hexdigest(), whole=whole)
            self._files[path] = file
        return self._files[path]
