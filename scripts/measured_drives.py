"""Figures of the Micron 7450 that no preset is fitted to, and the loads that gave them.

They are derived from the results of Haas, Lee, Bonnet and Leis, "SSD-iq", PVLDB 18(11), 2025.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from validation_tables import TWIN

MAX_CAPACITY, PRO_CAPACITY = 800_166_076_416, 960_197_124_096
IOPS, WAF = "throughput.iops", "write_amplification"
READ_MEAN, READ_P99 = "latency_us.read.mean", "latency_us.read.p99"
WRITE_MEAN = "latency_us.write.mean"
WRITES = {"workload.pattern": "randwrite", "workload.queue_depth": 512}
PRO = {"ftl.capacity": f"{PRO_CAPACITY}B"}

# GiB written to: the MAX's IOPS and WAF, and the PRO's IOPS.
SPANS = {
    372.6: (310_819, 1.112, 310_726),
    447.1: (284_764, 1.172, 285_958),
    521.6: (253_558, 1.278, 254_674),
    596.2: (224_624, 1.41, 225_847),
    670.7: (193_593, 1.6, 194_705),
}
PRO_SPANS = {745.2: 160_304, 894.3: 94_206}
# The hot zone's share of the writes, and Zipf's exponent: the IOPS of the MAX and of the PRO.
TWO_ZONES = {
    0.6: (156_995, None),
    0.7: (149_845, None),
    0.8: (141_286, None),
    0.9: (133_747, None),
    0.95: (109_682, 78_830),
}
ZIPF = {
    0.2: (158_232, 93_594),
    0.4: (154_097, 91_326),
    0.6: (147_344, 87_803),
    0.8: (142_920, 83_775),
    1.0: (141_718, 100_898),
}
# Thousands of writes a second offered: writes and reads done, read mean and p99, and write mean.
LATENCIES = {
    20: (19_848, 5152, 78.9, 256, 31.7),
    30: (29_755, 5250, 85.0, 318, 141.6),
    40: (39_647, 5351, 96.3, 371, 400.1),
    50: (49_558, 5451, 148.8, 3338, 724.2),
    60: (59_446, 5550, 267.7, 4008, 1211.1),
    70: (69_354, 5649, 116.5, 421, 1254.4),
    80: (79_246, 5751, 122.1, 423, 1588.2),
    90: (89_155, 5852, 131.3, 439, 1917.2),
    100: (99_055, 5949, 142.2, 459, 2333.5),
    110: (108_947, 6049, 156.0, 481, 2911.7),
    120: (117_020, 6131, 165.9, 488, 3300.1),  # The drive goes no faster, whatever is offered.
}
# IOPS from each of these capacities written to the next, on the MAX after one fill in order.
CLIFF = {
    0: 354_400,
    0.4: 173_897,
    0.5: 121_054,
    0.6: 140_316,
    0.75: 165_647,
    1: 161_830,
    1.25: 157_751,
}
CLIFF_END, CLIFF_START = 1.5, 0.45


@dataclass(frozen=True)
class Case:
    label: str
    load: Mapping[str, Any]
    measured: Mapping[str, float]
    targets: Mapping[str, float]  # The greatest error that is aimed at.


def span_load(gib: float, capacity: int) -> dict[str, Any]:
    """At the real capacity, and long enough for several victims."""
    fill = min(1, gib * 2**30 / capacity)
    span = {"workload.span": f"{int(fill * capacity) >> 20}MiB"} if fill < 1 else {}
    length = {"geometry.shrink": 1, "warmup.requests": 250_000, "workload.requests": 1_250_000}
    return {"precondition.mode": "steady", "precondition.fill": fill, **WRITES, **span, **length}


def spans() -> Iterator[Case]:
    for gib, (iops, waf, _) in SPANS.items():
        load = span_load(gib, MAX_CAPACITY)
        yield Case(f"MAX, {gib} GiB", load, {IOPS: iops, WAF: waf}, {IOPS: 0.05, WAF: 0.05})
    for gib, iops in ({gib: row[2] for gib, row in SPANS.items()} | PRO_SPANS).items():
        targets = {IOPS: 0.08} if gib == max(PRO_SPANS) else {}
        yield Case(
            f"PRO, {gib} GiB" + TWIN * (not targets),
            span_load(gib, PRO_CAPACITY) | PRO,
            {IOPS: iops},
            targets,
        )


def skewed(*, of_pro: bool) -> Iterator[Case]:
    for name, rows, most in (("two zones", TWO_ZONES, 0.9), ("Zipf", ZIPF, 0.8)):
        for skew, (on_max, on_pro) in rows.items():
            load: dict[str, Any] = {"precondition.mode": "workload", **WRITES}
            if rows is ZIPF:
                load |= {"workload.distribution": "zipf", "workload.zipf_theta": skew}
            else:
                load |= {"workload.distribution": "hot-cold", "workload.hot_share": skew}
                load["workload.hot_space"] = round(1 - skew, 2)
            if not of_pro:
                targets = {IOPS: 0.1} if skew <= most else {}
                if rows is ZIPF and skew == most:  # The buffer cannot shrink, and holds too much.
                    load["geometry.shrink"] = 16
                yield Case(f"MAX, {name} {skew}", load, {IOPS: on_max}, targets)
            elif on_pro:
                yield Case(f"PRO, {name} {skew}", load | PRO, {IOPS: on_pro}, {})


def latencies() -> Iterator[Case]:
    for offered, (writes, reads, mean, p99, write_mean) in LATENCIES.items():
        load = {
            "precondition.mode": "steady",
            "workload.pattern": "randrw",
            "workload.arrivals": "poisson",
            "workload.iops": writes + reads,
            "workload.read_fraction": round(reads / (writes + reads), 4),
            "warmup.requests": 50_000,
            "workload.requests": 650_000,
        }
        is_own_firmware = offered in (40, 50, 60, 120)
        targets = {} if is_own_firmware else {READ_MEAN: 0.15, READ_P99: 0.25}
        measured = {READ_MEAN: mean, READ_P99: p99, WRITE_MEAN: write_mean}
        yield Case(f"{offered},000", load, measured, targets)


def cliff_load(shrink: int) -> dict[str, Any]:
    requests = round(CLIFF_END * MAX_CAPACITY / shrink / 4096)
    length = {"geometry.shrink": shrink, "workload.requests": requests}
    return {"precondition.mode": "full", **WRITES, **length}
