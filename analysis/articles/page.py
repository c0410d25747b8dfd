"""What the article view shows of a reading: coloured runs, an outline by label, and a profile over speech genres."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.articles.networks import network_words
from analysis.figures import Figure, Table, decimal, figure, to_page
from analysis.names import label_names
from annotator.models import Label
from annotator.presets import ACTIONS

GENRES = {
    "1": gettext_lazy("Stating a problem"),
    "2": gettext_lazy("Explicating a concept"),
    "3": gettext_lazy("Testing a theory"),
}
OPENING = 160  # characters of a passage in the outline
LONGEST_HEADING = 90


def labels_json(labels: Sequence[Label]) -> list[dict[str, str]]:
    return [
        {"code": label.code, "name": name, "colour": label.colour}
        for label, name in zip(labels, label_names(labels), strict=True)
    ]


def genres_of(labels: Sequence[Label]) -> dict[str, str]:
    """By label code. Only the nine actions belong to speech genres."""
    codes = [label.code for label in labels if label.code in {action.code for action in ACTIONS}]
    return {code: str(GENRES[code[0]]) for code in codes}


def shown(reading: dict[str, Any], labels: Sequence[Label], caveat: str, **data: Any) -> dict[str, Any]:
    """The context of articles/view.html. `caveat` says where the labels come from; `data` goes to the script."""
    units, genres = reading["units"], genres_of(labels)
    passages: dict[str, list[dict[str, Any]]] = {label.code: [] for label in labels}
    paragraphs = [_paragraph(runs, units, labels, passages) for runs in reading["paragraphs"]]
    counts = Counter(code for unit in units for code in unit["labels"] or ())
    outline = [
        {
            "label": label,
            "genre": genres.get(label.code, ""),
            "units": counts[label.code],
            "passages": [
                p | {"text": Truncator(p["text"][: 2 * OPENING]).chars(OPENING)} for p in passages[label.code]
            ],
        }
        for label in labels
    ]
    return {
        "paragraphs": paragraphs,
        "outline": outline,
        "cut": reading["cut"],
        "figure": profile(counts, labels, caveat) if counts else None,
        "network": network_words(),
        "data": {"units": units, "labels": labels_json(labels), **data},
    }


def _paragraph(
    runs: list[dict[str, Any]], units: list[dict[str, Any]], labels: Sequence[Label], passages: dict[str, list[Any]]
) -> dict[str, Any]:
    """Codes stand wherever the labels change. Neighbours with one label make one passage, added to `passages`."""
    before: list[Label] = []
    dressed, whole, gap = [], "", ""
    for run in runs:
        text = "".join(part for part, _marked in run["parts"])
        whole += text
        if run["unit"] is None:
            dressed.append(run)
            gap += text
            continue
        unit = units[run["unit"]]
        own = [label for label in labels if label.code in (unit["labels"] or ())]
        for label in own:
            if label in before:
                passages[label.code][-1]["text"] += gap + text
            else:
                passages[label.code].append({"unit": run["unit"], "text": text})
        dressed.append(run | {"labels": own, "coded": own != before, "hidden": unit.get("hidden")})
        before, gap = own, ""
    is_heading = len(whole) < LONGEST_HEADING and whole[-1].isalpha() and not whole[0].islower()
    return {"runs": dressed, "heading": is_heading and len(runs) == 1}


def profile(counts: Counter[str], labels: Sequence[Label], caveat: str) -> Figure:
    genres, names = genres_of(labels), label_names(labels)
    table = Table(_("Label"), _("Speech genre"), _("Number of units"), _("Share of the labels given"))
    rows = {label.code: genres.get(label.code, name) for label, name in zip(labels, names, strict=True)}
    totals = dict.fromkeys(rows.values(), 0.0)
    traces = []
    for n, (label, name) in enumerate(zip(labels, names, strict=True), 1):
        share = counts[label.code] / counts.total()
        totals[rows[label.code]] += share
        row = table.add(name, genres.get(label.code), counts[label.code], share, lead=to_page(f"#label-{n}"))
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "y": [rows[label.code]],
                "x": [share],
                "customdata": [row],
                "text": [label.code if label.code in genres else ""],
                "textposition": "inside",
                "insidetextanchor": "middle",
                "textangle": 0,
                "textfont": {"color": "#fff", "weight": 600, "shadow": "0 0 2px #0009"},
                "hovertext": [f"{name}: {counts[label.code]} ({decimal(100 * share, 0)}%)"],
                "marker": {"color": label.colour, "line": {"color": "var(--surface)", "width": 1.5}},
            }
        )
    sums = {
        "x": list(totals.values()),
        "y": list(totals),
        "text": [f" {decimal(100 * s, 0)}%" for s in totals.values()],
    }
    traces.append(sums | {"mode": "text", "textposition": "middle right", "hoverinfo": "skip", "cliponaxis": False})
    layout = {
        "height": 16 + 40 * len(totals),
        "barmode": "stack",
        "showlegend": False,
        "uniformtext": {"mode": "hide", "minsize": 10},
        "xaxis": {"visible": False, "range": [0, 1.2 * max(totals.values())]},
        "yaxis": {"range": [len(totals) - 0.5, -0.5], "categoryarray": list(totals)},
    }
    title = _("Which speech genres make up the text?") if genres else _("Which labels does the text carry?")
    return figure("profile", title, table, traces, layout, caveat=f"{_('Shares of the labels given.')} {caveat}")
