"""Verdicts and measurements, on runs that are made up; and the study files and their page."""

import math
from dataclasses import replace

import pytest

from ssdtlm.reproduce.causes import Cause, Finding, Standing
from ssdtlm.reproduce.claims import Claim, Measurement
from ssdtlm.reproduce.figures import FIGURES
from ssdtlm.reproduce.printed import PrintedTable
from ssdtlm.reproduce.ranges import requests
from ssdtlm.reproduce.runs import Run
from ssdtlm.reproduce.sizing import Sizing
from ssdtlm.reproduce.verdict import Claimed, Verdict
from ssdtlm.reproduce.workloads import Workload

AGREES, SAME, DISAGREES, NONE = Verdict


@pytest.mark.parametrize(
    ("claimed", "no_effect", "verdicts"),
    [
        ("40%", 0, {0.3: AGREES, 0.5: AGREES, 0.299: SAME, 0.501: SAME, 0: DISAGREES}),
        ("16% to 23%", 0, {0.16: AGREES, 0.23: AGREES, 0.15: SAME, 0.24: SAME, -0.2: DISAGREES}),
        ("over 5%", 0, {0.9: AGREES, 0.05: SAME, -0.1: DISAGREES}),
        ("over 0%", 0, {0.002: AGREES, math.inf: AGREES, 0.0005: DISAGREES, -0.1: DISAGREES}),
        ("at least 0%", 0, {-0.0005: AGREES, -0.002: DISAGREES}),
        ("at most 10%", 0, {0.1: AGREES, -0.5: AGREES, 0.11: DISAGREES}),
        ("1.2 times", 1, {1.1: AGREES, 0.95: DISAGREES, 1.6: SAME}),
        ("1 times", 1, {0.8: AGREES, 1.2: AGREES, 1.3: DISAGREES}),
        ("60%", None, {0.45: AGREES, 0.44: DISAGREES, 0.76: DISAGREES}),
    ],
)
def test_verdicts_change_at_the_stated_limits(claimed, no_effect, verdicts):
    assert {value: Claimed.parse(claimed).judge(value, no_effect) for value in verdicts} == verdicts


def run(scheme, workload, latency, erases=1, **more):
    results = {"latency_us": {"all": {"mean": latency}}, "flash": {"erases": {"gc": erases}}}
    return Run({"workload": workload, "scheme": scheme}, results | more)


def claim(claimed="30%", **changes):
    table = {"source": "", "text": "", "claimed": claimed, "figure": "latency"}
    return Claim.parse("", table | {"of": {"scheme": "new"}, "below": {"scheme": "old"}} | changes)


# The gains are 10% and 50%. That of the means would be 46%.
RUNS = [run("new", "a", 90), run("old", "a", 100), run("new", "b", 500), run("old", "b", 1000)]


@pytest.mark.parametrize(
    ("subject", "value", "verdict"),
    [
        (claim(), 0.3, AGREES),
        (claim("up to 30%"), 0.5, SAME),
        (claim("over 20%", take="least"), 0.1, SAME),
        (
            claim("40%", of={"scheme": "new", "workload": "a"}, than={"workload": "b"}),
            -0.4,
            DISAGREES,
        ),
    ],
)
def test_a_run_is_set_against_the_baseline_on_its_own_trace(subject, value, verdict):
    measurement = subject.measure(RUNS)
    assert (measurement.value, measurement.verdict) == (pytest.approx(value), verdict)


def test_one_run_without_collection_withholds_only_verdicts_on_collection():
    runs = [*RUNS[:3], run("old", "b", 1000, erases=0)]
    assert claim(needs_gc=True).measure(RUNS).verdict is AGREES
    assert claim().measure(runs).verdict is AGREES
    withheld = claim(needs_gc=True).measure(runs)
    assert (withheld.verdict, withheld.remarks) == (NONE, ("GC never started",))


def test_a_failed_or_missing_run_gives_no_verdict():
    failed = Run({"workload": "b", "scheme": "old"}, {}, "it broke")
    assert claim().measure([*RUNS[:3], failed]).remarks == ("a run failed",)
    assert claim(of={"scheme": "new", "workload": "c"}).measure(RUNS).remarks == ("no trace",)
    assert claim(figure="hit_ratio").measure(RUNS).verdict is NONE


def test_a_baseline_of_zero_still_gives_a_direction():
    assert claim().measure([run("new", "a", 1), run("old", "a", 0)]).value == -math.inf
    assert claim().measure([run("new", "a", 0), run("old", "a", 0)]).value == 0


