"""No command loses a file, and what it writes names no folder that the user did not."""

import json
import shutil
from pathlib import Path

import pytest

from ssdtlm import api
from ssdtlm.executable import call
from sweeps import SCRIPTS, TINY, column, write_trace

SEEDS = ("--vary", "seed=1,2")
POLICIES = ("--vary", "gc.policy=fifo,greedy")
PAPER = ("reproduce", "dftl", "--quick", "--scale", "64", "--claim", "response", "--no-controls")
MINE = "status,seeds,folder\nmine,3,here\n"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def results_of(folder):
    return json.loads((Path(folder) / "results.json").read_text())


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def refusal(command, tmp_path):
    """refusal(*words) returns the message of a command that must have changed nothing."""

    def run(*words):
        before = contents(tmp_path)
        process = command(*words, cwd=tmp_path)
        assert process.returncode == 2
        assert contents(tmp_path) == before
        return process.stderr

    return run


def test_a_sweep_removes_only_a_sweeps_summary(sweep, out):
    sweep(*TINY, *SEEDS)
    sweep(*TINY, *POLICIES)
    assert not (out / "summary.csv").exists()
    trace = write_trace(out / "summary.csv", range(9)).read_text()
    sweep("-c", "tiny", "--trace", "out/summary.csv", *POLICIES)
    assert (out / "summary.csv").read_text() == trace


def test_the_tables_of_a_sweep_without_results_are_known_again(sweep, out):
    sweep(*TINY, *SEEDS, "--vary", "ftl.spare_factor=7", status=2)
    assert (out / "summary.csv").exists()
    sweep(*TINY, *SEEDS)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        *((("sweep", *TINY, *SEEDS), name) for name in ("summary.csv", "sweep.csv", "report.html")),
        *((PAPER, name) for name in ("runs.csv", "claims.csv", "report.html")),
    ],
)
def test_a_users_file_in_the_folder_is_not_replaced(refusal, out, words, name):
    (out / name).write_text(MINE)
    assert f"'out/{name}', which ssdtlm did not write" in refusal(*words, "--out", "out")


def test_settings_are_not_taken_for_the_folders_format(refusal, out):
    (out / "format.json").write_text('{"format_version": 1, "seed": 7}')
    words = ("sweep", *TINY, "-c", "out/format.json", *POLICIES, "--out", "out")
    assert "'out/format.json'" in refusal(*words)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    "words",
    [
        ("sweep", "-c", "tiny", "--trace", "trace", *SEEDS),
        ("sweep", "-c", "tiny", "-c", "names-trace.json", *SEEDS),
        ("sweep", *TINY, "-c", "settings.json", *SEEDS),
        ("sweep", *TINY, "study.toml"),
        (*PAPER, "--trace", "financial=trace"),
    ],
)
def test_no_output_replaces_an_input(refusal, tmp_path, out, words, link):
    write_trace(tmp_path / "trace", range(9))
    (tmp_path / "names-trace.json").write_text('{"trace": {"file": "trace"}}')
    (tmp_path / "settings.json").write_text("{}")
    (tmp_path / "study.toml").write_text("vary.seed = [1, 2]")
    name = next((name for name in ("settings.json", "study.toml") if name in words), "trace")
    link(out / "report.html", tmp_path / name)
    assert f"would overwrite the input '{name}'" in refusal(*words, "--out", "out")


def test_no_two_outputs_are_one_file(refusal, out):
    words = ("sweep", *TINY, *SEEDS, "--out", "out")
    assert "same file" in refusal(*words, "--vcd", "results.json")
    (out / "report.html").symlink_to("sweep.csv")
    assert "same file" in refusal(*words)


def test_a_report_replaces_a_users_file_only_if_told_its_name(command, refusal, tmp_path, out):
    call("run", *TINY, "--out", out)
    (tmp_path / "linked").hardlink_to(out / "results.json")
    assert "would overwrite" in refusal("report", "out", "--out", "linked")
    (out / "report.html").write_text(MINE)
    assert "did not write" in refusal("report", "out")
    assert command("report", out, "--out", out / "report.html").returncode == 0
    assert command("report", out).returncode == 0


