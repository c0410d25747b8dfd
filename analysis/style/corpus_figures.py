"""The figures of a corpus: its texts among the factors, the loadings, the scree plot and the correlations."""

from typing import Any

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _

from analysis.figures import COLOURS, SYMBOLS, Figure, Lead, Table, decimal, figure, marker, to_page
from analysis.names import label_names, no_label
from analysis.style.corpus import Corpus, Text, column_title, evenly
from mlcore.style.factors import MEMBERSHIP, Factors

MOST_POINTS = 2000
DIVERGING = [[0, "var(--opposed)"], [0.5, "var(--surface)"], [1, "var(--heat)"]]


def factor_title(factors: Factors, names: list[str], number: int) -> str:
    members = [name for name, x in zip(names, factors.loadings[:, number], strict=True) if abs(x) >= MEMBERSHIP]
    return f"F{number + 1}" + (f" ({', '.join(map(column_title, members))})" if members else "")


def map_figure(corpus: Corpus, factors: Factors, across: int, up: int) -> Figure:
    project, names = corpus.member.project, corpus.names
    rows = evenly(corpus.long_enough, MOST_POINTS)
    scores = dict(zip(rows.tolist(), factors.scores(corpus.values(rows, names)).round(3).tolist(), strict=True))
    titles = dict(zip((label.pk for label in project.labels), label_names(project.labels), strict=True))
    series: dict[int | None, list[Text]] = {pk: [] for pk in (*titles, None)}
    for text in corpus.texts(rows):
        series[text.labels[0].pk if text.labels else None].append(text)
    table, traces = Table(_("Text"), _("Label"), f"F{across + 1}", f"F{up + 1}"), []
    for number, texts in enumerate(series.values()):
        if not texts:
            continue
        label = texts[0].labels[0] if texts[0].labels else None
        name = titles[label.pk] if label else no_label()
        x, y = ([scores[text.row][axis] for text in texts] for axis in (across, up))
        pages = [to_page(reverse("document-style", args=[project.slug, text.pk])) for text in texts]
        look = {"color": label.colour, "symbol": SYMBOLS[number % len(SYMBOLS)]} if label else {"color": "var(--edge)"}
        traces.append(
            {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y}
            | {"marker": look | {"size": 8, "opacity": 0.85}}
            | {"hovertext": [f"{text.title[:70]}\n{name}" for text in texts]}
            | {"customdata": [table.add(t.title, name, x[n], y[n], lead=pages[n]) for n, t in enumerate(texts)]}
        )
    axes = {
        axis: {"title": {"text": factor_title(factors, names, number)}}
        for axis, number in (("xaxis", across), ("yaxis", up))
    }
    sampled = _("An even sample of {count} texts is drawn.").format(count=MOST_POINTS)
    return figure(
        "texts-by-factor",
        _("Where do the texts lie among the factors?"),
        table,
        traces,
        axes | {"height": 480},
        note=_("Click a text for its figures and its nearest texts. Answers that you may still give blind are hidden."),
        caveat=sampled if len(rows) < len(corpus.long_enough) else "",
    )


def loadings_figure(factors: Factors, names: list[str]) -> Figure:
    columns = [f"F{n} · {share:.0%}" for n, share in enumerate(factors.explained, 1)]
    table, trace = _heatmap(factors.loadings, names, columns)
    box = {"type": "rect", "line": {"color": "var(--ink)", "width": 2}}
    boxes = [
        box | {"x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.44, "y1": y + 0.44}
        for y, x in np.argwhere(np.abs(factors.loadings) >= MEMBERSHIP).tolist()
    ]
    return figure(
        "loadings",
        _("Which parameters make up each factor?"),
        table,
        [trace],
        {"height": 440, "shapes": boxes, "xaxis": {"side": "top"}, "yaxis": {"autorange": "reversed"}},
        note=_("A frame marks a loading of 0.7 or more, of either sign. Beside each factor is its share of variance."),
        caveat=_("Principal components of the correlations, rotated by varimax. c and D are taken as logarithms."),
    )


def scree_figure(factors: Factors) -> Figure:
    table = Table(_("Component"), _("Eigenvalue"), _("Share of variance"), _("Share so far"))
    values, kept = factors.eigenvalues, factors.loadings.shape[1]
    shares = values / values.sum()
    for n, row in enumerate(np.column_stack([values, shares, shares.cumsum()]).tolist(), 1):
        table.add(n, *row)
    line = {"type": "scatter", "x": list(range(1, len(values) + 1)), "y": values.tolist()}
    line |= {"mode": "lines+markers", "line": {"color": COLOURS[0]}}
    line |= {"marker": marker(0) | {"symbol": ["circle" if n < kept else "circle-open" for n in range(len(values))]}}
    line |= {"hovertext": [f"{decimal(value)} · {share:.0%}" for value, share in zip(values, shares, strict=True)]}
    one = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 1, "y1": 1}
    layout = {
        "height": 440,
        "shapes": [one | {"line": {"color": "var(--muted)", "dash": "dot", "width": 1}}],
        "xaxis": {"title": {"text": _("Component")}, "dtick": 1},
        "yaxis": {"title": {"text": _("Eigenvalue")}, "rangemode": "tozero"},
    }
    note = _("Filled points are kept. A component below the dotted line explains less than a single parameter does.")
    return figure("scree", _("How many factors does the corpus have?"), table, [line], layout, note=note)


def correlations_figure(factors: Factors, names: list[str]) -> Figure:
    table, trace = _heatmap(factors.correlations, names, list(map(column_title, names)))
    layout = {"height": 480, "xaxis": {"side": "top"}, "yaxis": {"autorange": "reversed"}}
    note = _("Pearson's correlation. Click a row for the texts ordered by its parameter.")
    return figure("correlations", _("Which parameters go together?"), table, [trace], layout, note=note, min_width=720)


def _heatmap(values: np.ndarray, names: list[str], columns: list[str]) -> tuple[Table, dict[str, Any]]:
    table, titles = Table(_("Parameter"), *columns), list(map(column_title, names))
    numbers = [
        table.add(title, *row, lead=_ordered_by(name))
        for name, title, row in zip(names, titles, values.round(4).tolist(), strict=True)
    ]
    cells = [[decimal(round(value, 2) + 0) for value in row] for row in values.tolist()]
    return table, {
        "type": "heatmap",
        "x": columns,
        "y": titles,
        "z": values.tolist(),
        "text": cells,
        "texttemplate": "%{text}",
        "textfont": {"color": "var(--ink)", "size": 11},
        "hoverinfo": "x+y+text",
        "customdata": [[number] * len(columns) for number in numbers],
        "colorscale": DIVERGING,
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }


def _ordered_by(name: str) -> Lead:
    return to_page(f"?sort=-{name}#parameters")
