"""Running a paper's experiments, and measuring its claims on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from ssdtlm.reproduce import workloads as loads
from ssdtlm.reproduce.causes import REAL, SYNTHETIC, Cause, Finding, Standing
from ssdtlm.reproduce.claims import Claim, Measurement
from ssdtlm.reproduce.paper import Paper
from ssdtlm.reproduce.plan import Plan, with_real_costs
from ssdtlm.reproduce.runs import Run, selects
from ssdtlm.reproduce.sizing import Sizing
from ssdtlm.reproduce.verdict import Verdict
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
    controls: bool = True
    control: Cause | None = None  # What this request takes away.

    @property
    def kind(self) -> str:
        return REAL if self.traces else SYNTHETIC

    def concerns(self, kind: str) -> bool:
        return kind in ("", self.kind)

    def without(self, cause: Cause, claims: Sequence[str]) -> "Request":
        settings = self.settings if cause.only else {**self.settings, **cause.settings}
        return replace(
            self, settings=settings, control=cause, claims=claims, schemes=(), real_costs=False
        )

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
class Trial:
    tried: Sequence[Outcome]
    kept: Outcome


@dataclass(frozen=True)
class Reproduction:
    request: Request
    workloads: Sequence[loads.Workload]
    runs: Sequence[Run]
    real_cost_runs: Sequence[Run]
    columns: Sequence[Column]
    outcomes: Sequence[Outcome]
    choices: Sequence[Trial]
    findings: Mapping[str, Sequence[Finding]] = field(default_factory=dict)  # By the claim's name.
    control_runs: Mapping[str, Sequence[Run]] = field(default_factory=dict)  # By the cause's.

    @property
    def measurements(self) -> Mapping[str, Measurement]:
        """Of the paper's own scheme, at the paper's costs."""
        return self.columns[0].measurements

    @property
    def standings(self) -> dict[str, Standing]:
        """Of each claim that disagrees."""
        return {
            name: Standing.best(findings)
            for name, findings in self.findings.items()
            if self.measurements[name].verdict is Verdict.DISAGREES
        }


def make_plan(request: Request, simulator: Simulator, execution: Execution) -> Plan:
    paper, out = request.paper, request.out
    for scheme in request.schemes:
        simulator.settings_of(Point(settings={"ftl.scheme": scheme}))
        paper = paper.with_scheme(scheme)
    simulator.settings_of(Point(settings=request.settings))
    real = loads.real_traces(request.traces, simulator, request.settings, quick=request.quick)
    workloads = real or loads.stand_ins(paper, request.sizing, simulator, out, request.settings)
    workloads = [
        replace(trace, settings={**trace.settings, **paper.workload_settings.get(trace.name, {})})
        for trace in workloads
    ]
    plan = Plan(paper, request.sizing, workloads, request.settings, out)
    if real and paper.turnover and "trace.repeat" not in request.settings:
        surveys = run_points(simulator, [*map(plan.survey, workloads)], out, execution)
        most = 2 * loads.QUICK_REQUESTS if request.quick else loads.MOST_REPEATED_REQUESTS
        workloads = [
            trace.repeated(survey.results, paper.turnover, most) if survey.results else trace
            for trace, survey in zip(workloads, surveys, strict=True)
        ]
    workloads = [
        trace.warmed_up(request.settings) if trace.name in paper.warmed_up else trace
        for trace in workloads
    ]
    return replace(plan, workloads=workloads)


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


def run_choosing(
    request: Request, points: Sequence[Point], simulator: Simulator, execution: Execution
) -> list[Trial]:
    """Run each point, with every value of the paper's choice unless the request settles it."""
    choice = request.paper.choice
    if choice and choice.setting in request.settings:
        choice = None
    groups = [choice.candidates(point) if choice else [point] for point in points]
    if (control := request.control) and control.only:
        groups = [
            [point.with_settings(control.settings) for point in group]
            if selects(control.only, group[0].labels)
            else group
            for group in groups
        ]
    outcomes = iter(run_points(simulator, [*chain(*groups)], request.out, execution))
    tried = ([*islice(outcomes, len(group))] for group in groups)
    return [Trial(group, choice.best(group) if choice else group[0]) for group in tried]


def measure(request: Request, simulator: Simulator, execution: Execution) -> Reproduction:
    plan = make_plan(request, simulator, execution)
    schemes = (request.paper.scheme, *request.schemes)
    claims = {scheme: claims_for(request, scheme) for scheme in schemes}
    every_claim = [claim for group in claims.values() for claim in group]
    points = list(plan.points(simulator))
    if request.claims:
        points = points_used(every_claim, points)
    trials = run_choosing(request, points, simulator, execution)
    runs = [run_of(trial.kept) for trial in trials]

    repeated = [claim for claim in every_claim if request.real_costs and claim.figure.timed]
    kept = [trial.kept.point for trial in trials]
    costly = [with_real_costs(point) for point in points_used(repeated, kept)]
    costly_outcomes = run_points(simulator, costly, request.out, execution) if costly else []
    costly_runs = [run_of(outcome) for outcome in costly_outcomes]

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
    outcomes = [outcome for trial in trials for outcome in trial.tried] + costly_outcomes
    choices = [trial for trial in trials if len(trial.tried) > 1]
    return Reproduction(request, plan.workloads, runs, costly_runs, columns, outcomes, choices)


def reproduce(request: Request, simulator: Simulator, execution: Execution) -> Reproduction:
    """Measure the claims, and those that do not agree once more without each suspected cause."""
    whole = measure(request, simulator, execution)
    unsettled = [
        name
        for name, measurement in whole.measurements.items()
        if measurement.verdict in (Verdict.DISAGREES, Verdict.SAME_DIRECTION)
    ]
    findings: dict[str, list[Finding]] = {name: [] for name in unsettled}
    claims = {claim.name: claim for claim in request.paper.claims}
    outcomes, control_runs = list(whole.outcomes), {}
    for cause in request.paper.causes:
        names = [name for name in unsettled if name in cause.claims]
        if not names or not request.concerns(cause.on):
            continue
        measured: Mapping[str, Measurement] = {}
        if cause.settings and request.controls:
            control = measure(request.without(cause, names), simulator, execution)
            measured, control_runs[cause.name] = control.measurements, control.runs
            outcomes += control.outcomes
        for name in names:
            after = measured.get(name)
            overshoots = claims[name].overshoots(whole.measurements[name], after)
            findings[name].append(Finding(cause, after, overshoots))
    return replace(whole, outcomes=outcomes, findings=findings, control_runs=control_runs)
