"""results.json, as docs/results.md describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ssdtlm.files import read_versioned_json

FORMAT_VERSION = 1

Results = Mapping[str, Any]


def read_results(folder: Path) -> Results:
    return read_versioned_json(folder / "results.json", FORMAT_VERSION)


def field(results: Results, path: str) -> Any:
    """Return the value at a path such as `channels.0.utilization`, or None."""
    value: Any = results
    for key in path.split("."):
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        elif isinstance(value, Mapping):
            value = value.get(key)
        else:
            return None
    return value


def flatten(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Return each number, text, truth value and null of a tree, by its path."""
    if not isinstance(tree, Mapping | list):
        return {prefix: tree}
    leaves: dict[str, Any] = {}
    for key, branch in tree.items() if isinstance(tree, Mapping) else enumerate(tree):
        leaves |= flatten(branch, f"{prefix}.{key}" if prefix else str(key))
    return leaves
