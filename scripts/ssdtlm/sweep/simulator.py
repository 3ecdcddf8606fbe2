"""The executable with its plugins, which alone says what a point's settings come to."""

import json
import os
import re
import subprocess
import tempfile
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.executable import call, find_executable
from ssdtlm.sweep.points import Point, Settings

POINTS_IN_A_CALL = 2000
C_LIBRARY = ("libc.", "libm.", "libdl.", "libpthread.", "librt.", "ld-", "/")
LIST_PREFIX = re.compile(r"^(\w+\.\d+\.)+")


def dotted(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings by their dotted keys. A list stays one value."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= dotted(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def names_file(key: str) -> bool:
    """As in the simulator, a setting called `file` names an input."""
    return key.rpartition(".")[2] == "file"


def entries_of(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Settings]]:
    """The settings, and then each of their flows and phases, with the prefix of its keys."""
    yield prefix, settings
    for name in ("flows", "phases"):
        for place, entry in enumerate(settings.get(name, ())):
            yield from entries_of(dotted(entry), f"{prefix}{name}.{place}.")


class Simulator:
    def __init__(self, plugins: Iterable[str | Path] = (), executable: Path | None = None) -> None:
        self.executable = executable or find_executable()
        self.plugins = tuple(Path(plugin) for plugin in plugins)
        self.hash: str = json.loads(self.call("version", "--json"))["hash"]
        self.defaults = self._show(())
        del self.defaults["format_version"]
        self._shown: dict[tuple[str, ...], Settings | str] = {}

    def call(self, *words: str | Path) -> str:
        if any("\0" in str(word) for word in words):
            raise InputError("a name or a value holds a null character")
        plugins = (f"--plugin={plugin}" for plugin in self.plugins)
        return call(*plugins, *words, executable=self.executable)

    @cached_property
    def libraries(self) -> dict[str, str]:
        """What it loads, by the loader's names, except the C library, which cannot travel."""
        listing = subprocess.run(
            [self.executable],
            env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"},  # As ldd does.
            capture_output=True,
            check=False,
        )
        loaded = re.findall(r"^\t(\S+) => (.+) \(0x\w+\)$", os.fsdecode(listing.stdout), re.M)
        return {name: path for name, path in loaded if not name.startswith(C_LIBRARY)}

    @cached_property
    def schema(self) -> Mapping[str, Any]:
        schema: Mapping[str, Any] = json.loads(self.call("config", "schema"))
        return schema

    def declared_key(self, key: str) -> str | None:
        """The setting that a key names, be it within a flow or a phase."""
        rest = LIST_PREFIX.sub("", key)
        candidates = (rest, f"flow.{rest}", f"phase.{rest}") if rest != key else (key,)
        return next((name for name in candidates if name in self.defaults), None)

    def check_keys(self, keys: Iterable[str]) -> None:
        """Raise the simulator's own error, with its suggestion, for a key that it lacks."""
        for key in dict.fromkeys(keys):
            declared = self.declared_key(key)
            if declared != key or self.defaults[key] == []:
                value = self.defaults[declared] if declared else ""
                self._show(Point(settings={key: value}).words())

    def settings_of(self, point: Point) -> Settings:
        """Every setting of a point. Raises InputError if one is bad."""
        return ChainMap(self.changes_of(point), self.defaults)

    def changes_of(self, point: Point) -> dict[str, Any]:
        """Those that differ from the defaults, each in the simulator's own spelling."""
        self.look_ahead([point])
        changes = point.problem or self._shown[point.words()]
        if isinstance(changes, str):
            raise InputError(changes)
        return dict(changes)

    def look_ahead(self, points: Sequence[Point]) -> None:
        """Ask for the settings of many points at once, so that `settings_of` has them at hand."""
        missing: dict[tuple[str, ...], list[Point]] = defaultdict(list)
        for point in points:
            if not point.problem and point.words() not in self._shown:
                missing[point.configs].append(point)
        for alike in missing.values():
            for first in range(0, len(alike), POINTS_IN_A_CALL):
                batch = alike[first : first + POINTS_IN_A_CALL]
                self._shown.update(zip(map(Point.words, batch), self._changes(batch), strict=True))

    def _show(self, words: Sequence[str]) -> dict[str, Any]:
        return dotted(json.loads(self.call("config", "show", *words)))

    def _changes(self, points: Sequence[Point]) -> list[Settings | str]:
        """For each what differs from the defaults, which is little to keep; or what is wrong."""
        lines = (json.dumps(point.assignments(), ensure_ascii=False) + "\n" for point in points)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="replace") as file:
            file.writelines(lines)
            file.flush()
            try:
                presets = Point(points[0].configs).words()
                said = self.call("config", "show", *presets, f"--each={file.name}")
            except InputError as error:
                return [str(error)] * len(points)
        return [
            shown
            if isinstance(shown, str)
            else {key: value for key, value in dotted(shown).items() if value != self.defaults[key]}
            for shown in map(json.loads, said.split("\n")[:-1])
        ]
