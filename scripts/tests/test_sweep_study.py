"""From words and files to points: nothing here simulates."""

import itertools
import random
from fractions import Fraction

import pytest

from ssdtlm.errors import InputError
from ssdtlm.sweep.expressions import Expression
from ssdtlm.sweep.grid import points_of
from ssdtlm.sweep.ranking import half_width, pareto_front, t_quantile
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import read_study, study_from
from ssdtlm.sweep.values import parse_values
from sweeps import TINY


@pytest.fixture(scope="module")
def points(executable):
    simulator = Simulator(executable=executable)
    return lambda **table: points_of(study_from(table), simulator)


def labels(points):
    return [tuple(point.labels.values()) for point in points]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2,4", [1, 2, 4]),
        ("page, dftl", ["page", "dftl"]),
        ("true,false", [True, False]),
        ("1..4,9", [1, 2, 3, 4, 9]),
        ("1..10:4", [1, 5, 9]),
        ("0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("256KiB..4MiB:x4", ["256KiB", "1MiB", "4MiB"]),
        ("500us..1.5ms:500us", ["500us", "1ms", "1500us"]),
        ("400MT/s..1.2GT/s:400MT/s", ["400MT/s", "800MT/s", "1200MT/s"]),
        (r"50us\,70us,60us", ["50us,70us", "60us"]),
        ("007,../a..b", ["007", "../a..b"]),
    ],
)
def test_values(text, values):
    assert parse_values(text) == values


@pytest.mark.parametrize(
    "text",
    ["", "1,,2", "4..1", "1..4:0", "1..4:x1", "0..4:x2", "1us..4KiB:1us", "1us..4us", "1..1e15"],
)
def test_bad_values_are_refused(text):
    with pytest.raises(InputError):
        parse_values(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 + 3 * 4 ** 2 / 8", 8),
        ("0.1 + 0.2 == 0.3", True),
        ("a.size / 1KiB", 16),
        ("a.size / 2us == 8192MB/s", True),
        ("1ms == 1000", True),
        ("2W * 1s == 2J", True),
        ("max(1, ceil(log2(5)), -7) if flows.0.n in (1, 3) else 0", 3),
        ("a.scheme == 'in or' and not 1 < 2 < 2", True),
        ("'unlimited' > 1TiB", True),
        ("a.null > 1", None),
        ("0 or flows.0.n", True),
        ("(2 and 3) + (0 and a.null)", 1),
    ],
)
def test_expressions(text, value):
    names = {"a.size": "16KiB", "a.scheme": "in or", "flows.0.n": 3, "a.null": None}
    assert Expression(text).value(names.__getitem__) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 +",
        "a = 1",
        "open('x')",
        "(1).real",
        "[1][0]",
        "min",
        "9 ** 9 ** 9",
        "'a' * 9",
        "1 / 0",
    ],
)
def test_bad_expressions_are_refused(text):
    with pytest.raises(InputError):
        Expression(text).value(lambda _: Fraction(1))


def test_axes_form_a_grid_and_zipped_ones_a_line(points):
    vary = {"geometry.channels": [1, 2], "ftl": ["page", "dftl"], "controller.cores": [3, 4]}
    assert labels(points(vary=vary)) == list(itertools.product(*vary.values()))
    assert labels(points(vary=vary, zip=["geometry.channels", "controller.cores"])) == [
        (1, "page", 3),
        (1, "dftl", 3),
        (2, "page", 4),
        (2, "dftl", 4),
    ]


def test_constraints_see_presets_units_and_derived_values(points):
    # tiny has 12 MiB a die, in pages of 4 KiB.
    found = points(
        config="tiny",
        vary={"n": "1..6"},
        derive={"geometry.channels": "2 * n", "buffer.size": "4 * dies * geometry.page_size"},
        where=["capacity <= 100MiB", "buffer.size != 64KiB"],
    )
    assert [point.settings for point in found] == [
        {"geometry.channels": 2, "buffer.size": "32KiB"},
        {"geometry.channels": 6, "buffer.size": "96KiB"},
        {"geometry.channels": 8, "buffer.size": "128KiB"},
    ]


def test_a_sample_is_repeatable_grows_by_adding_and_gets_every_seed(points):
    vary = {"cycles.dispatch": "1..2000", "cycles.completion": "1..2000", "seed": [1, 2]}
    where = "cycles.dispatch < cycles.completion"
    five, nine, other = (
        set(labels(points(vary=vary, where=where, sample=count, sample_seed=seed)))
        for count, seed in ((5, 1), (9, 1), (5, 2))
    )
    assert (len(five), len(nine)) == (10, 18)
    assert five < nine
    assert not five & other
    assert all(a < b and (a, b, 3 - seed) in nine for a, b, seed in nine)
    assert len(points(vary={"controller.cores": "1..3"}, sample=10)) == 3


def test_holding_the_capacity_trades_blocks_for_dies(points):
    found = points(config="tiny", vary={"geometry.channels": [1, 2, 3, 4]}, hold="capacity")
    assert labels(found) == [(1, 64), (2, 32), (3, 22), (4, 16)]
    assert ["12.4 MiB" in "".join(point.warnings) for point in found] == [False, False, True, False]
    found = points(config="tiny", vary={"ftl.spare_factor": [0.2, 0.5]}, hold="capacity=20MiB")
    assert labels(found) == [(0.2, 100), (0.5, 160)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "s.toml").write_text('title = "5 µs"\nset.seed = 5\n', encoding, newline=line_end)
    study = read_study(str(tmp_path / "s.toml"))
    assert (study.title, study.settings) == ("5 µs", {"seed": 5})


