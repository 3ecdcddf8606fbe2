"""`ssdtlm serve`, through a host of our own. Each test talks only to a server that it started."""

import csv
import json
import random
import resource
import signal
import socket
import struct
import subprocess
import time

import pytest

import nvme_tcp_host as nvme
from nvme_tcp_host import HEADER, Host, Queue

DATA = random.Random(1).randbytes(1 << 18)
CUTS = "power.expect_cuts=true buffer.size=256KiB controller.idle_time=3600s"
ZONED = (
    "geometry.channels=2 geometry.blocks_per_plane=32 ftl.superblock_dies=2 "
    "nvme.namespaces=2 zns.namespaces=1 nvme.lba_size=512B"
)
QUICK_FLASH = "nand.t_program=5us nand.t_erase=10us nand.t_read=1us"


def words_of(settings):
    return ["-c", "tiny", *(f"--set={word}" for word in settings.split())]


@pytest.fixture
def serve(executable, tmp_path):
    return lambda settings="", *options: nvme.serving(
        executable, *words_of(settings), "--out", tmp_path / "out", *options
    )


@pytest.fixture
def results(tmp_path):
    return lambda folder="out": json.loads((tmp_path / folder / "results.json").read_text())


def ssdtlm(executable, *words):
    return subprocess.run(
        [executable, *words], capture_output=True, text=True, timeout=60, check=False
    )


def await_end(queue):
    with pytest.raises(ConnectionError):
        while True:
            queue.read(1 << 16)


def test_the_client_has_the_check_value_of_crc32c():
    assert nvme.crc32c(b"123456789") == struct.pack("<I", 0xE3069283)


