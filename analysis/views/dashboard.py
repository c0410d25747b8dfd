"""The dashboard, and the texts behind its figures."""

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from analysis import counts, quality
from analysis.curve import curve_figure
from analysis.learning.views import on_dashboard
from analysis.texts import listing
from analysis.versions import columns
from analysis.views.models import kinds_of
from annotator import scoring
from annotator.access import project_page
from annotator.models import Member, ModelVersion, Role
from mlcore.evaluation.confusion import cell_rows


@project_page(Role.RESEARCHER)
def dashboard(request: HttpRequest, member: Member) -> HttpResponse:
    project, version = member.project, member.project.version
    tally = counts.tally(project)
    context = {
        "tally": tally,
        "version": version,
        "kind": next(kind for kind in kinds_of(project) if kind["name"] == project.driver),
        "progress": counts.progress_figure(project, tally) if tally.units else None,
        "labels": counts.labels_figure(project, tally) if tally.labelled and project.labels else None,
        "quality": quality.quality_figures(project, version) if version else [],
        "curve": curve_figure(project),
        **on_dashboard(request, project),
    }
    return render(request, "analysis/dashboard.html", context)


@project_page(Role.RESEARCHER)
def counted_texts(request: HttpRequest, member: Member) -> HttpResponse:
    split, stage = request.GET.get("split", ""), request.GET.get("stage")
    if stage in counts.SEEN:
        return listing(request, member, counts.units_at(member.project, split, stage))
    return listing(request, member, counts.units_with(member.project, split, request.GET.get("label") or None))


@project_page(Role.RESEARCHER)
def scored_texts(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, project=member.project, pk=pk)
    evaluation = scoring.evaluation(version)
    if evaluation is None:
        return render(request, "analysis/texts.html", {"pruned": True})
    labels = columns(member.project, version)
    if (measure := request.GET.get("measure")) in quality.MEASURES:
        rows = quality.measure_rows(evaluation, _index(request, "column", len(labels)), measure)
    else:
        rows = chosen_cell(request, evaluation)
    row_of = dict(zip(evaluation.unit_ids[rows].tolist(), rows, strict=True))
    return listing(request, member, list(row_of), lambda unit: quality.verdict(labels, evaluation, row_of[unit]))


def chosen_cell(request: HttpRequest, evaluation: scoring.Evaluation) -> np.ndarray:
    """The rows in the cell of the confusion matrix that the request names."""
    cell = [_index(request, side, evaluation.targets.shape[1] + 1) for side in ("true", "guessed")]
    return cell_rows(evaluation.targets, evaluation.predicted, *cell)


def _index(request: HttpRequest, name: str, size: int) -> int:
    if request.GET.get(name, "") not in map(str, range(size)):
        raise Http404
    return int(request.GET[name])
