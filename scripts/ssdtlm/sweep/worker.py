"""Running one point, on this machine or on a cluster's worker.

This file travels to the workers, which need not have ssdtlm. So it imports nothing of the package,
and what it takes and returns is plain data.
"""

import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import psutil

ERROR_PREFIX = "ssdtlm: error: "
STATUS_OF_EXIT = {0: "ok", 2: "invalid", 3: "fault"}
LONGEST_REASON = 4000
SECONDS_BETWEEN_LOOKS = 0.2
SNAPSHOT_REFUSED = "cannot use the snapshot"


class Order(TypedDict):
    """A point as a worker needs it. Files go by names that `simulate` is given the paths of."""

    executable: str
    libraries: list[str]  # Empty if the executable finds them by itself.
    plugins: list[str]
    inputs: dict[str, str]  # The file for each setting that names one.
    # Every setting is given, so that neither `defaults` nor a snapshot fills in another value.
    defaults: dict[str, Any]  # All orders of a sweep share them.
    settings: dict[str, Any]  # Those that differ.
    outputs: list[str]
    memory: int  # A guess, in bytes.
    timeout: float | None
    ages: bool  # It only saves its drive, as a file in the place of its folder.
    snapshot: str  # The file that it starts from, if any.


Ending = tuple[str, str]  # A status and a reason.


@dataclass(eq=False)
class Claim:
    size: int