@pytest.mark.parametrize("scheme", ["page", "dftl", "across"])
def test_bytes_survive_gc_and_a_snapshot(serve, results, executable, tmp_path, scheme):
    settings = f"ftl.scheme={scheme} precondition.mode=steady check.protocol=true {QUICK_FLASH}"
    draw, disk, saved = random.Random(2), bytearray(1 << 20), tmp_path / "disk"

    def churn(host):
        for _ in range(150):
            lba, size = draw.randrange(2000), 512 * draw.randint(1, 40)
            kind, data = draw.random(), bytes(size)
            if kind < 0.1:
                extent = struct.pack("<IIQ", 0, size // 512, lba)
                assert host.io.run(nvme.DEALLOCATE, 1, 0, 4, sends=extent).status == 0
            elif kind < 0.2:
                assert host.io.run(nvme.WRITE_ZEROES, 1, lba, 0, size // 512 - 1).status == 0
            else:
                data = draw.randbytes(size)
                assert host.write(lba, data) == 0
            disk[512 * lba : 512 * lba + size] = data
        assert b"".join(host.read(lba, 1 << 18) for lba in range(0, 2048, 512)) == disk

    with serve(settings, "--save", saved) as server:
        assert "will be saved" in server.said
        churn(Host(server))
        assert server.stop() == 0
    assert results()["flash"]["programs"]["gc"] > 0
    assert results()["check"]["sectors_checked"] == 2048
    with serve(settings, "--snapshot", saved, "--save", saved, "--overwrite") as server:
        churn(Host(server))
        assert server.stop() == 0
    load = ("workload.pattern=read", "workload.requests=256", "workload.request_size=4KiB")
    run = ssdtlm(executable, "run", "--snapshot", saved, *(f"--set={word}" for word in load))
    assert "2,048 sectors checked, 0 wrong" in run.stdout, run.stderr


def test_a_drive_aged_by_a_snapshot_reads_as_zeros_and_is_checked(
    serve, results, executable, tmp_path
):
    aged = tmp_path / "aged"
    ssdtlm(executable, "snapshot", "save", aged, *words_of("precondition.mode=steady"))
    with serve("", "--snapshot", aged) as server:
        assert "will NOT be saved" in server.said
        host = Host(server)
        host.write(3, DATA[:1024])
        assert host.read(0, 4096) == bytes(1536) + DATA[:1024] + bytes(1536)
        assert server.stop() == 0
    assert results()["requests"]["unmapped_reads"] == 0
    assert results()["check"]["sectors_checked"] == 8


def test_completions_wait_and_the_trace_replays(serve, results, executable, command, tmp_path):
    out, waveform = tmp_path / "out", tmp_path / "bus.vcd"
    settings = "precondition.mode=full nand.t_read=20ms host.queue_depth=2"
    with serve(settings, "--requests-csv", "--vcd", waveform) as server:
        host = Host(server)
        host.write(16, DATA[:8192], fua=True)
        start = time.monotonic()
        reads = [nvme.command(nvme.READ, 1, 8 * n, 0, 7, length=4096, tag=n) for n in range(5)]
        host.io.socket.sendall(b"".join(host.io.pdu(nvme.COMMAND, each) for each in reads))
        assert [host.io.answer().status for _ in reads] == [0] * 5
        assert time.monotonic() - start > 5 * 0.020  # One die.
        assert server.stop() == 0
    pacing = results()["simulator"]["pacing"]
    assert pacing["late_us"]["max"] < pacing["wall_time_us"]  # An early one would wrap around.
    assert "$enddefinitions" in waveform.read_text()
    assert command("report", out).returncode == 0
    trace = ("--trace", out / "served-trace.csv", "--requests-csv")
    assert ssdtlm(executable, "run", "-c", out, *trace, "--out", tmp_path / "again").returncode == 0
    served, replayed = (
        [
            (row["op"], row["offset"], row["size"], row["latency_ns"])
            for row in csv.DictReader((folder / "requests.csv").read_text().splitlines())
        ]
        for folder in (out, tmp_path / "again")
    )
    assert len(served) == 6
    assert served == replayed


def test_time_that_the_model_loses_is_reported(serve, results):
    with serve() as server:
        Host(server).read(0, 512)
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        server.process.send_signal(signal.SIGCONT)
        assert server.stop() == 0
    assert results()["simulator"]["pacing"]["lost_time_us"] > 100_000
    assert any("fallen behind" in warning for warning in results()["warnings"])


def test_nothing_is_lost_when_nobody_reads_the_messages(serve, results, tmp_path):
    with serve("", "--save", tmp_path / "disk") as server:
        host = Host(server)
        server.process.stderr.close()
        bad = Queue(server.port)
        bad.socket.sendall(HEADER.pack(0x42, 0, 72, 0, 72))
        await_end(bad)
        assert host.write(0, DATA[:512]) == 0
        server.process.send_signal(signal.SIGINT)
        server.process.wait()
    assert results()["requests"]["completed"] == 1
    assert (tmp_path / "disk").exists()


def test_one_ctrl_c_is_enough_while_the_drive_is_aged(executable):
    settings = "geometry.channels=4 geometry.blocks_per_plane=8192 precondition.mode=steady"
    words = [executable, "serve", "--listen=127.0.0.1:0", *words_of(settings)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            assert b"contents" in process.stderr.readline()
            time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            process.wait(timeout=60)
        finally:
            process.kill()


def test_repeated_signals_lose_nothing(serve, results, tmp_path):
    with serve("", "--save", tmp_path / "disk") as server:
        assert Host(server).write(0, DATA[:512]) == 0
        while server.process.poll() is None:
            for each in (signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1):
                server.process.send_signal(each)
            time.sleep(0.001)
    assert results()["requests"]["completed"] == 1
    assert (tmp_path / "disk").exists()


@pytest.mark.parametrize("flushes", [8_000, 14_000], ids=["at the end", "while serving"])
def test_a_trace_that_fills_the_disk_costs_nothing_else(serve, results, tmp_path, flushes):
    earlier = tmp_path / "out" / "served-trace.csv"
    earlier.parent.mkdir()
    earlier.write_text("time_ns,device,op,offset,size,fua\n")
    with serve("", "--save", tmp_path / "disk") as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (120_000, 120_000))
        host = Host(server)
        batch = b"".join(
            host.io.pdu(nvme.COMMAND, nvme.command(nvme.FLUSH, 1, tag=tag)) for tag in range(100)
        )
        for _ in range(flushes // 100):
            host.io.socket.sendall(batch)
            host.io.read(24 * 100)
        assert server.stop() == 1
    assert "going on without the trace" in server.said
    assert results()["requests"]["completed"] == flushes
    assert ((tmp_path / "disk").exists(), earlier.exists()) == (True, False)


def test_a_drive_that_cannot_be_saved_keeps_the_earlier_file(serve, results, tmp_path):
    saved = tmp_path / "disk"
    saved.write_text("earlier")
    with serve("", "--save", saved, "--overwrite") as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (120_000, 120_000))
        assert Host(server).write(0, DATA) == 0
        assert server.stop() == 1
    assert "did NOT save" in server.said
    assert (saved.read_text(), results()["requests"]["completed"]) == ("earlier", 1)


def test_a_power_cut_keeps_what_is_durable_and_loses_the_buffer(serve, results):
    with serve(f"{CUTS} {QUICK_FLASH}") as server:
        host = Host(server)
        host.write(0, DATA[:8192])
        host.io.run(nvme.FLUSH, 1)
        host.write(64, DATA[:4096], fua=True)
        host.write(0, DATA[-512:])
        server.process.send_signal(signal.SIGUSR1)
        server.wait_for("recovered from a power cut")
        assert (host.read(0, 8192), host.read(64, 4096)) == (DATA[:8192], DATA[:4096])
        assert server.stop() == 0
    assert (results()["power"]["cuts"], results()["power"]["sectors_checked"]) == (1, 24)


def test_a_flush_that_lied_ends_with_status_3(serve, results, tmp_path):
    lying = f"{CUTS} power.free_flush=on power.hold_up=1us"
    with serve(f"{lying} {QUICK_FLASH}", "--save", tmp_path / "disk") as server:
        host = Host(server)
        host.write(8, DATA[:512])
        host.io.run(nvme.FLUSH, 1)
        server.process.send_signal(signal.SIGUSR1)
        assert server.wait() == 3
    assert "lost in a power cut: sector 8 must hold bytes with" in server.said
    assert results()["partial"]
    assert not (tmp_path / "disk").exists()


def test_zones_keep_their_bytes_over_a_cut_and_a_snapshot(serve, tmp_path):
    settings, saved, append = f"{ZONED} {CUTS} {QUICK_FLASH}", tmp_path / "disk", 0x7D
    with serve(settings, "--save", saved) as server:
        host = Host(server)
        assert host.write(0, DATA[:4096], nsid=2) == 0
        assert host.write(0, DATA[:4096], nsid=2) == 0x1BC  # Zone Invalid Write
        assert host.io.run(append, 2, 0, 0, 15, sends=DATA[4096:12288]).result == 8
        host.io.run(nvme.FLUSH, 2)
        server.process.send_signal(signal.SIGUSR1)
        server.wait_for("recovered")
        assert server.stop() == 0
    with serve(settings, "--snapshot", saved) as server:
        assert Host(server).read(0, 16384, nsid=2) == DATA[:12288] + bytes(4096)
        assert server.stop() == 0


def test_a_write_pointer_within_a_block_is_refused(serve, executable, tmp_path):
    with serve(ZONED, "--save", tmp_path / "disk") as server:
        assert Host(server).write(0, DATA[:512], nsid=2) == 0
        assert server.stop() == 0
    words = ("--snapshot", tmp_path / "disk", "--set=nvme.lba_size=4KiB", "--listen=127.0.0.1:0")
    run = ssdtlm(executable, "serve", *words)
    assert (run.returncode, "zone 0 holds 512 bytes" in run.stderr) == (2, True), run.stderr


def test_digests_and_alignment(serve):
    with serve() as server:
        host = Host(server, digests=3)
        assert host.io.digests == 3
        assert host.write(0, DATA[:8704]) == 0
        entry = nvme.command(nvme.WRITE, 1, 0, 0, 0, length=512, in_capsule=True)
        pdu = host.io.pdu(nvme.COMMAND, entry, bytes(512))
        host.io.socket.sendall(pdu[:-1] + bytes([pdu[-1] ^ 1]))
        assert host.io.answer().status == 0x22  # Transient Transport Error
        aligned = host.add_queue(2, digests=3, alignment=15)
        aligned.socket.sendall(aligned.pdu(nvme.COMMAND, nvme.command(nvme.READ, 1, length=512)))
        assert aligned.read(64 + 512)[64:] == DATA[:512]
        host.io.socket.sendall(pdu[:20] + b"x" + pdu[21:])
        with pytest.raises(ConnectionAbortedError, match=r"\(3, 0\)"):
            host.io.answer()


def test_a_bad_peer_ends_its_own_connection_alone(serve, results):
    def data_pdu(queue, tag, transfer, offset, length):
        fields = struct.pack("<HHII4x", tag, transfer, offset, length)
        return queue.pdu(nvme.H2C_DATA, fields, bytes(1024))

    def write(queue):
        return queue.pdu(nvme.COMMAND, nvme.command(nvme.WRITE, 1, 0, 0, 1, length=1024))

    # Each with the Fatal Error Status and Information that the specification gives it.
    cases = [
        (lambda q: HEADER.pack(0x42, 0, 72, 0, 72), (1, 0)),
        (lambda q: HEADER.pack(nvme.COMMAND, 1, 72, 0, 72), (1, 1)),
        (lambda q: HEADER.pack(nvme.COMMAND, 0, 8, 0, 72), (1, 2)),
        (lambda q: HEADER.pack(nvme.COMMAND, 0, 72, 8, 584), (1, 3)),
        (lambda q: HEADER.pack(nvme.COMMAND, 0, 72, 0, 4), (1, 4)),
        (lambda q: HEADER.pack(nvme.COMMAND, 0, 72, 72, 72 + 16385), (5, 0)),
        (lambda q: HEADER.pack(nvme.H2C_DATA, 0, 24, 24, 0xFFFFFFFF), (5, 0)),
        (lambda q: q.pdu(nvme.IC_REQUEST, bytes(120)), (2, 0)),
        (lambda q: data_pdu(q, 0, 0, 0, 1024), (1, 10)),
        (lambda q: write(q) + data_pdu(q, 9, 0, 0, 1024), (1, 8)),
        (lambda q: write(q) + data_pdu(q, 0, 0, 0, 512), (1, 16)),
        (lambda q: write(q) + data_pdu(q, 0, 0, 512, 1024), (4, 0)),
        (lambda q: write(q) * 129, (2, 0)),
    ]
    with serve() as server:
        host = Host(server)
        host.write(0, DATA[:4096])
        for number, (make, error) in enumerate(cases, 2):
            queue = host.add_queue(number)
            queue.socket.sendall(make(queue))
            while (pdu := queue.receive())[0] != nvme.C2H_TERMINATION:
                pass
            assert struct.unpack_from("<HI", pdu[1]) == error, number
            await_end(queue)
            assert host.read(0, 4096) == DATA[:4096]
        assert server.stop() == 0
    assert results()["platform"]["connections_ended"] == len(cases)


@pytest.mark.parametrize(
    "drive", [ZONED, "geometry.channels=2 ftl.superblock_dies=1 fdp.handles=2"]
)
def test_no_command_ends_the_server(serve, results, drive):
    draw = random.Random(3)
    edges = (0, 0, 0, 0, 1, 1, 2, 3, 4, 7, 8, 0x100, 0x10000, 0x200007, 0xFFFF, 0xFFFFFFFF)
    io = (0, 1, 1, 2, 2, 8, 9, 0x12, 0x1D, 0x79, 0x7A, 0x7D, 0x7F, 0x55)
    admin = (0, 1, 2, 2, 4, 6, 6, 8, 9, 0x0A, 0x18, 0x19, 0x1A, 0x7F, 0x80)
    with serve(f"{drive} {QUICK_FLASH}") as server:
        host = Host(server)
        for _ in range(1500):
            queue, opcodes = (host.io, io) if draw.random() < 0.8 else (host.admin, admin)
            opcode, dwords = draw.choice(opcodes), [draw.choice(edges) for _ in range(6)]
            dwords[1] *= draw.random() < 0.3
            sends = struct.pack("<1024I", *draw.choices((0,) * 9 + edges, k=1024)) * (opcode & 1)
            nsid = draw.choice((0, 1, 1, 2, 2, 3, 0xFFFFFFFF))
            queue.run(opcode, nsid, *dwords, sends=sends, wants=4096 - len(sends))
        assert server.stop() == 0, server.said
    assert results()["requests"]["completed"] > 50


def test_stalled_peers_are_ended_and_idle_ones_are_not(serve):
    with serve("", "--peer-timeout", "500ms") as server:
        host = Host(server)
        host.write(0, DATA[:4096])
        silent, half, owing, deaf = Queue(server.port), *(host.add_queue(n) for n in (2, 3, 4))
        half.socket.sendall(HEADER.pack(nvme.COMMAND, 0, 72, 0, 72))
        owing.socket.sendall(owing.pdu(nvme.COMMAND, nvme.command(nvme.WRITE, 1, length=512)))
        read = deaf.pdu(nvme.COMMAND, nvme.command(nvme.READ, 1, 8, 0, 511, length=1 << 18))
        deaf.socket.sendall(read * 64)
        forgetful = Host(server, keep_alive_ms=1)
        for _ in range(5):
            server.wait_for("ended the connection")
        for queue in (silent, half, owing, deaf, forgetful.admin, forgetful.io):
            await_end(queue)
        for why in ("not connected", "not sent what it began", "not read anything", "keep-alive"):
            assert why in server.said
        assert host.read(0, 4096) == DATA[:4096]


def test_a_dropped_connection_loses_no_completed_write(serve):
    with serve("buffer.size=256KiB nand.t_program=20ms") as server:
        first = Host(server)
        assert first.write(0, DATA[:8192]) == 0
        entry = nvme.command(nvme.WRITE, 1, 64, 0, 7 | 1 << 30, length=4096, in_capsule=True)
        pdu = first.io.pdu(nvme.COMMAND, entry, DATA[:4096])
        first.io.socket.sendall(pdu + pdu[:100])
        for queue in (first.io, first.admin):
            queue.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            queue.socket.close()
        assert Host(server).read(0, 8192) == DATA[:8192]
        assert server.stop() == 0


def test_limits_and_refusals(serve):
    with serve() as server:
        host = Host(server)
        spare = Queue(server.port).initialize()
        assert spare.run(nvme.KEEP_ALIVE, 0).status == 0x0C  # Command Sequence Error
        assert spare.connect("nqn.other") == nvme.Answer(0x182, 1 << 16 | 256, b"")
        assert spare.connect(server.nqn, 2, host.controller + 1).result == 1 << 16 | 16
        assert spare.connect(server.nqn, 17, host.controller).result == 42
        assert spare.connect(server.nqn, 1, host.controller).status == 0x0C
        assert host.io.run(nvme.READ, 1, 0, 0, 512, wants=513 * 512).status == 0x02
        assert host.io.run(nvme.READ, 1, 0, 0, 1, wants=512).status == 0x0F  # The SGL's length

        assert spare.connect("nqn.2014-08.org.nvmexpress.discovery").status == 0
        entry = spare.run(nvme.GET_LOG_PAGE, 0, 0x70 | 255 << 16, 0, 1024, wants=1024).data
        assert (int(entry[32:64]), entry[256:512].rstrip(b"\0")) == (
            server.port,
            server.nqn.encode(),
        )

        others = [Queue(server.port).initialize() for _ in range(61)]
        await_end(Queue(server.port))
        server.wait_for("there are 64 already")
        assert len(host.read(0, 512)) == 512
        others.clear()
        host.admin.run(nvme.FABRICS, nvme.PROPERTY_SET, 0, nvme.CC, 0)  # A reset.
        await_end(host.io)
        server.process.send_signal(signal.SIGUSR1)
        server.wait_for("cannot cut the power without")
        assert server.stop() == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--listen 0.0.0.0:0", "--allow-unauthenticated-remote"),
        ("--listen [::]:0", "--allow-unauthenticated-remote"),
        ("--listen 127.0.0.1", "no ADDRESS:PORT"),
        ("--listen 127.0.0.1:65536", "no ADDRESS:PORT"),
        ("--listen 127.0.0.1:0 --peer-timeout 3", "--peer-timeout"),
        ("--listen 127.0.0.1:0 --save mine", "--overwrite replaces it"),
        ("--listen 127.0.0.1:0 --out .", "served-trace.csv"),
    ],
)
def test_bad_options_are_refused(executable, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    for name in ("mine", "served-trace.csv"):
        (tmp_path / name).write_text("mine")
    run = ssdtlm(executable, "serve", "-c", "tiny", *words.split())
    assert (run.returncode, message in run.stderr) == (2, True), run.stderr
    assert {file.read_text() for file in tmp_path.iterdir()} == {"mine"}
