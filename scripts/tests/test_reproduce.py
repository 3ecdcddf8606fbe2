"""`ssdtlm reproduce`, on the simulator."""

import csv
import html
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ssdtlm import api
from ssdtlm.__main__ import main
from ssdtlm.executable import call
from ssdtlm.report.folders import report_of
from ssdtlm.reproduce.figures import FIGURES
from ssdtlm.reproduce.paper import PAPERS, read_paper

SAMPLE = Path(__file__).resolve().parents[2] / "traces/synthetic-oltp.spc"


class Output:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.text = " ".join(process.stdout.split())
        self.claims, self.runs = (
            list(csv.DictReader((folder / name).read_text(encoding="utf-8").splitlines()))
            for name in ("claims.csv", "runs.csv")
        )

    def claim(self, name, **cells):
        return only(self.claims, claim=name, **cells)

    def run(self, **cells):
        return only(self.runs, **cells)


def only(rows, **cells):
    (row,) = [row for row in rows if cells.items() <= row.items()]
    return row


@pytest.fixture(scope="module")
def reproduce(command, tmp_path_factory):
    """All share one folder, and so their runs."""
    folder = tmp_path_factory.mktemp("reproduce")

    def run(*words, status=0):
        process = command("reproduce", *words, "--no-controls", "--out", folder)
        assert process.returncode == status, process.stderr
        return Output(process, folder)

    return run


@pytest.mark.parametrize("name", PAPERS)
def test_a_quick_run_measures_every_claim_and_draws_every_figure(reproduce, name):
    paper, output = read_paper(name), reproduce(name, "--quick")
    assert "SYNTHETIC stand-ins" in output.text
    assert f"1/{paper.quick.scale} of their span" in output.text
    assert [row["claim"] for row in output.claims] == [claim.name for claim in paper.claims]
    ran = {row["workload"] for row in output.runs}
    for claim in paper.claims:
        wanted = claim.of.get("workload")
        is_left_out = isinstance(wanted, str) and wanted not in ran
        assert (output.claim(claim.name)["verdict"] == "no verdict") == is_left_out, claim.name
    report = html.unescape((output.folder / "report.html").read_text(encoding="utf-8"))
    for plot in (plot for experiment in paper.experiments for plot in experiment.plots):
        for subject in [FIGURES[figure].name for figure in plot.figures] or ["Distribution"]:
            assert f"<h3>{plot.source}: {subject}" in report

    for claim in paper.claims:
        row = re.search(f'<tr><td class="text">{claim.name}<.*', report)[0]
        anchors = re.findall('href="#([^"]*)"', row)
        assert bool(anchors) == bool(output.claim(claim.name)["measured"]), claim.name
        for anchor in anchors:
            assert claim.figure.name in re.search(f'([^>]*)</h3><div[^>]*"{anchor}"', report)[1]
    again = report_of([output.folder]).html()
    assert again == (output.folder / "report.html").read_text(encoding="utf-8")


def test_the_page_warns_of_unequal_spare_and_links_claims_to_plots(reproduce, open_page):
    names = ("near-page", "response", "map-erases")
    output = reproduce("s-ftl", "--quick", *(f"--claim={name}" for name in names))
    ours, ideal = (output.run(scheme=scheme, workload="financial") for scheme in ("s-ftl", "page"))
    spare = f"page {ideal['usable_spare_blocks']}, s-ftl {ours['usable_spare_blocks']}"
    assert int(ours["usable_spare_blocks"]) < int(ideal["usable_spare_blocks"])
    # DFTL's map takes as much as S-FTL's.
    assert [output.claim(name)["remarks"] for name in names] == ["unequal spare", "", ""]
    assert spare in output.text

    page = open_page(output.folder / "report.html")
    assert spare in page.tab.locator("main > .warning", has_text="Unequal spare").inner_text()
    assert "Translation pages take 4 of the drive's 8 spare blocks" in page.text
    for name, subject in (("near-page", "Mean response time"), ("map-erases", "Erases of trans")):
        page.tab.locator(f"tr:has(td:text-is('{name}')) a").click()
        expect(page.tab.locator("figure:has(:target) h3")).to_contain_text(subject)
        expect(page.tab.locator("figure:has(:target) h3")).to_be_in_viewport()
    texts = page.saved_texts("fig-4-mean-response-time")
    assert "On synthetic stand-ins. The schemes have unequal spare." in texts
    assert {"Mean response time, µs", "Workload", "s-ftl"} <= set(texts)
    assert all(chart().data for chart in api.charts(output.folder).values())


