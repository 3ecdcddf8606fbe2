"""Several loads with their targets, dies of real sizes, and cost."""

import re
from fractions import Fraction

import pytest

from ssdtlm import api
from ssdtlm.sweep.expressions import Expression
from ssdtlm.sweep.grid import points_of
from ssdtlm.sweep.metrics import metric_named
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import read_study, study_from
from ssdtlm.sweep.summary import targets_in_words
from ssdtlm.sweep.sweep import names_used
from ssdtlm.sweep.targets import bounds_of, margin_of
from sweeps import TINY, TWO_LOADS, column, table

MIB, GIB = 2**20, 2**30


@pytest.fixture(scope="module")
def simulator(executable):
    return Simulator(executable=executable)


def test_a_design_must_meet_the_targets_of_every_load(sweep, tmp_path):
    (tmp_path / "s.toml").write_text(TWO_LOADS)
    said = sweep("s.toml").out
    rows = table("out")
    reads, writes = rows[::2], rows[1::2]
    assert column("out", "load") == ["reads", "writes"] * 4

    # Each die takes a write in 500 µs, and 10 more for the transfer. A lone read takes 50 and 10.
    dies = [int(row["drive.dies"]) for row in writes]
    margins = [float(row["margin.iops"]) for row in writes]
    assert margins == pytest.approx([count * 1e6 / 510 - 5000 for count in dies], abs=40)
    assert [float(row["margin.read_p99"]) for row in reads] == pytest.approx([40] * 4, abs=1)
    assert {row["margin.iops"] for row in reads} == {""}
    assert {row["meets_target"] for row in reads} == {"true"}
    assert dies == [1, 2, 3, 4]
    assert [row["meets_all_targets"] for row in reads] == ["false", "false", "true", "true"]
    assert "meets every target has 3 dies on 3 channels" in said
    assert re.findall(r"\((\w+)\) -([\d,]+)", said) == [("dies", "3,039"), ("dies", "1,078")]
    assert "+40.0 µs" in said
    assert "Highest mean power (W)" in said
    assert [row["pareto"] for row in reads] == ["false", "false", "true", "true"]

    # Another target or price needs no simulation, and a constraint cannot take a load away.
    said = sweep("s.toml", "--load", "writes.target=iops > 7000", "--price", "die=0").out
    assert "has 4 dies" in said
    assert "0 simulated, 8 reused" in said
    assert "All miss under writes." in sweep("s.toml", "--load", "writes.target=iops > 9000").out
    assert "missed; reads: " in sweep("s.toml", "--load", "reads.target=p99 < 1s and 1 == 2").out
    sweep("s.toml", "--where", "dies > 1 or workload.pattern == 'randread'")
    assert column("out", "drive.dies") == ["2", "2", "3", "3", "4", "4"]


def test_a_design_that_cannot_run_one_load_is_neither_an_answer_nor_on_the_front(sweep):
    loads = ("--load", "small.workload.span=1MiB", "--load", "wide.workload.span=20MiB")
    words = (*TINY, *loads, "--vary", "geometry.channels=1,2", "--pareto", "cost")
    sweep(*words)
    assert column("out", "status") == ["ok", "invalid", "ok", "ok"]
    assert column("out", "pareto") == ["false", "false", "true", "true"]
    said = sweep(*words, "--load", "small.target=iops > 1").out
    assert "has 2 dies" in said
    assert "missed; wide: invalid" in said


def test_a_drive_that_keeps_up_misses_by_the_root_cause_of_its_tail(sweep):
    # A write every 20 ms takes 0.5 ms, unless it meets a collection of tens of pages.
    load = ("pattern=randwrite", "arrivals=fixed", "iops=50", "requests=3000")
    words = [word for setting in load for word in ("--load", f"slow.workload.{setting}")]
    aged = ("--set", "precondition.mode=steady")
    assert "(tail: gc) -" in sweep("-c", "tiny", *aged, *words, "--target", "p99 < 2ms").out


def test_a_bound_on_reads_is_missed_by_the_tail_of_the_reads(sweep):
    # Requests are too far apart to meet. The slow core delays a read by less than a program takes.
    drive = ("nand.t_program=20ms", "controller.frequency=1MHz", "workload.requests=40")
    load = ("pattern=randrw", "arrivals=fixed", "iops=5")
    words = [f"--set={each}" for each in drive] + [f"--load=m.workload.{each}" for each in load]
    said = sweep("-c", "tiny", *words, "--target", "read_p99 < 1us and write_p99 < 1us").out
    assert re.findall(r"\(tail: (\w+)\)", said) == ["cores", "dies"]


