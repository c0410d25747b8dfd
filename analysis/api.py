"""Scores and model versions as JSON."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.tuning import download_note
from analysis.versions import saved, version_json
from annotator.api.base import id_field, project_route, validated
from annotator.api.jobs import check_encoder, standing_encoder
from annotator.models import Member, ModelVersion, Role
from annotator.versions import prune, version_in_use
from mlcore.bert.encoders import download_size
from mlcore.model import MODELS, checked_settings


class ScoresQuery(serializers.Serializer):
    model = serializers.ChoiceField(list(MODELS), required=False)


class VersionsQuery(ScoresQuery):
    before = id_field(required=False)
    limit = serializers.IntegerField(min_value=1, max_value=500, default=50)


@project_route(Role.RESEARCHER, "GET")
def scores(request: Request, member: Member) -> Response:
    """Of the version that makes suggestions, or of the one in use of `?model=`."""
    version = member.project.version
    if kind := validated(ScoresQuery, request.query_params).get("model"):
        version = version_in_use(member.project, kind)
    if version is None:
        return Response({"version": None, "model": kind, "scores": None})
    return Response({"version": version.pk, "model": version.kind, "scores": version.scores})


@project_route(Role.RESEARCHER, "GET")
def versions(request: Request, member: Member) -> Response:
    query = validated(VersionsQuery, request.query_params)
    found = ModelVersion.objects.filter(project=member.project).order_by("-pk")
    if "model" in query:
        found = found.filter(kind=query["model"])
    if "before" in query:
        found = found.filter(pk__lt=query["before"])
    return Response({"versions": [version_json(version) for version in found[: query["limit"]]]})


@project_route(Role.RESEARCHER, "GET")
def version(request: Request, member: Member, pk: int) -> Response:
    found = get_object_or_404(ModelVersion, project=member.project, pk=pk)
    return Response(version_json(found) | {"report": saved(found).get("report")})


@project_route(Role.MANAGER, "POST")
def prune_old(request: Request, member: Member) -> Response:
    """Delete the files of every version that is not in use."""
    kept = ModelVersion.objects.filter(project=member.project, pruned=False)
    before = kept.count()
    prune(kept.filter(in_use=False))
    return Response({"pruned": before - kept.count()})


@project_route(Role.RESEARCHER, "GET")
def encoder(request: Request, member: Member) -> Response:
    """How much would be downloaded to train on `?name=`, or on the project's encoder."""
    name = request.query_params.get("name", standing_encoder(member.project))
    check_encoder(member, checked_settings("bert", {"encoder": name})["encoder"])
    size = download_size(name)
    return Response({"encoder": name, "download": size, "note": download_note(size)})
