"""Which load a run had. Its settings also hold those of the kinds of load that it did not use."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ssdtlm.report.runs import Run
from ssdtlm.results import flatten

Settings = Mapping[str, Any]

GENERATOR, TRACE, FIO = SOURCES = ("workload.", "trace.", "fio.")

# A generator's load is the same however long it runs, and a trace under any name.
INCIDENTAL = ("workload.requests", "workload.duration", "trace.file", "trace.format")


def overrides(entry: Settings) -> Iterator[Settings]:
    """What each flow or phase sets for itself. A load without either is one that sets nothing."""
    for part in [*(entry.get("flows") or ()), *(entry.get("phases") or ())]:
        own = flatten({key: value for key, value in part.items() if key != "phases"})
        yield from ({**own, **inner} for inner in overrides(part))
    if not entry.get("flows") and not entry.get("phases"):
        yield {}


def parts_of(run: Run) -> Iterator[tuple[Settings, Settings]]:
    """For each flow or phase, the settings of its source that it inherits, and its own."""
    if run["platform"]:
        return
    common = flatten(run["config"])
    for own in overrides(run["config"]):
        settings = {**common, **own}
        source = (
            FIO if settings.get("fio.file") else TRACE if settings.get("trace.file") else GENERATOR
        )
        yield {k: v for k, v in common.items() if k.startswith(source) and k not in own}, own


def settings_used(run: Run) -> dict[str, Any]:
    inherited = {key for settings, _ in parts_of(run) for key in settings}
    settings = flatten(run["config"]).items()
    return {
        key: value for key, value in settings if key in inherited or not key.startswith(SOURCES)
    }


def load_name(run: Run) -> str:
    names = []
    for inherited, own in parts_of(run):
        settings = {**inherited, **own}
        if file := settings.get("fio.file") or settings.get("trace.file"):
            names.append(Path(str(file)).name)
        else:
            size = settings.get("workload.sizes") or settings.get("workload.request_size")
            is_closed = settings.get("workload.arrivals") == "closed"
            depth, rate = settings.get("workload.queue_depth"), settings.get("workload.iops")
            pace = f"depth {depth}" if is_closed else f"{rate} IOPS offered"
            names.append(f"{settings.get('workload.pattern')}, {size}, {pace}")
    return "\n".join(dict.fromkeys(names)) or "the platform's"


def identity(run: Run) -> list[Settings]:
    """What makes the load, part by part."""
    if run["platform"]:  # Only its counts are known.
        return [run["requests"]]
    hashes = [run["trace.hash"], *(run[f"flows.{n}.trace.hash"] for n in range(len(run["flows"])))]
    parts = [{**inherited, **own} for inherited, own in parts_of(run)]
    # A phase's trace has no hash in the results, so there its name must do.
    has_hashes = sum("trace.file" in part for part in parts) <= sum(map(bool, hashes))
    left_out = INCIDENTAL if has_hashes else INCIDENTAL[:2]
    kept = [
        {k: v for k, v in p.items() if k.startswith(SOURCES) and k not in left_out} for p in parts
    ]
    return [{"traces": list(filter(None, hashes))}, *kept]


def same_load(one: Run, other: Run) -> bool:
    """A setting that is newer than one of the runs is no difference."""
    ours, theirs = identity(one), identity(other)
    return len(ours) == len(theirs) and all(
        (common := a.keys() & b.keys()) and all(a[key] == b[key] for key in common)
        for a, b in zip(ours, theirs, strict=True)
    )
