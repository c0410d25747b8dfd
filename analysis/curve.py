"""The learning curve over a project's model versions."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _

from analysis.figures import Figure, Table, decimal, error_bars, figure, marker, to_page, with_interval
from analysis.kinds import described
from analysis.versions import METHODS, caveats, scores_of, small_print
from annotator.models import ModelVersion, Project
from annotator.templatetags.klauza import count

MOST_POINTS = 60  # of one line


def comparable(project: Project, until: int | None = None) -> list[list[ModelVersion]]:
    """Runs of versions with one kind, method and set of labels, by training size: the newest of each size, thinned."""
    versions = ModelVersion.objects.filter(project=project, scores__isnull=False).order_by("pk")
    if until:
        versions = versions.filter(pk__lte=until)
    runs: dict[tuple[Any, ...], dict[int, int]] = defaultdict(dict)
    fields = ["pk", "kind", "scores__method", "label_ids", "snapshot__train"]
    for pk, kind, method, label_ids, size in versions.values_list(*fields):
        runs[kind, method, frozenset(label_ids)][size] = pk
    kept = [_thinned([pk for _size, pk in sorted(run.items())]) for run in runs.values()]
    found = versions.only("kind", "scores", "snapshot").in_bulk([pk for run in kept for pk in run])
    scored = [[found[pk] for pk in run if scores_of(found[pk])["macro_f1"] is not None] for run in kept]
    return [run for run in scored if run]


def _thinned(run: list[int]) -> list[int]:
    """Evenly, whatever the scores, and with both ends."""
    return [run[n] for n in np.linspace(0, len(run) - 1, min(len(run), MOST_POINTS)).round().astype(int)]


def curve_figure(project: Project, until: int | None = None) -> Figure | None:
    runs = comparable(project, until)
    if not runs:
        return None
    table = Table(
        *(_("Version"), _("Model"), _("Scored on"), _("Training units"), _("Macro-F1")),
        *(_("95% from"), _("95% to"), _("Baseline"), _("Caveats")),
    )
    names: list[str] = []
    lines: list[dict[str, Any]] = []
    baselines: list[dict[str, Any]] = []
    for run in runs:
        name = f"{described(run[0].kind).title}, {METHODS[scores_of(run[0])['method']]}"
        first = name not in names
        names += [name] * first
        look = marker(names.index(name), 9 if len(run) < 20 else 6)
        sizes = [version.snapshot["train"] for version in run]
        values = [scores_of(version)["macro_f1"] for version in run]
        intervals = [scores_of(version)["macro_f1_interval"] for version in run]
        lines.append(
            {
                "name": name,
                "legendgroup": name,
                "showlegend": first,
                "mode": "lines+markers",
                "x": sizes,
                "y": values,
                "marker": look,
                "error_y": error_bars(values, intervals, look["color"]),
                "customdata": [_row(table, project, version) for version in run],
                "hovertext": [_hover(version) for version in run],
            }
        )
        baselines.append(
            {
                "name": _("Baseline"),
                "legendgroup": "baseline",
                "showlegend": not baselines,
                "mode": "lines+markers",
                "x": sizes,
                "y": [scores_of(version)["baseline"]["macro_f1"] for version in run],
                "line": {"color": "var(--muted)", "dash": "dot", "width": 1.5},
                "marker": {"symbol": "line-ew-open", "color": "var(--muted)", "size": 9},
                "hoverinfo": "skip",
            }
        )
    largest = max(run[-1].snapshot["train"] for run in runs)
    layout = {
        "height": 340,
        "showlegend": True,
        "xaxis": {
            "title": {"text": _("Training units")},
            "range": [0, 1.05 * largest],
            "tickformat": ",d",
            "nticks": min(8, largest + 1),
        },
        "yaxis": {"title": {"text": _("Macro-F1")}, "range": [0, 1.03]},
    }
    note = _(
        "A point is a version, scored on the answers there were at the time, with its 95% interval. "
        "Only versions with the same model, method and labels are joined."
    )
    if len(table.rows) == 1:
        note = _("There is one point so far: the curve grows as more units are labelled.")
    newest = max((version for run in runs for version in run), key=lambda version: version.pk)
    caveat = f"{_('Version')} {newest.pk}. {small_print(scores_of(newest))}"
    title = _("Does more labelling still help?")
    return figure("learning-curve", title, table, lines + baselines, layout, note=note, caveat=caveat)


def _row(table: Table, project: Project, version: ModelVersion) -> int:
    scores = scores_of(version)
    return table.add(
        *(version.pk, str(described(version.kind).title), str(METHODS[scores["method"]]), version.snapshot["train"]),
        *(scores["macro_f1"], *(scores["macro_f1_interval"] or (None, None)), scores["baseline"]["macro_f1"]),
        "; ".join(caveats(scores)),
        lead=to_page(reverse("version", args=[project.slug, version.pk])),
    )


def _hover(version: ModelVersion) -> str:
    scores = scores_of(version)
    lines = [
        f"{_('Version')} {version.pk}",
        f"{_('Macro-F1')}: {with_interval(scores['macro_f1'], scores['macro_f1_interval'])}",
        f"{_('Baseline')}: {decimal(scores['baseline']['macro_f1'])}",
        f"{_('Training units')}: {count(version.snapshot['train'])}",
    ]
    return "\n".join(lines + caveats(scores))
