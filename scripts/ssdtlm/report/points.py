"""The finished points of a sweep or reproduction that was stopped before it wrote its tables."""

from pathlib import Path

from ssdtlm.page import Page
from ssdtlm.report.headline import FIGURES
from ssdtlm.report.runs import LINES, read_run
from ssdtlm.report.settings import differing_settings, setting_text
from ssdtlm.results import flatten
from ssdtlm.sweep.store import check_format


def report_of(folder: Path) -> Page:
    check_format(folder)
    places = sorted(file.parent for file in folder.glob("points/[!.]*/results.json"))
    runs = [read_run(place, f"points/{place.name}", LINES[0]) for place in places]
    page = Page(f"ssdtlm report: {folder.resolve().name}")
    page.warning(
        f"This sweep or reproduction has not finished, and holds {len(runs):,} point(s) so far. "
        "Run its command again, which reuses them, for the whole report."
    )
    if runs:
        columns = [flatten(run["config"]) for run in runs]
        keys = differing_settings(columns, None)
        rows = (
            [
                run.name,
                "fault" if run["partial"] else "ok",
                *(setting_text(column.get(key)) for key in keys),
            ]
            + [figure(run) for figure in FIGURES.values()]
            for run, column in zip(runs, columns, strict=True)
        )
        page.table(["Folder", "Status", *keys, *FIGURES], rows, text_columns=range(2 + len(keys)))
        page.paragraph("'ssdtlm report FOLDER' looks into one.")
    return page
