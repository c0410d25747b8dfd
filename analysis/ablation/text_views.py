"""The page and the route that ablate one text."""

import random
import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.ablation.drawing import SCALES, labels_by_id, scale_named
from analysis.ablation.text_figures import figures_of, runs_of
from analysis.inside.views import frame
from analysis.tasks import ABLATE
from annotator.access import project_page
from annotator.api.base import body_of, id_field, project_route
from annotator.api.replies import Json
from annotator.blindness import hidden_from
from annotator.models import Member, ModelVersion, Project, Role, Unit
from annotator.models.corpus import BLIND
from annotator.problems import shown
from annotator.versions import trained_version
from mlcore.bert.deletion import CONTEXT
from mlcore.model import MODELS
from mlcore.problem import Problem

LONGEST_TEXT = 20_000
LONGEST_UNIT = 100_000
DRAWN_FROM = 300  # the first labelled units in the project's random order


class Question(serializers.Serializer):
    model = serializers.ChoiceField(list(MODELS), default="quick")
    version = id_field(default=None)
    text = serializers.CharField(trim_whitespace=False, allow_blank=True, default="")
    unit = id_field(default=None, allow_null=True)
    clause = id_field(default=None, allow_null=True)
    label = serializers.CharField(default=None, allow_null=True)  # type: ignore[assignment]
    struck = serializers.ListField(child=id_field(), default=None, allow_null=True, max_length=LONGEST_TEXT)


def ask(member: Member, version: ModelVersion, question: dict[str, Any]) -> dict[str, Any]:
    if question["unit"] is not None:
        unit = get_object_or_404(Unit.objects.of(member.project), pk=question["unit"])
        if unit.split == "test":
            raise Problem("This unit is in the test set, which analyses never use. Choose another.")
        if hidden_from(member, [unit.pk]):
            raise Problem("You may still be asked to label this unit blind, so its prediction is withheld.")
        if unit.end - unit.start > LONGEST_UNIT:
            raise Problem("The text is longer than {n} characters. Use a part, or `klauza explain`.", n=LONGEST_UNIT)
    elif not question["text"].strip():
        raise Problem("There is no text. Type or paste one.")
    elif len(question["text"]) > LONGEST_TEXT:
        raise Problem("The text is longer than {n} characters. Use a part, or `klauza explain`.", n=LONGEST_TEXT)
    asked = {name: question[name] for name in ("text", "unit", "clause", "label", "struck")}
    return ABLATE.ask(member.project, version=version.pk, **asked)


@project_route(Role.RESEARCHER, "POST", body=Question, reply=Json)
def route(request: Request, member: Member) -> Response:
    """How far a prediction falls when each word of a text or a unit is deleted."""
    question = body_of(request)
    if question["version"] is None:
        version = trained_version(member.project, question["model"])
    else:
        version = get_object_or_404(ModelVersion, project=member.project, pk=question["version"])
    if version.pruned:
        raise Problem("This version's files have been deleted. Choose another version.")
    return Response(ask(member, version, question) | {"version": version.pk})


def some_unit(project: Project) -> int | None:
    """A short one with a label, if there is such."""
    units = Unit.objects.live(project).filter(~BLIND, state=Unit.State.LABELLED).order_by("order")
    found = list(units.values_list("pk", "labels", "start", "end")[:DRAWN_FROM])
    handy = [unit for unit in found if unit[1] and 40 <= unit[3] - unit[2] <= 400]
    return random.choice(handy or found)[0] if found else None


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project, given = member.project, (request.POST if request.method == "POST" else request.GET).dict()
    text = given.get("text", "").replace("\r\n", "\n").replace("\0", "")
    context = frame(request, project)
    context |= {"scale": scale_named(given.get("scale")), "scales": SCALES, "text": text}
    if not (version := context["version"]):
        return render(request, "ablation/text.html", context)
    context["labels"] = labels_by_id(project, version.label_ids)
    form = Question(data={name: given.get(name) or None for name in ("unit", "clause", "label")} | {"text": text})
    try:
        if not form.is_valid():
            raise Problem("The address is damaged. Open the page again.")
        question = form.validated_data
        if request.method == "GET" and question["unit"] is None and not text:
            question["unit"] = some_unit(project)
            if question["unit"] is None:
                return render(request, "ablation/text.html", context)
        context |= _shown(project, context, question, ask(member, version, question))
        context["data"]["struck"] = re.findall(r"\d+", given.get("struck", ""))
    except Problem as problem:
        context["problem"] = shown(problem)
    return render(request, "ablation/text.html", context, status=400 if "problem" in context and given else 200)


def _shown(project: Project, frame: dict[str, Any], question: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    label, scale, version = frame["labels"][answer["column"]], frame["scale"], frame["version"]
    unit = question["unit"] and Unit.objects.select_related("document").defer("document__text").get(pk=question["unit"])
    question |= {"version": version.pk, "label": label.code}
    question["clause"] = answer.get("clause")
    caveat = f"{_('Version {n}').format(n=version.pk)}; {label.title}."
    return {
        "context": CONTEXT,
        "answer": answer,
        "label": label,
        "unit": unit,
        "given": labels_by_id(project, unit.labels or []) if unit else [],
        "runs": runs_of(answer, scale, question["text"]),
        "figures": figures_of(answer, scale, caveat),
        "data": {
            "api": reverse("api-ablation", args=[project.slug]),
            "question": question,
            "scale": scale.name,
            "painted": bool(answer["words"]),
            **{name: answer[name] for name in ("pending", "predicted", "probability", "log_odds")},
        },
    }
