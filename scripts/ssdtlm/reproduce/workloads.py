"""The traces that a paper's experiments replay: synthetic stand-ins, or the user's real ones."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.outputs import keep_trace
from ssdtlm.reproduce.paper import FOLDER, Paper
from ssdtlm.reproduce.sizing import Sizing
from ssdtlm.results import Results
from ssdtlm.sweep.points import Point, Settings
from ssdtlm.sweep.simulator import Simulator

# A real trace is repeated up to this length, and cut to the shorter one in a quick run.
MOST_REPEATED_REQUESTS = 1_000_000
QUICK_REQUESTS = 5000

SIZE_OF_STAND_IN = ("workload.span", "workload.requests", "workload.reuse_scale")


@dataclass(frozen=True)
class Workload:
    name: str
    origin: str  # In words.
    is_real: bool
    settings: Settings
    stats: Results  # Of `ssdtlm trace stats`.

    def repeated(self, survey: Results, turnover: float, most_requests: int) -> "Workload":
        """Repeat it until it has turned the spare over, unless it writes too little ever to."""
        drive = survey["drive"]
        written = survey["flash"]["programs"]["host"] * drive["page_bytes"]
        wanted = turnover * (drive["raw_bytes"] - drive["capacity_bytes"])
        passes = math.ceil(wanted / written) if written else 0
        if passes <= 1 or passes * self.stats["requests"] > most_requests:
            return self
        settings = {**self.settings, "trace.repeat": passes}
        return replace(self, settings=settings, origin=f"{self.origin}, {passes} times over")

    def warmed_up(self, overrides: Settings) -> "Workload":
        """Replay it at least twice, unless the user says how often, and measure the last pass."""
        passes = int(str({"trace.repeat": 2, **self.settings, **overrides}["trace.repeat"]))
        left_out = (passes - 1) * self.stats["requests"]
        warm_up: Settings = {"trace.repeat": passes, "warmup.requests": left_out}
        origin = f"{self.origin}, measured in the last of {passes} passes"
        return replace(self, settings={**self.settings, **warm_up}, origin=origin)


def recipe_path(name: str) -> Path:
    """An install puts the recipes into the package. A checkout has them beside the samples."""
    installed = FOLDER / "recipes"
    folder = installed if installed.is_dir() else FOLDER.parents[2] / "traces/recipes"
    return folder / f"{name}.json"


def stats_of(simulator: Simulator, settings: Settings) -> Results:
    reading = {key: value for key, value in settings.items() if key.startswith("trace.")}
    path = Path(reading.pop("trace.file")).absolute()
    words = Point(settings=reading).words()
    stats: Results = json.loads(simulator.call("trace", "stats", path, "--json", *words))
    return stats


def stand_ins(
    paper: Paper, sizing: Sizing, simulator: Simulator, out: Path, overrides: Settings
) -> list[Workload]:
    workloads = []
    for name, recipe in paper.workloads.items():
        if not recipe or name not in (sizing.workloads or paper.workloads):
            continue
        whole = Point((str(recipe_path(recipe)),))
        full_size = simulator.settings_of(whole)
        size = sizing.shrunk({key: full_size[key] for key in SIZE_OF_STAND_IN})
        load = size | {key: value for key, value in overrides.items() if shapes_stand_in(key)}
        text = simulator.call("trace", "generate", "-", *whole.with_settings(load).words())
        settings = {"trace.file": str(keep_trace(out, recipe, text))}
        stats = stats_of(simulator, settings)
        workloads.append(
            Workload(name, f"synthetic, from the recipe {recipe}", False, settings, stats)
        )
    return workloads


def shapes_stand_in(key: str) -> bool:
    return key == "seed" or key.startswith("workload.")


def real_traces(
    files: Mapping[str, str], simulator: Simulator, overrides: Settings, *, quick: bool
) -> list[Workload]:
    workloads = []
    for name, path in files.items():
        if path == "-" or (Path(path).exists() and not Path(path).is_file()):
            raise InputError(f"--trace {name}: '{path}' is not a plain file, and each run reads it")
        settings = {"trace.file": path} | ({"trace.requests": QUICK_REQUESTS} if quick else {})
        stats = stats_of(simulator, {**settings, **overrides})
        workloads.append(Workload(name, Path(path).name, True, settings, stats))
    return workloads