def test_a_folder_from_before_the_record_keeps_its_words(reproduce, tmp_path, capsys):
    output = reproduce("dftl", "--quick", "--claim", "near-page", "--ftl", "fast")
    folder = shutil.copytree(output.folder, tmp_path / "old")
    before = (folder / "report.html").read_text(encoding="utf-8").partition("</main>")[0]
    (folder / "reproduction.json").unlink()
    assert main(["report", str(folder)]) == 0
    after = (folder / "report.html").read_text(encoding="utf-8").partition("</main>")[0]
    # Such a folder has no causes.
    assert after.partition("Claims</h2>")[0] == before.partition("Claims</h2>")[0]
    assert after.partition("Traces</h2>")[2] == before.partition("Traces</h2>")[2] != ""
    cells = r">[-\d.,]+%: [^<]*"
    assert re.findall(cells, after) == re.findall(cells, before) != []

    with (folder / "runs.csv").open("a") as file:
        file.write("cut,short\n")
    assert main(["report", str(folder)]) == 2
    assert f"runs.csv:{len(output.runs) + 2}: it has 2 cells" in capsys.readouterr().err


def test_bandwidths_follow_the_dies_and_the_queues(reproduce):
    output = reproduce("parallel-dftl", "--quick", "--claim", "near-page", "--claim", "depth")
    # Eight dies each give 4096 bytes in 25 + 100 µs.
    ideal = output.run(scheme="page", size="64KiB", depth="8")
    assert float(ideal["bandwidth"]) == pytest.approx(8 * 4096 / 125)
    assert float(output.claim("depth")["measured"]) == pytest.approx(1, abs=0.02)
    assert len(output.runs) == 4