def test_the_figures_of_table_5_give_the_dftl_papers_claims():
    def results(gc, translation_reads=0, translation_writes=0, map_gc=0):
        reads, writes = translation_reads, translation_writes
        return {
            "flash": {
                "reads": {"gc": gc, "merge": 0, "map": reads + map_gc},
                "programs": {"gc": gc, "merge": 0, "map": writes + map_gc},
            },
            "map": {
                "overhead": {"reads": {"translation": reads}, "writes": {"translation": writes}}
            },
        }

    dftl = results(19_369, 517_456, 258_017, 5_945 + 7_582)
    assert FIGURES["translation_share"].of(dftl) == pytest.approx(0.9, abs=0.03)
    assert FIGURES["gc_operations"].of(dftl) == 2 * (19_369 + 5_945 + 7_582)
    assert FIGURES["extra_operations"].of(results(1_508_490)) == 2 * 1_508_490


def test_caches_shrink_with_the_data_but_not_with_the_length():
    settings = {"workload.span": "8GiB", "workload.requests": 800, "ftl.map_cache": "64KiB", "x": 1}
    assert Sizing(scale=8, length=0.5).shrunk(settings) == {
        "workload.span": f"{2**30}B",
        "workload.requests": 50,
        "ftl.map_cache": "8192B",
        "x": 1,
    }
    assert Sizing(scale=64, least_cache=2048).shrunk(settings)["ftl.map_cache"] == "2048B"


@pytest.mark.parametrize(("programs", "passes"), [(30, 7), (200, None), (1, None), (0, None)])
def test_a_short_trace_is_repeated_if_that_can_turn_the_spare_over(programs, passes):
    drive = {"page_bytes": 10, "raw_bytes": 5000, "capacity_bytes": 4000}
    survey = {"drive": drive, "flash": {"programs": {"host": programs}}}
    trace = Workload("a", "a.csv", True, {}, {"requests": 100})
    assert trace.repeated(survey, 2, most_requests=1000).settings.get("trace.repeat") == passes


def test_the_range_trace_reads_each_page_once_and_range_by_range():
    pieces = list(requests(drive_pages=1000, range_pages=300, most_pages=4))
    assert sorted(page for start, n in pieces for page in range(start, start + n)) == [*range(1000)]
    assert {pages for _, pages in pieces} == {1, 2, 3, 4}
    ranges = [start // 300 for start, _ in pieces]
    assert ranges == sorted(ranges)
    assert pieces != sorted(pieces)


@pytest.mark.parametrize(
    ("verdicts", "standing"),
    [
        ([], Standing.UNEXPLAINED),
        ([DISAGREES, NONE], Standing.UNEXPLAINED),
        ([DISAGREES, SAME], Standing.REMOVED),
        ([AGREES], Standing.REMOVED),
    ],
)
def test_only_a_control_that_is_measured_to_hold_removes_a_disagreement(verdicts, standing):
    cause = Cause.parse("", {"text": "", "claims": [], "set": {"seed": 2}})
    assert Standing.best([Finding(cause, Measurement(0, each)) for each in verdicts]) is standing
    assert Standing.best([Finding(cause)]) is Standing.UNTRIED
    assert (
        Standing.of(Finding(cause, Measurement(9, SAME), overshoots=True)) is Standing.UNEXPLAINED
    )


@pytest.mark.parametrize(
    "more", [{}, {"proof": "p", "set": {"seed": 2}}, {"proof": "p", "on": "x"}]
)
def test_a_cause_needs_one_test_and_a_known_kind_of_traces(more):
    with pytest.raises(ValueError, match="the cause 'c'"):
        Cause.parse("c", {"text": "", "claims": [], **more})


def test_a_printed_table_gives_both_sides_as_they_are_or_as_ratios():
    rows = [
        {"of": {"workload": "b", "scheme": "old"}, "paper": [8, 3]},
        {"of": {"workload": "b", "scheme": "new"}, "paper": [2, math.nan]},
    ]
    table = PrintedTable("", "", {"Time": "latency", "Erases": "flash.erases.gc"}, rows)

    def cells(table):
        return [(entry.column, entry.paper, entry.ours) for entry in table.entries(RUNS)]

    assert cells(table) == [("Time", 8, 1000), ("Erases", 3, 1), ("Time", 2, 500)]
    assert cells(replace(table, relative_to={"scheme": "old"})) == [("Time", 0.25, 0.5)]
