"""Each flow's part of the drive."""

from collections.abc import Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import title_for
from ssdtlm.report.runs import Run
from ssdtlm.report.stages import add_stage_stacks
from ssdtlm.results import Results
from ssdtlm.units import duration, number, percent

HEADER = ("Flow", "weight", "share", "requests", "IOPS", "MB/s", "mean", "p99", "p99.9", "max")


def flow_row(name: str, flow: Results) -> list[str]:
    return [
        name,
        str(flow.get("weight")),
        percent(flow["share"]),
        number(flow["requests"]["completed"]),
        *(number(flow["throughput"][key]) for key in ("iops", "mb_per_s")),
        *(duration(flow["latency_us"]["all"][key]) for key in ("mean", "p99", "p99_9", "max")),
    ]


def add_flows(page: Page, runs: Sequence[Run]) -> None:
    if not any(run["flows"] for run in runs):
        return
    page.section("Flows")
    for run in (run for run in runs if run["flows"]):
        # The number is that of requests.csv, and tells flows of one name apart.
        flows = {f"{index}: {flow['name']}": flow for index, flow in enumerate(run["flows"])}
        if len(runs) > 1:
            page.heading(run.name)
        page.table(HEADER, map(flow_row, flows, flows.values()))
        if run["fairness"]:
            page.paragraph(
                f"Fairness: {run['fairness.jain_index']:.3f} (Jain's index of share / weight)."
            )
        stages = {name: flow["stages_us"]["all"] for name, flow in flows.items()}
        add_stage_stacks(page, title_for("Stages by flow", run, runs), stages)
