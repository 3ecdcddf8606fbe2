"""The figures of each phase or fio job, and each flow's part of the drive."""

from collections.abc import Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import title_for
from ssdtlm.report.runs import Run
from ssdtlm.report.stages import add_stage_stacks
from ssdtlm.results import Results
from ssdtlm.units import duration, number, percent

FIGURES = ("requests", "IOPS", "MB/s", "mean", "p99", "p99.9", "max")


def figures_of(load: Results) -> list[str]:
    return [
        number(load["requests"]["completed"]),
        *(number(load["throughput"][key]) for key in ("iops", "mb_per_s")),
        *(duration(load["latency_us"]["all"][key]) for key in ("mean", "p99", "p99_9", "max")),
    ]


def flow_row(name: str, flow: Results) -> list[str]:
    return [name, str(flow.get("weight")), percent(flow["share"]), *figures_of(flow)]


def phase_row(name: str, phase: Results) -> list[str]:
    return [name, duration(phase["throughput"]["time_us"]), *figures_of(phase)]


def add_phases(page: Page, runs: Sequence[Run]) -> None:
    with_phases = [run for run in runs if run.results.get("phases")]
    if with_phases:
        page.section("Jobs and phases")
    for run in with_phases:
        phases = {
            f"{index}: {', '.join(filter(None, (phase['flow'], phase['name'])))}": phase
            for index, phase in enumerate(run["phases"])
        }
        if len(runs) > 1:
            page.heading(run.name)
        page.table(("Job or phase", "time", *FIGURES), map(phase_row, phases, phases.values()))
        stages = {name: phase["stages_us"]["all"] for name, phase in phases.items()}
        add_stage_stacks(
            page, title_for("Stages by job or phase", run, runs), stages, "Job or phase"
        )


def add_flows(page: Page, runs: Sequence[Run]) -> None:
    if not any(run["flows"] for run in runs):
        return
    page.section("Flows")
    for run in (run for run in runs if run["flows"]):
        # The number is that of requests.csv, and tells flows of one name apart.
        flows = {f"{index}: {flow['name']}": flow for index, flow in enumerate(run["flows"])}
        if len(runs) > 1:
            page.heading(run.name)
        page.table(("Flow", "weight", "share", *FIGURES), map(flow_row, flows, flows.values()))
        if run["fairness"]:
            page.paragraph(
                f"Fairness: {run['fairness.jain_index']:.3f} (Jain's index of share / weight)."
            )
        stages = {name: flow["stages_us"]["all"] for name, flow in flows.items()}
        add_stage_stacks(page, title_for("Stages by flow", run, runs), stages, "Flow")
