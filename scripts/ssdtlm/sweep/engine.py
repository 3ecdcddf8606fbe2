"""Points in, stored results out."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dask.system import CPU_COUNT

from ssdtlm.errors import InputError
from ssdtlm.sweep.ageing import share_drives
from ssdtlm.sweep.jobs import Job, JobMaker
from ssdtlm.sweep.local import run_locally
from ssdtlm.sweep.points import Execution, Outcome, Point
from ssdtlm.sweep.progress import Progress
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.store import Store, open_store
from ssdtlm.sweep.worker import Ending

WORDS_FOR_STATUS = {
    "invalid": "invalid",
    "fault": "with a fault",
    "failed": "failed",
    "timeout": "timed out",
}


def plan(simulator: Simulator, points: Sequence[Point], execution: Execution) -> list[Job | str]:
    """For each point its job, or why it is invalid."""
    simulator.check_keys(key for point in points for key in point.settings)
    simulator.look_ahead(points)
    maker = JobMaker(simulator, execution.timeout)

    def job_or_reason(point: Point) -> Job | str:
        try:
            return maker.job_of(point)
        except InputError as error:
            return str(error)

    return [job_or_reason(point) for point in points]


def run_jobs(
    simulator: Simulator, jobs: Sequence[Job], store: Store, execution: Execution
) -> dict[str, Ending]:
    endings: dict[str, Ending] = {}
    users = Counter(job.drive for job in jobs)
    for drive in store.saved_drives() - set(users):  # Of a sweep that was stopped.
        store.snapshot_of(drive).unlink()
    with Progress(sum(not job.order["ages"] for job in jobs), quiet=execution.quiet) as progress:

        def report(job: Job, ending: Ending) -> None:
            if job.order["ages"]:
                return  # If it has failed, each of its points ages the drive, and says why.
            users[job.drive] -= 1
            if job.drive and not users[job.drive]:
                store.snapshot_of(job.drive).unlink(missing_ok=True)
            endings[job.key] = ending
            progress.advance(failed=ending[0] != "ok")

        if jobs and execution.scheduler is not None:
            from ssdtlm.sweep.cluster import run_on_cluster  # noqa: PLC0415 (slow to import)

            run_on_cluster(simulator, jobs, store, execution, report)
        elif jobs:
            run_locally(jobs, store, execution, report)
    return endings


def run_points(
    simulator: Simulator, points: Sequence[Point], out: Path, execution: Execution
) -> list[Outcome]:
    """Run the points that `out` lacks, in order. Only a mistyped key raises InputError."""
    planned = plan(simulator, points, execution)
    jobs = {job.key: job for job in reversed(planned) if isinstance(job, Job)}
    keys = dict.fromkeys(job.key for job in planned if isinstance(job, Job))
    with open_store(out, simulator.hash) as store:
        found = {key: ending for key in keys if (ending := store.find(jobs[key]))}
        missing = [jobs[key] for key in keys if key not in found]
        if execution.snapshots:
            threads = execution.jobs or CPU_COUNT
            missing = share_drives(simulator, missing, store.saved_drives(), threads)
        endings = found | run_jobs(simulator, missing, store, execution)

    outcomes, seen = [], set(found)
    for point, job in zip(points, planned, strict=True):
        if isinstance(job, str):
            outcomes.append(Outcome(point, "invalid", job))
            continue
        status, reason = endings[job.key]
        folder = store.folder_of(job)
        stored = status in ("ok", "fault") and folder.is_dir()
        outcomes.append(Outcome(point, status, reason, folder if stored else None, job.key in seen))
        seen.add(job.key)
    return outcomes


def tally(outcomes: Sequence[Outcome]) -> str:
    """Such as `16 points: 11 simulated, 4 reused, 1 invalid`."""
    statuses = Counter(outcome.status for outcome in outcomes)
    reused = sum(outcome.reused and outcome.status == "ok" for outcome in outcomes)
    parts = [f"{statuses['ok'] - reused} simulated", f"{reused} reused"]
    parts += [
        f"{statuses[key]} {words}" for key, words in WORDS_FOR_STATUS.items() if statuses[key]
    ]
    return f"{len(outcomes)} point{'s' * (len(outcomes) != 1)}: {', '.join(parts)}"
