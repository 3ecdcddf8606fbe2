"""The points that a paper's experiments come to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ssdtlm.reproduce.paper import FOLDER, Experiment, Paper
from ssdtlm.reproduce.ranges import range_trace
from ssdtlm.reproduce.runs import Labels
from ssdtlm.reproduce.sizing import Sizing, bytes_of
from ssdtlm.reproduce.workloads import Workload, shapes_stand_in
from ssdtlm.sweep.grid import points_of
from ssdtlm.sweep.points import Point, Settings
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import study_from

IDEAL = "ideal"
REAL_COSTS = str(FOLDER / "real-costs.json")

# What claims and plots call the settings that experiments vary.
LABELS = {
    "ftl.map_cache": "cache",
    "ftl.bitmap_bits": "bits",
    "ftl.queue_depth": "depth",
    "workload.request_size": "size",
    "geometry.channels": "dies",
    "geometry.page_size": "page",
    "geometry.pages_per_block": "pages",
}


@dataclass(frozen=True)
class Plan:
    paper: Paper
    sizing: Sizing
    workloads: Sequence[Workload]
    overrides: Settings  # The user's, which come last and are not scaled.
    out: Path

    def survey(self, workload: Workload) -> Point:
        """A run that tells how large the fitted drive is, and how much the trace writes to it."""
        blank = {"ftl.scheme": "page", "precondition.mode": "none"}
        settings = {**self.paper.settings, **workload.settings, **self.overrides, **blank}
        return Point((*self.paper.configs, IDEAL), settings)

    def points(self, simulator: Simulator) -> Iterator[Point]:
        for experiment in self.paper.experiments:
            study = study_from(experiment.study, source=f"{self.paper.name}.toml", folder=FOLDER)
            variants = points_of(study, simulator) if experiment.study else [Point()]
            traces = [trace for trace in self.workloads if trace.name in experiment.workloads]
            loads: Sequence[Workload | None] = traces if experiment.workloads else [None]
            for workload, variant, scheme in product(loads, variants, experiment.schemes):
                yield self._point(experiment, workload, variant, scheme)

    def _point(
        self, experiment: Experiment, workload: Workload | None, variant: Point, scheme: str
    ) -> Point:
        paper, overrides = self.paper, self.overrides
        labels = {
            "experiment": experiment.name,
            **({"workload": workload.name} if workload else {}),
            **{LABELS.get(key, key): value for key, value in variant.labels.items()},
            "scheme": scheme,
        }
        settings = {**paper.settings, **paper.schemes[scheme], **variant.settings}
        if not (workload and workload.is_real):
            settings = self.sizing.shrunk(settings)
        if experiment.ranges_over:
            settings |= self._ranges(experiment, labels)
        if workload:
            settings |= workload.settings
            if share := paper.cache_by_footprint.get(scheme):
                cache = round(share * workload.stats["footprint_bytes"])
                settings["ftl.map_cache"] = f"{max(cache, self.sizing.least_cache)}B"
        if "trace.file" in settings:  # The generator's settings have gone into the trace.
            overrides = {
                k: v for k, v in overrides.items() if k == "seed" or not shapes_stand_in(k)
            }
        return Point((*paper.configs, IDEAL), {**settings, **overrides}, labels)

    def _ranges(self, experiment: Experiment, labels: Labels) -> Settings:
        return range_trace(
            self.out,
            bytes_of(experiment.ranges_over) // self.sizing.scale,
            bytes_of(labels["range"]) // self.sizing.scale,
            bytes_of(labels["largest"]),
            labels["layout"] == "as read",
        )


def with_real_costs(point: Point) -> Point:
    configs = tuple(REAL_COSTS if config == IDEAL else config for config in point.configs)
    return Point(configs, point.settings, point.labels)