def test_a_target_on_a_figure_that_a_load_lacks_says_so(sweep):
    writes = (*TINY, "--load", "b.workload.pattern=randwrite")
    for words, cell in [
        ((*writes, "--load", "b.target=read_p99 <= 1ms"), "(no such figure)"),
        ((*writes, "--target", "read_p99 <= 1ms"), "(no such figure)"),
        ((*writes, "--target", "read_p99 <= 1ms or iops < 1"), "missed; b: no such figure"),
    ]:
        said = sweep(*words)
        assert cell in said.out
        assert "the run has no read_p99, so it misses the target 'read_p99 <= 1ms" in said.err


def test_joined_targets_keep_their_meaning():
    study = study_from({"target": ["iops > 1 or dies > 1", "p99 < 1s"]})
    assert targets_in_words(study) == "(iops > 1 or dies > 1) and p99 < 1s"


def test_a_trace_replaces_the_loads_and_what_names_them():
    study = read_study("cheapest-drive").overridden_by(study_from({"set": {"trace": "t.csv"}}))
    assert (study.plot, study.pareto) == (("iops", "read_p99"), ("cost", "power"))
    assert not study.description
    assert names_used(study)


@pytest.mark.parametrize(
    ("target", "margins"),
    [
        ("p99 <= 2ms", {"p99": 500}),
        ("1ms > p99", {"p99": -500}),
        ("1400 < p99 < 2ms", {"p99": 100}),
        ("iops/dies >= 1e3 and (p99 < 1s and dies == 4)", {"iops / dies": -250, "p99": 998_500}),
        ("p99 <= 2 * latency", {"p99": -1100}),
        ("p99 <= 2ms or iops > 1", {}),
        ("waf < 3", {"waf": None}),
    ],
)
def test_margins(target, margins):
    figures = {"p99": 1500, "latency": 200, "iops": 3000, "dies": 4}
    bounds = bounds_of([Expression.condition(target)])
    found = {name: margin_of(each, figures.get) for name, each in bounds.items()}
    assert found == {f"margin.{name}": margin for name, margin in margins.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("iops", "-2,048"),
        ("p99", "-2.05 ms"),
        ("ram", "-2 KiB"),
        ("flows.1.latency_us.read.p99", "-2.05 ms"),
    ],
)
def test_a_margin_is_written_in_its_metric(name, text):
    assert metric_named(f"margin.{name}").describe(-2048) == text


def test_options_override_a_studys_loads(tmp_path):
    (tmp_path / "s.toml").write_text(TWO_LOADS)
    study = read_study(str(tmp_path / "s.toml"))
    fixed = study.overridden_by(study_from({"set": {"workload.queue_depth": 2}}))
    assert [load.settings for load in fixed.loads.values()] == [
        {"workload.pattern": "randread"},
        {"workload.pattern": "write"},
    ]
    assert not study.overridden_by(study_from({"set": {"trace": "t.csv"}})).loads


def test_a_capacity_is_held_with_the_fewest_dies_of_a_given_size(simulator):
    vary = {
        "die_size": "256Gbit..1Tbit:x2",
        "geometry.channels": [3, 8],
        "ftl.spare_factor": [0.07, 0.28],
    }
    derive = {"buffer.size": "dies * 1MiB"}
    points = points_of(
        study_from({"vary": vary, "derive": derive, "hold": "capacity=2TB"}), simulator
    )
    assert [point.labels["die_size"] for point in points[::4]] == ["256Gbit", "512Gbit", "1Tbit"]
    for point, gibibytes in zip(points, [32] * 4 + [64] * 4 + [128] * 4, strict=True):
        given = simulator.settings_of(point)
        row = given["geometry.planes_per_die"] * given["geometry.pages_per_block"] * 16384
        die = row * given["geometry.blocks_per_plane"]
        assert 0 <= die - gibibytes * GIB < row
        channels, share = given["geometry.channels"], 1 - Fraction(str(given["ftl.spare_factor"]))
        dies = channels * given["geometry.chips_per_channel"] * given["geometry.dies_per_chip"]
        assert (dies - channels) * die * share < 2 * 10**12 <= dies * die * share
        assert point.settings["buffer.size"] == f"{dies}MiB"


def test_the_last_dies_surplus_is_spare(sweep):
    # tiny's die has 16 MiB, and a quarter of them is spare.
    held = ("--hold", "capacity=40MiB", "--set", "geometry.chips_per_channel=1")
    said = sweep(*TINY, *held, "--vary", "die_size=drive,256Mbit", "--target", "iops > 1").out
    assert column("out", "geometry.dies_per_chip") == column("out", "drive.dies") == ["4", "2"]
    assert column("out", "drive.capacity_bytes") == [str(40 * MIB)] * 2
    assert column("out", "drive.spare_factor") == [str(1 - 40 / 64)] * 2
    assert "Each die holds 256 Mbit" in said
    assert "any size" not in said
    assert "any size" in sweep(*TINY, *held, "--vary", "seed=1", "--target", "iops > 1").out


