"""VCD and FST, as pywellen and GTKWave's converters read them."""

import json
import os
import subprocess
from itertools import pairwise

import pytest
import pywellen

from recordings import BUSY_DRIVE, FEATURES, command_line, overlapping, record, total


class Waves(dict):
    """Each signal's (picosecond, value) changes, by its path under `drive`."""

    def __init__(self, path):
        waveform = pywellen.Waveform(str(path))
        assert (waveform.timescale.factor, str(waveform.timescale.unit)) == (1, "ps")
        self.variables = {v.full_name.removeprefix("drive."): v for v in waveform.all_vars()}
        super().__init__({name: list(v.tv) for name, v in self.variables.items()})

    def while_(self, signal, value):
        return [(at, to) for (at, held), (to, _) in pairwise(self[signal]) if held == value]

    def named(self, signal, state):
        """The same by the state's name, which only an FST file gives to pywellen."""
        values = {name: int(bits, 2) for bits, name in self.variables[signal].enum_type[1]}
        return self.while_(signal, values[state])

    def at(self, signal, time):
        return [value for since, value in self[signal] if since <= time][-1]


@pytest.fixture(scope="module", params=FEATURES)
def run(request, executable, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    words = BUSY_DRIVE + FEATURES[request.param]
    plain = record(executable, folder, words)
    results = record(executable, folder, words + " --vcd=w.vcd --fst=w.fst --pins --perfetto=p")
    assert results["flash"]["erases"]["gc"] > 0
    return {"folder": folder, "plain": plain, "results": results, "waves": Waves(folder / "w.fst")}


def test_recording_changes_no_result(run):
    assert run["results"] | {"simulator": None} == run["plain"] | {"simulator": None}


def test_both_formats_and_gtkwaves_conversions_hold_the_same(run):
    folder = run["folder"]
    subprocess.run(["vcd2fst", "w.vcd", "theirs.fst"], cwd=folder, check=True)
    subprocess.run(["fst2vcd", "w.fst", "-o", "theirs.vcd"], cwd=folder, check=True)
    for name in ("w.vcd", "theirs.fst", "theirs.vcd"):
        other = Waves(folder / name)
        assert other.keys() == run["waves"].keys()
        assert [signal for signal in other if other[signal] != run["waves"][signal]] == [], name


def test_busy_time_is_the_reported_utilization_and_no_two_owners_overlap(run):
    waves, results = run["waves"], run["results"]
    run_ps = results["simulated_time_us"] * 1e6
    for number, channel in enumerate(results["channels"]):
        bus = f"channel{number}"
        holds, waited = [], 0
        for die in (die for die in results["dies"] if die["channel"] == number):
            scope = f"{bus}.chip{die['chip']}.die{die['die']}"
            held = waves.named(f"{scope}.bus", "holding")
            assert held == waves.named(f"{bus}.owner", f"{die['chip']}.{die['die']}")
            holds += held
            waited += total(waves.named(f"{scope}.bus", "waiting"))
            states = ("reading", "programming", "erasing", "suspending")
            working = sum(total(waves.named(f"{scope}.state", state)) for state in states)
            assert working / run_ps == pytest.approx(die["array_share"], abs=1e-12)
        assert overlapping(holds) == []
        assert total(holds) == total(waves.while_(f"{bus}.busy", 1))
        assert total(holds) == sum(total(waves.while_(f"{bus}.phase", p)) for p in range(1, 16))
        assert total(holds) / run_ps == pytest.approx(channel["utilization"], abs=1e-12)
        assert waited == sum(n * total(waves.while_(f"{bus}.waiting", n)) for n in range(5)) > 0
        assert waited / 1e6 == pytest.approx(channel["wait_us"], abs=1e-6)


def test_the_check_of_overlaps_sees_one():
    assert overlapping([(5, 9), (0, 5), (8, 12)]) == [((5, 9), (8, 12))]


def test_the_bus_timeline_lists_the_waveforms_tenures(run):
    timeline = json.loads((run["folder"] / "bus_timeline.json").read_text())
    columns = timeline["tenures"]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert timeline["truncated"] == (len(rows) == 20_000)
    end = round(timeline["to_ns"] * 1000)
    for channel, chip, die in [(0, 0, 1), (1, 1, 0)]:
        mine = [r for r in rows if (r["channel"], r["chip"], r["die"]) == (channel, chip, die)]
        ps = [(round(r["from_ns"] * 1000), round(r["to_ns"] * 1000)) for r in mine]
        shown = run["waves"].named(f"channel{channel}.owner", f"{chip}.{die}")
        assert total((at, min(to, end)) for at, to in ps) == total(
            (at, min(to, end)) for at, to in shown if at < end
        )
    assert {"host", "gc"} <= set(columns["cause"])
    assert None in columns["request"]


def test_a_run_that_records_nothing_leaves_no_earlier_timeline(executable, tmp_path):
    record(executable, tmp_path, "tiny workload.requests=10 --perfetto=p.json")
    assert (tmp_path / "bus_timeline.json").exists()
    record(executable, tmp_path, "tiny workload.requests=20")
    assert not (tmp_path / "bus_timeline.json").exists()


def test_a_window_and_a_filter_cut_out_just_that_part(executable, tmp_path):
    start, end = 3_000_000_000, 9_000_000_000
    record(executable, tmp_path, BUSY_DRIVE + "--fst=all.fst")
    record(executable, tmp_path, BUSY_DRIVE + "--fst=part.fst --window=3ms..9ms --channels=1")
    whole, part = Waves(tmp_path / "all.fst"), Waves(tmp_path / "part.fst")
    assert part.keys() == {name for name in whole if not name.startswith("channel0")}
    for name, changes in part.items():
        inside = [change for change in whole[name] if start < change[0] <= end]
        assert changes == [(start, whole.at(name, start)), *inside], name
    tenures = json.loads((tmp_path / "bus_timeline.json").read_text())["tenures"]
    assert set(tenures["channel"]) == {1}
    assert min(tenures["to_ns"]) > 3e6
    assert max(tenures["from_ns"]) < 9e6


def test_the_pins_spell_onfis_read(executable, tmp_path):
    # Pages go to the two dies in turn: logical page 261 is die 1's 131st, block 2, page 2.
    words = "tiny geometry.dies_per_chip=2 precondition.mode=full trace.address_policy=error "
    record(executable, tmp_path, words + "--fst=w.fst --pins", f"0,{261 * 8 + 2},1024,r,0\n")
    waves = Waves(tmp_path / "w.fst")
    pins = "channel0.pins"
    latched = [
        ({(1, 0): "C", (0, 1): "A"}[waves.at(f"{pins}.cle", at), waves.at(f"{pins}.ale", at)], dq)
        for _, at in waves.while_(f"{pins}.we_n", 0)
        for dq in [waves.at(f"{pins}.dq", at)]
        if waves.at(f"{pins}.ce0_n", at) == 0
    ]
    row = [("A", 0x82), ("A", 0x10), ("A", 0x00)]  # 1 << 12 | 2 << 6 | 2
    sense = [("C", 0x00), ("A", 0), ("A", 0), *row, ("C", 0x30)]
    output = [("C", 0x06), ("A", 0x00), ("A", 0x04), *row, ("C", 0xE0)]  # From byte 1024.
    assert latched == sense + output
    assert total(waves.while_(f"{pins}.rb0_1_n", 0)) == 55_000_000
    assert waves.while_(f"{pins}.rb0_0_n", 0) == []


def test_ready_lines_follow_the_dies(run):
    waves = run["waves"]
    busy = waves.while_("channel1.chip1.die0.ready", 0)
    assert busy
    assert set(busy) <= set(waves.while_("channel1.pins.rb1_0_n", 0))


def peak_memory_kib(executable, folder, words):
    # A child of this large process would inherit its peak.
    line = ["time", "--format=%M", *command_line(executable, words)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1])


