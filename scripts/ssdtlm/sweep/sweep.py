"""A whole sweep: a study's names are checked, its points run, and its tables written."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ssdtlm.errors import Error, InputError
from ssdtlm.files import write_together
from ssdtlm.outputs import Signature, check_outputs, is_removable, table_with
from ssdtlm.page import is_page
from ssdtlm.results import read_results
from ssdtlm.sweep.designs import Design, designs_of, mark_front, summary_cells
from ssdtlm.sweep.engine import run_points
from ssdtlm.sweep.expressions import suggestion
from ssdtlm.sweep.grid import SEED, points_of
from ssdtlm.sweep.jobs import files_read
from ssdtlm.sweep.metrics import METRICS, Metric, metric_named
from ssdtlm.sweep.points import Execution, Point
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import Study
from ssdtlm.sweep.table import OWN_COLUMNS, TARGET, Row, cells_of, csv_text, fields_of, row_of
from ssdtlm.sweep.workload import share_workload

REPORT, SUMMARY, TABLE = "report.html", "summary.csv", "sweep.csv"
is_table = table_with("status", "reason", "warnings", "folder", "command")

USUAL_PLOTS = ("throughput", "latency", "p99", "write_amplification")
USUAL_FRONT = ("p99", "throughput", "dies", "ram")

# A run that takes no time, and has every field that does not depend on the drive's parts.
SAMPLE_TRACE = "time_us,op,offset,size\n0,write,0,4096\n1,read,0,4096\n"
SAMPLE_RUN = ("-c", "tiny", "--set", "flows.0.name=a", "--set", "flows.1.phases.0.name=b")


@dataclass(frozen=True)
class Sweep:
    study: Study
    simulator: Simulator
    notes: Sequence[str]
    rows: Sequence[Row]
    designs: Sequence[Design]
    plots: Sequence[Metric]
    front: Sequence[Metric]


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


def check_names(study: Study, simulator: Simulator, points: Sequence[Point]) -> None:
    """Refuse a mistyped metric now, and not after hours of simulation."""
    if reserved := {*study.axes, *study.derive}.intersection(OWN_COLUMNS):
        raise InputError(f"'{min(reserved)}' is a column of every sweep; choose another name")
    wanted = {name: f"derive {key}" for key, each in study.derive.items() for name in each.names}
    wanted |= dict.fromkeys(study.target.names if study.target else (), "target")
    wanted |= {metric_named(text).name: "plot" for text in study.plot}
    wanted |= {metric_named(text).name: "pareto" for text in study.pareto}
    known = {*METRICS, *study.axes, *study.derive, *study.settings, *simulator.defaults}
    known |= {metric.field for metric in METRICS.values()}
    more = result_names(simulator, points)
    for name, subject in wanted.items():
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
    return (points, []) if study.own_span else share_workload(points, simulator)


def usual_metrics(names: Sequence[str], designs: Sequence[Design], least: int) -> list[Metric]:
    """Those that take at least so many values."""
    return [
        metric_named(name)
        for name in names
        if len({design.mean(name) for design in designs} - {None}) >= least
    ]


def has_summary(study: Study) -> bool:
    return len(study.axes.get(SEED, ())) > 1


def is_summary(start: str) -> bool:
    # Without a point that has results, it ends after the count of seeds.
    header, *rows = start.splitlines() or [""]
    no_figures = header.split(",")[-1] == "seeds" and {row.split(",")[-1] for row in rows} == {"0"}
    return no_figures or table_with("seeds", "drive.dies.ci95")(start)


def outputs_of(study: Study, out: Path) -> dict[Path, Signature]:
    """An earlier summary would pass for this sweep's, so it goes even if none is written."""
    outputs = {out / REPORT: is_page, out / SUMMARY: is_summary, out / TABLE: is_table}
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
    if study.target:
        for row in rows:
            row.labels[TARGET] = False
            with suppress(InputError):
                row.labels[TARGET] = (
                    row.ok and bool(study.target.value(row.value)) and not row.unsettled
                )
    designs = designs_of(rows, study)
    plots = list(map(metric_named, study.plot)) or usual_metrics(USUAL_PLOTS, designs, 1)
    front = list(map(metric_named, study.pareto)) or usual_metrics(USUAL_FRONT, designs, 2)
    mark_front(designs, front)
    return Sweep(study, simulator, notes, rows, designs, plots, front)


def write_sweep(sweep: Sweep, out: Path, report: str | None) -> None:
    """Write the report, sweep.csv and, over several seeds, summary.csv."""
    texts = {
        REPORT: report,
        SUMMARY: csv_text(map(summary_cells, sweep.designs)) if has_summary(sweep.study) else None,
        TABLE: csv_text(cells_of(row, sweep.simulator) for row in sweep.rows),
    }
    outputs = outputs_of(sweep.study, out)
    check_outputs(outputs)  # Again, since hours may have passed.
    write_together({path: texts[path.name] for path in outputs})
