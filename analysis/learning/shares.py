"""The share of each label in the corpus, from units that no model chose."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.figures import Figure, Table, error_bars, figure, marker, to_texts, with_interval
from analysis.names import label_names
from annotator.models import Answer, Project, Unit
from annotator.progress import unit_total
from annotator.templatetags.klauza import count
from mlcore.active.strategies import REASONS
from mlcore.evaluation.metrics import summary

SAMPLES = {"random": gettext_lazy("Random sample"), "imported": gettext_lazy("Fully labelled imports")}
PICKS = [*(reason for reason in REASONS if reason != "random"), "sent"]
WHOLE_DOCUMENT = 10  # units: a shorter document may be fully labelled because it was picked

Rate = dict[str, Any]


def answered(**how: Any) -> Exists:
    return Exists(Answer.objects.filter(unit=OuterRef("pk"), state=Answer.State.LABELLED, **how))


def picked(project: Project) -> int:
    """How many labelled units a model or a researcher chose."""
    return Unit.objects.live(project).filter(answered(reason__in=PICKS), state=Unit.State.LABELLED).count()


def sample(project: Project, name: str) -> QuerySet[Unit]:
    """An import counts where a whole file, or a whole document of some length, came with answers and no picks."""
    units = Unit.objects.live(project)
    if name == "random":
        return units.filter(answered(reason="random"), state=Unit.State.LABELLED)
    came = Q(answered(source__in=[Answer.Source.IMPORTED, Answer.Source.MODEL])) & ~Q(answered(reason__in=PICKS))
    labelled = units.filter(state=Unit.State.LABELLED)
    files = labelled.filter(came).values("batch").annotate(n=Count("pk")).filter(n=F("batch__unit_count"))
    long = labelled.filter(came).values("document").annotate(n=Count("pk")).filter(n__gte=WHOLE_DOCUMENT)
    begun = Unit.objects.filter(document__in=long.values("document"), retired=False).values("document")
    documents = begun.annotate(gaps=Count("pk", filter=~came)).filter(gaps=0)
    return labelled.filter(Q(batch__in=files.values("batch")) | Q(document__in=documents.values("document")))


def rates(outcomes: np.ndarray, groups: np.ndarray) -> list[Rate]:
    """Each column's share of ones among its known rows, with an interval that resamples groups.

    That is the recall of a label that every row has, so the interval is the dashboard's own.
    """
    names = [str(column) for column in range(outcomes.shape[1])]
    found = summary(outcomes * 0 + 1, outcomes == 1, outcomes == 1, groups, names, multi=True)["labels"]
    return [{"n": x["support"], "share": x["recall"], "interval": x["recall_interval"]} for x in found.values()]


def label_shares(project: Project) -> dict[str, dict[str, Any]]:
    """By sample, for those that have any units. They stand for different texts, so they are never pooled."""
    found = {}
    for name in SAMPLES if project.labels else ():
        alike: Iterable[Any] = sample(project, name).values("group", "labels", "unknown", "newest_label")
        tallies = {"n": Count("pk"), "by_model": Count("pk", filter=Q(model_labelled=True))}
        if rows := list(alike.annotate(**tallies)):  # type: ignore[attr-defined]
            sizes = [row["n"] for row in rows]
            outcomes = np.repeat([_outcomes(project, row) for row in rows], sizes, axis=0)
            shares = rates(outcomes, np.repeat([row["group"] for row in rows], sizes))
            found[name] = {
                "n": sum(sizes),
                "model_labelled": sum(row["by_model"] for row in rows),
                "labels": dict(zip(project.scheme.labels, shares, strict=True)),
            }
    return found


def _outcomes(project: Project, unit: dict[str, Any]) -> list[float]:
    given, tied = project.coded(unit["labels"]), project.coded(unit["unknown"] or [])
    return [
        1.0 if x.code in given else np.nan if x.code in tied or x.pk > unit["newest_label"] else 0.0
        for x in project.labels
    ]


def percent(rate: Rate) -> str:
    return with_interval(100 * rate["share"], [100 * end for end in rate["interval"]], 1) + " %"


def shares_figure(project: Project, found: dict[str, dict[str, Any]], picks: int) -> Figure | None:
    """Of `label_shares` and `picked`."""
    if not found:
        return None
    table = Table(_("Label"), _("Sample"), _("Number of units"), _("Share of units"), _("95% from"), _("95% to"))
    url, names = reverse("sampled-texts", args=[project.slug]), label_names(project.labels)
    traces, said = [], []
    for series, (name, estimate) in enumerate((name, found[name]) for name in SAMPLES if name in found):
        title, look = str(SAMPLES[name]), marker(list(SAMPLES).index(name))
        rated = estimate["labels"]
        known = [(n, code, rated[code]) for n, code in enumerate(project.scheme.labels) if rated[code]["n"]]
        values = [rate["share"] for *_where, rate in known]
        leads = [to_texts(f"{names[n]} · {title}", url, sample=name, label=code) for n, code, _rate in known]
        traces.append(
            {
                "name": title,
                "mode": "markers",
                "x": values,
                "y": [n + 0.3 * (series - (len(found) - 1) / 2) for n, *_rest in known],
                "marker": look,
                "error_x": error_bars(values, [rate["interval"] for *_where, rate in known], look["color"]),
                "hovertext": [f"{names[n]}\n{title}: {percent(rate)}" for n, _code, rate in known],
                "customdata": [
                    table.add(names[n], title, rate["n"], rate["share"], *rate["interval"], lead=lead)
                    for (n, _code, rate), lead in zip(known, leads, strict=True)
                ],
            }
        )
        by_model = estimate["model_labelled"] and _("model-labelled answers used: {n}")
        caveat = f"; {by_model.format(n=count(estimate['model_labelled']))}" if by_model else ""
        said.append(f"{title}: n = {count(estimate['n'])}{caveat}.")
    if picks:
        said.append(_("Units that the queue picked are left out: {n}.").format(n=count(picks)))
        if "random" in found and picks > unit_total(project) / 10:
            said.append(_("Random draws come from what it left, so they now understate the labels that it sought."))
    layout = {
        "height": 90 + 36 * len(names),
        "showlegend": True,
        "xaxis": {"tickformat": ".0%", "rangemode": "tozero"},
        "yaxis": {"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.5, -0.5]},
    }
    note = _("Only units that no model chose count, with 95% intervals. An import speaks for its own texts alone.")
    title = _("How common is each label in the corpus?")
    return figure("shares", title, table, traces, layout, note=note, caveat=" ".join(said))