class Memory:
    """Lets points run while they fit. One that fits beside no other runs alone."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._changed = threading.Condition()
        self._running: list[Claim] = []
        self._waiting: list[Claim] = []

    @contextmanager
    def claim(self, size: int) -> Iterator[Claim]:
        claim = Claim(size)
        with self._changed:
            self._waiting.append(claim)  # In turn, or small points would starve a large one.
            self._changed.wait_for(lambda: self._admits(claim))
            self._running.append(self._waiting.pop(0))
            self._changed.notify_all()
        try:
            yield claim
        finally:
            with self._changed:
                self._running.remove(claim)
                self._changed.notify_all()

    def must_yield(self, claim: Claim, in_use: int) -> bool:
        """Note what a point has grown to. If all no longer fit, the youngest gives way."""
        with self._changed:
            claim.size = max(claim.size, in_use)
            return claim in self._running[1:][-1:] and self._claimed() > self.budget

    def _claimed(self) -> int:
        return sum(claim.size for claim in self._running)

    def _admits(self, claim: Claim) -> bool:
        fits = not self._running or self._claimed() + claim.size <= self.budget
        return fits and self._waiting[0] is claim


@functools.cache
def mortal_prefix() -> list[str]:
    """Words that make a process die with its parent, even one that is killed outright."""
    words = [shutil.which("setpriv") or "setpriv", "--pdeathsig", "KILL"]
    with suppress(OSError):
        if subprocess.run([*words, "true"], capture_output=True, check=False).returncode == 0:
            return words
    return []


def resident_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def ending_of(exit_status: int, said: str) -> Ending:
    if exit_status < 0:
        hint = "; it may have run out of memory" if exit_status == -signal.SIGKILL else ""
        reason = f"the simulator ended on a signal ({signal.strsignal(-exit_status)}){hint}\n{said}"
    elif exit_status == 0:
        reason = ""
    elif ERROR_PREFIX in said:
        reason = said.partition(ERROR_PREFIX)[2]
    else:
        reason = f"the simulator ended with status {exit_status}\n{said}"
    return STATUS_OF_EXIT.get(exit_status, "failed"), reason.strip()[:LONGEST_REASON]


def watch(
    process: "subprocess.Popen[str]",
    timeout: float | None,
    must_yield: Callable[[int], bool],
    cancelled: Callable[[], bool],
) -> Ending | None:
    """Wait for the simulator. None means that it has to make room, and start again later."""
    deadline = time.monotonic() + (timeout or float("inf"))
    while not cancelled():
        pause = min(SECONDS_BETWEEN_LOOKS, deadline - time.monotonic())
        if pause <= 0:
            return "timeout", f"it did not finish in {timeout:g} s"
        with suppress(subprocess.TimeoutExpired):
            _, said = process.communicate(timeout=pause)
            return ending_of(process.returncode, said)
        if must_yield(resident_bytes(process.pid)):
            return None
    return "failed", "the sweep was stopped"


def command_of(order: Order, paths: Mapping[str, str], folder: Path, settings: Path) -> list[str]:
    words = [paths[order["executable"]]]
    if order["ages"]:
        words += ["snapshot", "save", str(folder), f"--config={settings}"]
    else:
        words += ["run", f"--config={settings}", f"--out={folder}"]
    if order["snapshot"]:
        words.append(f"--snapshot={paths[order['snapshot']]}")
    words += [f"--plugin={paths[plugin]}" for plugin in order["plugins"]]
    words += [f"--set={key}={paths[name]}" for key, name in order["inputs"].items()]
    for output in order["outputs"]:
        option, _, name = output.partition("=")
        is_file = option in ("--vcd", "--fst", "--perfetto")
        words.append(f"{option}={folder / name}" if is_file else output)
    return words


def environment_of(order: Order, paths: Mapping[str, str]) -> dict[str, str] | None:
    if not order["libraries"]:
        return None
    folders = [str(Path(paths[name]).parent) for name in order["libraries"]]
    folders.append(os.environ.get("LD_LIBRARY_PATH", ""))
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, folders))}


def simulate(
    order: Order,
    paths: Mapping[str, str],
    folder: Path,
    memory: Memory,
    cancelled: Callable[[], bool],
) -> Ending:
    """Run a point into the new `folder`, in a parent folder that is this point's alone."""
    settings = folder.with_name("settings.json")
    settings.write_text(json.dumps(order["defaults"] | order["settings"]), encoding="ascii")
    need, ending = order["memory"], None
    while ending is None:
        shutil.rmtree(folder, ignore_errors=True)
        with (
            memory.claim(need) as claim,
            subprocess.Popen(
                mortal_prefix() + command_of(order, paths, folder, settings),
                env=environment_of(order, paths),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            try:
                must_yield = functools.partial(memory.must_yield, claim)
                ending = watch(process, order["timeout"], must_yield, cancelled)
            finally:
                process.kill()
        need = 2 * claim.size  # It was still growing.
    if order["snapshot"] and ending[0] == "invalid" and ending[1].startswith(SNAPSHOT_REFUSED):
        return simulate(order | {"snapshot": ""}, paths, folder, memory, cancelled)
    return ending


# The rest runs on a cluster's workers only. They keep each file under its content's hash.


def shelf(dask_worker: Any) -> Path:
    return Path(dask_worker.local_directory).absolute() / "ssdtlm"


def lacking(names: Sequence[str], dask_worker: Any) -> list[str]:
    return [name for name in names if not (shelf(dask_worker) / name).exists()]


def receive(name: str, sender: str, offset: int, data: bytes, dask_worker: Any) -> None:
    """Take one piece of a file. An empty piece ends it."""
    path = shelf(dask_worker) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(sender)
    with part.open("r+b" if offset else "wb") as file:
        file.seek(offset)
        file.write(data)
    if not data:
        part.chmod(0o700)
        part.replace(path)


def send(name: str, offset: int, size: int, dask_worker: Any) -> bytes:
    with (shelf(dask_worker) / name).open("rb") as file:
        file.seek(offset)
        return file.read(size)


def discard(name: str, dask_worker: Any) -> None:
    shutil.rmtree((shelf(dask_worker) / name).parent, ignore_errors=True)


def serve(order: Order, names: Sequence[str], budget: int | None, save_as: str) -> dict[str, Any]:
    """The Dask task: the point's ending and files, or the worker's address if it lacks inputs.

    A snapshot that it makes may be too large for an answer, and stays on the shelf as `save_as`.
    """
    from distributed import get_worker  # noqa: PLC0415 (a local sweep would wait for it in vain)

    worker = get_worker()
    if lacking(names, worker):
        return {"lacks": worker.address}
    task = worker.state.tasks[worker.get_current_task()]
    budget = budget or worker.memory_manager.memory_limit or psutil.virtual_memory().available
    memory = vars(worker).setdefault(__name__, Memory(budget))
    memory.budget = budget
    paths = {name: str(shelf(worker) / name) for name in names}
    with tempfile.TemporaryDirectory(dir=shelf(worker)) as scratch:
        folder = Path(scratch) / "out"
        ending = simulate(order, paths, folder, memory, lambda: task.state == "cancelled")
        if order["ages"]:
            if ending[0] == "ok":
                (shelf(worker) / save_as).parent.mkdir(exist_ok=True)
                folder.replace(shelf(worker) / save_as)
            return {"ending": ending, "holder": worker.address}
        made = filter(Path.is_file, folder.rglob("*")) if ending[0] in ("ok", "fault") else ()
        files = {str(file.relative_to(folder)): file.read_bytes() for file in made}
    return {"ending": ending, "files": files, "paths": paths}
