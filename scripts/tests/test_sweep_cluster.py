"""Sweeps on a Dask scheduler and worker processes, all on loopback."""

import json
import os
import re
import socket
import subprocess
import sys

import psutil
import pytest
from distributed import Client

from ssdtlm import api
from ssdtlm.executable import call
from ssdtlm.sweep import ageing
from ssdtlm.sweep import cluster as cluster_module
from sweeps import (
    AGED,
    TINY,
    column,
    comparable,
    is_gone,
    snapshots_in,
    snapshots_used,
    start_sweep,
    table,
    wait_until,
    write_trace,
)

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """Its processes work in folders of their own, and are told nothing of ssdtlm."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "--port", "0", "--scheduler-file", folder / "scheduler.json")

    def connect(self):
        self.client = Client(scheduler_file=self.folder / "scheduler.json", set_as_default=False)
        self.address = self.client.scheduler.address

    def start(self, *words):
        home = self.folder / str(len(self.processes))
        home.mkdir()
        line = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        environment = {"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(home)}
        with (home / "log").open("w") as log:
            process = subprocess.Popen(line, cwd=home, env=environment, stdout=log, stderr=log)
        self.processes.append(process)

    def add_worker(self):
        file = self.folder / "scheduler.json"
        self.start("worker", "--scheduler-file", file, "--no-nanny", "--nthreads", "1")

    def await_workers(self, count):
        wait_until(lambda: len(self.client.nthreads()) == count)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        started.add_worker()
        started.add_worker()
        started.connect()
        with started.client:
            started.await_workers(2)
            yield started
    finally:
        for process in started.processes:
            process.kill()
            process.wait()


def test_a_drive_is_aged_on_one_worker_for_all(sweep, cluster, monkeypatch):
    monkeypatch.setattr(ageing, "LEAST_SLOTS", 10)
    fetch, fetched = cluster_module.Shipment.fetch_snapshot, []

    def in_small_pieces(self, drive, *rest):
        fetched.append(drive)
        with monkeypatch.context() as patch:
            patch.setattr(cluster_module, "PIECE_BYTES", 10_000)
            fetch(self, drive, *rest)

    monkeypatch.setattr(cluster_module.Shipment, "fetch_snapshot", in_small_pieces)
    words = (*AGED, "--vary", "controller.cores=1..4")
    sweep(*words, "--scheduler", cluster.address)
    sweep(*words, "--no-snapshots", out="plain")
    assert table("out") == table("plain")
    assert len(fetched) == 1
    assert None not in snapshots_used("out")
    assert snapshots_in("out") == list(cluster.folder.rglob("snapshot")) == []


def test_a_waveform_comes_back_with_its_filters(sweep, cluster, tmp_path):
    words = (*TINY, "--vary", "seed=1", "--vcd", "w.vcd")
    sweep(*words, out="here")
    sweep(*words, "--scheduler", cluster.address, out="there")
    here, there = (
        sorted(file.relative_to(tmp_path / out) for file in (tmp_path / out).glob("points/**/*"))
        for out in ("here", "there")
    )
    assert there == here
    assert any(file.parent.name == "w.filters" for file in there)


def test_a_cluster_gives_the_same_table(sweep, cluster, probe, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "PIECE_BYTES", 1 << 20)  # The library takes several.
    write_trace(tmp_path / "wide 'one'.csv", range(40), step=5 << 20)
    (tmp_path / "bad.csv").write_text("time_us,op,offset,size\n0,read,0,4096\n1,read,x,4096\n")
    (tmp_path / "drive.json").write_text('{"nand.t_read": "40us"}')
    # These paths lead nowhere from the workers' folders.
    words = ("-c", "tiny", "-c", "drive.json", "--plugin", "probe/libprobe.so", "--requests-csv")
    words += ("--vary", "trace=wide 'one'.csv,bad.csv", "--vary", "geometry.channels=1..3")
    sweep(*words, out="here")
    sweep(*words, "--scheduler", cluster.address, out="there")

    assert (tmp_path / "there/sweep.csv").read_bytes() == (tmp_path / "here/sweep.csv").read_bytes()
    assert column("there", "status") == ["ok"] * 3 + ["invalid"] * 3
    assert "bad.csv, line 3" in column("there", "reason")[3]
    for folder in column("there", "folder")[:3]:
        assert comparable(f"there/{folder}") == comparable(f"here/{folder}")
        assert len(api.read_requests(f"there/{folder}")) == 40
    point = tmp_path / "there" / column("there", "folder")[0]
    assert "Request" in call(probe.option, "explain", point, "--slowest", cwd=point)
    assert "0 simulated" in sweep(*words, out="there").out


def test_a_killed_sweep_frees_the_workers_and_goes_on(sweep, executable, cluster, probe, tmp_path):
    probe.order("wait", 5, 6)
    words = (*TINY, probe.option, "--vary", "seed=1..6", "--scheduler", cluster.address)
    with start_sweep(executable, *words, "--out", tmp_path / "out") as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("out/points/[!.]*"))) >= 3)
            held = wait_until(lambda: [pid for seed, pid in probe.runs() if seed >= 5])
            connections = psutil.Process(process.pid).net_connections("inet")
            assert {each.status for each in connections} == {psutil.CONN_ESTABLISHED}
            process.kill()
            process.wait()
            wait_until(lambda: all(map(is_gone, held)))
        finally:
            probe.withdraw("wait", 5, 6)
    stored = tmp_path.glob("out/points/[!.]*/results.json")
    finished = [json.loads(file.read_text())["config"]["seed"] for file in stored]
    sweep(*words)
    assert column("out", "status") == ["ok"] * 6
    assert all(probe.seeds().count(seed) == 1 for seed in finished)


def test_killing_a_worker_loses_nothing_and_a_late_one_is_served(
    sweep, executable, cluster, probe, tmp_path
):
    probe.order("wait", 3)
    words = (*TINY, probe.option, "--vary", "seed=1..8")
    remote = ("--scheduler", cluster.address, "--out", tmp_path / "there")
    with start_sweep(executable, *words, *remote) as process:
        try:
            simulator = psutil.Process(probe.await_start(3))
            workers = {worker.pid: worker for worker in cluster.processes[1:]}
            # It runs the executable, the libraries and the plugin that the worker was sent.
            code = [part.path for part in simulator.memory_maps()]
            ours = [path for path in code if re.search("/ssdtlm$|libssdtlm|systemc|plugin", path)]
            assert len(ours) == 4
            assert all(path.startswith(str(cluster.folder)) for path in ours)
            workers.pop(simulator.ppid()).kill()
            wait_until(lambda: probe.seeds().count(3) == 2)
            workers.popitem()[1].kill()
            cluster.await_workers(0)
        finally:
            probe.withdraw("wait", 3)
        cluster.add_worker()
        _, said = process.communicate()
        assert process.returncode == 0, said
    sweep(*words, out="here")
    assert table("there") == table("here")
    assert column("there", "status") == ["ok"] * 8


def test_the_api_takes_a_client(sweep, cluster):
    keys = {"config": "tiny", "settings": {"workload.requests": 50}, "vary": {"seed": [1, 2]}}
    assert api.sweep(**keys, scheduler=cluster.client).equals(api.sweep(**keys))
    assert cluster.client.status == "running"


def test_a_scheduler_that_is_not_there_is_an_error(sweep, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        said = sweep(*TINY, "--vary", "seed=1,2", "--scheduler", address, status=2)
    assert f"cannot reach the Dask scheduler '{address}'" in said.err
