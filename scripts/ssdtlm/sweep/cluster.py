"""Running jobs on a Dask cluster. The simulator, plugins and traces travel over its connections."""

import importlib.util
import secrets
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import distributed
from distributed.diagnostics.plugin import SchedulerUploadFile, UploadFile

from ssdtlm.errors import Error, InputError
from ssdtlm.results import read_results
from ssdtlm.sweep import worker
from ssdtlm.sweep.jobs import File, Job, stamp_of
from ssdtlm.sweep.points import Execution
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.store import Store, write_results
from ssdtlm.sweep.worker import Ending, Order

PIECE_BYTES = 16 << 20
CONNECT_SECONDS = 10
# Points that the scheduler holds beyond those that run, so that a huge sweep does not swamp it.
BACKLOG = 2000
# A batch system ends a worker's simulators before the worker, which then reports them as failed.
MOST_ATTEMPTS = 2
MOST_DELIVERIES = 20

# Dask's client has few types.
Client: Any = distributed.Client
as_completed: Any = distributed.as_completed


@contextmanager
def connection(scheduler: Any) -> Iterator[Any]:
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach the Dask scheduler '{scheduler}': {error}") from error
    with client:
        yield client


def install_worker_code(client: Any) -> Any:
    """Give worker.py to the cluster, and to workers that join later. Return it as they name it."""
    name = f"ssdtlm_worker_{File.read(worker.__file__).digest[:16]}"
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(worker.__file__, f"{folder}/{name}.py")
        for plugin in (SchedulerUploadFile(copy), UploadFile(copy)):
            plugin.idempotent = True
            client.register_plugin(plugin, name=name)
    if name not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(name, worker.__file__)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        for old, new in names.items():
            value = value.replace(old, new)
    elif isinstance(value, list):
        value = [renamed(item, names) for item in value]
    elif isinstance(value, dict):
        value = {key: renamed(item, names) for key, item in value.items()}
    return value


def shelved(drive: str) -> str:
    """The name under which workers keep a snapshot."""
    return f"{drive}/snapshot"


class Shipment:
    """The files that workers need, by the names under which they keep them."""

    def __init__(self, client: Any, code: Any, simulator: Simulator) -> None:
        self._client, self._code = client, code
        self._files: dict[str, File] = {}
        self._delivered: dict[tuple[str, str], float] = {}
        self._executable = self._add(File.read(str(simulator.executable)), "ssdtlm")
        self._libraries = [
            self._add(File.read(path), name) for name, path in simulator.libraries.items()
        ]
        self._plugins = [self._add(File.read(str(path)), "plugin.so") for path in simulator.plugins]

    def order_of(self, job: Job) -> tuple[Order, list[str]]:
        """The job's order for a worker, and the names of all its files."""
        order = job.order.copy()
        order["executable"], order["libraries"] = self._executable, self._libraries
        order["plugins"] = self._plugins
        order["inputs"] = {key: self._add(file, "input") for key, file in job.inputs.items()}
        names = [self._executable, *self._libraries, *self._plugins, *order["inputs"].values()]
        if shelved(job.drive) in self._files:
            order["snapshot"] = shelved(job.drive)
            names.append(order["snapshot"])
        return order, names

    def fetch_snapshot(self, drive: str, address: str, path: Path) -> None:
        with path.open("wb") as file:
            while piece := self._call(
                address, self._code.send, shelved(drive), file.tell(), PIECE_BYTES
            ):
                file.write(piece)

    def offer_snapshot(self, drive: str, path: Path) -> None:
        self._files[shelved(drive)] = File(str(path), drive, stamp_of(str(path)))

    def withdraw_snapshot(self, drive: str) -> None:
        self._files.pop(shelved(drive), None)
        with suppress(Exception):  # A worker that has gone has taken its files along.
            self._client.run(self._code.discard, shelved(drive), on_error="ignore")

    def deliver(self, job: Job, address: str, asked_after: float) -> None:
        """Send a worker what it lacks for a job, unless that was seen to since it asked."""
        names = self.order_of(job)[1]
        if all(self._delivered.get((address, name), 0) > asked_after for name in names):
            return
        for name in self._call(address, self._code.lacking, names):
            file, sender, offset = self._files[name], secrets.token_hex(8), 0
            with BytesIO(file.whole) if file.whole else Path(file.path).open("rb") as stream:
                while piece := stream.read(PIECE_BYTES):
                    self._call(address, self._code.receive, name, sender, offset, piece)
                    offset += len(piece)
            if file.has_changed():
                raise OSError(f"'{file.path}' changed during the sweep")
            self._call(address, self._code.receive, name, sender, offset, b"")
        self._delivered |= {(address, name): time.monotonic() for name in names}

    def _add(self, file: File, name: str) -> str:
        self._files[f"{file.digest}/{name}"] = file
        return f"{file.digest}/{name}"

    def _call(self, address: str, function: Any, *arguments: Any) -> Any:
        return self._client.run(function, *arguments, workers=[address])[address]


