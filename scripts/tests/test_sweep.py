"""Sweeps on this machine: their results, what they keep, and what they survive."""

import json
import os
import shlex
import shutil
import signal
import subprocess

import pandas as pd
import psutil
import pytest

from ssdtlm import api
from ssdtlm.executable import call
from ssdtlm.sweep.study import shipped_studies
from sweeps import (
    TINY,
    column,
    comparable,
    is_gone,
    start_sweep,
    table,
    wait_until,
    write_trace,
)


def test_a_grid_equals_its_single_runs_and_follows_the_bounds(sweep, tmp_path):
    page, t_read, bus, link = 16384, 75, 600, 1900  # Bytes, µs, MB/s, MB/s.
    common = (
        f"-c ideal --set geometry.chips_per_channel=1 --set nand.t_read={t_read}us "
        f"--set bus.rate={bus}MT/s --set host.ideal_link=false --set pcie.lanes=1 "
        f"--set pcie.lane_rate={link}MB/s --set pcie.packet_overhead=0B "
        "--set workload.pattern=read --set workload.request_size=128KiB "
        "--set workload.requests=600 --set workload.span=1GiB"
    ).split()
    sweep(
        *common, "--vary", "geometry.channels=1..8:x2", "--vary", "geometry.dies_per_chip=1..8:x2"
    )
    rows = table("out")
    assert len(rows) == 16
    for row in rows:
        channels, dies = int(row["geometry.channels"]), int(row["geometry.dies_per_chip"])
        shape = f"--set geometry.channels={channels} --set geometry.dies_per_chip={dies}".split()
        call("run", *common, *shape, "--out", "single")
        single = comparable("single")
        assert comparable(tmp_path / "out" / row["folder"]) == single
        assert float(row["throughput.iops"]) == single["throughput"]["iops"]
        assert int(row["drive.capacity_bytes"]) == single["drive"]["capacity_bytes"]

        # A die holds its page until the bus has taken it.
        bounds = {"dies": channels * dies * page / (t_read + page / bus), "bus": channels * bus}
        bounds["link"] = link
        assert float(row["throughput.mb_per_s"]) == pytest.approx(min(bounds.values()), rel=0.02)
        assert row["bottleneck.kind"] == min(bounds, key=bounds.get)
    assert set(column("out", "bottleneck.kind")) == {"dies", "bus", "link"}


def test_only_what_is_missing_runs(sweep, probe, tmp_path):
    sweep(*TINY, probe.option, "--vary", "seed=1..3", "--jobs", "1")
    first = table("out")
    assert probe.seeds() == [1, 2, 3]
    (tmp_path / "out" / first[1]["folder"] / "results.json").write_text('{"format_ver')
    # The same settings in other words.
    said = sweep(*TINY, probe.option, "--set", "geometry.page_size=4096B", "--vary", "seed=1..5")
    assert "5 points: 3 simulated, 2 reused" in said.out
    assert sorted(probe.seeds()[3:]) == [2, 4, 5]
    assert column("out", "throughput.iops")[:3] == [row["throughput.iops"] for row in first]


def test_a_changed_plugin_executable_or_settings_file_runs_again(
    sweep, probe, executable, tmp_path, monkeypatch
):
    (tmp_path / "drive.json").write_text('{"nand.t_read": "50us"}')
    words = (*TINY, "-c", "drive.json", probe.option, "--vary", "seed=1,2")
    assert "2 simulated" in sweep(*words).out
    assert "0 simulated" in sweep(*words).out
    probe.build(edition=2)
    assert "2 simulated" in sweep(*words).out
    (tmp_path / "drive.json").write_text('{"nand.t_read": "60us"}')
    assert "2 simulated" in sweep(*words).out

    library = call("version").splitlines()[1].removeprefix("Library: ")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.path.dirname(library))  # noqa: PTH120
    monkeypatch.setenv("SSDTLM_EXECUTABLE", shutil.copy(executable, str(tmp_path / "copy")))
    assert "0 simulated" in sweep(*words).out
    with (tmp_path / "copy").open("ab") as file:
        file.write(b"another build")
    assert "2 simulated" in sweep(*words).out


