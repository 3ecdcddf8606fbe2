"""The cases of the speed benchmarks, and how ssdtlm is run on one."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from measuring import BenchmarkError, Cost, measure

Settings = Mapping[str, str | int | float]

LOAD: Settings = {
    "workload.request_size": "8KiB",
    "workload.queue_depth": 32,
    "workload.requests": 1_000_000,
}

# What each case sets beyond the preset `mqsim`. Its name is that of MQSim's folder.
CASES: Mapping[str, Settings] = {
    "random-read": {**LOAD, "workload.pattern": "randread"},
    "random-read-cached-map": {
        **LOAD,
        "workload.pattern": "randread",
        "ftl.scheme": "dftl",
        "ftl.map_cache": "2MiB",
    },
    "random-write-gc": {
        **LOAD,
        "workload.pattern": "randwrite",
        "geometry.channels": 2,
        "geometry.chips_per_channel": 2,
        "geometry.dies_per_chip": 2,
        "geometry.planes_per_die": 2,
        "geometry.blocks_per_plane": 256,
        "geometry.pages_per_block": 64,
        "ftl.spare_factor": 0.25,
        "gc.policy": "greedy",
        "precondition.mode": "none",
    },
    "precondition": {
        **LOAD,
        "workload.pattern": "randread",
        "workload.requests": 1,
        "precondition.mode": "steady",
        "precondition.fill": 0.7,
    },
}

# A drive of today, which MQSim cannot model: its preset and its settings.
TODAYS_CASE = "steady-write-4tb"
TODAYS_DRIVE = "enterprise-4tb"
TODAYS_LOAD: Settings = {
    "precondition.mode": "steady",
    "workload.pattern": "randwrite",
    "workload.requests": 1_000_000,
}


@dataclass(frozen=True)
class Run:
    """A whole process's cost, and the counts of its timed part."""

    cost: Cost
    requests: int
    activations: int
    flash_operations: int
    erases: int


def run_ssdtlm(executable: Path, settings: Settings, preset: str = "mqsim") -> Run:
    command: list[str | Path] = [executable.resolve(), "run", "-c", preset, "--out", "out"]
    command += [f"--set={key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        cost = measure(command, Path(folder))
        results = json.loads(Path(folder, "out/results.json").read_text())
    requests, flash = results["requests"], results["flash"]
    if requests["completed"] != results["config"]["workload"]["requests"]:
        raise BenchmarkError(f"only {requests['completed']} requests completed with {settings}")
    if requests["reads"] > 0 and results["check"]["sectors_checked"] == 0:
        raise BenchmarkError(f"no data was checked with {settings}")
    return Run(
        cost=cost,
        requests=requests["completed"],
        activations=results["simulator"]["kernel_activations"],
        flash_operations=sum(flash[kind]["total"] for kind in ("reads", "programs", "erases")),
        erases=flash["erases"]["total"],
    )
