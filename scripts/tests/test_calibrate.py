"""`ssdtlm calibrate`, on a small simulated drive whose settings it is not told."""

import json
import shutil
from dataclasses import replace

import pytest

from measuring import run_with
from ssdtlm.__main__ import main
from ssdtlm.calibrate.calibration_file import read_datasheet
from ssdtlm.calibrate.closed_forms import HAS_SLC, valid_share
from ssdtlm.calibrate.loads import Load
from ssdtlm.calibrate.measurements import Figure, Measurement
from ssdtlm.report.folders import report_of
from ssdtlm.results import field
from ssdtlm.sweep.simulator import Simulator

# With the shape given, the search is short.
KNOWN = {
    "geometry.channels": 2,
    "geometry.chips_per_channel": 1,
    "geometry.dies_per_chip": 1,
    "geometry.planes_per_die": 2,
    "geometry.pages_per_block": 96,
    "nand.planes_per_group": 1,
    "ftl.parity_stripe": "off",
    "slc.cache": "off",
    "pcie.generation": 4,
    "controller.cores": 4,
    "bus.rate": "800MT/s",
    "flash.cache_program": "true",
    "buffer.size": "1536KiB",
}
HIDDEN = (
    " ".join(f"{key}={value}" for key, value in KNOWN.items())
    + " ftl.capacity=2GiB geometry.blocks_per_plane=460 nand.t_read=83us nand.t_program=910us "
)
IOPS, WAF = "throughput.iops", "write_amplification"
LOADS = {
    "lone <b>reads</b>": ("fit", "full", "randread", 1, [IOPS]),
    "fresh writes": ("fit", "full", "randwrite", 32, [IOPS]),
    "steady writes": ("fit", "steady", "randwrite", 32, [WAF]),
    "four reads": ("check", "full", "randread", 4, [IOPS]),
    "steady rate": ("check", "steady", "randwrite", 16, [IOPS]),
}


def load_of(mode, pattern, depth):
    return {"precondition.mode": mode, "workload.pattern": pattern, "workload.queue_depth": depth}


def sheet_with(*measurements, **keys):
    return {"capacity": "2GiB", "known": KNOWN, "measurements": measurements, **keys}


def reads(name, iops, depth=1):
    return {"name": name, "load": load_of("full", "randread", depth), "measured": {IOPS: iops}}


@pytest.fixture(scope="module")
def sheet(executable):
    measurements = []
    for name, (use, *words, fields) in LOADS.items():
        load = load_of(*words)
        given = " ".join(f"{key}={value}" for key, value in load.items())
        results = run_with(
            executable, f"{HIDDEN} {given} warmup.requests=5000 workload.requests=30000"
        )
        measured = {key: field(results, key) for key in fields} | {"latency_us.all.p99": None}
        measurements.append({"name": name, "use": use, "load": load, "measured": measured})
    return sheet_with(*measurements)


@pytest.fixture
def calibrate(executable, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSDTLM_EXECUTABLE", str(executable))

    def run(content, *words, status=0):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "drive.json").write_text(text)
        returned = main(["calibrate", "drive.json", "--out", "out", *words])
        said = capfd.readouterr()
        assert returned == status, said.err
        return said.err

    return run


