"""Which points start from the same preconditioned drive, so that it is aged once for all.

A wrong guess here costs only time: the simulator refuses a snapshot that does not fit, and the
point then ages its own drive.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from ssdtlm.errors import Error
from ssdtlm.sweep.drive import is_fitted, slots_preconditioned
from ssdtlm.sweep.jobs import Job
from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.simulator import LIST_PREFIX, Simulator

# Preconditioning that programs fewer slots takes little longer than the two processes it would add.
LEAST_SLOTS = 100_000
LISTS = ("flows", "phases")

Plan = Mapping[str, Any]  # What `ssdtlm snapshot plan` prints.


def alike(jobs: Iterable[Job], ignored: Collection[str]) -> list[list[Job]]:
    """The jobs in groups that differ only in the ignored settings."""
    groups = defaultdict(list)
    for job in jobs:
        given = job.order["settings"] | {key: file.digest for key, file in job.inputs.items()}
        kept = {key: given[key] for key in given if LIST_PREFIX.sub("", key) not in ignored}
        groups[json.dumps(kept, sort_keys=True)].append(job)
    return list(groups.values())


class Planner:
    """It asks the simulator as seldom as it can, since an answer may take a pass over a trace."""

    def __init__(self, simulator: Simulator, least_points: int) -> None:
        self._simulator, self._least_points = simulator, least_points
        self._plans: dict[str, Plan | None] = {}

    def drives(self, jobs: Sequence[Job], pool: ThreadPoolExecutor) -> dict[str, list[Job]]:
        """The jobs for each drive that is worth a snapshot, by its key."""
        jobs = [job for job in jobs if slots_preconditioned(self._settings(job)) >= LEAST_SLOTS]
        if len(jobs) < self._least_points:
            return {}
        others = json.loads(self._simulator.call("snapshot", "plan", "-c", "tiny"))[
            "other_settings"
        ]
        families = alike(jobs, {*LISTS, *(key for keys in others.values() for key in keys)})
        groups = [group for split in pool.map(self._split, families) for group in split]
        drives: dict[str, list[Job]] = defaultdict(list)
        for group, asked in zip(groups, pool.map(self._worth_it, groups), strict=True):
            if asked:
                first, plan = asked
                drives[plan["key"]] += [first, *(job for job in group if job is not first)]
        return drives

    def _split(self, family: Sequence[Job]) -> list[list[Job]]:
        """Of jobs that may share a drive, the groups that are sure to."""
        if len(family) < self._least_points or not (asked := self._worth_it(family)):
            return []
        others = asked[1]["other_settings"]
        whole_drive = self._settings(family[0])["precondition.mode"] in ("full", "steady")
        if whole_drive and not any(is_fitted(self._settings(job)) for job in family):
            return alike(family, {*others["neutral"], *others["load"], *LISTS})
        return alike(family, set(others["neutral"]))

    def _worth_it(self, jobs: Sequence[Job]) -> tuple[Job, Plan] | None:
        """The ends of an axis speak for it, though either may be invalid or tiny."""
        for job in (jobs[0], jobs[-1]):
            if plan := self._plan(job):
                settings = {**self._settings(job), **plan["settings"], "geometry.fit": "none"}
                if slots_preconditioned(settings, plan["filled_bytes"]) >= LEAST_SLOTS:
                    return job, plan
        return None

    def _plan(self, job: Job) -> Plan | None:
        """None if the point is invalid, or its drive cannot be saved."""
        if job.key not in self._plans:
            inputs = [f"--set={key}={file.path}" for key, file in job.inputs.items()]
            with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
                json.dump(self._settings(job), file)
                file.flush()
                try:
                    said = self._simulator.call("snapshot", "plan", "-c", file.name, *inputs)
                    self._plans[job.key] = json.loads(said)
                except Error:
                    self._plans[job.key] = None
        return self._plans[job.key]

    def _settings(self, job: Job) -> Settings:
        return {**self._simulator.defaults, **job.order["settings"]}


def share_drives(
    simulator: Simulator, jobs: Sequence[Job], saved: Collection[str], threads: int
) -> list[Job]:
    """The jobs, with those of a drive together behind one that ages it, unless it is `saved`."""
    with ThreadPoolExecutor(threads) as pool:
        try:
            drives = Planner(simulator, 1 if saved else 2).drives(jobs, pool)
        finally:
            pool.shutdown(cancel_futures=True)
    shared: list[Job] = []
    for drive, users in drives.items():
        if drive not in saved and len(users) > 1:
            order = users[0].order | {"ages": True, "outputs": []}
            shared.append(Job(drive, users[0].inputs, order))
        if drive in saved or len(users) > 1:
            shared += [replace(job, drive=drive) for job in users]
    placed = {job.key for job in shared}
    return shared + [job for job in jobs if job.key not in placed]
