"""Targets: the bounds that they set, and by how much a point is within each."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from ssdtlm.errors import InputError
from ssdtlm.sweep.expressions import Expression, Lookup
from ssdtlm.sweep.metrics import MARGIN
from ssdtlm.sweep.quantities import plain


@dataclass(frozen=True)
class Bound:
    figure: Expression
    limit: Expression
    is_lower: bool

    @property
    def level(self) -> float | None:
        """The limit, if it is one number for all points."""
        with suppress(InputError):
            if isinstance(limit := self.limit.value(lambda _name: None), Fraction):
                return plain(limit)
        return None

    def margin(self, lookup: Lookup) -> Fraction | None:
        """In the figure's own unit, and negative beyond the limit."""
        with suppress(InputError):
            figure, limit = self.figure.value(lookup), self.limit.value(lookup)
            if isinstance(figure, Fraction) and isinstance(limit, Fraction):
                return figure - limit if self.is_lower else limit - figure
        return None


def bounds_of(targets: Iterable[Expression]) -> dict[str, list[Bound]]:
    """By the name of their margin. A figure between two limits has one margin, to the nearer."""
    bounds: dict[str, list[Bound]] = {}
    for target in targets:
        for left, right, left_is_more in target.inequalities():
            if left.names:
                bound = Bound(left, right, left_is_more)
            else:
                bound = Bound(right, left, not left_is_more)
            bounds.setdefault(MARGIN + bound.figure.text, []).append(bound)
    return bounds


def margin_of(bounds: Iterable[Bound], lookup: Lookup) -> float | None:
    margins = [margin for bound in bounds if (margin := bound.margin(lookup)) is not None]
    return plain(min(margins)) if margins else None


def holds(target: Expression, lookup: Lookup) -> bool:
    """A target that this point cannot answer is missed."""
    with suppress(InputError):
        return bool(target.value(lookup))
    return False
