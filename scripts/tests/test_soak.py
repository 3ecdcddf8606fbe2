import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from soak_runs import Simulator, run_briefly_if_costly
from soak_sums import flaw_in

SOAK = Path(__file__).resolve().parent.parent / "dev/soak"


def soak(executable, *words):
    line = [sys.executable, SOAK, "--ssdtlm", executable, "--jobs=1", *words]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def stand_in(executable, folder, on_run):
    """The simulator, with these lines of bash in front of its `run`."""
    path, real = folder / "faulty", shlex.quote(str(executable))
    path.write_text(f'#!/bin/bash\nif [[ $1 == run ]]; then\n{on_run}\nfi\nexec {real} "$@"\n')
    path.chmod(0o755)
    return path


def shrunk_command(process, faulty):
    assert process.returncode == 1
    (line,) = [line for line in process.stdout.splitlines() if line.startswith(str(faulty))]
    return shlex.split(line)


def test_random_cases_pass(executable):
    process = soak(executable, "--cases=20", "--short=300", "--long=20000")
    assert process.returncode == 0, process.stdout
    runs, _, _, cuts = re.search(r"(?m)^all (.*)", process.stdout)[1].split()
    assert int(runs) > 20, "some seeds have a long run too"
    assert int(cuts) > 0


def test_a_planted_fault_is_shrunk_to_what_causes_it(executable, tmp_path):
    fault = """[[ $* =~ workload.requests=([0-9]+) ]]
if ((BASH_REMATCH[1] > 20)) && [[ $* == *=fast* ]]; then echo "wrong data" >&2; exit 3; fi
exit 2"""
    faulty = stand_in(executable, tmp_path, fault)
    words = shrunk_command(soak(faulty, "--ftl=fast", "--short=400", "--cases=2"), faulty)
    kept = [word for word in words[2:] if "geometry." not in word]
    assert kept == ["--set=ftl.scheme=fast", "--set=workload.requests=25"]
    assert subprocess.run(words, capture_output=True, check=False).returncode == 3


def test_a_checker_that_changes_the_results_is_caught(executable, tmp_path):
    fault = '[[ $* == *check.data=false* ]] && set -- "$@" --set=dram.latency=1us'
    simulator = Simulator(stand_in(executable, tmp_path, fault), [], timeout=120)
    outcome = simulator.run({"workload.requests": "1"}, again=True)
    assert outcome.failure.startswith("from a snapshot and without the checks the results differ")


@pytest.fixture(scope="module")
def sound(executable):
    """Every mechanism that overlaps a die's array with its bus, on one die that never rests."""
    case = {f"geometry.{part}": "1" for part in ("channels", "chips_per_channel", "dies_per_chip")}
    case |= {f"flash.{name}": "true" for name in ("cache_read", "cache_program", "multi_plane")}
    case |= {"flash.status_polling": "5us", "flash.suspend": "both", "host.interface": "sata"}
    case |= {"workload.pattern": "randrw", "workload.requests": "300", "buffer.size": "0B"}
    outcome = Simulator(executable, [], timeout=120).run(case, again=False)
    assert not outcome.failure + outcome.refusal
    return json.dumps(outcome.results)


@pytest.mark.parametrize(
    ("part", "share", "change", "flaw"),
    [
        ("dies", "bus_wait_share", 0.05, "a die's shares of time add up to more than the run"),
        ("dies", "poll_wait_share", 0.05, "a die's shares of time add up to more than the run"),
        ("dies", "array_share", -1e-6, "a die's array and transfers miss its utilization"),
        ("channels", "transfer_share", 0.5, "a bus moves data for longer than it is busy"),
        ("channels", "utilization", -0.5, "the dies hold a bus for longer than it is busy"),
        ("link", "utilization", 1e-6, "the directions miss the use of their one wire"),
    ],
)
def test_a_planted_share_of_time_is_caught(sound, part, share, change, flaw):
    results = json.loads(sound)
    (results[part] if part == "link" else results[part][0])[share] += change
    assert flaw_in(results) == flaw


def test_a_recovery_with_more_ram_than_the_drive_is_caught(sound):
    results = json.loads(sound)
    results["power"] = {"cuts": 1, "recovery": {"ram_bytes": 2 * results["map"]["ram_bytes"]}}
    assert flaw_in(results) == "recovery takes more RAM than the firmware has"


def test_only_the_cost_of_its_requests_excuses_a_timeout(executable):
    simulator = Simulator(executable, [], timeout=120)
    case = {f"geometry.{part}": "1" for part in ("channels", "chips_per_channel", "dies_per_chip")}
    case |= {"geometry.planes_per_die": "1", "geometry.blocks_per_plane": "128"}
    case |= {"geometry.pages_per_block": "128", "geometry.page_size": "512B"}
    case |= {"workload.pattern": "read", "warmup.requests": "100", "workload.requests": "1500"}
    assert run_briefly_if_costly(case | {"workload.request_size": "4KiB"}, simulator) is None
    # That is 8,192 page reads.
    costly = run_briefly_if_costly(case | {"workload.request_size": "4MiB"}, simulator)
    assert costly.results["requests"]["completed"] == 20


def test_a_refusal_a_lost_zone_and_a_handle_that_miscounts_are_flaws(sound):
    results = json.loads(sound)
    results["fdp"] = {"host_bytes_written": 1024, "handles": [{"host_bytes_written": 512}]}
    assert flaw_in(results) == "the handles miss what the host wrote"
    results["config"]["zns"]["namespaces"] = 2
    results["zones"] = {"count": 4, "at_end": {"empty": 4, "full": 3}}
    assert flaw_in(results) == "the zones by state miss their number"
    results["requests"]["refused"] = 1
    assert flaw_in(results) == "a command was refused"
