"""A small NVMe/TCP host, for the tests and the benchmark of a `ssdtlm serve` that they start."""

import re
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

IC_REQUEST, IC_RESPONSE, H2C_TERMINATION, C2H_TERMINATION, COMMAND, RESPONSE = range(6)
H2C_DATA, C2H_DATA, R2T = 6, 7, 9
HEADER_DIGEST, DATA_DIGEST, LAST_PDU = 1, 2, 4
FLUSH, WRITE, READ, WRITE_ZEROES, DEALLOCATE, FABRICS = 0x00, 0x01, 0x02, 0x08, 0x09, 0x7F
GET_LOG_PAGE, IDENTIFY, SET_FEATURES, KEEP_ALIVE = 0x02, 0x06, 0x09, 0x18
PROPERTY_SET, CONNECT, PROPERTY_GET = 0, 1, 4
CC, CSTS = 0x14, 0x1C
HEADER = struct.Struct("<BBBBI")
IN_CAPSULE = 8192


def crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return struct.pack("<I", crc ^ 0xFFFFFFFF)


def command(
    opcode: int, nsid: int, *dwords: int, length: int = 0, in_capsule: bool = False, tag: int = 0
) -> bytes:
    """A submission queue entry, with its dwords from 10 on."""
    sgl = struct.pack("<QI3xB", 0, length, 0x01 if in_capsule else 0x5A)
    rest = struct.pack(f"<{len(dwords)}I", *dwords).ljust(24, b"\0")
    return struct.pack("<BBHI16x", opcode, 0x40, tag, nsid) + sgl + rest


@dataclass(frozen=True)
class Answer:
    status: int
    result: int
    data: bytes


class Queue:
    """One connection."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.digests = 0

    def pdu(self, kind: int, fields: bytes, data: bytes = b"") -> bytes:
        flags = self.digests & (HEADER_DIGEST | (DATA_DIGEST if data else 0))
        begin = HEADER.size + len(fields) + (4 if flags & HEADER_DIGEST else 0)
        trailer = crc32c(data) if flags & DATA_DIGEST else b""
        size = begin + len(data) + len(trailer)
        last = LAST_PDU if kind == H2C_DATA else 0
        head = HEADER.pack(kind, flags | last, 8 + len(fields), begin if data else 0, size) + fields
        return head + (crc32c(head) if flags & HEADER_DIGEST else b"") + data + trailer

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.socket.recv(size - len(data))):
                raise ConnectionResetError
            data += more
        return data

    def receive(self) -> tuple[int, bytes, bytes]:
        """The next PDU's type, the rest of its header, and its data."""
        pdu = self.read(HEADER.size)
        kind, flags, header_size, begin, size = HEADER.unpack(pdu)
        pdu += self.read(size - HEADER.size)
        data = pdu[begin : size - (4 if flags & DATA_DIGEST else 0)] if begin else b""
        if kind in (RESPONSE, C2H_DATA, R2T):
            digest = pdu[header_size : header_size + 4]
            if self.digests & HEADER_DIGEST and digest != crc32c(pdu[:header_size]):
                raise ValueError("a wrong header digest")
            if self.digests & DATA_DIGEST and data and pdu[-4:] != crc32c(data):
                raise ValueError("a wrong data digest")
        return kind, pdu[HEADER.size : header_size], data

    def initialize(self, digests: int = 0, alignment: int = 0) -> "Queue":
        self.socket.sendall(self.pdu(IC_REQUEST, struct.pack("<HBB116x", 0, alignment, digests)))
        self.digests = self.receive()[1][3]
        return self

    def answer(self, sends: bytes = b"") -> Answer:
        """Wait for the one outstanding command, and give it the data that it asks for."""
        received = b""
        while True:
            kind, fields, data = self.receive()
            received += data
            if kind == RESPONSE:
                result, status = struct.unpack("<Q6xH", fields)
                return Answer(status >> 1 & 0x7FF, result, received)
            if kind == C2H_TERMINATION:
                raise ConnectionAbortedError(struct.unpack_from("<HI", fields))
            if kind == R2T:
                tag, transfer, offset, length = struct.unpack("<HHII4x", fields)
                fields = struct.pack("<HHII4x", tag, transfer, offset, length)
                self.socket.sendall(self.pdu(H2C_DATA, fields, sends[offset : offset + length]))

    def run(
        self, opcode: int, nsid: int, *dwords: int, sends: bytes = b"", wants: int = 0
    ) -> Answer:
        inside = sends if len(sends) <= IN_CAPSULE else b""
        entry = command(opcode, nsid, *dwords, length=len(sends) + wants, in_capsule=bool(inside))
        self.socket.sendall(self.pdu(COMMAND, entry, inside))
        return self.answer(sends)

    def connect(
        self, nqn: str, number: int = 0, controller: int = 0xFFFF, keep_alive_ms: int = 0
    ) -> Answer:
        data = struct.pack("<16xH238x256s256s256x", controller, nqn.encode(), b"nqn.test:host")
        return self.run(FABRICS, CONNECT, number << 16, 127, keep_alive_ms, sends=data)


class Host:
    """An enabled controller with one I/O queue."""

    def __init__(
        self, server: "Server", digests: int = 0, keep_alive_ms: int = 0, block: int = 512
    ) -> None:
        self.server = server
        self.block = block
        self.admin = Queue(server.port).initialize(digests)
        self.controller = self.admin.connect(server.nqn, keep_alive_ms=keep_alive_ms).result
        self.admin.run(FABRICS, PROPERTY_SET, 0, CC, 0x460061)  # All command sets, and EN.
        while not self.admin.run(FABRICS, PROPERTY_GET, 0, CSTS).result & 1:
            pass
        self.admin.run(SET_FEATURES, 0, 0x07, 0xFFFEFFFE)  # As many queues as there are.
        self.io = self.add_queue(1, digests)

    def add_queue(self, number: int, digests: int = 0, alignment: int = 0) -> Queue:
        queue = Queue(self.server.port).initialize(digests, alignment)
        if status := queue.connect(self.server.nqn, number, self.controller).status:
            raise ConnectionRefusedError(status)
        return queue

    def write(self, lba: int, data: bytes, fua: bool = False, nsid: int = 1) -> int:
        blocks = len(data) // self.block - 1
        return self.io.run(WRITE, nsid, lba, 0, blocks | fua << 30, sends=data).status

    def read(self, lba: int, size: int, nsid: int = 1) -> bytes:
        return self.io.run(READ, nsid, lba, 0, size // self.block - 1, wants=size).data


class Server:
    """`ssdtlm serve` on a free port of loopback."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.said = ""
        self.nqn, port = self.wait_for(r"serving (\S+) at 127\.0\.0\.1:(\d+)").groups()
        self.port = int(port)

    def wait_for(self, pattern: str) -> re.Match[str]:
        for line in self.process.stderr or ():
            self.said += line
            if match := re.search(pattern, line):
                return match
        raise OSError(f"the server has ended:\n{self.said}")

    def stop(self) -> int:
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def wait(self) -> int:
        self.said += "".join(self.process.stderr or ())
        return self.process.wait()


@contextmanager
def serving(ssdtlm: Path, *options: str | Path) -> Iterator[Server]:
    words = [ssdtlm, "serve", "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Server(process)
        finally:
            process.kill()
