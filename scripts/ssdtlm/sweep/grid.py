"""From a study to its points: the grid, zipped axes, samples, derived values and constraints."""

import itertools
import math
import random
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.sweep import drive
from ssdtlm.sweep.capacity import DIE_SIZE, OWN_DIE, Sizing, die_bytes
from ssdtlm.sweep.expressions import Expression, suggestion
from ssdtlm.sweep.points import Point, Settings, as_word
from ssdtlm.sweep.quantities import plain, written
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import LOAD, Choice, Load, Study, about

MOST_POINTS = 50_000
MOST_CANDIDATES = 250_000  # Before constraints.
SEED = "seed"
# What may differ between the loads of one design. All else is the drive.
LOAD_KEYS = (
    *("workload.", "trace.", "fio.", "flow", "phase", "warmup.", "precondition.", "steady_state."),
    *("host.threads", "host.queue_depth", "host.span", "host.memory_latency"),
    *("host.submit_time", "host.completion_time", "host.software_latency"),
    *("nvme.arbitration", "nvme.interrupt", "nvme.coalesce_"),
    *("check.", "power.cut_", "power.max_cuts", "power.spacing"),
    *("geometry.shrink", SEED),
)

DRIVE_FIGURES: Mapping[str, Callable[[Settings], int]] = {
    "channels": lambda settings: drive.whole(settings, "geometry.channels"),
    "dies": lambda settings: drive.product(settings, drive.DIES),
    "dies_per_channel": lambda settings: drive.product(settings, drive.DIES_PER_CHANNEL),
    "capacity": drive.capacity,
    "raw_capacity": drive.raw_capacity,
    DIE_SIZE: drive.die_size,
}

Step = Mapping[str, Choice]  # A choice for each of some axes.


def dimensions_of(study: Study) -> list[list[Step]]:
    """The grid's dimensions: each axis is one, except that zipped axes share one."""
    group_of: dict[str, tuple[str, ...]] = {}
    for keys in study.zips:
        for key in keys:
            if key not in study.axes:
                raise InputError(f"zip: '{key}' is not varied{suggestion(key, study.axes)}")
            if key in group_of:
                raise InputError(f"zip: '{key}' is zipped twice")
            group_of[key] = keys
        if len({len(study.axes[key]) for key in keys}) > 1 or len(keys) == 1:
            lengths = ", ".join(f"{key} has {len(study.axes[key])}" for key in keys)
            raise InputError(f"zip: it takes two axes or more, with equally many values; {lengths}")
    for key, choices in study.axes.items():
        labels = [as_word(choice.label) for choice in choices]
        if key not in group_of and len(set(labels)) < len(labels):
            raise InputError(f"vary: {key} has a value twice")
    groups = dict.fromkeys(group_of.get(key, (key,)) for key in study.axes)
    return [
        [
            dict(zip(keys, row, strict=True))
            for row in zip(*map(study.axes.__getitem__, keys), strict=True)
        ]
        for keys in groups
    ]


def random_places(lengths: Sequence[int], seed: int) -> Iterator[tuple[int, ...]]:
    """Distinct places in a grid. A larger sample begins with the smaller one."""
    chance, total = random.Random(seed), math.prod(lengths)
    seen: set[tuple[int, ...]] = set()
    while len(seen) < min(total, MOST_CANDIDATES):
        # Only `random` is promised to give the same numbers in every version of Python.
        place = tuple(int(chance.random() * length) for length in lengths)
        if place not in seen:
            seen.add(place)
            yield place


def unit_of(schema: Mapping[str, Any], key: str) -> str:
    """One of the units that a setting takes, if it takes any."""
    for part in key.split("."):
        schema = schema["properties"][part]
    units = re.search(r" \*\(([^|)]+)", str(schema))
    return units[1] if units else ""


