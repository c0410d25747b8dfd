"""How good one model version is: its scores by label and its confusions, and the units behind both."""

from typing import Any

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.figures import Figure, Table, decimal, error_bars, figure, marker, to_texts, with_interval
from analysis.names import label_names, no_label
from analysis.texts import Verdict
from analysis.versions import columns, saved, scores_of, small_print
from annotator import scoring
from annotator.models import Label, ModelVersion, Project
from annotator.templatetags.klauza import count
from mlcore.evaluation.confusion import confusion
from mlcore.evaluation.metrics import outcomes

MEASURES = {"precision": gettext_lazy("Precision"), "recall": gettext_lazy("Recall"), "f1": "F1"}


def quality_figures(project: Project, version: ModelVersion) -> list[Figure]:
    """A pruned version has only its scores, and one trained on too few answers not even those."""
    if not version.scores:
        return []
    figures = [scores_figure(project, version)]
    if evaluation := scoring.evaluation(version):
        url = reverse("scored-texts", args=[project.slug, version.pk])
        figures.append(confusion_figure(project, columns(project, version), evaluation, version.scores, url))
    return figures


def scores_figure(project: Project, version: ModelVersion) -> Figure:
    labels, scores = columns(project, version), scores_of(version)["labels"]
    names = label_names(labels)
    # Scores are filed under the codes of their day, which only an unpruned version can tie to its columns.
    codes = saved(version).get("scheme", {}).get("labels") or [label.code for label in labels]
    scored = [(column, names[column], scores[code]) for column, code in enumerate(codes) if code in scores]
    scored += [(-1, code, rates) for code, rates in scores.items() if code not in codes]
    url = reverse("scored-texts", args=[project.slug, version.pk])
    table = Table(_("Label"), _("Measure"), _("Estimate"), _("95% from"), _("95% to"), _("Times given"))
    traces = []
    for series, (measure, title) in enumerate(MEASURES.items()):
        trace: dict[str, Any] = {"x": [], "y": [], "customdata": [], "hovertext": []}
        intervals = []
        for position, (column, name, rates) in enumerate(scored):
            value, interval = rates[measure], rates[f"{measure}_interval"]
            lead = None if version.pruned else to_texts(f"{name} · {title}", url, column=column, measure=measure)
            row = table.add(name, str(title), value, *(interval or (None, None)), rates["support"], lead=lead)
            if value is not None:
                given = f"{_('Times given')}: {count(rates['support'])}"
                trace["x"].append(value)
                trace["y"].append(position + 0.24 * (series - 1))
                trace["customdata"].append(row)
                trace["hovertext"].append(f"{name}\n{title}: {with_interval(value, interval)}\n{given}")
                intervals.append(interval)
        look = marker(series, 8)
        bars = error_bars(trace["x"], intervals, look["color"])
        traces.append(trace | {"name": str(title), "mode": "markers", "marker": look, "error_x": bars})
    stripe = {
        "type": "rect",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "fillcolor": "var(--sunken)",
        "opacity": 0.55,
        "layer": "below",
    }
    layout = {
        "height": max(230, 70 + 44 * len(scored)),
        "xaxis": {"range": [-0.03, 1.03]},
        "yaxis": {
            "range": [len(scored) - 0.5, -0.5],
            "tickvals": list(range(len(scored))),
            "ticktext": [name for _column, name, _rates in scored],
            "showgrid": False,
        },
        "shapes": [stripe | {"y0": n - 0.5, "y1": n + 0.5, "line": {"width": 0}} for n in range(0, len(scored), 2)],
    }
    note = _(
        "Precision: how many of the label's predictions are right. Recall: how many of its answers are found. "
        "F1 balances the two. Lines are 95% intervals; a missing mark had nothing to be measured on."
    )
    title = _("Which labels does the model get right?")
    return figure("scores", title, table, traces, layout, note=note, caveat=small_print(scores_of(version)))


