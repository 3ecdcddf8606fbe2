"""Controls and choices, in a study whose figures have a closed form."""

from dataclasses import replace

import pytest

from ssdtlm.reproduce import tables
from ssdtlm.reproduce.causes import Cause, Standing
from ssdtlm.reproduce.choice import Choice
from ssdtlm.reproduce.claims import Claim
from ssdtlm.reproduce.paper import Experiment, read_paper
from ssdtlm.reproduce.report import make_report
from ssdtlm.reproduce.reproduction import Request, reproduce
from ssdtlm.sweep.points import Execution
from ssdtlm.sweep.simulator import Simulator

NAMES = ("removed", "stays", "proved", "elsewhere")
TWICE = {
    "source": "",
    "text": "",
    "claimed": "2 times",
    "figure": "latency",
    "of": {"scheme": "b"},
    "times": {"scheme": "a"},
}


def cause(name, **table):
    return Cause.parse(f"why-{name}", {"text": "Because.", "claims": [name], **table})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Both schemes read one page at a time, in 100 µs unless a control or a choice changes that."""
    paper = replace(
        read_paper("dftl"),
        workloads={},
        configs=("tiny",),
        settings={
            "workload.read_fraction": 1,
            "workload.requests": 64,
            "workload.queue_depth": 1,
            "precondition.mode": "full",
            "nand.t_read": "100us",
        },
        schemes={"a": {}, "b": {}},
        experiments=[Experiment("main", "Main", ["a", "b"], {}, [])],
        claims=[Claim.parse(name, TWICE) for name in NAMES],
        causes=[
            cause("removed", set={"nand.t_read": "200us"}, only={"scheme": "b"}),
            cause("stays", set={"nand.t_read": "200us"}),
            cause("proved", proof="They are one scheme."),
            cause("elsewhere", proof="Not here.", on="real"),
        ],
        choice=None,
        tables=[],
    )
    request = Request(paper, tmp_path_factory.mktemp("controls"))

    def run(choice=None, **changes):
        changed = replace(request, paper=replace(paper, choice=choice), **changes)
        return reproduce(changed, Simulator(), Execution(jobs=1, quiet=True))

    return run


def test_a_control_is_run_and_judged(run):
    reproduction = run()
    assert [*reproduction.standings.values()] == [
        Standing.REMOVED,
        Standing.UNEXPLAINED,
        Standing.PROVED,
        Standing.UNEXPLAINED,
    ]
    removed, stays, *_ = tables.claim_rows(reproduction)
    assert (removed["measured"], removed["cause"]) == (1, "why-removed")
    assert removed["control_measured"] == pytest.approx(2, rel=0.1)
    assert (stays["control_measured"], stays["standing"]) == (1, "unexplained")
    for text in (tables.summary(reproduction), make_report(reproduction).html()):
        assert "4 that disagree, removed by a control: 1, cannot hold: 1, unexplained: 2" in text
        assert "why-proved: Because. Proof: They are one scheme." in text
        assert "Not here" not in text


def test_a_control_that_is_not_run_removes_nothing(run):
    reproduction = run(controls=False)
    assert reproduction.standings["removed"] is Standing.UNTRIED
    assert len(reproduction.outcomes) == 2


def test_a_choice_keeps_the_best_value_unless_the_user_sets_one(run):
    values = ["400us", "200us", "300us"]
    table = {"setting": "nand.t_read", "values": values, "least": "latency", "text": ""}
    choice = Choice.parse({**table, "only": {"scheme": "b"}})
    reproduction = run(choice)
    assert reproduction.measurements["stays"].value == pytest.approx(2, rel=0.1)
    assert tables.exhibits(reproduction)[0].rows[0][:2] == ["b", "200us"]
    fixed = run(choice, settings={"nand.t_read": "200us"}, controls=False)
    assert (fixed.measurements["stays"].value, fixed.choices) == (1, [])
