"""Which designs meet the targets, by what margins, and at what cost."""

from ssdtlm.page import Page
from ssdtlm.report.charts import Quantity, add_stacks
from ssdtlm.sweep.cost import PARTS, TOTAL, prices_with
from ssdtlm.sweep.designs import COST, Design, design_axes, ranked
from ssdtlm.sweep.metrics import metric_of
from ssdtlm.sweep.report.marks import Marks
from ssdtlm.sweep.report.tables import add_designs
from ssdtlm.sweep.summary import short_names, target_columns
from ssdtlm.sweep.sweep import Sweep, has_summary
from ssdtlm.sweep.targets import bounds_of

MOST_BARS = 10


def add_targets(page: Page, sweep: Sweep) -> None:
    study = sweep.study
    if not study.all_targets:
        return
    page.section("Targets")
    page.paragraph(
        "The designs that meet the targets come first, from the cheapest on. A margin is the "
        "distance from a figure to its target, and is negative where that is missed."
        + " It is that of the worst seed, and a chart has the mean." * has_summary(study)
        + " In brackets is what holds a design back. Power is the highest of the loads' means."
        * bool(study.loads)
    )
    add_designs(page, ranked(sweep.designs), target_columns(sweep))
    with page.columns():
        for load in study.load_names:
            for bound, *_ in bounds_of(study.targets_under(load)).values():
                metric = metric_of(bound.figure.text).under(load)
                names = ("Meets every target", "Misses a target")
                marks = Marks(sweep.designs, lambda d: d.meets_target, *names, (COST, metric))
                marks.add_chart(page, f"{metric.title} against cost", COST, metric, bound.level)


def add_cost(page: Page, sweep: Sweep) -> None:
    priced = ranked(design for design in sweep.designs if design.values(TOTAL))
    if not priced:
        return
    page.section("Cost")
    page.paragraph(
        "Prices are assumed, and only their ratios count. '--price PART=NUMBER' sets your own, and "
        "simulates nothing again."
    )
    meeting = [design for design in priced if design.meets_target]
    names = short_names(design_axes(sweep.study))

    def name_of(design: Design) -> str:
        labels = (f"{name}={design.labels[key]}" for key, name in names.items())
        return ", ".join(labels) or design.name

    rows = {
        name_of(design): {
            part.title: design.deciding(COST).mean(f"cost.{key}") for key, part in PARTS.items()
        }
        for design in (meeting or priced)[:MOST_BARS]
    }
    title = "Cost of the cheapest designs" + " that meet the targets" * bool(meeting)
    add_stacks(page, title, rows, Quantity(COST.heading).by("Design", "Part"), {})
    prices = prices_with(sweep.study.prices)
    page.table(
        ["Part", "Price", "For", "Set by"],
        (
            [
                key,
                f"{prices[key]:g}",
                part.paid_for,
                "you" if key in sweep.study.prices else "ssdtlm",
            ]
            for key, part in PARTS.items()
        ),
        text_columns=(0, 2, 3),
    )