def confusion_figure(
    project: Project,
    labels: list[Label],
    evaluation: scoring.Evaluation,
    scores: dict[str, Any],
    url: str,
    **query: str,
) -> Figure:
    """A cell leads to `url`, with `query` and its own place."""
    names = [*label_names(labels), no_label()]
    weights = confusion(evaluation.targets, evaluation.predicted)
    totals = weights.sum(axis=1)
    rows, cells = range(len(labels) + int(totals[-1] > 0)), range(len(labels) + int(weights[:, -1].any()))
    table = Table(_("Answer given"), _("Model's prediction"), _("Weight"), _("Share of the row"))
    heat: dict[str, Any] = {
        part: [[blank] * len(cells) for _row in rows]
        for part, blank in {"z": 0, "text": "", "hovertext": "", "customdata": None}.items()
    }
    for true, guessed in np.argwhere(weights).tolist():
        weight, share = float(weights[true, guessed]), float(weights[true, guessed] / totals[true])
        pair = _("Answer: {true}\nPrediction: {guessed}").format(true=names[true], guessed=names[guessed])
        part = _("{part} of {whole}").format(
            part=decimal(weight, int(weight % 1 > 0)), whole=count(round(totals[true]))
        )
        lead = to_texts(pair, url, **query, true=true, guessed=guessed)
        heat["customdata"][true][guessed] = table.add(names[true], names[guessed], weight, share, lead=lead)
        heat["z"][true][guessed] = share
        heat["text"][true][guessed] = str(round(100 * share) or "<1")
        heat["hovertext"][true][guessed] = f"{pair}\n{decimal(100 * share, 1)}% ({part})"
    heat |= {"type": "heatmap", "x": names[: len(cells)], "y": names[: len(rows)], "zmin": 0, "zmax": 1}
    heat |= {"colorscale": [[0, "var(--sunken)"], [1, "var(--heat)"]], "showscale": False, "xgap": 2, "ygap": 2}
    heat |= {"texttemplate": "%{text}", "textfont": {"color": "var(--ink)"}}
    short = [label.code if label.code[:1].isdigit() else name for label, name in zip(labels, names, strict=False)]
    short.append("∅")
    sizes = [count(round(totals[row])) for row in rows]
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 3, "showarrow": False, "opacity": 0.7}
    layout = {
        "height": max(230, 70 + 40 * len(rows)),
        "xaxis": {
            "title": {"text": _("Model's prediction")},
            "side": "top",
            "tickvals": list(cells),
            "ticktext": short[: len(cells)],
            "autotickangles": [0, -45, -90],
        },
        "yaxis": {"title": {"text": _("Answer given")}, "autorange": "reversed"},
        "margin": {"r": 14 + 7 * len(max(sizes, key=len))},
        "annotations": [beside | {"y": row, "text": size} for row, size in enumerate(sizes)],
    }
    note = _("The diagonal is recall. Choose a cell to read its texts.")
    if project.multi:
        note += " " + _(
            "A missed label is shared equally among the labels wrongly predicted for its unit, or goes to ∅ if there "
            "are none. A wrong prediction that replaces nothing goes to the last row."
        )
    elif len(cells) > len(labels):
        note += " " + _("∅: the model predicted no label.")
    title = _("What does the model mistake for what?")
    caveat = _("Percentages of each row, whose total is on the right.") + " " + small_print(scores)
    narrow = {"yaxis": {"ticktext": short[: len(rows)]}}
    width = 22 * len(cells) + 70 + 7 * min(16, max(map(len, short)))
    return figure("confusion", title, table, [heat], layout, note=note, caveat=caveat, narrow=narrow, min_width=width)


def measure_rows(evaluation: scoring.Evaluation, column: int, measure: str) -> np.ndarray:
    """The rows that a label's measure counts, mistakes first."""
    hits, false_alarms, misses = outcomes(evaluation.targets[:, column], evaluation.predicted[:, column])
    mistakes = {"precision": false_alarms, "recall": misses, "f1": false_alarms | misses}[measure]
    return np.concatenate([np.flatnonzero(mistakes), np.flatnonzero(hits)])


def verdict(labels: list[Label], evaluation: scoring.Evaluation, row: int) -> Verdict:
    cells = list(zip(labels, evaluation.targets[row], evaluation.predicted[row], evaluation.scores[row], strict=True))
    return Verdict(
        answer=[label for label, target, _predicted, _score in cells if target == 1],
        tied=[label for label, target, _predicted, _score in cells if np.isnan(target)],
        predicted=[(label, float(score)) for label, _target, predicted, score in cells if predicted],
        missed=[(label, float(score)) for label, target, predicted, score in cells if target == 1 and not predicted],
    )
