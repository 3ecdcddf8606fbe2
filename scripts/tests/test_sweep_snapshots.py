"""A sweep ages each distinct drive once, and its table does not show it."""

import pytest

from ssdtlm import api
from ssdtlm.sweep import ageing, worker
from sweeps import AGED, comparable, snapshots_in, snapshots_used, table, write_trace


@pytest.fixture
def ageings(monkeypatch):
    """A list with an entry for each `snapshot save`. Even a tiny drive is worth one."""
    monkeypatch.setattr(ageing, "LEAST_SLOTS", 10)
    command_of, saves = worker.command_of, []

    def noting(order, *rest):
        saves.extend([order["settings"]] * order["ages"])
        return command_of(order, *rest)

    monkeypatch.setattr(worker, "command_of", noting)
    return saves


def test_each_drive_is_aged_once_and_the_table_is_the_same(sweep, ageings, tmp_path):
    axes = ("--vary", "ftl=page,dftl", "--vary", "nand.t_read=20us,80us")
    axes += ("--vary", "workload.queue_depth=1,8")
    sweep(*AGED, *axes)
    assert len(ageings) == 2
    used = snapshots_used("out")
    assert used == [used[0]] * 4 + [used[4]] * 4
    assert len({None, *used}) == 3
    assert snapshots_in("out") == []

    sweep(*AGED, *axes, "--no-snapshots", out="plain")
    assert snapshots_used("plain") == [None] * 8
    assert (tmp_path / "out/sweep.csv").read_text() == (tmp_path / "plain/sweep.csv").read_text()


def test_a_footprint_is_shared_by_loads_with_the_same_pages(sweep, ageings, tmp_path):
    write_trace(tmp_path / "a.csv", range(40))
    write_trace(tmp_path / "b.csv", reversed(range(40)))
    write_trace(tmp_path / "c.csv", range(41))
    sweep("-c", "tiny", "--vary", "trace=a.csv,b.csv,c.csv")
    first, second, third = snapshots_used("out")
    assert (len(ageings), first, third) == (1, second, None)


def test_an_invalid_point_does_not_spoil_the_drive_of_the_others(sweep, ageings):
    sweep(*AGED, "--vary", "ecc.codeword=513B,1KiB,2KiB")
    assert [row["status"] for row in table("out")] == ["invalid", "ok", "ok"]
    assert len(ageings) == 1
    assert None not in snapshots_used("out")


def test_a_drive_that_is_quick_to_age_gets_no_snapshot(sweep):
    sweep(*AGED, "--vary", "nand.t_read=20us,80us")
    assert snapshots_used("out") == [None, None]


@pytest.mark.parametrize("damaged", [False, True])
def test_a_stopped_sweep_goes_on_from_its_snapshot(sweep, ageings, monkeypatch, damaged):
    words = (*AGED, "--vary", "nand.t_read=20us,80us", "--jobs", "1")
    command_of = worker.command_of

    def stopping(order, *rest):
        if order["settings"]["nand.t_read"] == "80us":
            raise MemoryError
        return command_of(order, *rest)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(worker, "command_of", stopping)
        sweep(*words)
    [left] = snapshots_in("out")
    left.with_name(".snapshot-of-another-sweep").touch()
    if damaged:
        left.write_bytes(left.read_bytes()[:-1])
    sweep(*words)
    first, second = snapshots_used("out")
    assert (len(ageings), second) == (1, None if damaged else first)
    assert snapshots_in("out") == []


def test_the_api_saves_a_drive_and_runs_from_it(executable, tmp_path, monkeypatch):
    monkeypatch.setenv("SSDTLM_EXECUTABLE", str(executable))
    settings = {"precondition.mode": "steady", "workload.requests": 50}
    api.save_snapshot(tmp_path / "aged", "tiny", settings)
    api.run("tiny", settings, snapshot=tmp_path / "aged", out=tmp_path / "restored")
    api.run("tiny", settings, out=tmp_path / "plain")
    assert comparable(tmp_path / "restored") == comparable(tmp_path / "plain")
    with pytest.raises(api.InputError, match="seed is '1' in the snapshot, and '2' here"):
        api.run("tiny", settings | {"seed": 2}, snapshot=tmp_path / "aged")
