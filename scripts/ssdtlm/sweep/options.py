"""The options that say where and how points run, for every command that runs many."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.sweep.points import Execution
from ssdtlm.sweep.quantities import dimension_of, magnitude, split

MOST_JOBS = 4096
SECONDS_IN = {"min": 60, "ms": 1e-3, "s": 1, "h": 3600}


def size_of(value: str | int, name: str) -> int:
    parts = split(value) if isinstance(value, str) else (magnitude(value) or 0, "B")
    if not parts or "B" not in dimension_of(parts[1]) or parts[0] < 1:
        raise InputError(f"{name}: '{value}' is not a size, such as 8GiB")
    return int(parts[0])


def seconds_of(value: str | float) -> float:
    text = str(value)
    unit = next((unit for unit in SECONDS_IN if text.endswith(unit)), "s")
    try:
        seconds = float(text.removesuffix(unit)) * SECONDS_IN[unit]
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise InputError(f"timeout: '{value}' is not a time, such as 90s, 10min or 2h")
    return seconds


def make_execution(
    jobs: int | None, memory: str | int | None, timeout: str | float | None, scheduler: object
) -> Execution:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs: {jobs} is not from 1 to {MOST_JOBS}")
    if jobs is not None and scheduler is not None:
        raise InputError("jobs is for this machine; on a cluster each worker thread runs a point")
    if scheduler == "":
        raise InputError("scheduler: the address is empty")
    return Execution(
        jobs=jobs,
        memory=None if memory is None else size_of(memory, "memory"),
        timeout=None if timeout is None else seconds_of(timeout),
        scheduler=scheduler,
    )


def add_execution_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("where the points run").add_argument
    add("--jobs", "-j", type=int, metavar="N", help="points at once; default: one for each core")
    add("--memory", metavar="SIZE", help="for the points that run at once; default: what is free")
    add("--timeout", metavar="TIME", help="give up a point after 90s, 10min or 2h")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a library with your own schemes or policies; it travels to the workers",
    )
    add("--no-snapshots", action="store_true", help="age the drive anew for each point")
    add("--quiet", action="store_true", help="show no progress")


def execution_from(options: argparse.Namespace) -> Execution:
    execution = make_execution(options.jobs, options.memory, options.timeout, options.scheduler)
    return replace(execution, quiet=options.quiet, snapshots=not options.no_snapshots)