def test_a_claim_on_a_real_trace_equals_two_single_runs(reproduce, tmp_path):
    output = reproduce("dftl", "--trace", f"financial={SAMPLE}", "--claim", "response")
    assert "SYNTHETIC" not in output.text
    assert "Not run: cello99, tpch, websearch" in output.text

    def single_run(scheme, *settings):
        common = ("geometry.fit=trace", "ftl.spare_factor=0.6866", "controller.command_slots=1")
        sets = [word for setting in (*common, *settings) for word in ("--set", setting)]
        presets = ("-c", "dftl-paper", "-c", "ideal")
        call("run", *presets, "--ftl", scheme, "--trace", SAMPLE, *sets, "--out", tmp_path)
        return json.loads((tmp_path / "results.json").read_text())

    once = single_run("page", "precondition.mode=none")
    spare = once["drive"]["raw_bytes"] - once["drive"]["capacity_bytes"]
    passes = -(-2 * spare // (once["flash"]["programs"]["host"] * 2048))
    assert passes > 1
    warm_up = (passes - 1) * once["requests"]["completed"]
    full = ("precondition.mode=full", f"trace.repeat={passes}", f"warmup.requests={warm_up}")
    full += ("precondition.method=writes",)
    dftl = single_run("dftl", *full, "ftl.map_cache=32KiB", "ftl.batch_update=false")
    fast = single_run("fast", *full, "ftl.log_fraction=0.03")
    gain = 1 - dftl["latency_us"]["all"]["mean"] / fast["latency_us"]["all"]["mean"]
    row = output.claim("response", traces="real")
    assert float(row["measured"]) == pytest.approx(gain)
    assert row["verdict"] != "no verdict"


@pytest.mark.skipif("SSDTLM_TRACE_DIR" not in os.environ, reason="needs the real traces")
def test_dftl_beats_fast_and_gives_table_5_on_the_papers_own_trace(reproduce):
    trace = Path(os.environ["SSDTLM_TRACE_DIR"]) / "financial1-unit9-323k.ascii.xz"
    claims = ("--claim", "response", "--claim", "deviation")
    output = reproduce("dftl", "--trace", f"financial={trace}", *claims)
    assert all(float(row["measured"]) > 0 for row in output.claims)
    run = output.run(scheme="dftl")
    write_backs = float(run["write_backs"])
    assert write_backs == pytest.approx(258_017, rel=0.1)
    assert float(run["translation_operations"]) - write_backs == pytest.approx(517_456, rel=0.1)
    assert float(run["map_erases"]) == pytest.approx(4240, rel=0.1)


def test_a_trace_that_never_starts_collection_gets_no_verdict_on_it(reproduce, tmp_path):
    trace = tmp_path / "reads.csv"
    rows = (f"{row},read,{row % 50 * 2**20},2048\n" for row in range(100))
    trace.write_text("time_ms,op,offset,size\n" + "".join(rows))
    output = reproduce("dftl", "--trace", f"financial={trace}")
    response, hits = output.claim("response"), output.claim("hits")
    assert (response["verdict"], response["remarks"]) == ("no verdict", "GC never started")
    # The pass that warms the drive up has cached every entry.
    assert (hits["measured"], hits["remarks"]) == ("1.0", "cache not full")
    assert output.claim("response-web")["remarks"] == "no trace"


def test_another_scheme_takes_the_place_of_the_papers_own(reproduce):
    claims = ("--claim", "near-page", "--claim", "extra", "--claim", "erases-last")
    output = reproduce("dftl", "--quick", *claims, "--ftl", "s-ftl", "--ftl", "fast")
    ours, page, fast = (output.run(scheme=scheme) for scheme in ("s-ftl", "page", "fast"))
    assert float(output.claim("near-page", scheme="s-ftl")["measured"]) == pytest.approx(
        float(ours["latency"]) / float(page["latency"]) - 1
    )
    assert float(output.claim("extra", scheme="s-ftl")["measured"]) == pytest.approx(
        float(fast["extra_operations"]) / float(ours["extra_operations"])
    )
    assert output.claim("extra", scheme="fast")["measured"] == "1.0"
    assert output.claim("erases-last")["scheme"] == "dftl"


def test_real_costs_add_time_and_leave_counts_alone(reproduce):
    output = reproduce(
        "dftl", "--quick", "--real-costs", "--claim", "response-web", "--claim", "hits"
    )
    ideal, real = (output.run(scheme="fast", costs=costs) for costs in ("ideal", "real"))
    # A page's 2048 bytes and their spare take 6.9 µs at 333 MT/s, and a request has at least two.
    assert float(real["latency"]) - float(ideal["latency"]) > 2 * 6.9
    assert [row["costs"] for row in output.claims] == ["ideal", "real", "ideal"]


def test_settings_reach_the_stand_ins_and_a_second_call_simulates_nothing(reproduce):
    all_cached = ("--set", "workload.span=2MiB", "--set", "ftl.map_cache=8KiB")
    words = ("dftl", "--quick", "--claim", "hits", *all_cached)
    first, second = reproduce(*words), reproduce(*words)
    assert float(first.claim("hits")["measured"]) > 0.99
    assert "workload.span=2MiB" in first.text
    assert "1 simulated, 0 reused" in first.text
    assert "0 simulated, 1 reused" in second.text
    assert first.claims == second.claims


def test_a_run_that_is_refused_leaves_the_other_claims(reproduce):
    claims = ("--claim", "response", "--claim", "near-page")
    output = reproduce("dftl", "--quick", *claims, "--set", "ftl.log_fraction=0.9", status=2)
    assert "too few blocks" in output.process.stderr
    assert output.claim("response")["remarks"] == "a run failed"
    assert output.claim("near-page")["verdict"] != "no verdict"


def test_the_report_draws_the_runs_and_keeps_a_traces_name_text(reproduce, open_page, tmp_path):
    trace = shutil.copy(SAMPLE, tmp_path / "=<b>\"x'.spc")
    output = reproduce("dftl", "--quick", "--trace", f"financial={trace}", "--claim", "response")
    page = open_page(output.folder / "report.html")
    assert "=<b>\"x'.spc" in page.text
    bars = page.charts["fig-1-table-6-mean-response-time"].trace("fast")
    assert bars["y"] == [float(output.run(experiment="main", scheme="fast")["latency"])]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ftl"], "parallel-dftl"),
        (["dftl", "--trace", "a.csv"], "financial, cello99"),
        (["dftl", "--trace", "tpch=missing.csv"], "missing.csv"),
        (["dftl", "--trace", "tpch=-"], "not a plain file"),
        (["dftl", "--trace", "tpch=a", "--trace", "tpch=b"], "twice"),
        (["dftl", "--ftl", "fats"], "fats"),
        (["dftl", "--claim", "x"], "response"),
        (["dftl", "--set", "gc.polcy=fifo"], "gc.policy"),
        (["dftl", "--set", "ftl.scheme=page"], "--ftl"),
        (["dftl", "--scale", "3"], "--scale"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(command, tmp_path, words, message):
    process = command("reproduce", *words, cwd=tmp_path)
    assert process.returncode == 2
    assert message in process.stderr
    assert not list(tmp_path.iterdir())
