"""Counts, scores and model versions as JSON."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.counts import SPLITS, STAGES, tally
from analysis.quality import verdict
from analysis.texts import excerpts
from analysis.tuning import download_note
from analysis.versions import columns, damage_shown, saved, version_json
from analysis.views.dashboard import chosen_cell
from analysis.views.models import kinds_of
from annotator import scoring
from annotator.api.base import (
    id_field,
    page_field,
    project_route,
    query_of,
)
from annotator.api.jobs import check_encoder, job_json, standing_encoder
from annotator.api.replies import Codes, Json
from annotator.blindness import hidden_from
from annotator.models import Member, ModelVersion, Role
from annotator.versions import prune, version_in_use
from mlcore.bert.encoders import download_size
from mlcore.model import MODELS, checked_settings
from mlcore.problem import Problem

UNITS_A_PAGE = 200


class ScoresQuery(serializers.Serializer):
    model = serializers.ChoiceField(list(MODELS), required=False)


class VersionsQuery(ScoresQuery):
    before = id_field(required=False)
    limit = serializers.IntegerField(min_value=1, max_value=500, default=50)


class EncoderQuery(serializers.Serializer):
    name = serializers.CharField(required=False, help_text="By default, the project's encoder.")


class CellQuery(serializers.Serializer):
    true = id_field(required=False, help_text="With `guessed`, a cell of the confusion matrix.")
    guessed = id_field(required=False, help_text="A place in `labels`; the one after the last is “no label”.")
    page = page_field()


@project_route(
    Role.RESEARCHER,
    "GET",
    reply={"stages": dict[str, dict[str, int]], "labels": [{"label": str | None, "train": int, "test": int}]},
)
def counts(request: Request, member: Member) -> Response:
    """How many units are at each stage, and how often each label is given. A null label is “none applies”."""
    counted = tally(member.project)
    stages = {split: {stage: counted.stages[split, stage] for stage in STAGES} for split in SPLITS}
    codes = [*member.project.scheme.labels, None]
    labels = [{"label": code} | {split: counted.labels[split, code] for split in SPLITS} for code in codes]
    return Response({"stages": stages, "labels": labels})


@project_route(Role.RESEARCHER, "GET", reply={"driver": str, "models": [replies.Kind]})
def models(request: Request, member: Member) -> Response:
    """Each kind of model with its version in use, and the kind behind the queue."""
    listed = [
        {
            "model": kind["name"],
            "version": kind["version"] and kind["version"].pk,
            "settings": kind["settings"],
            "job": kind["job"] and job_json(kind["job"]),
        }
        for kind in kinds_of(member.project)
    ]
    return Response({"driver": member.project.driver, "models": listed})


@project_route(
    Role.RESEARCHER,
    "GET",
    query=CellQuery,
    reply={"labels": Codes, "count": int, "withheld": int, "units": [replies.ScoredUnit]},
)
def scored_units(request: Request, member: Member, pk: int) -> Response:
    """The units that a version was scored on, with their answers and its predictions."""
    found, query = get_object_or_404(ModelVersion, project=member.project, pk=pk), query_of(request)
    if (evaluation := scoring.evaluation(found)) is None:
        raise Problem("This version has no scored units: its files are deleted, or there were too few answers.")
    labels, rows = columns(member.project, found), list(range(len(evaluation.unit_ids)))
    if "true" in query or "guessed" in query:
        rows = chosen_cell(request, evaluation).tolist()
    row_of = dict(zip(evaluation.unit_ids[rows].tolist(), rows, strict=True))
    hidden = hidden_from(member, list(row_of))
    visible, first = [unit for unit in row_of if unit not in hidden], (query["page"] - 1) * UNITS_A_PAGE
    listed = []
    for unit, excerpt in excerpts(member.project, visible[first : first + UNITS_A_PAGE]).items():
        said = verdict(labels, evaluation, row_of[unit])
        listed.append(
            {"unit": unit, "text": " ".join(part for part, own in excerpt["parts"] if own)}
            | {name: [label.code for label in getattr(said, name)] for name in ("answer", "tied")}
            | {name: {label.code: score for label, score in getattr(said, name)} for name in ("predicted", "missed")}
        )
    codes = [label.code for label in labels]
    return Response({"labels": codes, "count": len(visible), "withheld": len(hidden), "units": listed})


@project_route(
    Role.RESEARCHER, "GET", query=ScoresQuery, reply={"version": int | None, "model": str | None, "scores": Json | None}
)
def scores(request: Request, member: Member) -> Response:
    """The scores of the version that makes suggestions, or of a model's version in use."""
    version = member.project.version
    if kind := query_of(request).get("model"):
        version = version_in_use(member.project, kind)
    if version is None:
        return Response({"version": None, "model": kind, "scores": None})
    return Response({"version": version.pk, "model": version.kind, "scores": version.scores})


@project_route(Role.RESEARCHER, "GET", query=VersionsQuery, reply={"versions": [replies.Version]})
def versions(request: Request, member: Member) -> Response:
    """List model versions, the newest first."""
    query = query_of(request)
    found = ModelVersion.objects.filter(project=member.project).order_by("-pk")
    if "model" in query:
        found = found.filter(kind=query["model"])
    if "before" in query:
        found = found.filter(pk__lt=query["before"])
    return Response({"versions": [version_json(version) for version in found[: query["limit"]]]})


@project_route(Role.RESEARCHER, "GET", reply=replies.Version)
def version(request: Request, member: Member, pk: int) -> Response:
    """A version, with the report of its training."""
    found = get_object_or_404(ModelVersion, project=member.project, pk=pk)
    return Response(version_json(found) | {"report": saved(found).get("report"), "damage": damage_shown(found)})


@project_route(Role.MANAGER, "POST", reply={"pruned": int})
def prune_old(request: Request, member: Member) -> Response:
    """Delete the files of every version that is not in use."""
    kept = ModelVersion.objects.filter(project=member.project, pruned=False)
    before = kept.count()
    prune(kept.filter(in_use=False))
    return Response({"pruned": before - kept.count()})


@project_route(Role.RESEARCHER, "GET", query=EncoderQuery, reply={"encoder": str, "download": int | None, "note": str})
def encoder(request: Request, member: Member) -> Response:
    """How much would be downloaded to train on an encoder. Only a manager may ask about another than the project's."""
    name = query_of(request).get("name", standing_encoder(member.project))
    check_encoder(member, checked_settings("bert", {"encoder": name})["encoder"])
    size = download_size(name)
    return Response({"encoder": name, "download": size, "note": download_note(size)})
