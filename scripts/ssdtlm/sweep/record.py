"""What a sweep was asked, stored beside its table: with both, the report can be made again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.files import read_versioned_json
from ssdtlm.sweep.expressions import Expression
from ssdtlm.sweep.study import Choice, Study, study_from

RECORD = "sweep-record.json"
FORMAT_VERSION = 1
KIND = "ssdtlm sweep"


@dataclass(frozen=True)
class Record:
    study: Study  # Its axes have only their labels.
    notes: Sequence[str]
    simulator_hash: str


def is_record(start: str) -> bool:
    return start.startswith(f'{{\n "kind": "{KIND}"')


def record_text(study: Study, notes: Sequence[str], simulator_hash: str) -> str:
    def texts(conditions: Iterable[Expression]) -> list[str]:
        return [condition.text for condition in conditions]

    held = f"capacity={study.hold_capacity}B" if study.hold_capacity else "capacity"
    table = {  # As in a study file.
        "title": study.title,
        "description": study.description,
        "config": study.configs,
        "set": study.settings,
        "zip": study.zips,
        "sample": study.sample,
        "where": texts(study.where),
        "derive": {key: formula.text for key, formula in study.derive.items()},
        "hold": None if study.hold_capacity is None else held,
        "plot": study.plot,
        "pareto": study.pareto,
        "target": texts(study.targets),
        "prices": study.prices,
        "loads": {
            name: {"config": load.configs, "target": texts(load.targets), **load.settings}
            for name, load in study.loads.items()
        },
    }
    record = {
        "kind": KIND,
        "format_version": FORMAT_VERSION,
        "simulator": simulator_hash,
        "notes": notes,
        "study": {key: value for key, value in table.items() if value},
        "axes": {key: [choice.label for choice in axis] for key, axis in study.axes.items()},
        "aliases": study.aliases,
    }
    return json.dumps(record, indent=1) + "\n"


def read_record(folder: Path) -> Record | None:
    """None in a folder of a release that wrote none."""
    path = folder / RECORD
    if not path.exists():
        return None
    stored = read_versioned_json(path, FORMAT_VERSION)
    try:
        axes = {key: tuple(map(Choice, labels)) for key, labels in stored["axes"].items()}
        study = study_from(stored["study"], str(path))
        study = replace(study, axes=axes, aliases=dict(stored["aliases"]))
        return Record(study, list(map(str, stored["notes"])), str(stored["simulator"]))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"'{path}' is damaged: {error!r}") from error
