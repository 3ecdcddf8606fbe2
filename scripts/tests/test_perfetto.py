"""The JSON for Perfetto, held to the rules of the Trace Event Format.

Perfetto's own library downloads its trace processor, so the tests do without it.
"""

import csv
import json
from collections import defaultdict

import pytest

from recordings import BUSY_DRIVE, FEATURES, TWO_READS, TWO_READS_TRACE, overlapping, record, total


class Trace:
    """Slices (from ns, to ns, event) by the name of their track, and each flow's slices."""

    def __init__(self, path):
        events = json.loads(path.read_text())["traceEvents"]
        assert {event["ph"] for event in events} <= set("MXstf")
        groups = {e["pid"] for e in events if e["ph"] == "M" and e["name"] == "process_name"}
        names = {
            (e["pid"], e["tid"]): e["args"]["name"]
            for e in events
            if e["ph"] == "M" and e["name"] == "thread_name" and e["pid"] in groups
        }
        self.tracks = {name: [] for name in names.values()}
        assert len(self.tracks) == len(names)
        by_start, steps = {}, defaultdict(list)
        for event in (event for event in events if event["ph"] != "M"):
            track, start = names[event["pid"], event["tid"]], round(event["ts"] * 1000)
            if event["ph"] == "X":
                self.tracks[track].append((start, start + round(event["dur"] * 1000), event))
                by_start[track, start] = self.tracks[track][-1]
            else:
                steps[event["id"]].append((event["ph"], track, start))
        for track, slices in self.tracks.items():
            assert overlapping(piece[:2] for piece in slices) == [], track
        self.flows = {}
        for number, hops in steps.items():
            assert "".join(hop[0] for hop in hops) == "s" + "t" * (len(hops) - 2) + "f"
            assert [hop[2] for hop in hops] == sorted(hop[2] for hop in hops)
            self.flows[number] = [(track, *by_start[track, at - 1]) for _, track, at in hops]

    def named(self, track):
        return sorted((start, end, event["name"]) for start, end, event in self.tracks[track])


def test_two_reads_take_turns_on_the_bus(executable, tmp_path):
    record(executable, tmp_path, TWO_READS + " --perfetto=p.json", TWO_READS_TRACE)
    trace = Trace(tmp_path / "p.json")
    assert trace.named("bus 0") == [(50000, 70480, "data output"), (70480, 90960, "data output")]
    assert trace.named("die 0.0.1") == [
        (0, 50000, "reading"),
        (50000, 70480, "waiting for the bus"),
    ]
    assert [hop[:3] for hop in trace.flows[1]] == [
        ("lane 1", 0, 90960),
        ("thread 1", 0, 90960),
        ("die 0.0.1", 0, 50000),
        ("bus 0", 70480, 90960),
    ]
    assert trace.flows[1][0][3]["args"]["stage_bus_wait_us"] == 20.48


@pytest.mark.parametrize("features", FEATURES)
def test_tracks_add_up_to_the_results(executable, tmp_path, features):
    words = BUSY_DRIVE + FEATURES[features] + " --perfetto=p.json --requests-csv"
    results = record(executable, tmp_path, words)
    trace = Trace(tmp_path / "p.json")

    def expect_share(slices, share):  # Each end of a slice is rounded to a nanosecond.
        expected = share * results["simulated_time_us"] * 1000
        assert total(slices) == pytest.approx(expected, abs=len(slices) + 1e-3)

    for number, channel in enumerate(results["channels"]):
        expect_share(trace.tracks[f"bus {number}"], channel["utilization"])
    for die in results["dies"]:
        slices = trace.named("die {channel}.{chip}.{die}".format(**die))
        expect_share([s for s in slices if s[2] != "waiting for the bus"], die["array_share"])
        assert "erasing (gc)" in {s[2] for s in slices}
    cores = [s for name, slices in trace.tracks.items() if name.startswith("core") for s in slices]
    expect_share(cores, 4 * results["cores"]["utilization"])

    with (tmp_path / "requests.csv").open() as file:
        for row in csv.DictReader(file):
            hops = trace.flows[int(row["id"])]
            assert {hop[3]["args"]["request"] for hop in hops[:2]} == {int(row["id"])}
            kinds = [hop[0].split()[0] for hop in hops]
            assert kinds[0] == "lane"
            assert hops[0][2] - hops[0][1] == pytest.approx(float(row["latency_ns"]), abs=1)
            assert "thread" in kinds
            assert "core" in kinds or features == "ideal"
            assert {"bus", "die"} <= set(kinds) or float(row["stage_array_ns"]) == 0
    assert sum(name.startswith("lane") for name in trace.tracks) == 32  # The queue's depth.


def test_a_window_and_a_filter_limit_it(executable, tmp_path):
    record(executable, tmp_path, BUSY_DRIVE + "--perfetto=p.json --window=3ms..9ms --channels=1")
    trace = Trace(tmp_path / "p.json")
    slices = [piece for slices in trace.tracks.values() for piece in slices]
    assert (min(s[0] for s in slices), max(s[1] for s in slices)) == (3_000_000, 9_000_000)
    assert [name for name in trace.tracks if name.startswith("bus")] == ["bus 1"]
    assert trace.flows


@pytest.mark.parametrize(
    ("right", "wrong"),
    [('"ts":70.480,"dur"', '"ts":70.470,"dur"'), ('"ph":"s"', '"ph":"t"'), ("70.481", "99.481")],
)
def test_the_reader_refuses_a_planted_fault(executable, tmp_path, right, wrong):
    record(executable, tmp_path, TWO_READS + " --perfetto=p.json", TWO_READS_TRACE)
    path = tmp_path / "p.json"
    path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises((AssertionError, KeyError)):
        Trace(path)
