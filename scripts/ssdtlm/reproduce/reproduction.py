"""Running a paper's experiments, and measuring its claims on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ssdtlm.reproduce import workloads as loads
from ssdtlm.reproduce.claims import Claim, Measurement
from ssdtlm.reproduce.paper import Paper
from ssdtlm.reproduce.plan import Plan, with_real_costs
from ssdtlm.reproduce.runs import Run
from ssdtlm.reproduce.sizing import Sizing
from ssdtlm.sweep.engine import run_points
from ssdtlm.sweep.points import Execution, Outcome, Point, Settings
from ssdtlm.sweep.simulator import Simulator


@dataclass(frozen=True)
class Request:
    paper: Paper
    out: Path
    quick: bool = False
    scale: int | None = None
    traces: Mapping[str, str] = field(default_factory=dict)  # The file for each workload.
    schemes: Sequence[str] = ()  # The user's own.
    claims: Sequence[str] = ()  # If given, only these are measured, and only their runs made.
    real_costs: bool = False
    settings: Settings = field(default_factory=dict)

    @property
    def sizing(self) -> Sizing:
        sizing = self.paper.quick if self.quick else self.paper.full
        return replace(sizing, scale=self.scale or sizing.scale)

    @property
    def chosen_claims(self) -> list[Claim]:
        return [c for c in self.paper.claims if not self.claims or c.name in self.claims]


@dataclass(frozen=True)
class Column:
    """The claims as measured for one scheme at one kind of costs. Some may not apply."""

    scheme: str
    is_added: bool  # By the user.
    real_costs: bool
    measurements: Mapping[str, Measurement]  # By the claim's name.


@dataclass(frozen=True)
class Reproduction:
    request: Request
    workloads: Sequence[loads.Workload]
    runs: Sequence[Run]
    real_cost_runs: Sequence[Run]
    columns: Sequence[Column]
    outcomes: Sequence[Outcome]


def make_plan(request: Request, simulator: Simulator, execution: Execution) -> Plan:
    paper, out = request.paper, request.out
    for scheme in request.schemes:
        simulator.settings_of(Point(settings={"ftl.scheme": scheme}))
        paper = paper.with_scheme(scheme)
    simulator.settings_of(Point(settings=request.settings))
    real = loads.real_traces(request.traces, simulator, request.settings, quick=request.quick)
    workloads = real or loads.stand_ins(paper, request.sizing, simulator, out, request.settings)
    plan = Plan(paper, request.sizing, workloads, request.settings, out)
    if not real or not paper.turnover or "trace.repeat" in request.settings:
        return plan

    surveys = run_points(simulator, [plan.survey(trace) for trace in real], request.out, execution)
    most = 2 * loads.QUICK_REQUESTS if request.quick else loads.MOST_REPEATED_REQUESTS
    repeated = [
        trace.repeated(survey.results, paper.turnover, most) if survey.results else trace
        for trace, survey in zip(real, surveys, strict=True)
    ]
    return replace(plan, workloads=repeated)


def claims_for(request: Request, scheme: str) -> list[Claim]:
    """The paper's claims, or those of its own scheme with another in its place."""
    if scheme == request.paper.scheme:
        return request.chosen_claims
    claims = (claim.with_scheme(request.paper.scheme, scheme) for claim in request.chosen_claims)
    return [claim for claim in claims if claim]


def points_used(claims: Sequence[Claim], points: Sequence[Point]) -> list[Point]:
    runs = [Run(point.labels, {}) for point in points]
    used = {id(run) for claim in claims for run in claim.runs_used(runs)}
    return [point for point, run in zip(points, runs, strict=True) if id(run) in used]


def run_of(outcome: Outcome) -> Run:
    failure = "" if outcome.status == "ok" else outcome.reason or outcome.status
    return Run(outcome.point.labels, outcome.results, failure, outcome.folder)


def reproduce(request: Request, simulator: Simulator, execution: Execution) -> Reproduction:
    plan = make_plan(request, simulator, execution)
    schemes = (request.paper.scheme, *request.schemes)
    claims = {scheme: claims_for(request, scheme) for scheme in schemes}
    every_claim = [claim for group in claims.values() for claim in group]
    points = list(plan.points(simulator))
    if request.claims:
        points = points_used(every_claim, points)
    repeated = [claim for claim in every_claim if request.real_costs and claim.figure.timed]
    costly = [with_real_costs(point) for point in points_used(repeated, points)]
    outcomes = run_points(simulator, points + costly, request.out, execution)
    runs = [run_of(outcome) for outcome in outcomes[: len(points)]]
    costly_runs = [run_of(outcome) for outcome in outcomes[len(points) :]]

    columns = []
    for scheme, group in claims.items():
        is_added = scheme in request.schemes
        columns.append(
            Column(scheme, is_added, False, {claim.name: claim.measure(runs) for claim in group})
        )
        if request.real_costs:
            timed = {
                claim.name: claim.measure(costly_runs) for claim in group if claim.figure.timed
            }
            columns.append(Column(scheme, is_added, True, timed))
    return Reproduction(request, plan.workloads, runs, costly_runs, columns, outcomes)
