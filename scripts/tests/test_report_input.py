"""What `ssdtlm report` makes of odd, damaged and missing results."""

import json
import random
import re
from pathlib import Path

import pytest

from ssdtlm.__main__ import main
from ssdtlm.errors import InputError
from ssdtlm.executable import call
from ssdtlm.report import settings
from ssdtlm.report.page import make_report
from ssdtlm.report.runs import distinct_names, read_runs
from sweeps import TINY, table


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    load = ["workload.pattern=randrw", "workload.requests=200", "precondition.mode=steady"]
    call("run", "-c", "tiny", *(f"--set={setting}" for setting in load), "--out", folder)
    return (folder / "results.json").read_text()


@pytest.fixture
def report_of(original, tmp_path, capsys):
    """Report on the results, changed so. Returns the exit status and the message."""

    def run(*words, text=None, **changes):
        (tmp_path / "results.json").write_text(text or json.dumps(json.loads(original) | changes))
        return main(["report", str(tmp_path), *map(str, words)]), capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": '{"format_version": 1,\n'}, "is not JSON: Expecting property name"),
        ({"text": "[]"}, "has no format_version"),
        ({"text": '{"format_version": 1}'}, "lacks requests"),
        ({"format_version": 2}, "has format_version 2"),
        ({"throughput": {"time_us": 1, "iops": "many"}}, "throughput.iops must be a number"),
    ],
)
def test_damaged_results_are_refused_by_name(report_of, tmp_path, changes, message):
    (tmp_path / "report.html").write_text("the last one")
    status, error = report_of(**changes)
    assert status == 2
    assert f"'{tmp_path}/results.json'" in error
    assert message in error
    assert (tmp_path / "report.html").read_text() == "the last one"


def test_bad_usage_is_refused(report_of, tmp_path):
    for name in ("empty", "swept"):
        (tmp_path / name).mkdir()
    (tmp_path / "swept/sweep.csv").touch()
    for words, message in (
        ([tmp_path / "empty"], "has no results.json"),
        ([tmp_path / "empty/.."], "is given more than once"),
        ([str(number) for number in range(24)], "at most 24 runs"),
        ([tmp_path / "swept"], "holds a sweep, and only runs can be compared"),
        (["--out", tmp_path / "results.json"], "would overwrite"),
        (["--out", tmp_path / "absent/report.html"], "cannot write"),
        (["--ou", "x"], "see 'ssdtlm report --help'"),
    ):
        status, error = report_of(*words)
        assert status == 2
        assert message in error


def test_a_partial_run_says_so(report_of, tmp_path):
    check = {"sectors_checked": 8, "mismatches": 1, "fault": "sector 7 is <wrong>"}
    assert report_of(partial=True, check=check) == (0, "")
    page = (tmp_path / "report.html").read_text()
    assert "Partial results: the run ended with a fault: sector 7 is &lt;wrong&gt;" in page


def test_a_stopped_sweep_shows_the_points_that_it_has(sweep, tmp_path):
    sweep(*TINY, "--vary", "gc.policy=fifo,greedy")
    out = tmp_path / "out"
    assert main(["report", "out", "--out", "out/sweep.csv"]) == 2
    points = [f"{row['folder']}</td>.*>{row['gc.policy']}<" for row in table(out)]
    (out / "sweep.csv").unlink()
    assert main(["report", "out"]) == 0
    page = (out / "report.html").read_text().partition("</main>")[0]
    assert "has not finished, and holds 2 point(s)" in page
    assert all(re.search(point, page) for point in points)


def test_a_report_does_without_the_simulator(report_of, tmp_path, monkeypatch):
    monkeypatch.setenv("SSDTLM_EXECUTABLE", str(tmp_path / "absent"))
    assert report_of() == (0, "")
    assert "precondition.mode" in (tmp_path / "report.html").read_text()


def test_runs_are_named_by_as_little_as_tells_them_apart():
    assert distinct_names([Path("/x/a"), Path("/y/b")]) == ["a", "b"]
    assert distinct_names([Path("/x/a/out"), Path("/x/b/out")]) == ["a/out", "b/out"]


def test_any_damage_gives_a_report_or_a_refusal(original, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "default_settings", dict)
    (tmp_path / "whole").mkdir()
    (tmp_path / "whole/results.json").write_text(original)
    choose, refused, cases = random.Random(1).choice, 0, 150
    for case in range(cases):
        parent = results = json.loads(original)
        while True:
            key = choose(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not (isinstance(parent[key], dict | list) and parent[key] and choose([0, 1, 1])):
                break
            parent = parent[key]
        parent[key] = choose([None, 0, -1, 1e300, float("nan"), "", [], {}])
        (tmp_path / "results.json").write_text(json.dumps(results))
        try:
            make_report(read_runs([tmp_path, tmp_path / "whole"][: 1 + case % 2]))
        except InputError:
            refused += 1
    assert 0 < refused < cases
