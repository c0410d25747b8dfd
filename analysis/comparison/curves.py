"""The figures of a comparison."""

from typing import Any

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _

from analysis.comparison.measures import ranked
from analysis.comparison.stored import Comparison
from analysis.figures import COLOURS, Figure, Table, decimal, figure, marker
from analysis.kinds import described
from analysis.names import label_names
from analysis.quality import confusion_figure
from analysis.versions import small_print
from annotator.models import Project
from mlcore.model import MODELS

MOST_POINTS = 300
FEWEST_BINS, MOST_BINS = 3, 10
ANSWERS_A_BIN = 20
DASHES = ["solid", "dash", "dashdot"]


def points(truth: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rate of false alarms, recall and precision at each threshold, for a label with both a yes and a no."""
    hits, false_alarms = (counts[0] for counts in ranked(truth, score, np.ones((1, len(truth)))))
    precision = hits[1:] / (hits + false_alarms)[1:]
    return false_alarms / false_alarms[-1], hits / hits[-1], np.append(precision[0], precision)


def curves(targets: np.ndarray, scores: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """One label's own ROC and precision-recall curves, or the mean of several labels'."""
    each = [points(truth, score) for truth, score in zip(targets.T, scores.T, strict=True)]
    if len(each) == 1 and len(each[0][0]) <= MOST_POINTS:
        return {"roc": each[0][:2], "pr": each[0][1:]}
    grid = np.linspace(0, 1, MOST_POINTS // 3 + 1)
    found = np.mean([np.interp(grid, alarms, recall) for alarms, recall, _precision in each], axis=0)
    right = np.mean([precision[np.searchsorted(recall, grid)] for _alarms, recall, precision in each], axis=0)
    return {"roc": (np.append(0, grid), np.append(0, found)), "pr": (grid, right)}


def calibration(targets: np.ndarray, scores: np.ndarray) -> list[tuple[float, float, int]]:
    """For each even stretch of the probabilities that has any: their mean, the share of yes, and their number."""
    known = ~np.isnan(targets)
    truth, score = targets[known], scores[known]
    count = min(MOST_BINS, max(FEWEST_BINS, len(score) // ANSWERS_A_BIN))
    bins = np.searchsorted(np.linspace(0, 1, count + 1)[1:-1], score)
    return [
        (float(score[bins == n].mean()), float(truth[bins == n].mean()), int((bins == n).sum()))
        for n in np.unique(bins)
    ]


def figures(comparison: Comparison, column: int) -> list[Figure]:
    targets = comparison.arrays["targets"]
    columns = [n for n in comparison.columns(column) if (targets[:, n] == 1).any() and (targets[:, n] == 0).any()]
    if not columns:
        return []
    targets = targets[:, columns]
    axes = {
        "roc": (_("Rate of false alarms"), _("Recall")),
        "pr": (_("Recall"), _("Precision")),
        "calibration": (_("Predicted probability"), _("Share of answers with the label")),
    }
    tables = {
        name: Table(_("Model"), *titles, *[_("Answers")] * (name == "calibration")) for name, titles in axes.items()
    }
    share = float(np.nanmean(targets, axis=0).mean())
    chance = {"mode": "lines", "x": [0, 1], "hoverinfo": "skip", "showlegend": False}
    chance_line = {"line": {"color": "var(--muted)", "dash": "dot", "width": 1}}
    traces: dict[str, list[dict[str, Any]]] = {
        name: [{**chance, **chance_line, "y": [share, share] if name == "pr" else [0, 1]}] for name in axes
    }
    for kind in comparison.kinds:
        series, title = list(MODELS).index(kind), str(described(kind).title)
        scores = comparison.evaluation(kind).scores[:, columns]
        line = {"color": COLOURS[series % len(COLOURS)], "dash": DASHES[series % len(DASHES)], "width": 2}
        rows = {name: np.column_stack(xy).round(4).tolist() for name, xy in curves(targets, scores).items()}
        for name, found in (rows | {"calibration": calibration(targets, scores)}).items():
            trace = {
                "name": title,
                "mode": "lines",
                "x": [row[0] for row in found],
                "y": [row[1] for row in found],
                "line": line | {"shape": "vh" if name == "pr" else "linear"},
                "customdata": [tables[name].add(title, *row) for row in found],
                "hovertext": [_hover(title, tables[name].columns[1:], row) for row in found],
            }
            if name == "calibration":
                sizes = [5 + 14 * (row[2] / targets.size) ** 0.5 for row in found]
                trace |= {
                    "mode": "lines+markers",
                    "marker": marker(series) | {"size": sizes},
                    "line": line | {"width": 1},
                }
            traces[name].append(trace)
    words = {
        "roc": (_("How well does each model rank?"), _("ROC curves. The dotted line is chance.")),
        "pr": (_("What does recall cost in precision?"), _("Precision-recall curves. The dotted line is chance.")),
        "calibration": (
            _("Can the probabilities be trusted?"),
            _("On the dotted line, a probability is the share of such answers. Larger marks rest on more answers."),
        ),
    }
    scope = [*label_names(comparison.labels), _("All labels")][column]
    caveat = f"{scope}. {small_print(comparison.about)}"
    return [
        figure(name, title, tables[name], traces[name], _layout(*axes[name]), note=note, caveat=caveat)
        for name, (title, note) in words.items()
    ]


def confusions(project: Project, comparison: Comparison) -> list[Figure]:
    url = reverse("compared-texts", args=[project.slug])
    return [
        confusion_figure(project, comparison.labels, comparison.evaluation(kind), comparison.about, url, model=kind)
        | {"name": f"confusion-{kind}", "title": str(described(kind).title)}
        for kind in comparison.kinds
    ]


def _hover(title: str, names: tuple[str, ...], row: Any) -> str:
    lines = [f"{name}: {x if isinstance(x, int) else decimal(x)}" for name, x in zip(names, row, strict=True)]
    return "\n".join([title, *lines])


def _layout(x: str, y: str) -> dict[str, Any]:
    sides = {"xaxis": x, "yaxis": y}
    return {"height": 380, "showlegend": True} | {
        side: {"title": {"text": title}, "range": [-0.03, 1.03]} for side, title in sides.items()
    }