def test_a_file_finds_its_inputs_beside_itself_and_yields_to_the_command_line(tmp_path):
    (tmp_path / "drive.json").write_text("{}")
    (tmp_path / "s.toml").write_text(
        'config = ["tiny", "drive.json"]\nset.trace.file = "t.csv"\nset.seed = 5\n'
        'vary.controller.cores = [1, 2]\ncases.nand.fast = { config = "slc", bus.rate = "1GT/s" }'
    )
    study = read_study(str(tmp_path / "s.toml"))
    assert study.configs == ("tiny", str(tmp_path / "drive.json"))
    assert study.settings["trace.file"] == str(tmp_path / "t.csv")
    assert study.axes["nand"][0].configs == ("slc",)
    both = study.overridden_by(
        study_from({"set": {"controller.cores": 3}, "vary": {"seed": "1,2"}})
    )
    assert list(both.axes) == ["nand", "seed"]
    assert set(both.settings) == {"trace.file", "controller.cores"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--vary geometry.chanels=1,2", "did you mean 'geometry.channels'"),
        ("--vary seed=1,2 --set ftl.shceme=dftl", "did you mean 'ftl.scheme'"),
        ("--vary flows.0.workload.patern=read,write", "workload.pattern"),
        ("--vary seed=1,2 --derive bufer.size=1", "buffer.size"),
        ("--vary seed=1,2 --derive buffer.size=2*chanels", "did you mean 'channels'"),
        ("--vary seed=1,2 --derive x=throughput.iop/2", "did you mean 'throughput.iops'"),
        ("--vary seed=1,2 --where dise<4", "did you mean 'dies'"),
        ("--vary seed=1,2 --where dies", "not a condition"),
        ("--vary seed=1,2 --where dies>1", "no point meets"),
        ("--vary seed=1,2 --plot map.hit_raito", "did you mean 'map.hit_ratio'"),
        ("--vary seed=1,2 --pareto dies,map.hit_ratio", "max:map.hit_ratio"),
        ("--vary seed=1,2 --target p999<1ms", "did you mean 'p99'"),
        ("--vary seed=1,2 --vary ftl=page --zip seed,ftl", "equally many"),
        ("--vary seed=1,2 --vary seed=3", "given twice"),
        ("--vary seed=1,1", "a value twice"),
        ("--vary seed", "KEY=VALUE"),
        ("--vary seed=1..9999 --vary controller.cores=1..99", "take a sample"),
        ("--vary geometry.blocks_per_plane=64,128 --hold capacity", "neither varied"),
        ("--vary seed=1,2 --hold size", "capacity=64GiB"),
        ("--vary seed=1,2 --timeout soon", "90s"),
        ("--vary seed=1,2 --jobs 0", "from 1 to"),
        ("--vary seed=1,2 --vcd a/b.vcd", "each point's folder"),
        ("--vary seed=1,2 -c tinny", "tiny"),
        ("chanels-dies", "channels-dies"),
        ("", "nothing varies"),
    ],
)
def test_a_mistake_is_refused_before_any_point_runs(sweep, tmp_path, words, message):
    assert message in sweep(*TINY, *words.split(), status=2).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vary.seed = [1,\n\n=", "line 3"),
        ("varry.seed = [1]", "did you mean 'vary'"),
        ("vary.seed = 1", "vary: seed: it takes a list or a range"),
        ("vary.seed = []", "from 1 to"),
        ("set.seed = 2026-01-01", "seed takes a number"),
        ("format_version = 2", "format_version is 2"),
        pytest.param("a = " + "[" * 5000, "too deep", id="deep"),
        pytest.param("#" * (2**20 + 1), "1 MiB", id="large"),
    ],
)
def test_a_bad_study_is_refused_by_name(sweep, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    said = sweep("bad.toml", status=2).err
    assert "bad.toml" in said
    assert message in said


def test_intervals_follow_students_table():
    published = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 9: 2.262, 30: 2.042, 1000: 1.962}
    assert {n: round(t_quantile(n), 3) for n in published} == published
    assert half_width([1, 2, 3, 4, 5]) == pytest.approx(2.776 * (2.5 / 5) ** 0.5, rel=1e-3)
    assert half_width([7]) is None


def test_noise_puts_no_design_on_the_front():
    # Throughput, as a cost, and channels.
    assert pareto_front([(-3886.0, 4), (-3886.4, 16), (-3895.0, 32)]) == {0, 2}
    # Small steps do not add up to one group.
    assert pareto_front([(1000 - 0.6 * step, step) for step in range(4)]) == {0, 2}


def test_the_front_is_that_of_the_definition():
    chance = random.Random(1)
    for _ in range(50):
        costs = [tuple(chance.randrange(5) for _ in range(3)) for _ in range(25)]
        beaten = {
            place
            for place, cost in enumerate(costs)
            for other in costs
            if other != cost and all(a <= b for a, b in zip(other, cost, strict=True))
        }
        assert pareto_front(costs) == set(range(25)) - beaten
