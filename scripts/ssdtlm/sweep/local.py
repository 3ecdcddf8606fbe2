"""Running jobs on this machine. Dask's threaded scheduler opens no socket."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import dask.threaded
import psutil
from dask.system import CPU_COUNT

from ssdtlm.sweep.jobs import Job
from ssdtlm.sweep.points import Execution
from ssdtlm.sweep.store import Store
from ssdtlm.sweep.worker import Ending, Memory, simulate

SHARE_OF_FREE_MEMORY = 0.9


def cgroup_limits() -> list[int]:
    """What a container or a batch job may use, under either version of control groups."""
    root, files, limits = Path("/sys/fs/cgroup"), [], []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
            own = Path(group.lstrip("/"))
            files += [root / controllers / level / name for level in (own, *own.parents) if name]
    for file in files:
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return limits


def memory_at_hand() -> int:
    return int(SHARE_OF_FREE_MEMORY * min([psutil.virtual_memory().available, *cgroup_limits()]))


def run_locally(
    jobs: Sequence[Job], store: Store, execution: Execution, report: Callable[[Job, Ending], None]
) -> None:
    memory = Memory(execution.memory or memory_at_hand())
    stopped, reporting = threading.Event(), threading.Lock()

    def run(job: Job, *_awaited: None) -> None:
        order = job.order
        if job.drive and (snapshot := store.snapshot_of(job.drive)).exists():
            order = order | {"snapshot": str(snapshot)}
        names = (order["executable"], order["snapshot"], *order["plugins"])
        names += tuple(order["inputs"].values())
        with store.new_folder() as folder:
            ending = simulate(order, {name: name for name in names}, folder, memory, stopped.is_set)
            ending = store.keep(job, folder, ending)
        with reporting:
            report(job, ending)

    # Of tasks that are otherwise alike, Dask starts the one with the last name first. Those that
    # have just become ready go before all others, so few snapshots are on the disk at once.
    tasks = {job.key: f"{len(jobs) - place:09}" for place, job in enumerate(jobs)}
    graph = {
        tasks[job.key]: (partial(run, job), *([tasks[job.drive]] if job.drive in tasks else []))
        for job in jobs
    }
    with ThreadPoolExecutor(execution.jobs or CPU_COUNT) as pool:
        try:
            dask.threaded.get(graph, list(graph), pool=pool)
        finally:
            stopped.set()