@pytest.fixture(scope="module")
def folder(command, sheet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    (folder / "drive.json").write_text(json.dumps(sheet))
    process = command("calibrate", "drive.json", "--out", "out", cwd=folder)
    assert process.returncode == 0, process.stderr
    assert "Round 1" in process.stderr
    return folder / "out"


def stored(folder):
    return json.loads((folder / "calibration.json").read_text())


def test_the_hidden_drive_is_recovered_and_predicts_other_loads(folder, executable):
    for measurement in stored(folder)["measurements"]:
        use, *_, (key,) = LOADS[measurement["name"]]
        figure, tail = (measurement["figures"][name] for name in (key, "latency_us.all.p99"))
        assert figure["fitted"] == (use == "fit")
        assert figure["predicted"] == pytest.approx(figure["measured"], rel=0.03)
        assert (tail["measured"], tail["fitted"]) == (None, False)
        assert tail["predicted"] > 0
    config = run_with(executable, f"{folder}/settings.json workload.requests=1")["config"]
    assert config["geometry"]["blocks_per_plane"] == pytest.approx(460, rel=0.01)
    assert float(config["nand"]["t_program"][:-2]) == pytest.approx(910, rel=0.02)


def test_a_hidden_drive_with_zones_is_recovered(executable, calibrate, tmp_path):
    known = KNOWN | {"zns.namespaces": 1, "zns.zone_capacity": "6MiB", "power.hold_up": "enough"}
    known |= {"controller.frequency": "1GHz", "host.link_latency": "500ns", "controller.cores": 1}
    hidden = " ".join(f"{key}={value}" for key, value in known.items())
    hidden += " nand.t_program=400us cycles.zone_write=26000 cycles.zone_append=9000 "
    hidden += "geometry.blocks_per_plane=460 workload.pattern=write workload.queue_depth=1 "

    def writes(appends):
        load = load_of("steady", "write", 1) | {"workload.zone_append": appends}
        results = run_with(
            executable, f"{hidden} workload.requests=1000 workload.zone_append={appends}"
        )
        return {"name": appends, "load": load, "measured": {IOPS: field(results, IOPS)}}

    def command(action, mib, time, use="fit"):
        zone = {"written": f"{mib}MiB", "actions": [action]}
        measured = {f"latency_us.{action}.mean": time}
        return {"name": action, "use": use, "zone": zone, "measured": measured}

    # A reset takes 1 ms, and 0.1 µs for each 4 KiB. A finish programs 64 KiB in 400 µs.
    resets = [command("reset", 1, 1025.6), command("reset", 6, 1153.6)]
    finishes = [command("finish", 3, 48 * 400), command("finish", 1, 80 * 400, "check")]
    measurements = (writes("false"), writes("true"), *resets, *finishes)
    known["cycles.zone_write"] = 26_000
    calibrate(sheet_with(*measurements, known=known, capacity="1GiB"))
    found = stored(tmp_path / "out")
    # It is the difference of 40 and 31 µs, which each have a tolerance of 1%.
    assert found["settings"]["cycles.zone_append"] == pytest.approx(9000, abs=710)
    assert found["settings"]["cycles.zone_reset"] == pytest.approx(1e6, rel=0.05)
    assert found["settings"]["cycles.zone_reset_unit"] == pytest.approx(100, rel=0.25)
    (predicted,) = found["measurements"][-1]["figures"].values()
    assert abs(predicted["error"]) < 0.05


def test_write_amplification_alone_is_aged_on_a_slice_with_the_same_spare(executable, tmp_path):
    measurement = Measurement(
        "",
        load_of("workload", "randwrite", 8) | {"workload.distribution": "zipf"},
        (Figure(WAF, 1, True, 0.01),),
    )
    load = Load(measurement, Simulator(executable=executable), 1 << 39)
    drive = {"ftl.capacity": "512GiB", "ftl.parity_stripe": 16, "slc.cache": "off"}
    drive |= {"geometry.channels": 8, "geometry.chips_per_channel": 8, "geometry.dies_per_chip": 1}
    settings = load.point(drive | {"buffer.size": "8MiB"}, 1, tmp_path).settings
    assert (settings["geometry.channels"], settings["geometry.chips_per_channel"]) == (16, 1)
    assert (settings["ftl.capacity"], settings["buffer.size"]) == (f"{128 << 30}B", f"{2 << 20}B")
    assert "workload.request_size" not in settings

    large = replace(measurement, load={**measurement.load, "workload.request_size": "128KiB"})
    point = Load(large, Simulator(executable=executable), 1 << 39).point(drive, 1, tmp_path)
    assert point.settings["workload.request_size"] == "16KiB"  # A page.


def test_it_tells_decided_from_bounded_and_assumed(folder):
    statuses = {each["key"]: each["status"] for each in stored(folder)["findings"]}
    assert statuses["nand.t_program"] == statuses["ftl.spare_factor"] == "decided"
    assert statuses["nand.t_read"] == "bounded"  # A lone read may spend its time elsewhere.
    assert statuses["nand.t_suspend"] == statuses["nand.t_erase"] == "assumed"
    assert statuses["bus.rate"] == "known"


def test_it_goes_on_from_stored_runs_and_never_fits_a_check(folder, sheet, calibrate, tmp_path):
    out = tmp_path / "out"
    shutil.copytree(folder / "points", out / "points")
    points = {path: path.stat().st_mtime_ns for path in out.glob("points/*/results.json")}
    wrong = json.loads(json.dumps(sheet))
    wrong["measurements"][-1]["measured"][IOPS] *= 2
    calibrate(wrong)
    assert (out / "settings.json").read_text() == (folder / "settings.json").read_text()
    assert {path: path.stat().st_mtime_ns for path in out.glob("points/*/results.json")} == points
    assert stored(out)["measurements"][-1]["figures"][IOPS]["error"] == pytest.approx(
        -0.5, abs=0.02
    )

    with (out / "settings.json").open("a") as file:
        file.write("// Mine now.\n")
    assert "would replace 'out/settings.json'" in calibrate(wrong, status=2)


def test_the_report_tells_fitted_from_predicted(folder, open_page):
    assert report_of([folder]).html() == (folder / "report.html").read_text()
    page = open_page(folder / "report.html")
    chart = page.charts["throughput-iops"]
    assert len(chart.trace("Measured")["x"]) == 4
    assert chart.trace("Predicted")["y"] == ["four reads", "steady rate"]
    assert chart.trace("Fitted")["marker"]["symbol"] != chart.trace("Predicted")["marker"]["symbol"]
    assert "lone <b>reads</b>" in chart.texts
    assert "lone <b>reads</b>" in page.text


def test_figures_that_clash_are_named_and_the_others_are_not(calibrate, tmp_path):
    # With two in flight, no drive does more than twice what it does with one.
    writes = {"name": "writes", "load": load_of("full", "write", 8), "measured": {IOPS: 30_000}}
    two = reads("two", 30_000, 2)
    two["measured"]["latency_us.read.p99"] = 140  # A tail does not excuse the rate beside it.
    said = calibrate(sheet_with(reads("one", 9000), two, writes), status=2)
    message = said.splitlines()[-1]
    assert "no plausible drive" in message
    assert "9,000 of 'one'" in message
    assert "30,000 of 'two'" in message
    assert "'writes'" not in message
    assert not (tmp_path / "out/settings.json").exists()


def test_sustained_writes_go_past_the_slc_cache(executable, tmp_path):
    def cache_under(mode):
        measurement = Measurement("", load_of(mode, "write", 8), (Figure(IOPS, 1, True, 0.01),))
        load = Load(measurement, Simulator(executable=executable), 1 << 39)
        drive = {"slc.cache": "on", "slc.fixed": 0.01, "buffer.size": "8MiB"}
        return load.point(drive, 1, tmp_path).settings["slc.cache"], load.numbers.get(HAS_SLC)

    assert cache_under("full") == ("on", None)
    assert cache_under("steady") == ("off", False)


GOOD = reads("a", 12_000)
RESET = {"name": "a", "zone": {"actions": ["reset"]}, "measured": {IOPS: 1}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"capacity": }', "drive.json: it is not JSON: line 2"),
        ('{"cell": "tlc", "cell": "qlc"}', "Duplicate key"),
        ([], "must be an object"),
        (sheet_with(GOOD, format_version=2), "format_version is 2"),
        (sheet_with(GOOD, capacity="960"), "capacity: '960' is not a size"),
        ({"measurements": [GOOD]}, "--capacity"),
        (sheet_with(GOOD, cell="plc"), "'plc' is no value of 'cell'"),
        (sheet_with(GOOD, knwon={}), "did you mean 'known'"),
        (sheet_with(GOOD, known={"pcie.lane": 4}), "pcie.lanes"),
        (sheet_with(GOOD, known={"workload.pattern": "read"}), "belongs into a measurement"),
        (sheet_with(GOOD, known={"ftl.spare_factor": 0.001}), "no drive has both"),
        (sheet_with(GOOD | {"use": "check"}), "no figure to fit"),
        (sheet_with(reads("a", "530k")), "measurement 'a': 'throughput.iops' must be a number"),
        (sheet_with(reads("a", 0)), "above zero"),
        (sheet_with(GOOD | {"measured": {"throughput.iop": 1}}), "did you mean 'throughput.iops'"),
        (sheet_with(GOOD | {"measured": {WAF: 2}}), "that load has no such figure"),
        (sheet_with(GOOD | {"load": {"workload.queue_depth": 0}}), "measurement 'a': "),
        (sheet_with(RESET), "needs zns.namespaces"),
        (sheet_with(RESET | {"zone": {"actions": ["rest"]}}), "did you mean 'reset'"),
        (sheet_with(RESET | {"zone": {"actions": ["reset"], "written": "5KiB"}}), "no multiple"),
        (sheet_with(RESET, known={"zns.namespaces": 1}), "no figure of its zone commands"),
        (sheet_with({"fio": "none.json"}), "none.json: cannot read"),
        (sheet_with(*[GOOD] * 101), "more than 100"),
    ],
)
def test_bad_input_is_named(calibrate, content, message):
    assert message in calibrate(content, status=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_may_be_saved_and_typed_in_other_ways(tmp_path, encoding):
    path = tmp_path / "drive.json"
    path.write_text(json.dumps(sheet_with(GOOD, known={})))
    clean = read_datasheet(str(path))
    path.write_text(
        '// Mine\r\n{"capacity": "2 GiB", "cell": "TLC", "measurements": [{"name": "a", "load": '
        '{"precondition": {"mode": "full"}, "workload": {"pattern": "randread", "queue_depth": 1}},'
        '"measured": {"throughput": {"iops": 1.2e4}},},]}',
        encoding=encoding,
    )
    assert read_datasheet(str(path)) == clean


@pytest.mark.parametrize(
    ("random_map", "policy", "within"), [("false", "fifo", 0.03), ("true", "greedy", 0.15)]
)
def test_the_valid_share_is_that_of_simulated_victims(executable, random_map, policy, within):
    units = 200 * 64 * 4 // 5
    results = run_with(
        executable,
        "tiny ideal geometry.blocks_per_plane=200 ftl.spare_factor=0.2 precondition.mode=full "
        f"workload.pattern=randwrite workload.random_map={random_map} gc.policy={policy} "
        f"warmup.requests={2 * units} workload.requests={4 * units}",
    )
    valid = valid_share(197 / 160, random_map=random_map == "true")
    assert 1 / (1 - valid) == pytest.approx(field(results, WAF), rel=within)


@pytest.mark.parametrize(
    ("words", "measured", "within"),
    [
        ("micron-7450-pro precondition.mode=steady workload.pattern=randwrite", 94_206, 0.08),
        ("samsung-980-pro spdk precondition.mode=full workload.queue_depth=16", 233_552, 0.05),
    ],
)
def test_the_presets_still_predict_their_drives(executable, words, measured, within):
    length = (
        "workload.queue_depth=512 geometry.shrink=16 warmup.requests=20000 workload.requests=80000"
    )
    preset, _, load = words.partition(" ")
    results = run_with(executable, f"{preset} {length} {load}")
    assert field(results, IOPS) == pytest.approx(measured, rel=within)
