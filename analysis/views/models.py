"""The page of a project's models, and the page of one version."""

import json
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from analysis.curve import curve_figure
from analysis.kinds import KINDS, described
from analysis.quality import quality_figures
from analysis.tuning import encoder_form, epochs_figure
from analysis.versions import columns, damage_shown, saved
from annotator.access import project_page
from annotator.models import Job, Member, ModelVersion, Project, Role, Unit
from annotator.problems import restored, shown
from annotator.tasks import RETRAIN_SLOW, TRAIN
from annotator.versions import disk_size, pause

HISTORY_PAGE = 20


def trainings(project: Project) -> dict[str, Job]:
    """By kind: the oldest unfinished training, automatic ones included, or else the last request if it failed."""
    jobs = Job.objects.filter(project=project).order_by("-pk")
    last = {job.params["kind"]: job for job in reversed(jobs.filter(task=TRAIN.name)[:HISTORY_PAGE])}
    unfinished = jobs.filter(task__in=[TRAIN.name, RETRAIN_SLOW.name], finished=None)
    failed = {kind: job for kind, job in last.items() if job.state == Job.State.FAILED}
    return failed | {(job.details | job.params).get("kind"): job for job in unfinished}


def kinds_of(project: Project) -> list[dict[str, Any]]:
    """Each kind of model with its version in use, its standing settings and the training to show."""
    in_use = {version.kind: version for version in ModelVersion.objects.filter(project=project, in_use=True)}
    jobs = trainings(project)
    return [
        {
            "name": kind,
            "about": described(kind),
            "version": in_use.get(kind),
            "damage": damage_shown(in_use.get(kind)),
            "settings": project.model_settings.get(kind, {}),
            "job": jobs.get(kind),
        }
        for kind in KINDS
    ]


@project_page(Role.RESEARCHER)
def models(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    versions = ModelVersion.objects.filter(project=project).order_by("-pk")
    requested = "requested" in request.GET
    history = versions.filter(automatic=False) if requested else versions
    kinds, paused = kinds_of(project), pause(project)
    for kind in kinds:
        newest = versions.filter(kind=kind["name"]).first()
        kind["beaten"] = newest if newest and not newest.in_use and "beaten_by" in newest.snapshot else None
    kept = list(versions.filter(pruned=False).only("token", "in_use"))
    context = {
        "kinds": kinds,
        "encoder": encoder_form(project),
        "epochs": epochs_figure({}),
        "pause": paused,
        "pause_error": paused and paused.job.error and shown(restored(paused.job.error)),
        "size": sum(map(disk_size, kept)),
        "spare": sum(disk_size(version) for version in kept if not version.in_use),
        "has_answers": Unit.objects.live(project).filter(state=Unit.State.LABELLED).exists(),
        "requested": requested,
        "page": Paginator(history, HISTORY_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "analysis/models.html", context)


@project_page(Role.RESEARCHER)
def version(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    project = member.project
    found = get_object_or_404(ModelVersion, project=project, pk=pk)
    about = saved(found)
    report = about.get("report", {})
    plain = {name: value for name, value in report.items() if not isinstance(value, list | dict)}
    context = {
        "version": found,
        "damage": damage_shown(found),
        "epochs": epochs_figure(report) if report.get("curve") else None,
        "quality": quality_figures(project, found),
        "curve": curve_figure(project, until=pk),
        "settings": _spelt(found.settings | plain).items(),
        "thresholds": list(zip(columns(project, found), about.get("thresholds", []), strict=False)),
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