def test_a_long_recording_takes_no_more_memory_and_fills_several_blocks(executable, tmp_path):
    words = "tiny geometry.channels=2 --fst=w.fst --vcd=w.vcd --perfetto=" + os.devnull
    short = peak_memory_kib(executable, tmp_path, words + " workload.requests=20000")
    long = peak_memory_kib(executable, tmp_path, words + " workload.requests=80000")
    assert long - short < 24_000  # The VCD has grown by 50 MB; the writers' queue has up to 20.
    blocks = int.from_bytes((tmp_path / "w.fst").read_bytes()[65:73], "big")
    assert blocks > 2
    subprocess.run(["fst2vcd", "w.fst", "-o", "theirs.vcd"], cwd=tmp_path, check=True)
    read = [pywellen.Waveform(str(tmp_path / name)) for name in ("w.vcd", "w.fst", "theirs.vcd")]
    requests = [
        next(list(v.tv) for v in waves.all_vars() if v.full_name == "drive.channel1.request")
        for waves in read
    ]
    assert requests[0] == requests[1] == requests[2]


def test_only_vcd_goes_to_a_pipe(executable, tmp_path):
    def run(option):
        line = [executable, "run", "-c", "tiny", "--set", "workload.requests=3", option]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert "$enddefinitions" in run("--vcd=/dev/stdout").stdout
    refused = run("--fst=/dev/stdout")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert list(tmp_path.iterdir()) == []