def test_a_users_files_among_the_points_stay(sweep, out):
    sweep(*TINY, *SEEDS, "--vcd", "w.vcd")
    point = out / column(out, "folder")[0]
    (point / "results.json").write_text("{")
    (out / "points/.unfinished-thoughts").mkdir()
    names = (".unfinished-thoughts/a", ".snapshot-notes", ".lock")
    mine = [point / "notes", point / "w.gtkw", *(out / "points" / name for name in names)]
    for file in mine:
        file.write_text(MINE)
    assert "1 simulated, 1 reused" in sweep(*TINY, *SEEDS, "--vcd", "w.vcd").out
    assert [file.read_text() for file in mine] == [MINE] * len(mine)
    assert results_of(point)["partial"] is False


def test_an_edited_stand_in_stays(command, refusal, tmp_path, out):
    assert command(*PAPER, "--out", "out", cwd=tmp_path).returncode == 0
    assert str(tmp_path).encode() not in b"".join(contents(out).values())
    trace = write_trace(next(out.glob("traces/*")), range(9))
    assert f"{trace.name}', which ssdtlm did not write" in refusal(*PAPER, "--out", "out")


def test_a_sweep_tells_no_absolute_path_and_can_move(sweep, command, tmp_path, out):
    write_trace(tmp_path / "trace", range(9))
    aged = ("--set", "precondition.mode=steady", "--set", "geometry.blocks_per_plane=2048")
    aged += ("--set", "precondition.method=writes")
    sweep("-c", "tiny", *aged, "--trace", "trace", "--vary", "bus.rate=400MT/s,800MT/s")
    point = column(out, "folder")[0]
    assert results_of(out / point)["simulator"]["snapshot"]
    assert str(tmp_path).encode() not in b"".join(contents(out).values())

    (tmp_path / "moved").mkdir()
    for name in ("out", "trace"):
        shutil.move(name, "moved")
    assert "Request" in call("explain", f"moved/out/{point}", "--slowest")


def test_a_shipped_trace_tells_no_install_folder(sweep, out):
    sweep("smallest-drive", "--sample", "1", "--set", "trace.requests=20")
    assert str(SCRIPTS).encode() not in b"".join(contents(out).values())


def test_the_api_names_a_snapshot_as_it_was_given(tmp_path, out, monkeypatch):
    monkeypatch.chdir(tmp_path)
    full = {"precondition.mode": "full", "workload.requests": 5}
    api.save_snapshot("-s", "tiny", full)
    api.run("tiny", full, snapshot="-s", out="out")
    assert results_of(out)["simulator"]["snapshot"]["file"] == "-s"


def test_no_way_leads_through_the_root(sweep, tmp_path, out, monkeypatch):
    trace = "traces/synthetic-oltp.spc"
    monkeypatch.chdir(SCRIPTS.parent)
    if SCRIPTS.parts[1] == tmp_path.parts[1]:
        pytest.skip("the checkout and the temporary folder have more in common than the root")
    words = ("-c", "tiny", "--trace", trace, "--set", "trace.requests=9")
    sweep(*words, *SEEDS, out=str(out))
    call("run", *words, "--out", out / "run")
    assert str(SCRIPTS.parent).encode() not in b"".join(contents(out).values())
    assert "Request" in call("explain", out / "run", "--slowest")


def test_a_report_does_not_pass_on_a_stored_directory(command, out):
    call("run", *TINY, "--out", out)
    results = results_of(out)
    results["simulator"]["directory"] = "/home/secret"
    (out / "results.json").write_text(json.dumps(results))
    assert command("report", out).returncode == 0
    assert "/home/secret" not in (out / "report.html").read_text()
