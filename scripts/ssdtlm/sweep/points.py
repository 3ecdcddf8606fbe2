"""What goes into the engine, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ssdtlm.results import Results, read_results

Value = str | int | float | bool | list[Any]
Settings = Mapping[str, Any]  # By dotted key.


def as_word(value: Value) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, list):
        return ",".join(map(as_word, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Point:
    """One simulation: `-c` for each of `configs`, `--set` for each of `settings`."""

    configs: tuple[str, ...] = ()
    settings: Settings = field(default_factory=dict)
    labels: Mapping[str, Any] = field(default_factory=dict)  # What tells it from the others.
    outputs: tuple[str, ...] = ()  # Options of `run` that add files to its folder.
    warnings: tuple[str, ...] = ()
    problem: str = ""  # Why it is invalid, if that is known beforehand.

    def with_settings(self, settings: Settings) -> "Point":
        return replace(self, settings={**self.settings, **settings})

    def assignments(self) -> list[str]:
        return [f"{key}={as_word(value)}" for key, value in self.settings.items()]

    def words(self) -> tuple[str, ...]:
        """Its settings, as options of `ssdtlm run`."""
        pairs = [("-c", f"./{name}" if name.startswith("-") else name) for name in self.configs]
        pairs += [("--set", assignment) for assignment in self.assignments()]
        return tuple(word for pair in pairs for word in pair)


@dataclass(frozen=True)
class Execution:
    """Where and how points run. None of it changes their results."""

    jobs: int | None = None
    memory: int | None = None  # Bytes, for all that runs at once on one machine.
    timeout: float | None = None  # Seconds, for each point.
    scheduler: Any = None  # An address, a Dask cluster or a Dask client.
    quiet: bool = False
    snapshots: bool = True  # Whether points with the same drive have it aged once.


@dataclass(frozen=True)
class Outcome:
    point: Point
    status: str  # ok, invalid, fault, failed or timeout.
    reason: str = ""
    folder: Path | None = None  # After a fault it holds the partial results.
    reused: bool = False

    def read(self) -> Results:
        """Its results.json, or nothing unless it is ok."""
        return read_results(self.folder) if self.folder and self.status == "ok" else {}

    @cached_property
    def results(self) -> Results:
        return self.read()