def test_a_trace_counts_by_its_content_and_a_point_can_be_explained(sweep, command, tmp_path):
    trace = write_trace(tmp_path / "a.csv", range(30))
    words = ("-c", "tiny", "--vary", "controller.cores=1,2", "--requests-csv")
    sweep(*words, "--trace", "a.csv")
    trace = trace.rename(tmp_path / "b.csv")
    assert "0 simulated" in sweep(*words, "--trace", "b.csv").out

    folder = tmp_path / "out" / column("out", "folder")[0]
    assert len(api.read_requests(folder)) == 30
    explained = subprocess.run(
        [os.environ["SSDTLM_EXECUTABLE"], "explain", folder, "--slowest"],
        cwd="/",
        capture_output=True,
        check=False,
    )
    assert (explained.returncode, explained.stderr) == (0, b"")
    assert command("report", folder).returncode == 0

    before = trace.stat()
    write_trace(trace, reversed(range(30)))
    os.utime(trace, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "2 simulated" in sweep(*words, "--trace", "b.csv").out


def test_a_point_without_results_is_a_row_and_stops_no_other(sweep, probe):
    probe.order("crash", 2)
    probe.order("wait", 3)
    words = (*TINY, probe.option, "--vary", "seed=1..4", "--vary", "geometry.channels=0,1")
    sweep(*words, "--timeout", "3s")
    rows = table("out")
    assert [row["status"] for row in rows[1::2]] == ["ok", "failed", "timeout", "ok"]
    assert all(row["status"] == "invalid" for row in rows[::2])
    assert "geometry.channels" in rows[0]["reason"]
    assert "signal" in rows[3]["reason"]
    assert "3 s" in rows[5]["reason"]
    assert rows[5]["drive.capacity_bytes"] == str(12 << 20)
    assert is_gone(probe.await_start(3))

    probe.withdraw("wait", 3)
    probe.withdraw("crash", 2)
    probe.order("fault", 2)
    assert "1 simulated, 2 reused, 4 invalid, 1 with a fault" in sweep(*words, status=3).out
    assert table("out")[3]["reason"] == "a planted fault"


def test_a_terminal_shows_a_progress_bar(executable, tmp_path):
    screen, terminal = os.openpty()
    with start_sweep(executable, *TINY, "--vary", "seed=1,2", "--out", tmp_path, stderr=terminal):
        os.close(terminal)
        assert b"0/2 points" in os.read(screen, 4096)
    os.close(screen)


def test_a_sweep_without_any_results_fails(sweep, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    sweep("-c", "tiny", "--vary", "trace=missing.csv,-,pipe", status=2)
    missing, piped, named_pipe = column("out", "reason")
    assert "missing.csv" in missing
    assert "standard input" in piped
    assert "not a plain file" in named_pipe


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_goes_on_where_it_was(sweep, executable, probe, tmp_path, how):
    probe.order("wait", 4)
    words = (*TINY, probe.option, "--vary", "seed=1..6", "--jobs", "1")
    with start_sweep(executable, *words, "--out", tmp_path / "out") as process:
        try:
            simulator = probe.await_start(4)
            assert psutil.Process(process.pid).net_connections("inet") == []
            assert "another sweep" in sweep(*words, status=2).err
            process.send_signal(how)
            assert process.wait() == (130 if how == signal.SIGINT else -how)
            wait_until(lambda: is_gone(simulator))
        finally:
            probe.withdraw("wait", 4)
    assert "3 simulated, 3 reused" in sweep(*words).out
    assert probe.seeds() == [1, 2, 3, 4, 4, 5, 6]
    assert sum(path.is_dir() for path in (tmp_path / "out/points").iterdir()) == 6
    sweep(*words, out="undisturbed")
    assert table("out") == table("undisturbed")


@pytest.mark.parametrize("changed", ["trace", "plugin"])
def test_what_changes_during_a_sweep_is_not_stored(executable, probe, tmp_path, changed):
    trace = write_trace(tmp_path / "t.csv", range(9))
    probe.order("wait", 1)
    words = ("-c", "tiny", "--trace", trace, probe.option, "--vary", "seed=1,2", "--jobs", "1")
    with start_sweep(executable, *words, "--out", tmp_path) as process:
        try:
            probe.await_start(1)
            write_trace(trace, range(20)) if changed == "trace" else probe.build(edition=2)
        finally:
            probe.withdraw("wait", 1)
        process.communicate()
    last = table(tmp_path)[1]
    assert (last["status"], last["folder"]) == ("failed", "")
    assert "changed during the sweep" in last["reason"]


def test_points_that_outgrow_the_memory_take_turns(executable, probe, tmp_path):
    probe.order("grow", 1, 2)  # To 150 MiB each.
    probe.order("wait", 1, 2)
    words = (*TINY, probe.option, "--vary", "seed=1,2", "--jobs", "2", "--memory", "250MiB")
    with start_sweep(executable, *words, "--out", tmp_path) as process:
        try:
            both = [probe.await_start(seed) for seed in (1, 2)]
            wait_until(lambda: any(map(is_gone, both)))
            assert len(probe.runs()) == 2
            assert not all(map(is_gone, both))
        finally:
            probe.withdraw("wait", 1, 2)
        process.communicate()
    assert len(probe.runs()) == 3
    assert column(tmp_path, "status") == ["ok", "ok"]


def addresses(row):
    requests = api.read_requests(f"out/{row['folder']}")
    return list(zip(requests["op"], requests["offset"], requests["size"], strict=True))


@pytest.mark.parametrize(
    "load",
    [
        "--set workload.requests=50",
        "--set phases.0.workload.span=1MiB --set phases.1.workload.offset=2MiB "
        "--set workload.requests=25",
        "--fio job.fio",
        "--trace wide.csv",
        "--trace wide.csv --set trace.address_policy=wrap",
        "--trace wide.csv --vary geometry.page_size=4KiB,16KiB "
        "--vary geometry.pages_per_block=64,96",
    ],
)
def test_drives_of_different_sizes_get_one_workload(sweep, tmp_path, load):
    write_trace(tmp_path / "wide.csv", [n * n % 23 for n in range(50)], step=(5 << 20) + 8192)
    (tmp_path / "job.fio").write_text("[job]\nrw=randread\nbs=4k\nsize=50%\nnumber_ios=50\n")
    words = ("-c", "tiny", *load.split(), "--vary", "geometry.channels=1,5,12", "--requests-csv")
    assert "first 12 MiB" in sweep(*words).out
    smallest, *others = map(addresses, table("out"))
    assert len(smallest) == 50
    assert all(other == smallest for other in others)

    sweep(*words, "--own-span")
    assert addresses(table("out")[0]) == smallest
    assert addresses(table("out")[-1]) != smallest


def test_the_simulators_side_of_one_workload(tmp_path):
    trace = write_trace(tmp_path / "t.csv", [0, 1], step=8 << 20)
    words = ("trace", "place", "-c", "tiny", "--trace", trace)
    placed = json.loads(call(*words))
    assert (placed["capacity_bytes"], placed["traces"][0]["requests_moved"]) == (12 << 20, 0)
    (moved,) = json.loads(call(*words, "--set", "host.span=8MiB"))["traces"]
    assert (moved["placement"], moved["extent_bytes"]) == ("compact", 4 << 20)
    for span, message in (("13MiB", "more than the 12MiB"), ("1000B", "no multiple")):
        with pytest.raises(api.InputError, match=f"host.span: .*{message}"):
            call(*words, "--set", f"host.span={span}")
    (tmp_path / "variants").write_text('["seed=2"]\n[2]\n')
    with pytest.raises(api.InputError, match="variants:2: a line is a list"):
        call("config", "show", "--each", tmp_path / "variants")


def test_a_drive_that_cannot_run_does_not_shrink_the_others_load(sweep, tmp_path):
    sweep(*TINY, "--vary", "geometry.blocks_per_plane=2,64,128")
    assert column("out", "status") == ["invalid", "ok", "ok"]
    assert column("out", "command")[2].endswith("host.span=12MiB")
    write_trace(tmp_path / "t.csv", range(0, 8000, 2))  # It needs 15.6 MiB.
    sweep("-c", "tiny", "--trace", "t.csv", "--vary", "geometry.channels=1,2,4")
    assert column("out", "status") == ["invalid", "ok", "ok"]
    assert column("out", "command")[2].endswith("host.span=24MiB")


def test_a_trace_that_fits_every_drive_keeps_its_points_when_a_smaller_one_is_added(
    sweep, tmp_path
):
    write_trace(tmp_path / "t.csv", range(20))
    sweep("-c", "tiny", "--trace", "t.csv", "--vary", "geometry.channels=2,4")
    said = sweep("-c", "tiny", "--trace", "t.csv", "--vary", "geometry.channels=1,2,4")
    assert "1 simulated, 2 reused" in said.out


def test_names_stay_text_in_the_table_and_in_commands(sweep, executable, tmp_path):
    names = ["=1+1.csv", "a \"b\" 'c' $(touch x); `touch x`.csv", "-x,y.csv", "@z.csv", "'q.csv"]
    for length, name in enumerate(names, 1):
        write_trace(tmp_path / name, range(length))
    sweep("-c", "tiny", "--vary", "trace=" + ",".join(name.replace(",", r"\,") for name in names))
    rows = table("out")
    assert [row["trace.file"] for row in rows] == [
        name if name[0] == "a" else "'" + name for name in names
    ]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert list(api.read_sweep("out")["trace.file"]) == names
    for length, row in enumerate(rows, 1):
        line = row["command"].replace("ssdtlm", shlex.quote(str(executable)), 1)
        subprocess.run(["sh", "-c", f"{line} --out again"], check=True, capture_output=True)
        assert comparable("again") == comparable(tmp_path / "out" / row["folder"])
        assert row["requests.completed"] == str(length)
    assert not (tmp_path / "x").exists()


def test_the_folder_of_a_later_version_is_refused_and_left_alone(sweep, tmp_path):
    sweep(*TINY, "--vary", "seed=1")
    marker = tmp_path / "out/format.json"
    assert json.loads(marker.read_text()) == {"format_version": 1}
    marker.write_text('{"format_version": 2}')
    with pytest.raises(api.InputError, match="has format_version 2"):
        api.read_sweep("out")
    with pytest.raises(api.InputError, match="has format_version 2"):
        api.sweep(config="tiny", vary={"seed": [2]}, out="out")
    assert column("out", "seed") == ["1"]


def test_a_varied_key_keeps_its_column_from_a_counter_of_that_name(sweep):
    sweep(*TINY, "--vary", "cycles.dispatch=100,200", "--derive", "each=results.cycles.dispatch/50")
    assert column("out", "cycles.dispatch") == column("out", "each") == ["100", "200"]
    assert column("out", "results.cycles.dispatch") == ["5000", "10000"]


def test_a_point_that_has_not_settled_is_marked_and_meets_no_target(sweep):
    aged = ("--set", "precondition.mode=steady", "--set", "workload.pattern=randwrite")
    said = sweep(
        "-c", "tiny", *aged, "--vary", "workload.requests=40,30000", "--target", "iops > 1"
    )
    assert column("out", "steady_state.settled") == ["false", "true"]
    assert column("out", "meets_target") == ["false", "true"]
    assert said.out.count("not settled") == 1


def test_recordings_go_into_each_points_folder(sweep, tmp_path):
    sweep(*TINY, "--vary", "seed=1,2", "--perfetto", "p.json", "--window", "0..1ms")
    for folder in column("out", "folder"):
        assert json.loads((tmp_path / "out" / folder / "p.json").read_text())


@pytest.mark.parametrize("name", shipped_studies())
def test_a_shipped_study_runs_by_name(sweep, name):
    assert name in sweep("--list").out
    aged = name in ("cores-scheme", "map-ram")
    fewer = {
        "cheapest-drive": "--sample 1 --set steady_state.max_requests=4000",
        "cores-scheme": "--set controller.cores=2 --set workload.requests=25000",
        "host-memory": "--set workload.requests=3000 --set warmup.requests=0",
        "interfaces": "--set precondition.mode=full --set trace.requests=1500 --set trace.repeat=1",
        "map-ram": "--set seed=1 --where ftl.ram==64KiB",
    }
    sweep(name, *fewer.get(name, "").split())
    for row in table("out"):
        assert row["status"] == "ok"
        assert "no effect" not in row["warnings"]
        if aged:
            assert int(row["flash.erases.gc"]) > 0
            assert "never filled" not in row["warnings"]


def test_the_trace_of_the_interfaces_study_is_what_its_settings_generate(executable, tmp_path):
    shipped = shipped_studies()["interfaces"].with_name("synthetic-database.csv")
    made = tmp_path / "made.csv"
    call("trace", "generate", made, "-c", shipped.with_suffix(".json"), executable=executable)
    generated = pd.read_csv(made).eval("time_us = time_ns // 1000").astype({"time_us": int})
    stored = pd.read_csv(shipped)
    pd.testing.assert_frame_equal(generated[stored.columns], stored)


def test_the_api_gives_frames(sweep, tmp_path):
    settings = {"workload": {"requests": 50}}
    frame = api.sweep(
        config="tiny",
        settings=settings,
        vary={"ftl": ("page", "nope"), "seed": range(1, 3)},
        out=tmp_path / "kept",
    )
    assert list(frame["status"]) == ["ok", "ok", "invalid", "invalid"]
    single = api.run("tiny", settings | {"seed": 2}, out=tmp_path / "one", requests_csv=True)
    assert single["throughput.iops"][0] == frame["throughput.iops"][1]
    assert (
        api.read_runs(frame["folder"][1])["latency_us.all.p99"][0]
        == single["latency_us.all.p99"][0]
    )
    latencies = api.read_requests(tmp_path / "one")["latency_ns"]
    assert latencies.mean() / 1000 == pytest.approx(single["latency_us.all.mean"][0])
    assert (tmp_path / "kept/report.html").exists()
    with pytest.raises(api.InputError, match="did you mean 'vary'"):
        api.sweep(varry={"seed": [1]})
    with pytest.raises(api.InputError, match=r"geometry\.channels"):
        api.run(settings={"geometry.chanels": 1})
