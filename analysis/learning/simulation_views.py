"""The simulation's page and route."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.figures import decimal
from analysis.learning.simulation_figures import figures, title_of
from analysis.learning.stored import finished, start, to_follow
from analysis.learning.strategy import SelectionBody, SelectionForm, sent_form
from analysis.tasks import SIMULATE
from analysis.texts import listing
from annotator.access import project_page
from annotator.api.base import project_route
from annotator.api.jobs import job_json
from annotator.api.replies import STARTED, Json
from annotator.models import Member, Role
from annotator.templatetags.klauza import count
from mlcore.active.strategies import RUNS

LISTED = 20
MOST_RUNS = 30


class SimulationBody(SelectionBody):
    runs = serializers.IntegerField(min_value=1, max_value=MOST_RUNS, allow_null=True, default=RUNS)


class SimulationForm(SelectionForm):
    runs = forms.IntegerField(
        label=gettext_lazy("Runs"), min_value=1, max_value=MOST_RUNS, initial=RUNS, required=False
    )

    def clean_runs(self) -> int:
        return self.cleaned_data["runs"] or RUNS


def in_words(report: dict[str, Any]) -> list[str]:
    """The saving, and how far to trust it."""
    figures = {
        "budget": count(report["budget"]),
        "f1": decimal(report["macro_f1"]),
        "needed": count(round(report["random_labels"])),
    }
    said = [_("With {budget} labelled units the strategy reaches a macro-F1 of {f1}.")]
    if report["saving_is_lower_bound"]:
        said.append(_("Random selection has not got there after {needed}, so the saving is a lower bound."))
    else:
        said.append(_("Random selection needs about {needed} for the same."))
    low, high = report["saving_interval"] or (0, float("inf"))
    if report["random_labels"] <= report["curves"]["random"]["labels"][0]:
        said.append(_("The model is that good from its very first answers, so the saving says little: see the curves."))
    elif report["runs"] < RUNS:
        said.append(_("So few runs may mislead."))
    elif low > 1:
        said.append(_("The strategy saves labelling here."))
    elif high < 1:
        said.append(_("The strategy does worse than chance here."))
    else:
        said.append(_("These runs cannot tell the strategy from chance."))
    return [sentence.format(**figures) for sentence in said]


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    project = member.project
    form = SimulationForm(project, request.POST or None)
    if form.is_valid():
        start(member, SIMULATE, **form.cleaned_data)
        return redirect("simulation", project.slug)
    done = finished(project, SIMULATE)
    shown, job = done.first() if pk is None else get_object_or_404(done, pk=pk), to_follow(project, SIMULATE)
    if asked := job or shown:
        form.initial = {**form.initial, **asked.params}
    context: dict[str, Any] = {
        "form": form,
        "job": job,
        "shown": shown,
        "history": [(old, title_of(old.result)) for old in done[:LISTED] if old.result],
    }
    if shown and (report := shown.result):
        context |= {"report": report, "name": title_of(report), "words": in_words(report)}
        context["figures"] = figures(shown, report)
    return render(request, "learning/simulation.html", context)


@project_page(Role.RESEARCHER)
def texts(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """The `first` so many choices of the first run, the latest on top."""
    report: Any = get_object_or_404(finished(member.project, SIMULATE), pk=pk).result
    first = request.GET.get("first", "")[:9]
    return listing(request, member, report["selected"][: int(first) if first.isdecimal() else None][::-1])


@project_route(Role.RESEARCHER, "GET", "POST", body=SimulationBody, reply={"simulations": [Json]}, post_reply=STARTED)
def route(request: Request, member: Member) -> Response:
    """GET: List the latest simulations, with their curves and savings.
    POST: Simulate a strategy on the project's answers, as a job.
    """
    if request.method == "POST":
        asked = sent_form(SimulationForm, member.project, request).cleaned_data
        return Response(job_json(start(member, SIMULATE, **asked)), status=202)
    done = finished(member.project, SIMULATE)[:LISTED]
    return Response({"simulations": [{"id": job.pk, "made": job.finished, **(job.result or {})} for job in done]})
