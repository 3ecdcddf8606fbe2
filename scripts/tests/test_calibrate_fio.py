"""fio's JSON as measurements, and the job file that takes them."""

import json
import re
import subprocess

import pytest

from ssdtlm.calibrate.calibration_file import SHIPPED
from ssdtlm.calibrate.fio_output import read_fio_output
from ssdtlm.errors import InputError
from test_calibrate import HIDDEN, KNOWN

CAPACITY = 10**12
JOBS = SHIPPED / "measure-drive.fio"


def direction(capacities):
    ios = int(capacities * CAPACITY / 4096)
    latency = {"mean": 90e3 if ios else 0}
    percentile = {"mean": 85e3, "percentile": {"99.000000": 200e3}}
    return {
        "io_bytes": ios * 4096,
        "total_ios": ios,
        "runtime": ios / 100,
        "iops": 100_000 * bool(ios),
        "bw_bytes": 409_600_000 * bool(ios),
        "lat_ns": latency,
        "clat_ns": percentile,
    }


def job(name, rw, capacities=0.01, **options):
    return {
        "jobname": name,
        "job options": {"rw": rw, **options},
        "read": direction(capacities * ("read" in rw)),
        "write": direction(capacities * ("write" in rw)),
        "elapsed": 10**6,
        "usr_cpu": 5,
        "sys_cpu": 5,
        "job_runtime": capacities * CAPACITY / 409_600,
    }


def read(*jobs, before=""):
    entries = [{"groupid": group} | each for group, each in enumerate(jobs)]
    output = {"fio version": "fio-3.33", "global options": {"direct": "1"}, "jobs": entries}
    return read_fio_output(before + json.dumps(output, indent=2), CAPACITY)


def modes(measurements):
    return {each.name: each.load["precondition.mode"] for each in measurements}


def test_each_job_finds_the_drive_as_those_before_it_left_it():
    found, warnings = read(
        job("fill", "write", 1),
        job("burst", "randwrite"),
        job("reads", "randread"),
        job("age", "randwrite", 3, norandommap="1"),
        job("steady", "randwrite", 0.2, norandommap="1"),
        job("aged reads", "randread"),
        job("mapped", "randwrite", 2),
    )
    assert modes(found) == {
        **dict.fromkeys(("fill", "burst", "reads"), "full"),
        **dict.fromkeys(("steady", "aged reads"), "steady"),
        "mapped": "workload",
    }
    assert "'age' is left out" in warnings[0]
    assert "'mapped' is played with fio's random map" in warnings[1]


def test_a_state_that_the_output_does_not_show_is_assumed_aloud():
    found, warnings = read(job("alone", "randwrite", 0.1), before="note: a line of fio's\n")
    assert modes(found) == {"alone": "steady"}
    assert "steady is assumed" in warnings[0]
    assert modes(read(job("brief", "randwrite", size="1g"))[0]) == {"brief": "full"}


def test_a_drive_that_was_aged_with_the_random_map_keeps_that_state():
    found, _ = read(job("age", "randwrite", 3), job("measure", "randwrite", 0.5))
    assert modes(found) == {"measure": "workload"}


def test_the_order_of_jobs_is_found_or_its_lack_is_named():
    found, _ = read(job("a", "randread"), job("b", "read", wait_for="a") | {"groupid": 0})
    assert [each.name for each in found] == ["a", "b"]
    with pytest.raises(InputError, match="new_group"):
        read(*(job(name, "randread") | {"elapsed": 25} for name in "ab"))


def test_latency_counts_from_submission_and_the_host_is_no_slower_than_timed():
    (found,), _ = read(job("a", "randread"))
    assert {each.field: each.measured for each in found.figures} == {
        "throughput.iops": 100_000,
        "latency_us.read.p99": 205,
    }
    assert found.fio.traffic.depth == 9
    on_thread = sum(int(found.load[f"host.{key}_time"][:-2]) for key in ("submit", "completion"))
    assert on_thread < 1000  # A tenth of a core for 100,000 a second.


def test_threads_add_up_and_jobs_of_a_group_run_together():
    clone = job("a", "randread", numjobs="2", runtime="60") | {"groupid": 0}
    (found,), _ = read(clone, clone, job("b", "write") | {"groupid": 0})
    assert (found.name, found.fio.iops) == ("a beside b", 300_000)
    assert (
        found.fio.sections == "[job]\ndirect=1\nrw=randread\nnumjobs=2\n[job]\ndirect=1\nrw=write\n"
    )


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (job("a", "randread", direct="0"), "page cache"),
        (job("a", "randread") | {"error": 5}, "fio reported an error"),
        (job("a", "randread") | {"write": direction(0.1)}, "group_reporting has merged"),
        (job("a", "randread") | {"job_runtime": 50_000}, "group_reporting has merged"),
        (job("a", "randread", bs="128k"), "second .global"),
        (job("a", "randread", filename="/dev/a:/dev/b"), "several devices"),
        ({"jobname": "a"}, "lacks 'job options'"),
    ],
)
def test_what_is_no_measurement_of_a_drive_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        read(entry)


def test_jobs_are_played_as_they_ran(command, executable, tmp_path):
    (tmp_path / "jobs.fio").write_text(
        "[global]\ndirect=1\nioengine=libaio\nstonewall=1\nnorandommap=1\ntime_based=1\n"
        "ramp_time=100ms\nruntime=400ms\n[lone]\nrw=randread\n[burst]\nrw=write\nbs=64k\n"
        "[split]\nrw=randread\nbssplit=4k/70:16k/30\niodepth=4\nnumjobs=2\n"
    )
    drive = [f"--set={word}" for word in f"{HIDDEN} precondition.mode=full".split()]
    played = [executable, "run", *drive, "--fio=jobs.fio", "--output-format=json"]
    (tmp_path / "fio.json").write_bytes(subprocess.check_output(played, cwd=tmp_path))
    entries = [
        {"fio": "fio.json", "jobs": ["lone", "burst"]},
        {"fio": "fio.json", "jobs": ["split"], "use": "check"},
    ]
    sheet = {"capacity": "2GiB", "known": KNOWN, "measurements": entries}
    (tmp_path / "drive.json").write_text(json.dumps(sheet))
    process = command("calibrate", tmp_path / "drive.json", "--out", tmp_path / "out")
    assert process.returncode == 0, process.stderr
    measurements = json.loads((tmp_path / "out/calibration.json").read_text())["measurements"]
    rates = {each["name"]: each["figures"]["throughput.iops"] for each in measurements}
    assert [(name, each["fitted"]) for name, each in rates.items()] == [
        ("lone", True),
        ("burst", True),
        ("split", False),
    ]
    assert max(abs(each["error"]) for each in rates.values()) < 0.04


def test_the_shipped_jobs_warn_first_and_name_no_device(tmp_path):
    text = JOBS.read_text()
    assert "ERASE" in text.splitlines()[0]
    assert not re.search(r"^\s*(filename|directory|size)\b", text, re.MULTILINE)
    refused = subprocess.run(["fio", JOBS], cwd=tmp_path, capture_output=True, check=False)
    assert refused.returncode != 0
    assert list(tmp_path.iterdir()) == []
    subprocess.run(["fio", "--parse-only", "--filename=none", JOBS], cwd=tmp_path, check=True)
