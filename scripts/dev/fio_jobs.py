"""Draws fio jobs for `compare-fio`, from what fio does without a drive as it would with one."""

from collections.abc import Mapping
from random import Random

KIB = 1024
PATTERNS = ("read", "write", "trim", "rw", "trimwrite")
RANGES = ("4k-16k", "16k-2k", "1k:7k", "3k-10k", "4k-8k,2k-16k")
SPLITS = ("4k/60:16k/20", "2k/:4k/:8k/50", "4k/50:6k/50", "4k/90:8k/10,16k/30:2k/70")
DISTRIBUTIONS = (
    "zipf:0.8",
    "zipf:1.3:0.25",
    "pareto:0.2",
    "pareto:0.7:0.5",
    "normal",
    "normal:30:0.3",
    "zoned:60/10:25/20:15/70",
    "zoned:90/5:10/",
    "zoned_abs:70/64k:30/128k",
    "zoned:80/20:20/80,30/50:70/50",  # fio 3.33 cannot read it.
)

Options = dict[str, str | int]


class Drawing:
    """Only a `recent` fio gets the cases in which it has changed since 3.33."""

    def __init__(self, seed: int, *, recent: bool) -> None:
        self._random, self._recent = Random(seed), recent
        self._pattern = self._any(*PATTERNS)
        self._is_random = self._sometimes(0.5)
        self._size = self._random.randrange(64, 256) * 4 * KIB
        self.options: Options = {
            "rw": "rand" * self._is_random + str(self._pattern),
            "size": self._spelled(self._size),
            "iodepth": self._any(1, 1, 4, 16),
        }

    def sizes(self) -> None:
        one, other = (self._spelled(self._random.choice((1, 2, 4, 4, 12, 16)) * KIB) for _ in "ab")
        kinds: list[Options] = [
            *[{"bs": one}, {"blocksize": one}] * 2,
            *[{"bs": self._any(f"{one},{other}", f",{one}", f"4k,4k,{one}")}] * 2,
            *[{"bsrange": self._any(*RANGES)}, {"bssplit": self._any(*SPLITS)}] * 2,
        ]
        if "trim" not in str(self._pattern):
            kinds += [{"bs": 2300}, {"bsrange": "1k-9k", "bs_unaligned": 1}]
        self.options |= self._random.choice(kinds)
        if self._pattern == "rw":
            self.options[str(self._any("rwmixread", "rwmixwrite"))] = self._any(0, 10, 50, 70)

    def addresses(self) -> None:
        rw = self.options["rw"]
        if not self._is_random:
            if self._pattern != "trimwrite" and self._sometimes(0.25):
                self.options["rw"] = f"{rw}:{self._any('4k', '20k', '-32k')}"
            return
        distribution = self._any(*DISTRIBUTIONS[: None if self._recent else -1])
        kinds: list[Options] = [
            *[{}, {"random_distribution": distribution}] * 3,
            {"norandommap": 1},
            {"blockalign": self._any("512", "16k", "4k,8k")},
            {"percentage_random": self._any("0", "30", "80,20")},
            {"rw": f"{rw}:{self._any(2, 8)}", "rw_sequencer": self._any("sequential", "identical")},
            {"random_generator": "lfsr"},
        ]
        self.options |= self._random.choice(kinds)
        if self._sometimes():
            self.options["randrepeat"] = 0

    def runtime(self) -> bool:
        # fio 3.42 has mended the rate of a split.
        if "bssplit" in self.options or not self._sometimes(0.1):
            return False
        rates: list[Options] = [{"rate_iops": 2000}, {"rate_iops": "1500,500"}, {"rate": "4m"}]
        self.options |= self._random.choice(rates) | {"time_based": 1, "runtime": "500ms"}
        return True

    def files(self) -> None:
        if self._sometimes():
            service = self._any("roundrobin:3", "sequential", "random")
            self.options |= {"filename": "a:b:c", "file_service_type": service}
            self.options["size"] = 3 * self._size
        elif self._is_random and self._pattern == "trimwrite" and not self._recent:
            pass  # fio 3.33 writes beside its trims wherever the addresses do not begin at 0.
        elif self._sometimes():
            # A percentage of a file that does not exist yet moves in fio, as the file grows.
            steady = {"bs", "blocksize"} & self.options.keys() and "loops" not in self.options
            self.options["offset"] = self._any("64k", "1m", *(["13%", "50%"] if steady else []))
        elif self._sometimes(0.1) and "random_distribution" not in self.options:
            self.options |= {"zonemode": "strided", "zonesize": "64k", "zoneskip": "32k"}
            self.options["zonerange"] = self._any("64k", "128k", "32k")

    def length(self) -> None:
        if self._sometimes():
            longer = [2 * self._size] if self._recent and self._pattern != "trimwrite" else []
            self.options["io_size"] = self._any(self._size // 3, "50%", *longer)
        if self._sometimes():
            self.options["loops"] = self._any(2, 3)
        if self._sometimes() and (self._recent or self._pattern != "trimwrite"):
            self.options["number_ios"] = self._random.randrange(1, 100)
        if self._pattern != "rw" and self._sometimes(0.1):
            self.options |= {"rate_iops": 50_000} if self._sometimes(0.5) else {"thinktime": 5}

    def flushes(self) -> None:
        # fio 3.42 goes past the end within one pass, and no longer flushes after a trim.
        if self._pattern in ("read", "trim") or self.options.get("io_size") == 2 * self._size:
            return
        only_writes, lone = self._pattern == "write", self.options["iodepth"] == 1
        once = "loops" not in self.options  # fio 3.33 flushes once more at the end of a loop.
        counts = self._pattern != "trimwrite" if self._recent else only_writes and lone and once
        if self._sometimes(0.25) and counts:
            self.options[str(self._any("fsync", "fdatasync"))] = self._any(1, 3, 16)
        elif self._sometimes() and (self._recent or once):
            self.options["end_fsync"] = 1
        elif only_writes and self._recent and self._sometimes(0.4):
            self.options["verify"] = "crc32c"
            if lone and self._sometimes(0.5):
                self.options["verify_backlog"] = self._any(1, 8)

    def _any(self, *values: str | int) -> str | int:
        return self._random.choice(values)

    def _sometimes(self, chance: float = 0.15) -> bool:
        return self._random.random() < chance

    def _spelled(self, size: int) -> str | int:
        return self._any(size, hex(size), *(f"{size // KIB}{k}" for k in ("k", "K", "kb", "Ki")))


def draw_zoned_job(seed: int, release: tuple[int, int]) -> Options:
    """A job on zones that fio emulates. Older ones than 3.42 choose and finish zones otherwise."""
    random, recent = Random(seed), release >= (3, 42)
    rw = random.choice(("write", "write", "rw", "read"))
    is_random, zones = random.choice((True, False)), random.randrange(5, 12)
    options: Options = {
        "ioengine": "psync",
        "zonemode": "zbd",
        "zonesize": "64k",
        "rw": "rand" * is_random + rw,
        "size": random.choice((f"{zones}z", f"{64 * zones}k", f"{64 * zones + 20}k")),
    }

    def sometimes(chance: float, *kinds: Mapping[str, str | int]) -> None:
        if random.random() < chance:
            options.update(random.choice(kinds))

    sometimes(0.5, {"zonecapacity": "48k"}, *[{"zonecapacity": "40k"}] * recent)
    stubs: list[Options] = [{"bs": "16k"}, {"bs": "12k"}, {"bs": "12k", "write_zone_remainder": 1}]
    sometimes(0.7, {"bs": "8k"}, {"bsrange": "4k-16k"}, *stubs * recent)
    sometimes(0.2, {"loops": 2}, *[{"io_size": f"{2 * zones}z"}] * recent)
    # fio rounds an offset to a zone only for its first pass.
    sometimes(
        0.2, {"offset": "1z"}, *[{"offset": "20k"}] * (rw != "write" and "loops" not in options)
    )
    if is_random:
        sometimes(0.3, {"norandommap": 1})
    if rw != "write":
        sometimes(0.2, {"read_beyond_wp": 1})
    if rw != "read" and (recent or not is_random):
        sometimes(0.6, *({"max_open_zones": most} for most in (1, 2, 3)))
        sometimes(0.3 * ("max_open_zones" in options), {"job_max_open_zones": 1})
    # fio miscounts the data of a zone that it has finished, which moves the threshold.
    finishes = options.get("bs") in ("12k", "16k")
    if rw != "read" and recent:
        # With both, fio leaves its file open and so flushes once more.
        resets: Options = {"zone_reset_threshold": "0.3", "zone_reset_frequency": "0.1"}
        sometimes(0.2 * (not finishes), resets)
        verify: Options = {"verify": "crc32c", "verify_header_seed": 0}
        sometimes(0.25 * (rw == "write" and not resets.keys() & options), verify)
    if not is_random and rw != "rw" and not {"offset", "loops", "io_size"} & options.keys():
        # fio aborts where a skip leads out of its range.
        sometimes(0.3, {"zoneskip": "1z", "io_size": "128k"})
    return options


def draw_job(seed: int, release: tuple[int, int], *, timed: bool) -> Options:
    """A `timed` job may end by the clock, and so depend on this machine."""
    drawing = Drawing(seed, recent=release >= (3, 41))
    drawing.sizes()
    drawing.addresses()
    if not (timed and drawing.runtime()):
        drawing.length()
        drawing.files()
        drawing.flushes()
    return drawing.options
