"""The Pareto front."""

import itertools

from ssdtlm.page import Page
from ssdtlm.sweep.ranking import LEAST_DIFFERENCE
from ssdtlm.sweep.report.marks import Marks
from ssdtlm.sweep.report.tables import add_designs
from ssdtlm.sweep.summary import columns_of
from ssdtlm.sweep.sweep import Sweep

MOST_PAIRS = 10


def add_front(page: Page, sweep: Sweep) -> None:
    front = [design for design in sweep.designs if design.on_front]
    if not front or (not sweep.front and len(front) == len(sweep.designs)):
        return
    page.section("Pareto front")
    if not sweep.front:
        page.paragraph("sweep.csv marks these designs. It does not say in which metrics.")
        add_designs(page, front, columns_of(sweep, sweep.plots))
        return
    aims = (f"{m.title} ({'more' if m.more_is_better else 'less'})" for m in sweep.front)
    among = " that meets the targets" if sweep.has_targets else ""
    worst = any(sweep.under_each_load(metric)[1:] for metric in sweep.front)
    page.paragraph(
        f"For {len(front)} of {len(sweep.designs)} designs, no other{among} is at least as good in "
        f"all of these and better in one: {', '.join(aims)}. "
        f"Figures within {LEAST_DIFFERENCE:.1%} count as equal."
        + " A figure that names no load is that of the design's worst."
        * worst
    )
    # Those that miss a target would seem to beat the front.
    rivals = [design for design in sweep.designs if design.meets_target or not sweep.has_targets]
    marks = Marks(rivals, lambda each: each.on_front, "On the front", "Others", sweep.front)
    with page.columns():
        for y, x in itertools.islice(itertools.combinations(sweep.front, 2), MOST_PAIRS):
            marks.add_chart(page, f"Front: {y.title}, {x.title}", x, y)
    add_designs(page, front, columns_of(sweep, sweep.front))