class ClusterRun:
    def __init__(self, client: Any, simulator: Simulator, store: Store, budget: int | None) -> None:
        self._client, self._store, self._budget = client, store, budget
        self._code = install_worker_code(client)
        self._shipment = Shipment(client, self._code, simulator)
        self._finished = as_completed(loop=client.loop)
        self._pending: dict[Any, tuple[int, Job]] = {}
        self._submitted_at: dict[str, float] = {}
        self._attempts: dict[str, int] = {}
        self._deliveries: dict[str, int] = {}
        self._held: dict[str, list[tuple[int, Job]]] = {}  # By the job that ages their drive.
        self._drives: set[str] = set()  # Of which workers may have a snapshot.

    def run(self, jobs: Sequence[Job], report: Callable[[Job, Ending], None]) -> None:
        room, counted_at = 0, -float("inf")
        ready = self._line_up(jobs)
        for address in self._client.nthreads():  # Those that join later will ask.
            with suppress(Exception):
                self._shipment.deliver(jobs[0], address, 0)
        try:
            while self._pending or ready:
                if time.monotonic() - counted_at > 1:
                    room = BACKLOG + sum(self._client.nthreads().values())
                    counted_at = time.monotonic()
                while ready and len(self._pending) < room:
                    self._submit(*ready.popleft())
                future = next(self._finished)
                place, job = self._pending.pop(future)
                if ending := self._take(future, place, job):
                    report(job, ending)
                    self._follow_up(job)
                future.release()
        finally:
            for future in self._pending:
                future.release()
            for drive in self._drives if self._client.status == "running" else ():
                self._shipment.withdraw_snapshot(drive)

    def _line_up(self, jobs: Sequence[Job]) -> deque[tuple[int, Job]]:
        """Those that can start, with their places."""
        self._held = {job.key: [] for job in jobs if job.order["ages"]}
        self._drives = {job.drive for job in jobs if job.drive}
        for drive in self._drives.difference(self._held):
            self._shipment.offer_snapshot(drive, self._store.snapshot_of(drive))
        ready: deque[tuple[int, Job]] = deque()
        for place, job in enumerate(jobs):
            self._held.get(job.drive, ready).append((place, job))
        return ready

    def _follow_up(self, ended: Job) -> None:
        """By their places, an aged drive's points go before the next drive is aged."""
        for waiting in self._held.pop(ended.key, ()):
            self._submit(*waiting)
        if ended.drive in self._drives and not self._store.snapshot_of(ended.drive).exists():
            self._drives.remove(ended.drive)
            self._shipment.withdraw_snapshot(ended.drive)

    def _submit(self, place: int, job: Job) -> None:
        future = self._client.submit(
            self._code.serve,
            *self._shipment.order_of(job),
            self._budget,
            shelved(job.key),
            key=f"ssdtlm-{secrets.token_hex(16)}",
            priority=-place,
        )
        self._pending[future] = place, job
        self._submitted_at[job.key] = time.monotonic()
        self._finished.add(future)

    def _take(self, future: Any, place: int, job: Job) -> Ending | None:
        """How the job has ended, or None if it is under way again."""
        try:
            answer = future.result()
        except CancelledError as error:
            raise Error("lost the Dask scheduler; run the sweep again to finish it") from error
        except Exception as error:  # Whatever befell the worker, the other points go on.
            answer = {"ending": ("failed", f"on the worker: {error}"), "files": {}, "paths": {}}
        if address := answer.get("lacks"):
            return self._supply(place, job, address)
        ending = self._keep_snapshot(job, answer) if job.order["ages"] else self._keep(job, answer)
        self._attempts[job.key] = self._attempts.get(job.key, 0) + 1
        if ending[0] == "failed" and self._attempts[job.key] < MOST_ATTEMPTS:
            self._submit(place, job)
            return None
        return ending

    def _supply(self, place: int, job: Job, address: str) -> Ending | None:
        try:
            self._shipment.deliver(job, address, self._submitted_at[job.key])
        except Exception as error:  # The worker may have gone, and another will ask in its turn.
            self._deliveries[job.key] = self._deliveries.get(job.key, 0) + 1
            if self._deliveries[job.key] >= MOST_DELIVERIES:
                return "failed", f"cannot send its files to a worker: {error}"
        self._submit(place, job)
        return None

    def _keep_snapshot(self, job: Job, answer: Mapping[str, Any]) -> Ending:
        """Bring it here, from where it goes to the other workers as a trace does."""
        ending: Ending = answer["ending"]
        if ending[0] != "ok":
            return ending
        try:
            with self._store.new_folder() as path:
                self._shipment.fetch_snapshot(job.key, answer["holder"], path)
                self._store.keep(job, path, ending)
        except Exception as error:  # The worker has gone, or the disk is full.
            return "failed", f"cannot fetch a snapshot: {error}"
        self._shipment.offer_snapshot(job.key, self._store.snapshot_of(job.key))
        return ending

    def _keep(self, job: Job, answer: Mapping[str, Any]) -> Ending:
        """Store what a worker has made, with files named as they are here."""
        inputs = self._shipment.order_of(job)[0]["inputs"]
        paths = answer["paths"]
        names = {paths[name]: job.inputs[key].path for key, name in inputs.items() if paths}
        status, reason = answer["ending"]
        with self._store.new_folder() as folder:
            folder.mkdir()
            for name, content in answer["files"].items():
                # A waveform has one subfolder. No name that a worker sends leads out of the point.
                file = folder.joinpath(*(part for part in name.split("/") if part != ".."))
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(content)
            if names and (folder / "results.json").exists():
                write_results(folder, renamed(read_results(folder), names))
            return self._store.keep(job, folder, (status, renamed(reason, names)))


def run_on_cluster(
    simulator: Simulator,
    jobs: Sequence[Job],
    store: Store,
    execution: Execution,
    report: Callable[[Job, Ending], None],
) -> None:
    with connection(execution.scheduler) as client:
        if not client.nthreads() and not execution.quiet:
            print("The cluster has no worker yet; waiting for one.", file=sys.stderr)
        ClusterRun(client, simulator, store, execution.memory).run(jobs, report)
