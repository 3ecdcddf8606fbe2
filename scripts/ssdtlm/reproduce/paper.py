"""A paper's study file: its drive, schemes, experiments and claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ssdtlm.reproduce.causes import Cause
from ssdtlm.reproduce.choice import Choice
from ssdtlm.reproduce.claims import Claim
from ssdtlm.reproduce.printed import PrintedTable
from ssdtlm.reproduce.runs import Selector
from ssdtlm.reproduce.sizing import Sizing
from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.simulator import dotted
from ssdtlm.sweep.study import read_toml

FOLDER = Path(__file__).resolve().parent
PAPERS = ("dftl", "parallel-dftl", "s-ftl", "across-ftl", "vpi-ftl")


@dataclass(frozen=True)
class Plot:
    """A chart for each figure: bars over the workloads, or lines over `x`, a label or a figure."""

    source: str
    figures: Sequence[str] = ()
    percentiles: bool = False
    x: str = "workload"
    series: str = "scheme"
    only: Selector | None = None
    relative_to: Selector | None = None


@dataclass(frozen=True)
class Experiment:
    """Each scheme on each workload at each point of `study`, which is a table as for a sweep."""

    name: str
    title: str
    schemes: Sequence[str]
    study: Mapping[str, Any]
    plots: Sequence[Plot]
    workloads: Sequence[str] = ()
    ranges_over: str = ""  # The load is that of ranges.py, over so many bytes.

    @staticmethod
    def parse(name: str, table: Mapping[str, Any]) -> "Experiment":
        plots = [Plot(**plot) for plot in table.get("plots", ())]
        return Experiment(name, **{"study": {}, **table, "plots": plots})


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    citation: str
    scheme: str
    setup: str
    full: Sizing
    quick: Sizing
    turnover: float  # How often a real trace must write the drive's spare.
    workloads: Mapping[str, str]  # The recipe of each one's stand-in, if it has one.
    workload_settings: Mapping[str, Settings]  # Where the paper ran one on a drive of its own.
    warmed_up: Sequence[str]  # Of these workloads, only the last of several passes is measured.
    configs: tuple[str, ...]
    settings: Settings
    schemes: Mapping[str, Settings]
    cache_by_footprint: Mapping[str, float]
    experiments: Sequence[Experiment]
    claims: Sequence[Claim]
    causes: Sequence[Cause]
    choice: Choice | None
    tables: Sequence[PrintedTable]

    def __post_init__(self) -> None:
        for cause in self.causes:
            if unknown := set(cause.claims) - {claim.name for claim in self.claims}:
                raise ValueError(f"the cause '{cause.name}' names no claim: {sorted(unknown)}")

    def with_scheme(self, scheme: str) -> "Paper":
        """Add a scheme wherever the paper's own runs. A new one gets the same cache and GC."""
        experiments = [
            replace(experiment, schemes=[*experiment.schemes, scheme])
            if self.scheme in experiment.schemes and scheme not in experiment.schemes
            else experiment
            for experiment in self.experiments
        ]
        if scheme in self.schemes:
            return replace(self, experiments=experiments)
        caches = dict(self.cache_by_footprint)
        if caches:
            caches[scheme] = max(caches.values())
        schemes = {**self.schemes, scheme: {**self.schemes[self.scheme], "ftl.scheme": scheme}}
        return replace(self, experiments=experiments, schemes=schemes, cache_by_footprint=caches)


def read_paper(name: str) -> Paper:
    table = read_toml(FOLDER / "papers" / f"{name}.toml")
    least = {key: table[key] for key in table.keys() & {"least_cache"}}
    return Paper(
        name=name,
        **{key: table[key] for key in ("title", "citation", "scheme", "setup", "turnover")},
        full=Sizing(**table["full"], **least),
        quick=Sizing(**table["quick"], **least),
        workloads=table["workloads"],
        workload_settings={
            key: dotted(settings) for key, settings in table.get("workload_settings", {}).items()
        },
        warmed_up=table.get("warmed_up", ()),
        configs=tuple(table["drive"]["config"]),
        settings=dotted(table["drive"]["set"]),
        schemes={label: dotted(settings) for label, settings in table["schemes"].items()},
        cache_by_footprint=table.get("cache_by_footprint", {}),
        experiments=[Experiment.parse(*item) for item in table["experiments"].items()],
        claims=[Claim.parse(*item) for item in table["claims"].items()],
        causes=[Cause.parse(*item) for item in table.get("causes", {}).items()],
        choice=Choice.parse(table["choice"]) if "choice" in table else None,
        tables=[PrintedTable(key, **value) for key, value in table.get("tables", {}).items()],
    )
