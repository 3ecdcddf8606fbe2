"""Why a claim does not agree: a suspected cause with its control, or a proof."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from ssdtlm.reproduce.claims import Measurement
from ssdtlm.reproduce.runs import Selector
from ssdtlm.reproduce.verdict import Verdict
from ssdtlm.sweep.points import Settings
from ssdtlm.sweep.simulator import dotted

REAL, SYNTHETIC = "real", "synthetic"


@dataclass(frozen=True)
class Cause:
    """`settings` take it away in the runs that `only` selects; or else it has a `proof`."""

    name: str
    text: str
    claims: Sequence[str]
    on: str = ""  # The one kind of traces that it concerns.
    settings: Settings = field(default_factory=dict)
    only: Selector = field(default_factory=dict)
    proof: str = ""
    of_traces: bool = False  # The proof concerns our traces, and not the paper's.

    @staticmethod
    def parse(name: str, table: Mapping[str, Any]) -> "Cause":
        rest = dict(table)
        cause = Cause(name, settings=dotted(rest.pop("set", {})), **rest)
        if bool(cause.settings) == bool(cause.proof):
            raise ValueError(f"the cause '{name}' needs either 'set' or 'proof'")
        if cause.on not in ("", REAL, SYNTHETIC):
            raise ValueError(f"the cause '{name}' is on neither '{REAL}' nor '{SYNTHETIC}' traces")
        return cause


@dataclass(frozen=True)
class Finding:
    cause: Cause
    control: Measurement | None = None  # Of the claim, without the cause.
    overshoots: bool = False  # The control ends further from the claim than it began.


class Standing(Enum):
    """What has become of a claim that disagrees."""

    REMOVED = "removed by a control"
    PROVED = "cannot hold"
    UNTESTABLE = "beyond our traces"
    UNTRIED = "control not run"
    UNEXPLAINED = "unexplained"

    @staticmethod
    def of(finding: Finding) -> "Standing":
        if finding.cause.proof:
            return Standing.UNTESTABLE if finding.cause.of_traces else Standing.PROVED
        if finding.control is None:
            return Standing.UNTRIED
        holds = finding.control.verdict in (Verdict.AGREES, Verdict.SAME_DIRECTION)
        return Standing.REMOVED if holds and not finding.overshoots else Standing.UNEXPLAINED

    @staticmethod
    def best(findings: Sequence[Finding]) -> "Standing":
        return min(map(Standing.of, findings), key=[*Standing].index, default=Standing.UNEXPLAINED)
