"""Running and judging one case of scripts/dev/soak, and shrinking it if it fails."""

import json
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from soak_cases import Case, Offer, choices_in
from soak_sums import FLASH_OPERATIONS, flaw_in

REFUSED = 2
TIMED_OUT = "it does not end in time"

# A policy that ignores stale pages, on the least spare, can make a sound run time out.
BRIEF_REQUESTS = 20
COSTLY_OPERATIONS_A_REQUEST = 5000

# What a second run may differ in. It must give the same results otherwise.
OF_THE_RUN = ("simulator", "config", "warnings", "check", "sectors_checked")


@dataclass(frozen=True)
class Outcome:
    results: dict[str, Any] = field(default_factory=dict)
    refusal: str = ""
    failure: str = ""


def settings_of(case: Case) -> list[str]:
    return [f"--set={key}={value}" for key, value in case.items()]


def gist(message: str) -> str:
    """What stays the same while a case shrinks."""
    return re.sub(r"[\d.,]*\d( [pnum]?s\b)?", "N", message.partition("\n")[0])[:100]


def flash_operations(results: dict[str, Any]) -> int:
    return sum(int(results["flash"][kind]["total"]) for kind in FLASH_OPERATIONS)


def operations_a_request(results: dict[str, Any]) -> float:
    """Without the scans of recovery, which do not grow with the run."""
    scans = int(results.get("power", {}).get("recovery", {}).get("spare_reads", 0))
    return (flash_operations(results) - scans) / max(1, int(results["requests"]["completed"]))


def difference(one: dict[str, Any], other: dict[str, Any]) -> str:
    """The first group of results in which two runs disagree."""
    for key, value in one.items():
        if key in OF_THE_RUN or value == other.get(key):
            continue
        if not isinstance(value, dict) or difference(value, other[key]):
            return key
    return ""


@dataclass(frozen=True)
class Simulator:
    executable: Path
    plugins: list[str]
    timeout: float

    def command(self, *words: str) -> list[str]:
        return [str(self.executable), *words, *(f"--plugin={file}" for file in self.plugins)]

    def run_command(self, case: Case) -> list[str]:
        return self.command("run", *settings_of(case))

    def offer(self, schemes: list[str]) -> Offer:
        schema = json.loads(subprocess.check_output(self.command("config", "schema")))
        choices = dict(choices_in(schema))
        choices["ftl.scheme"] = schemes or choices["ftl.scheme"]

        def schemes_with(setting: str) -> list[str]:
            def takes(scheme: str) -> bool:
                line = self.command("counters", f"--set=ftl.scheme={scheme}", f"--set={setting}")
                return subprocess.run(line, capture_output=True, check=False).returncode == 0

            return list(filter(takes, choices["ftl.scheme"]))

        return Offer(
            choices, schemes_with("power.cut_after=1s"), schemes_with("ftl.superblock_dies=32")
        )

    def run_once(self, case: Case, *words: str) -> Outcome:
        with tempfile.TemporaryDirectory() as folder:
            line = [*self.run_command(case), *words, "--out", folder]
            try:
                process = subprocess.run(
                    line, capture_output=True, text=True, timeout=self.timeout, check=False
                )
            except subprocess.TimeoutExpired:
                return Outcome(failure=TIMED_OUT)
            said = re.sub(r"(?m)^ssdtlm: warning: .*\n", "", process.stderr).strip()
            if process.returncode == REFUSED:
                return Outcome(refusal=said)
            if process.returncode < 0:
                return Outcome(failure=f"{signal.strsignal(-process.returncode)}. {said}".strip())
            if process.returncode != 0:
                return Outcome(failure=f"status {process.returncode}: {said}")
            results = json.loads(Path(folder, "results.json").read_text())
        return Outcome(results, failure=flaw_in(results))

    def run_from_snapshot(self, case: Case) -> Outcome:
        """Or without one, if a plugin cannot be saved."""
        with tempfile.TemporaryDirectory() as folder:
            file = f"{folder}/drive"
            line = self.command("snapshot", "save", file, *settings_of(case))
            saved = subprocess.run(line, capture_output=True, text=True, check=False)
            if saved.returncode == REFUSED and self.plugins:
                return self.run_once(case)
            if saved.returncode != 0:
                return Outcome(failure=f"status {saved.returncode}: {saved.stderr.strip()}")
            return self.run_once(case, "--snapshot", file)

    def run(self, case: Case, *, again: bool) -> Outcome:
        """`again` also runs it from a snapshot and without the checkers. Neither may show."""
        first = self.run_once(case)
        if not again or first.failure or first.refusal:
            return first
        second = self.run_from_snapshot(case | {"check.data": "false", "check.protocol": "false"})
        how = "from a snapshot and without the checks"
        if second.failure or second.refusal:
            return Outcome(failure=f"{how}: {second.failure or second.refusal}")
        if group := difference(first.results, second.results):
            return Outcome(failure=f"{how} the results differ in '{group}'")
        return first


def run_what_fits(case: Case, simulator: Simulator, *, again: bool) -> Outcome:
    """Drop from the case each setting that the drawn scheme or drive refuses by name."""
    while True:
        outcome = simulator.run(case, again=again)
        least = re.search(
            r"ftl.spare_factor: .* the least that works .* ([\d.]+)$", outcome.refusal
        )
        if least and case["ftl.spare_factor"] != least[1]:
            case["ftl.spare_factor"] = least[1]
            continue
        named = [key for key in case if f"{key}:" in outcome.refusal]
        if "cannot recover" in outcome.refusal:
            named = [key for key in ("ftl.recovery", "ftl.layout", "ftl.map_store") if key in case]
        needed = ("geometry.", "ftl.scheme", "ftl.spare_factor", "workload.requests")
        if not named or named[0].startswith(needed):
            return outcome
        del case[named[0]]


def run_briefly_if_costly(case: Case, simulator: Simulator) -> Outcome | None:
    """For a case that timed out: a few of its requests, if their cost explains that."""
    brief = {key: value for key, value in case.items() if not key.startswith("warmup.")}
    brief |= {"precondition.mode": "full", "workload.requests": str(BRIEF_REQUESTS)}
    outcome = simulator.run_once(brief)
    if outcome.failure or outcome.refusal:
        return None
    return outcome if operations_a_request(outcome.results) > COSTLY_OPERATIONS_A_REQUEST else None


def shrink(case: Case, failure: str, simulator: Simulator, *, again: bool) -> Case:
    """Halve the requests and drop settings, for as long as it fails in the same way."""

    def simpler(now: Case, key: str) -> Case:
        if key == "workload.requests":
            return now | {key: str(max(1, int(now[key]) // 2))}
        return {other: value for other, value in now.items() if other != key}

    before: Case = {}
    while case != before:
        before = case
        # A drive of the default size would make each trial slow.
        for key in ["workload.requests", *(k for k in case if not k.startswith("geometry."))]:
            while key in case and (trial := simpler(case, key)) != case:
                if gist(simulator.run(trial, again=again).failure) != gist(failure):
                    break
                case = trial
    return case
