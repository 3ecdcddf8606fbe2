"""A whole sweep: a study's names are checked, its points run, and its tables written."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ssdtlm.csv_table import csv_text
from ssdtlm.errors import Error, InputError
from ssdtlm.files import write_together
from ssdtlm.outputs import Signature, check_outputs, is_removable, table_with
from ssdtlm.page import is_page
from ssdtlm.results import read_results
from ssdtlm.sweep.capacity import DIE_SIZE
from ssdtlm.sweep.designs import Design, designs_of, mark_front, mark_targets, summary_cells
from ssdtlm.sweep.engine import run_points
from ssdtlm.sweep.expressions import suggestion
from ssdtlm.sweep.grid import SEED, points_of
from ssdtlm.sweep.jobs import files_read
from ssdtlm.sweep.metrics import BY_FIELD, METRICS, Metric, metric_named, metric_of
from ssdtlm.sweep.points import Execution, Point
from ssdtlm.sweep.record import RECORD, is_record, record_text
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import Study
from ssdtlm.sweep.table import OWN_COLUMNS, TARGET, Row, cells_of, fields_of, row_of
from ssdtlm.sweep.targets import bounds_of
from ssdtlm.sweep.workload import share_workload

REPORT, SUMMARY, TABLE = "report.html", "summary.csv", "sweep.csv"
is_table = table_with("status", "reason", "warnings", "folder", "command")

USUAL_PLOTS = ("throughput", "latency", "p99", "write_amplification")
USUAL_FRONT = ("p99", "throughput", "cost", "power")

# A run that takes no time, and has every field that does not depend on the drive's parts.
SAMPLE_TRACE = "time_us,op,offset,size\n0,write,0,4096\n1,read,0,4096\n"
SAMPLE_RUN = ("-c", "tiny", "--set", "flows.0.name=a", "--set", "flows.1.phases.0.name=b")


@dataclass(frozen=True)
class Sweep:
    study: Study
    simulator_hash: str
    plugins: Sequence[Path]
    notes: Sequence[str]
    rows: Sequence[Row]
    designs: Sequence[Design]
    plots: Sequence[Metric]
    front: Sequence[Metric]

    @property
    def has_targets(self) -> bool:
        return TARGET in self.rows[0].labels

    def margins_under(self, load: str) -> list[Metric]:
        """One for each figure that its targets bound."""
        return [metric_of(name).under(load) for name in bounds_of(self.study.targets_under(load))]

    @property
    def plots_by_load(self) -> list[Metric]:
        return [each for metric in self.plots for each in self.under_each_load(metric)]

    def under_each_load(self, metric: Metric) -> list[Metric]:
        is_one = metric.load or metric.is_of_drive
        return [metric] if is_one else list(map(metric.under, self.study.load_names))


def general_form(name: str) -> str:
    return re.sub(r"^(flows|phases)\.\d+\.", r"\1.0.", name.removeprefix("results."))


def result_names(simulator: Simulator, points: Sequence[Point]) -> Iterator[set[str]]:
    """The common fields, and then the counters of each kind of drive among the points."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "sample.csv"
        trace.write_text(SAMPLE_TRACE)
        simulator.call("run", *SAMPLE_RUN, "--trace", trace, "--out", folder)
        fields = fields_of(read_results(Path(folder)))
    yield {*fields, *(name.replace("flows.0.trace", "trace") for name in fields)}
    kinds = set()
    for point in points:
        words = [value for value in point.settings.values() if not re.match(r"\d", str(value))]
        if (kind := str((point.configs, words))) not in kinds:
            with suppress(Error):
                lines = simulator.call("counters", *point.words()).splitlines()
                kinds.add(kind)
                yield {line.split()[0] for line in lines}


def names_used(study: Study) -> dict[str, str]:
    """Each with what uses it."""
    wanted = {name: f"derive {key}" for key, each in study.derive.items() for name in each.names}
    wanted |= {name: "target" for target in study.all_targets for name in target.names}
    for subject, texts in (("plot", study.plot), ("pareto", study.pareto)):
        for metric in map(metric_named, texts):
            if metric.load and metric.load not in study.loads:
                hint = suggestion(metric.load, study.loads)
                raise InputError(f"{subject}: there is no load '{metric.load}'{hint}")
            if metric.name not in bounds_of(study.all_targets):
                wanted[metric.name] = subject
    return wanted


