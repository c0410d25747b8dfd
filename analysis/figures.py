"""Figures as plain dicts, which static/js/figures draws with Plotly.

Traces and layout are Plotly's, with three differences. Strings are plain text, in which a newline breaks the line.
A colour may be `var(--name)`, which follows the theme. An axis of strings is a category axis.
"""

import csv
import io
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.utils.formats import number_format

from annotator.formats.delimited import guarded

# Series differ in shape as well as in colour.
COLOURS = [f"var(--series-{number})" for number in range(1, 7)]
SYMBOLS = ["circle", "diamond", "square", "triangle-up", "x", "star", "triangle-down"]

Lead = dict[str, str]
Figure = dict[str, Any]


class Table:
    """The numbers behind a figure: its CSV, its table for the keyboard, and where each of its points leads."""

    def __init__(self, *columns: str) -> None:
        self.columns = columns
        self.rows: list[Sequence[Any]] = []
        self.leads: list[Lead | None] = []

    def add(self, *cells: Any, lead: Lead | None = None) -> int:
        """Returns the row's number, which a trace gives as its point's `customdata`."""
        self.rows.append(cells)
        self.leads.append(lead)
        return len(self.rows) - 1

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in [self.columns, *self.rows]
        )
        return text.getvalue()


def figure(
    name: str,
    title: str,
    table: Table,
    traces: list[dict[str, Any]],
    layout: dict[str, Any],
    *,
    note: str = "",
    caveat: str = "",
    narrow: dict[str, Any] | None = None,
    min_width: int = 0,
) -> Figure:
    """`name` names the files and the element; `title` asks a question; `caveat` goes with the image wherever it goes.

    On a phone, `narrow` is merged into the layout. In less than `min_width` pixels the figure scrolls.
    """
    return {
        "name": name,
        "title": title,
        "note": note,
        "caveat": caveat,
        "traces": traces,
        "layout": layout,
        "narrow": narrow,
        "min_width": min_width,
        "columns": table.columns,
        "rows": table.rows,
        "leads": table.leads,
        "csv": table.csv(),
    }


def to_texts(title: str, url: str, **query: Any) -> Lead:
    """Opens a dialog with the reply of a view that returns `analysis.texts.listing`."""
    return {"title": title, "texts": f"{url}?{urlencode(query)}"}


def to_page(url: str) -> Lead:
    return {"page": url}


def marker(series: int, size: int = 9) -> dict[str, Any]:
    return {"color": COLOURS[series % len(COLOURS)], "symbol": SYMBOLS[series % len(SYMBOLS)], "size": size}


def error_bars(values: Sequence[float], intervals: Sequence[Sequence[float] | None], colour: str) -> dict[str, Any]:
    ends = [(value, *(interval or (value, value))) for value, interval in zip(values, intervals, strict=True)]
    return {
        "type": "data",
        "array": [max(0, high - value) for value, _, high in ends],
        "arrayminus": [max(0, value - low) for value, low, _ in ends],
        "color": colour,
        "thickness": 1,
        "width": 0,
    }


def decimal(value: float | None, places: int = 2) -> str:
    """In the reader's notation; a dash for what is undefined."""
    return "—" if value is None else number_format(f"{value:.{places}f}")


def with_interval(value: float | None, interval: Sequence[float] | None, places: int = 2) -> str:
    ends = f" ({'–'.join(decimal(end, places) for end in interval)})" if interval else ""
    return decimal(value, places) + ends
