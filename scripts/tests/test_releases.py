"""What each release has stored, in tb/tests/releases, opens in this build."""

import json
import shutil
from pathlib import Path

import pytest

from ssdtlm import api
from sweeps import SCRIPTS, column

RELEASES = sorted((SCRIPTS.parent / "tb/tests/releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "release"))


def stored_iops(folder):
    return json.loads((folder / "results.json").read_text())["throughput"]["iops"]


def test_results_open_in_python_and_in_a_report(release, command, open_page, tmp_path):
    runs = sorted((release / "results").iterdir())
    assert list(api.read_runs(*runs)["throughput.iops"]) == [stored_iops(run) for run in runs]
    assert len(api.read_requests(release / "results/trace")) == 100
    for folders in (runs, [release / "results/recorded"]):
        page = tmp_path / f"{len(folders)}.html"
        done = command("report", *folders, "--out", page)
        assert done.returncode == 0, done.stderr
        assert open_page(page).charts


def test_a_sweep_folder_opens_and_takes_its_study_again(release, sweep):
    stored = api.read_sweep(release / "sweep")
    points = [release / "sweep" / name for name in column(release / "sweep", "folder")]
    assert list(stored["throughput.iops"]) == pytest.approx([stored_iops(each) for each in points])

    # The changelog's upgrade steps.
    steps = ("-c", "plain", "--set", "precondition.method=writes", "--set", "precondition.passes=1")
    sweep(release / "study.toml", *steps, out=str(release / "sweep"))
    again = api.read_sweep(release / "sweep")
    assert list(again["bus.rate"]) == list(stored["bus.rate"])
    assert list(again["throughput.iops"]) == list(stored["throughput.iops"])