def test_a_studys_own_cost_and_die_size_keep_their_meaning(sweep):
    derive = ("--derive", "geometry.blocks_per_plane=die_size", "--derive", "cost=1/die_size")
    said = sweep(*TINY, "--vary", "die_size=64,128", *derive, "--target", "iops > 1").out
    assert column("out", "drive.raw_bytes") == [str(16 * MIB), str(32 * MIB)]
    assert "on 1 channel: die_size=128." in said


def test_the_cost_is_each_amount_times_its_price():
    prices = {"flash": 2, "die": 3, "channel": 5, "core": 7, "accelerator": 11, "sram": 13}
    frame = api.sweep(
        config="tiny",
        settings={
            "workload.requests": 10,
            "geometry": {"channels": 2, "dies_per_chip": 3, "shrink": 2},
            "nand.bits_per_cell": 4,
            "controller.cores": 5,
            "accelerators": {"gc_copy.enabled": True, "map_lookup.enabled": True},
            "buffer.size": "2MiB",
            "read_cache.size": "0B",
            "memory.buffers": "sram",
        },
        vary={"memory.tables": ["dram", "sram", "host"]},
        prices=prices,
    )
    table_bytes = frame["map.ram_bytes"][0]
    common = {
        "flash": 2 * 96 / 1024 * 3 / 4,
        "die": 18,
        "channel": 10,
        "core": 35,
        "accelerator": 22,
    }
    memories = [(26, 60 * table_bytes / GIB), (26 + 13 * table_bytes / MIB, 0), (26, 0)]
    for (_, row), (sram, dram) in zip(frame.iterrows(), memories, strict=True):
        costs = common | {"sram": sram, "dram": dram}
        assert {part: row[f"cost.{part}"] for part in costs} == pytest.approx(costs)
        assert row["cost.total"] == pytest.approx(sum(costs.values()))


def test_idle_cores_and_a_faster_clock_put_a_design_off_the_front(sweep):
    paced = ("--set", "workload.arrivals=fixed", "--set", "workload.iops=1000")
    axes = ("--vary", "controller.cores=1,4", "--vary", "controller.frequency=1GHz,2GHz")
    sweep(*TINY, *paced, *axes, "--pareto", "cost,power")
    assert column("out", "pareto") == ["true", "false", "false", "false"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--load a.controller.cores=2", "loads: a: controller.cores is of the drive"),
        ("--load a.host.interface=sata", "host.interface is of the drive"),
        ("--load a.nvme.namespaces=2", "nvme.namespaces is of the drive"),
        ("cheapest-drive --load write.target=iops>1", "did you mean 'writes'"),
        ("--load a.config=slc", "is of the drive"),
        ("--load a.workload.patern=read", "workload.pattern"),
        ("--load a.target=iosp>1", "did you mean 'iops'"),
        ("--load a.target=iops", "a: target: 'iops' is not a condition"),
        ("--load a", "NAME.KEY=VALUE"),
        ("--load a@b.seed=1", "a load's name"),
        ("--load reads.seed=1 --plot iops@read", "did you mean 'reads'"),
        ("--load a.seed=1 --derive load=1", "another name"),
        ("--vary seed=1 --price cpu=1", "no part 'cpu'"),
        ("--vary seed=1 --price core=-1", "0 or more"),
        ("--vary die_size=512", "such as 1Tbit"),
        ("--vary die_size=1Tbit --vary geometry.blocks_per_plane=9", "neither varied"),
        ("--vary die_size=1Tbit --hold capacity --set ftl.capacity=1GB", "leave that out"),
        ("smallest-drive --set die_size=1Tbit", "it chooses the number of dies"),
    ],
)
def test_a_mistake_is_refused_before_any_point_runs(sweep, tmp_path, words, message):
    assert message in sweep(*TINY, *words.split(), "--dry-run", status=2).err


def test_in_python_an_axis_keeps_its_name_and_sorts_by_its_numbers():
    vary = {
        "ftl": ["page"],
        "bus.rate": ["1.2GT/s", "400MT/s"],
        "buffer.size": ["auto", "128KiB", "64KiB"],
    }
    frame = api.sweep(config="tiny", settings={"workload.requests": 10}, vary=vary)
    assert set(frame["ftl"]) == set(frame["ftl.scheme"]) == {"page"}
    assert frame.attrs["units"] == {"bus.rate": "MT/s"}
    ordered = frame.sort_values(["bus.rate", "buffer.size"])
    assert list(ordered["bus.rate"]) == [400] * 3 + [1200] * 3
    assert list(ordered["bus.rate.text"]) == ["400MT/s"] * 3 + ["1.2GT/s"] * 3
    assert list(ordered["buffer.size"]) == ["64KiB", "128KiB", "auto"] * 2
