"""The numbers that a figure draws, as rows whose headings are the titles of its axes."""

from collections.abc import Iterator, Mapping
from typing import Any

Row = Mapping[str, Any]
Json = Mapping[str, Any]


def title_of(part: Json) -> str:
    title = part.get("title", {})
    return str(title if isinstance(title, str) else title.get("text", "")).replace("\n", " ")


def heading(layout: Json, trace: Json, letter: str) -> str:
    """An axis whose ticks name several units gives that of its numbers as `unit`."""
    axis = layout.get(f"{letter}axis{trace.get(f'{letter}axis', letter)[1:]}", {})
    title, unit = title_of(axis), axis.get("unit", "")
    if not title:
        return unit or ("Name" if axis.get("type") == "category" else letter)
    return title if title.endswith(unit) else f"{title}, {unit}"


def headings(layout: Json, trace: Json) -> tuple[str, str]:
    x, y = (heading(layout, trace, letter) for letter in "xy")
    return (x, y) if x != y else (f"{x} (x)", f"{y} (y)")


def cell_rows(layout: Json, trace: Json) -> Iterator[Row]:
    x, y = headings(layout, trace)
    colours = layout.get(trace.get("coloraxis", ""), trace)
    value = title_of(colours.get("colorbar", {})) or "Value"
    for row, cells in zip(trace.get("y", range(len(trace["z"]))), trace["z"], strict=False):
        for column, cell in zip(trace.get("x", range(len(cells))), cells, strict=False):
            if cell is not None:
                yield {x: column, y: row, value: cell}


def point_rows(layout: Json, trace: Json) -> Iterator[Row]:
    places = range(len(trace.get("x", trace.get("y", ()))))
    names = dict(zip("xy", headings(layout, trace), strict=True))
    order = "yx" if trace.get("orientation") == "h" else "xy"
    for place in places:
        row = {names[letter]: trace.get(letter, places)[place] for letter in order}
        if None in row.values():
            continue
        for letter in order:
            if errors := trace.get(f"error_{letter}", {}).get("array"):
                row[f"± {names[letter]}"] = errors[place]
        yield row


def drawn_rows(figure: Json) -> Iterator[Row]:
    for trace in figure["data"]:
        series = {"Series": trace["name"]} if trace.get("name") else {}
        rows = cell_rows if "z" in trace else point_rows
        yield from ({**series, **row} for row in rows(figure["layout"], trace))
