"""What the figures of ablation share: the two scales, bars of drops, and heatmaps around zero."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from analysis.figures import Table, decimal
from annotator.models import Label, Project

FOR, AGAINST = "var(--for)", "var(--against)"


class Scale(NamedTuple):
    name: str
    number: int  # in mlcore.bert.markers.SCALES
    key: str  # of a drop in an explanation
    title: Any
    axis: Any


SCALES = [
    Scale("probability", 0, "drop", _("Probability"), _("Fall in probability")),
    Scale("log-odds", 1, "log_odds_drop", _("Log-odds"), _("Fall in log-odds")),
]


class Cell(NamedTuple):
    value: float
    hover: str
    row: int  # of the figure's table


def scale_named(name: str | None) -> Scale:
    return next((scale for scale in SCALES if scale.name == name), SCALES[0])


def labels_by_id(project: Project, label_ids: Sequence[int]) -> list[Label]:
    """Retired ones too, for a version keeps the columns of its day."""
    known = {label.pk: label for label in project.all_labels}
    return [known[pk] for pk in label_ids]


def places_for(values: Sequence[float]) -> int:
    """Enough decimal places to tell them apart."""
    largest = max(map(abs, values), default=1)
    return 2 if largest >= 0.2 else 3


def bars(
    table: Table,
    names: Sequence[str],
    rows: Sequence[int],
    values: Sequence[float],
    axis: str,
    notes: Sequence[str] = (),
) -> tuple[Table, list[dict[str, Any]], dict[str, Any]]:
    """A figure's table, traces and layout. Names may repeat; `rows` are of the table."""
    places, numbers = places_for(values), list(range(len(names)))
    texts = [decimal(value, places) + (notes[n] if notes else "") for n, value in enumerate(values)]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": numbers,
        "customdata": rows,
        "text": texts,
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [f"{name}\n{text}" for name, text in zip(names, texts, strict=True)],
        "marker": {"color": [FOR if value > 0 else AGAINST for value in values]},
    }
    low, high = min(0, *values), max(0, *values)
    room = (high - low) * (0.45 if notes else 0.2) or 1
    layout = {
        "height": 70 + (32 if max(map(len, names)) > 24 else 23) * max(3, len(names)),
        "xaxis": {"title": {"text": axis}, "range": [low - room * (low < 0), high + room]},
        "yaxis": {"tickvals": numbers, "ticktext": names, "range": [max(3, len(names)) - 0.5, -0.5], "showgrid": False},
    }
    return table, [trace], layout


def heatmap(
    table: Table, rows: Sequence[str], columns: Sequence[str], cells: dict[tuple[int, int], Cell], side: int = 26
) -> tuple[Table, list[dict[str, Any]], dict[str, Any]]:
    """A figure's table, traces and layout. A missing cell stays blank, and one that matters has its number."""
    largest = max((abs(cell.value) for cell in cells.values()), default=0) or 1
    places = places_for([largest])

    def grid(of: Any, blank: Any = None) -> list[list[Any]]:
        return [[of(cells[r, c]) if (r, c) in cells else blank for c in range(len(columns))] for r in range(len(rows))]

    def written(cell: Cell) -> str:
        return decimal(cell.value, places) if abs(cell.value) >= max(0.02 * largest, 0.5 * 10**-places) else ""

    trace = {
        "type": "heatmap",
        "z": grid(lambda cell: cell.value),
        "text": grid(written, ""),
        "hovertext": grid(lambda cell: cell.hover, ""),
        "customdata": grid(lambda cell: cell.row),
        "zmin": -largest,
        "zmax": largest,
        "colorscale": [[0, AGAINST], [0.5, "var(--sunken)"], [1, FOR]],
        "showscale": False,
        "hoverongaps": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{text}",
        "textfont": {"color": "var(--ink)", "size": 11},
    }
    across = {"tickvals": list(range(len(columns))), "ticktext": columns, "side": "top", "autotickangles": [0, -45]}
    down = {"tickvals": list(range(len(rows))), "ticktext": rows, "autorange": "reversed"}
    plain = {"type": "linear", "showgrid": False}
    return table, [trace], {"height": 100 + side * len(rows), "xaxis": across | plain, "yaxis": down | plain}
