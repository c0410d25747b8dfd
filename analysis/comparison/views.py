"""The comparison page, the texts behind it, and the same as JSON."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.comparison import curves
from analysis.comparison.stored import Comparison, latest
from analysis.kinds import described
from analysis.names import label_names
from analysis.quality import verdict
from analysis.tasks import COMPARE
from analysis.texts import Verdict, listing
from analysis.views.dashboard import chosen_cell
from annotator.access import project_page
from annotator.api.base import project_route, query_of
from annotator.api.jobs import job_json
from annotator.api.replies import STARTED, Json
from annotator.blindness import hidden_from
from annotator.models import Answer, Job, Member, ModelVersion, Project, Role
from annotator.problems import restored, shown

BASELINES = {"commonest": _("Always the most frequent answer"), "always": _("Always yes")}
TITLES = [_("Accuracy"), _("Precision"), _("Recall"), "F1", "ROC AUC", "PR AUC"]


class ComparisonQuery(serializers.Serializer):
    label = serializers.CharField(
        trim_whitespace=False, allow_blank=True, required=False, help_text="A code, or empty for all labels together."
    )  # type: ignore[assignment]
    first = serializers.CharField(required=False, help_text="A model; by default the best by F1.")
    second = serializers.CharField(required=False, help_text="The model to set against it.")


class Chosen(NamedTuple):
    column: int
    first: str
    second: str


def chosen(comparison: Comparison, query: Mapping[str, Any]) -> Chosen:
    """`label` is a code, or empty for all labels together. By default the pair is the best two by F1."""
    codes = [*(label.code for label in comparison.labels), ""]
    code = query.get("label", codes[comparison.usual_column])
    if code not in codes:
        raise Http404
    column = codes.index(code)
    best = sorted(comparison.kinds, key=lambda kind: -(comparison.estimates(kind, column)["f1"]["value"] or 0))
    first = query.get("first", best[0])
    second = query.get("second", next((kind for kind in best if kind != first), first))
    if first not in best or second not in best:
        raise Http404
    return Chosen(column, str(first), str(second))


def summary(member: Member, comparison: Comparison, choice: Chosen) -> dict[str, Any]:
    about, (column, first, second) = comparison.about, choice
    project, unit_ids = member.project, comparison.arrays["unit_ids"]
    differing = {side: unit_ids[rows].tolist() for side, rows in comparison.differing(first, second, column).items()}
    hidden = hidden_from(member, [unit for units in differing.values() for unit in units])
    in_use = ModelVersion.objects.filter(project=project, in_use=True).order_by("pk").values_list("pk", flat=True)
    answered = Answer.objects.filter(project=project, pk__gt=about["last_answer"]).exists()
    return {name: value for name, value in about.items() if name not in ("file", "label_ids", "in_use")} | {
        "made": comparison.job.finished,
        "stale": answered or list(in_use) != about["in_use"],
        "label": comparison.labels[column].code if column < len(comparison.labels) else None,
        "models": [model | {"measures": comparison.widened(model["model"], column)} for model in about["models"]],
        "baselines": [
            {"baseline": name, "measures": comparison.estimates(name, column)} for name in comparison.baselines(column)
        ],
        "left_out": {kind: shown(restored(why)) for kind, why in about["left_out"].items()},
        "difference": {
            "first": first,
            "second": second,
            "measures": comparison.estimates(first, column, minus=second),
            "right": {
                side: {"count": len(units), "units": [unit for unit in units if unit not in hidden]}
                for side, units in differing.items()
            },
        },
    }


def last_job(project: Project) -> Job | None:
    return Job.objects.filter(project=project, task=COMPARE.name).order_by("-pk").first()


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project, job = member.project, last_job(member.project)
    context: dict[str, Any] = {
        "job": job if job and job.state not in (Job.State.DONE, Job.State.CANCELLED) else None,
        "trained": ModelVersion.objects.filter(project=project, in_use=True).exists(),
    }
    if comparison := latest(project):
        choice = chosen(comparison, request.GET)
        scores = summary(member, comparison, choice)
        for name in scores["models"][0]["measures"]:
            cells = [model["measures"][name] for model in scores["models"]]
            best = max(cell["value"] or 0 for cell in cells)
            for cell in cells:
                cell["best"] = len(cells) > 1 and cell["value"] == best
        for cell in scores["difference"]["measures"].values():
            cell["best"] = bool(cell["interval"]) and cell["interval"][0] * cell["interval"][1] > 0
        context |= {
            "scores": scores,
            "titles": TITLES,
            "baselines": [(BASELINES[row["baseline"]], row["measures"]) for row in scores["baselines"]],
            "labels": list(zip(comparison.labels, label_names(comparison.labels), strict=True)),
            "curves": curves.figures(comparison, choice.column),
            "confusions": curves.confusions(project, comparison),
        }
    return render(request, "analysis/comparison.html", context)


@project_page(Role.RESEARCHER)
def texts(request: HttpRequest, member: Member) -> HttpResponse:
    """A cell of one `model`'s confusion matrix, or the units that two models differ on and `right` gets right."""
    comparison = latest(member.project)
    if comparison is None:
        raise Http404
    if (kind := request.GET.get("model")) in comparison.kinds:
        kinds, rows = [kind], chosen_cell(request, comparison.evaluation(kind))
    else:
        column, *kinds = chosen(comparison, request.GET)
        sides = comparison.differing(kinds[0], kinds[1], column)
        if request.GET.get("right") not in sides:
            raise Http404
        rows = sides[request.GET["right"]]
    row_of = dict(zip(comparison.arrays["unit_ids"][rows].tolist(), rows, strict=True))

    def verdicts(unit: int) -> Verdict:
        each = [verdict(comparison.labels, comparison.evaluation(kind), row_of[unit]) for kind in kinds]
        rivals = [(described(kind).title, one.predicted) for kind, one in zip(kinds, each, strict=True)]
        return each[0]._replace(rivals=rivals, missed=[]) if len(each) > 1 else each[0]

    return listing(request, member, list(row_of), verdicts)


@project_route(
    Role.RESEARCHER, "GET", "POST", query=ComparisonQuery, reply={"comparison": Json | None}, post_reply=STARTED
)
def route(request: Request, member: Member) -> Response:
    """GET: The latest comparison of the models in use, on the same answers.
    POST: Compare the models in use, as a job.
    """
    project = member.project
    if request.method == "POST":
        job = last_job(project)
        return Response(
            job_json(job if job and not job.finished else COMPARE.enqueue(project, member.user)), status=202
        )
    comparison = latest(project)
    return Response({"comparison": comparison and summary(member, comparison, chosen(comparison, query_of(request)))})