def check_names(study: Study, simulator: Simulator, points: Sequence[Point]) -> None:
    """Refuse a mistyped metric now, and not after hours of simulation."""
    if reserved := {*study.axes, *study.derive}.intersection(OWN_COLUMNS):
        raise InputError(f"'{min(reserved)}' is a column of every sweep; choose another name")
    known = {*METRICS, *study.axes, *study.derive, *study.settings, *simulator.defaults}
    known |= BY_FIELD.keys()
    more = result_names(simulator, points)
    for name, subject in names_used(study).items():
        while name not in known and general_form(name) not in known:
            if not (names := next(more, None)):
                raise InputError(f"{subject}: there is no figure '{name}'{suggestion(name, known)}")
            known |= names
    for metric in map(metric_named, study.pareto):
        if metric.more_is_better is None:
            raise InputError(f"pareto: say min:{metric.name} or max:{metric.name}")


def plan_sweep(study: Study, simulator: Simulator) -> tuple[list[Point], list[str]]:
    """The points, and notes on them. Everything that can be refused beforehand is refused here."""
    points = points_of(study, simulator)
    check_names(study, simulator, points)
    points, notes = (points, []) if study.own_span else share_workload(points, simulator)
    if study.all_targets and study.hold_capacity is not None and not study.gives(DIE_SIZE):
        notes.append(f"The capacity is held by dies of any size. For real ones, give {DIE_SIZE}.")
    return points, notes


def usual_metrics(names: Sequence[str], designs: Sequence[Design], least: int) -> list[Metric]:
    """Those that take at least so many values."""
    return [
        metric
        for metric in map(metric_named, names)
        if len({design.figure(metric) for design in designs} - {None}) >= least
    ]


def metrics_of(study: Study, designs: Sequence[Design]) -> tuple[list[Metric], list[Metric]]:
    """Those of the charts, and those of the front."""
    return (
        list(map(metric_named, study.plot)) or usual_metrics(USUAL_PLOTS, designs, 1),
        list(map(metric_named, study.pareto)) or usual_metrics(USUAL_FRONT, designs, 2),
    )


def has_summary(study: Study) -> bool:
    return len(study.axes.get(SEED, ())) > 1


def is_summary(start: str) -> bool:
    # Without a point that has results, it ends after the count of seeds.
    header, *rows = start.splitlines() or [""]
    no_figures = header.split(",")[-1] == "seeds" and {row.split(",")[-1] for row in rows} == {"0"}
    return no_figures or table_with("seeds", "drive.dies.ci95")(start)


def outputs_of(study: Study, out: Path) -> dict[Path, Signature]:
    """An earlier summary would pass for this sweep's, so it goes even if none is written."""
    kinds = {REPORT: is_page, SUMMARY: is_summary, RECORD: is_record, TABLE: is_table}
    outputs: dict[Path, Signature] = {out / name: kind for name, kind in kinds.items()}
    if not has_summary(study) and not is_removable(out / SUMMARY, is_summary):
        del outputs[out / SUMMARY]
    return outputs


def run_sweep(study: Study, simulator: Simulator, out: Path, execution: Execution) -> Sweep:
    """Run what `out` lacks."""
    points, notes = plan_sweep(study, simulator)
    if out.is_dir():
        inputs = files_read(simulator, points) | ({study.file} if study.file else set())
        check_outputs(outputs_of(study, out), inputs)
    outcomes = run_points(simulator, points, out, execution)
    rows = [row_of(outcome, study, simulator) for outcome in outcomes]
    designs = designs_of(rows, study)
    mark_targets(designs, study)
    plots, front = metrics_of(study, designs)
    mark_front(designs, front)
    return Sweep(study, simulator.hash, simulator.plugins, notes, rows, designs, plots, front)


def write_sweep(sweep: Sweep, out: Path, report: str | None) -> None:
    """Write the report, sweep.csv with its record and, over several seeds, summary.csv."""
    study = sweep.study
    means = (design.under(load) for design in sweep.designs for load in study.load_names)
    texts = {
        REPORT: report,
        SUMMARY: csv_text(map(summary_cells, means)) if has_summary(study) else None,
        RECORD: record_text(study, sweep.notes, sweep.simulator_hash),
        TABLE: csv_text(cells_of(row, sweep.plugins) for row in sweep.rows),
    }
    outputs = outputs_of(study, out)
    check_outputs(outputs)  # Again, since hours may have passed.
    write_together({path: texts[path.name] for path in outputs})
