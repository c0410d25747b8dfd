"""A manager's choice of how the queue picks units, and of how many come with the suggestion hidden."""

from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.names import label_names
from annotator.access import project_page
from annotator.api.base import body_of, project_route
from annotator.models import Member, Project, Role
from annotator.tasks import RETRAIN
from mlcore.active.strategies import STRATEGIES

MOST_HIDDEN = 50  # per cent
DESCRIBED = {
    "default": (_("Klauza's own"), _("Recommended. The simulation shows what it saves on your texts.")),
    "uncertainty": (_("Uncertainty"), _("For each label in turn, the unit nearest to the model's decision.")),
    "margin": (_("Margin"), _("Units whose two likeliest answers are closest.")),
    "entropy": (_("Entropy"), _("Units on which the model is unsure of many labels at once.")),
    "ranked-batch": (_("Ranked batch"), _("Uncertain units that are unlike each other and those already labelled.")),
    "committee": (_("Committee"), _("Units on which models trained on different samples of the answers disagree.")),
    "random": (_("Random selection"), _("No model takes part. Best for estimating the shares of labels.")),
}


class SelectionForm(forms.Form):
    strategy = forms.ChoiceField(label=_("Strategy"), choices=[(name, DESCRIBED[name][0]) for name in STRATEGIES])
    hunt = forms.ChoiceField(label=_("Hunt for a label"), required=False)

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data, initial=standing(project))
        labels = zip(project.scheme.labels, label_names(project.labels), strict=True)
        self.fields["hunt"].choices = [("", _("No hunt")), *labels]  # type: ignore[attr-defined]


class QueueForm(SelectionForm):
    hidden_percent = forms.FloatField(
        label=_("Units with the suggestion hidden, %"), min_value=0, max_value=MOST_HIDDEN
    )

    def save(self, project: Project) -> None:
        chosen = self.cleaned_data
        project.strategy, project.unaided_share = chosen["strategy"], chosen["hidden_percent"] / 100
        project.hunt = next((label for label in project.labels if label.code == chosen["hunt"]), None)
        project.save(update_fields=["strategy", "hunt", "unaided_share"])
        RETRAIN.enqueue_once(project)


class SelectionBody(serializers.Serializer):
    strategy = serializers.ChoiceField(list(STRATEGIES), required=False)
    hunt = serializers.CharField(
        trim_whitespace=False,
        allow_blank=True,
        allow_null=True,
        required=False,
        help_text="The code of a label to look for.",
    )


class StrategyBody(SelectionBody):
    hidden_percent = serializers.FloatField(min_value=0, max_value=MOST_HIDDEN, required=False)


Form = TypeVar("Form", bound=SelectionForm)


def standing(project: Project) -> dict[str, Any]:
    return {
        "strategy": project.strategy or "default",
        "hunt": project.codes.get(project.hunt_id or 0),
        "hidden_percent": round(100 * project.unaided_share, 1),
    }


def sent_form(kind: type[Form], project: Project, request: Request) -> Form:
    """An API request's form, checked. What the request leaves out is as the project has it."""
    form = kind(project, standing(project) | body_of(request))
    if not form.is_valid():
        raise ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
    return form


@project_page(Role.MANAGER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    form = QueueForm(member.project, request.POST or None)
    if form.is_valid():
        form.save(member.project)
        messages.success(request, gettext("The settings are saved."))
        return redirect("strategy", member.project.slug)
    strategies = [(name, *DESCRIBED[name]) for name in STRATEGIES]
    return render(request, "learning/strategy.html", {"form": form, "strategies": strategies})


@project_route(
    Role.MANAGER,
    "GET",
    "POST",
    body=StrategyBody,
    reply={"strategy": str, "hunt": str | None, "hidden_percent": float, "strategies": [str]},
)
def route(request: Request, member: Member) -> Response:
    """GET: How the queue chooses units.
    POST: Change how the queue chooses units. What is left out stays.
    """
    if request.method == "POST":
        sent_form(QueueForm, member.project, request).save(member.project)
    return Response(standing(member.project) | {"strategies": STRATEGIES})