class Grid:
    def __init__(self, study: Study, simulator: Simulator) -> None:
        self._study, self._simulator = study, simulator
        used = {name for formula in study.derive.values() for name in formula.names}
        if not any(key.startswith("geometry.") for key in study.derive):
            used.discard(DIE_SIZE)  # Or else the study sizes its dies itself.
        self._variables = {key for key in study.axes if key in used and not self._is_setting(key)}
        self._known = {*study.axes, *DRIVE_FIGURES, *study.settings, *simulator.defaults}
        self._common = {key: value for key, value in study.settings.items() if key != DIE_SIZE}
        self._check_keys()
        self._bases: dict[tuple[str, ...], dict[str, Any]] = {}
        self._base = self._settings_with(study.configs)
        self._formulas = self._formulas_before_running()
        for condition in study.where:
            self._check_names("where", condition)
        self._check_loads()
        self._sizing = self._sizing_of()

    def points(self) -> list[Point]:
        dimensions = dimensions_of(self._study)
        places = self._sample(dimensions) if self._study.sample else self._all(dimensions)
        points = list(itertools.islice(places, MOST_POINTS + 1))
        if len(points) > MOST_POINTS:
            raise InputError(f"a sweep may have at most {MOST_POINTS:,} points")
        if not points:
            raise InputError("where: no point meets the constraints")
        return points

    def _settings_with(self, configs: tuple[str, ...]) -> dict[str, Any]:
        if configs not in self._bases:
            point = Point(configs, self._common)
            self._bases[configs] = dict(self._simulator.settings_of(point))
        return self._bases[configs]

    def _is_setting(self, key: str) -> bool:
        """A mistyped setting counts too: only a name without a dot is free."""
        return "." in key or key in self._simulator.defaults

    def _check_keys(self) -> None:
        study = self._study
        if twice := study.axes.keys() & study.derive.keys():
            raise InputError(f"derive: {min(twice)} is also varied")
        samples: dict[str, None] = dict.fromkeys(study.settings)
        for axis, choices in study.axes.items():
            if axis not in self._variables:
                samples |= dict.fromkeys(key for choice in choices for key in choice.settings)
        samples.pop(DIE_SIZE, None)
        self._simulator.check_keys([*samples, *filter(self._is_setting, study.derive)])

    def _check_loads(self) -> None:
        study = self._study
        if study.loads and LOAD in {*study.axes, *study.derive}:
            raise InputError(f"loads: their column is '{LOAD}'; give the other one another name")
        for name, load in study.loads.items():
            with about(f"loads: {name}"):
                self._simulator.check_keys(key for key in load.settings if key != DIE_SIZE)
                shown = self._simulator.settings_of(
                    Point(study.configs + load.configs, self._common)
                )
                changed = (key for key in self._base if shown[key] != self._base[key])
                for key in (*load.settings, *changed):
                    if not key.startswith(LOAD_KEYS):
                        raise InputError(f"{key} is of the drive, which all loads share")

    def _check_names(self, subject: str, expression: Expression) -> None:
        for name in expression.names:
            if name not in self._known:
                raise InputError(
                    f"{subject}: '{name}' in '{expression.text}' is no setting, axis or earlier "
                    f"derived value{suggestion(name, self._known)}"
                )

    def _formulas_before_running(self) -> dict[str, Expression]:
        """The others need results, and are left to the table."""
        formulas = {}
        for key, formula in self._study.derive.items():
            if self._is_setting(key):
                self._check_names("derive", formula)
            if self._known.issuperset(formula.names):
                formulas[key] = formula
                self._known.add(key)
        return formulas

    def _sizing_of(self) -> Sizing:
        study = self._study
        axes = (choices for axis, choices in study.axes.items() if axis not in self._variables)
        tables = [choice.settings for choices in axes for choice in choices]
        for table in (study.settings, *tables):
            if table.get(DIE_SIZE, OWN_DIE) != OWN_DIE:
                die_bytes(table[DIE_SIZE])
        varied = {key for table in tables for key in table}
        varied.update(filter(self._is_setting, study.derive))
        return Sizing(study.hold_capacity, self._base, {*study.settings, *varied}, varied)

    def _all(self, dimensions: Sequence[Sequence[Step]]) -> Iterator[Point]:
        total = math.prod(map(len, dimensions)) * len(self._study.load_names)
        most = MOST_CANDIDATES if self._study.where else MOST_POINTS
        if total > most:
            raise InputError(
                f"the grid has {total:,} points, and may have {most:,}; take a sample of it"
            )
        return itertools.chain.from_iterable(map(self._under_loads, itertools.product(*dimensions)))

    def _sample(self, dimensions: Sequence[Sequence[Step]]) -> Iterator[Point]:
        """Every design that is drawn gets all the seeds."""
        study = self._study
        seeds = [steps for steps in dimensions if list(steps[0]) == [SEED] and len(dimensions) > 1]
        drawn = [steps for steps in dimensions if steps not in seeds]
        if (
            min(study.sample or 0, math.prod(map(len, drawn))) * math.prod(map(len, seeds))
            > MOST_POINTS
        ):
            raise InputError(f"sample: a sweep may have at most {MOST_POINTS:,} points")
        seed = 1 if study.sample_seed is None else study.sample_seed
        designs = {}
        for place in random_places([len(steps) for steps in drawn], seed):
            fixed = [[steps[index]] for steps, index in zip(drawn, place, strict=True)]
            if points := list(self._all(fixed + seeds)):
                designs[place] = points
            if len(designs) == study.sample:
                break
        return (point for place in sorted(designs) for point in designs[place])

    def _under_loads(self, steps: Sequence[Step]) -> list[Point]:
        """All or none, or a design could meet its targets by lacking a load."""
        points = [self._point(steps, load) for load in self._study.load_names]
        return [point for point in points if point] if all(points) else []

    def _point(self, steps: Sequence[Step], load_name: str) -> Point | None:
        """None if a constraint rules it out."""
        study, chosen = self._study, ChainMap(*map(dict, steps))
        load = study.loads.get(load_name, Load())
        configs, settings, labels = study.configs + load.configs, dict(study.settings), {}
        settings |= load.settings
        for axis in study.axes:
            labels[axis] = chosen[axis].label
            configs += chosen[axis].configs
            if axis not in self._variables:
                settings |= chosen[axis].settings
        if load_name:
            labels[LOAD] = load_name
        die = {DIE_SIZE: settings.pop(DIE_SIZE, OWN_DIE)}
        point = Point(configs, settings, labels, study.outputs)
        try:
            base = self._settings_with(configs)
        except InputError as error:
            return replace(point, problem=str(error))
        effective = ChainMap(settings, die, base)

        def lookup(name: str) -> Any:
            if name in labels:
                return labels[name]
            # The number of dies may follow from a derived value, and another from that number.
            is_shaped = name in DRIVE_FIGURES or name.startswith("geometry.")
            sized = effective.new_child(self._sizing.shape(effective) if is_shaped else {})
            return DRIVE_FIGURES[name](sized) if name in DRIVE_FIGURES else sized[name]

        try:
            self._derive(lookup, settings, labels)
            point = replace(point, warnings=self._sizing.apply(effective, labels))
        except InputError as error:
            point = replace(point, problem=str(error))
        return point if self._is_allowed(point, lookup) else None

    def _is_allowed(self, point: Point, lookup: Callable[[str], Any]) -> bool:
        """A condition that an invalid point cannot answer leaves it in, to be shown as invalid."""

        def answer(name: str) -> Any:
            try:
                return lookup(name)
            except (InputError, KeyError):
                return None

        with about("where"):
            return all(condition.value(answer) is not False for condition in self._study.where)

    def _derive(
        self, lookup: Callable[[str], Any], settings: dict[str, Any], labels: dict[str, Any]
    ) -> None:
        for key, formula in self._formulas.items():
            value, declared = formula.value(lookup), self._simulator.declared_key(key)
            if isinstance(value, tuple):
                raise InputError(f"{key}: '{formula.text}' gives several values")
            if isinstance(value, Fraction):
                unit = unit_of(self._simulator.schema, declared) if declared else ""
                value = written(value, unit) if unit else plain(value)
            labels[key] = value
            if declared:
                settings[key] = value


def points_of(study: Study, simulator: Simulator) -> list[Point]:
    return Grid(study, simulator).points()
