"""fio jobs against the real fio, and in reports and sweeps."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from fio_comparison import compare, release_of
from fio_jobs import draw_job, draw_zoned_job
from sweeps import table

needs_fio = pytest.mark.skipif(not shutil.which("fio"), reason="fio is not installed")


@needs_fio
def test_drawn_jobs_make_the_requests_that_fio_makes(executable):
    release = release_of("fio")
    jobs = [draw_job(seed, release, timed=False) for seed in range(50)]
    with ThreadPoolExecutor(6) as pool:
        verdicts = list(pool.map(lambda job: compare("fio", executable, job), jobs))
    assert [pair for pair in zip(jobs, verdicts, strict=True) if pair[1].kind == "differs"] == []
    assert {"exact", "sampled"} <= {verdict.kind for verdict in verdicts}


@needs_fio
@pytest.mark.parametrize(
    ("job", "planted"),
    [
        ({"rw": "write", "fsync": 4}, {"fsync": 5}),
        ({"rw": "randread"}, {"norandommap": 1}),
        ({"rw": "randrw", "rwmixread": 70}, {"rwmixread": 55}),
    ],
)
def test_the_comparison_finds_another_load(executable, job, planted):
    assert compare("fio", executable, job | {"size": "512k"}, planted).kind == "differs"


@needs_fio
def test_jobs_on_emulated_zones_make_the_requests_that_fio_makes(executable):
    release = release_of("fio")
    jobs = [draw_zoned_job(seed, release) for seed in range(12)]
    with ThreadPoolExecutor(6) as pool:
        verdicts = list(pool.map(lambda job: compare("fio", executable, job), jobs))
    assert [pair for pair in zip(jobs, verdicts, strict=True) if pair[1].kind == "differs"] == []
    assert {"exact", "sampled"} <= {verdict.kind for verdict in verdicts}
    job = {"zonemode": "zbd", "zonesize": "64k", "rw": "write", "size": "2z"}
    assert compare("fio", executable, job, {"zonecapacity": "60k"}).kind == "differs"


def fields_of(tree, prefix=""):
    for key, value in tree.items():
        yield prefix + key, type(value)
        if isinstance(value, dict):
            yield from fields_of(value, f"{prefix}{key}.")


@needs_fio
def test_json_has_the_fields_and_counts_of_fios(executable, tmp_path):
    job = tmp_path / "job.fio"
    job.write_text(
        "[global]\nioengine=null\nsize=256k\nlat_percentiles=1\n"
        "[a]\nrw=write\nnumjobs=2\nfsync=8\n"
        "[b]\nstonewall\ngroup_reporting\nbs=8k\nnumjobs=3\npercentile_list=50:99.9\n"
    )
    theirs, ours = (
        json.loads(subprocess.check_output([*words, "--output-format=json"]))["jobs"]
        for words in (("fio", job), (executable, "run", "-c", "tiny", "--fio", job))
    )
    assert len(ours) == len(theirs) == 3
    for one, other, op in zip(theirs, ours, ("write", "write", "read"), strict=True):
        assert (other["jobname"], other["groupid"]) == (one["jobname"], one["groupid"])
        for field in ("io_bytes", "io_kbytes", "total_ios"):
            assert other[op][field] == one[op][field]
        lacking = {name for name, _ in set(fields_of(one[op])) - set(fields_of(other[op]))}
        assert lacking <= {"bw_agg"}
        assert other["sync"]["total_ios"] == (7 if op == "write" else 0)


def test_a_report_has_a_row_for_each_job(executable, command, open_page, tmp_path):
    (tmp_path / "job.fio").write_text("[global]\nsize=64k\nstonewall\n[<b>]\n[big]\nbs=32k\n")
    words = [executable, "run", "-c", "tiny", "--fio", "job.fio", "--out", "."]
    subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    assert command("report", tmp_path).returncode == 0
    rows = open_page(tmp_path / "report.html").rows()
    assert [row[2] for row in rows if row[0] in ("0: <b>", "1: big")][:2] == ["16", "2"]


def test_a_sweep_follows_includes_and_variables(sweep, tmp_path, monkeypatch):
    (tmp_path / "job.fio").write_text("[a]\nsize=${SIZE}\ninclude more.fio\n")
    for size, block, reads in (("64k", "4k", 16), ("64k", "8k", 8), ("32k", "8k", 4)):
        monkeypatch.setenv("SIZE", size)
        (tmp_path / "more.fio").write_text(f"bs={block}\n")
        sweep("-c", "tiny", "--fio", "job.fio", "--vary", "seed=1,2")
        assert [int(row["phases.0.requests.reads"]) for row in table("out")] == [reads, reads]
