"""The page of a project's models, and the page of one version."""

import json
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from analysis.curve import curve_figure
from analysis.kinds import described
from analysis.quality import quality_figures
from analysis.versions import columns, saved
from annotator.access import project_page
from annotator.models import Job, Member, ModelVersion, Project, Role, Unit
from annotator.tasks import TRAIN
from mlcore.model import MODELS

HISTORY_PAGE = 20


def kinds_of(project: Project) -> list[dict[str, Any]]:
    """Each kind of model with its version in use, its standing settings and its oldest unfinished training."""
    in_use = {version.kind: version for version in ModelVersion.objects.filter(project=project, in_use=True)}
    unfinished = Job.objects.filter(project=project, task=TRAIN.name, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    jobs = {job.params["kind"]: job for job in unfinished.order_by("-pk")}
    return [
        {
            "name": kind,
            "about": described(kind),
            "version": in_use.get(kind),
            "settings": project.model_settings.get(kind, {}),
            "job": jobs.get(kind),
        }
        for kind in MODELS
    ]


@project_page(Role.RESEARCHER)
def models(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    versions = ModelVersion.objects.filter(project=project).order_by("-pk")
    requested = "requested" in request.GET
    history = versions.filter(automatic=False) if requested else versions
    context = {
        "kinds": kinds_of(project),
        "has_answers": Unit.objects.live(project).filter(state=Unit.State.LABELLED).exists(),
        "requested": requested,
        "page": Paginator(history, HISTORY_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "analysis/models.html", context)


@project_page(Role.RESEARCHER)
def version(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    project = member.project
    shown = get_object_or_404(ModelVersion, project=project, pk=pk)
    about = saved(shown)
    report = about.get("report", {})
    plain = {name: value for name, value in report.items() if not isinstance(value, list | dict)}
    context = {
        "version": shown,
        "quality": quality_figures(project, shown),
        "curve": curve_figure(project, until=pk),
        "settings": _spelt(shown.settings | plain).items(),
        "thresholds": list(zip(columns(project, shown), about.get("thresholds", []), strict=False)),
        "report": report,
        "search": _search_table(report.get("search", [])),
    }
    return render(request, "analysis/version.html", context)


def _spelt(values: dict[str, Any]) -> dict[str, str]:
    """As they would be typed in a request, in any language."""
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in values.items()
    }


def _search_table(trials: list[dict[str, Any]]) -> dict[str, Any]:
    """Best first. Trials of different classifiers have different settings, so some cells stay empty."""
    names = list(dict.fromkeys(name for trial in trials for name in trial if name not in ("macro_f1", "chosen")))
    ranked = sorted(trials, key=lambda trial: -(trial["macro_f1"] or 0))
    rows = [(trial, _spelt({name: trial.get(name, "") for name in names}).values()) for trial in ranked]
    return {"names": names, "rows": rows}
