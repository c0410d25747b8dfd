"""Networks and the built-in parser through the API."""

import json

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.articles.views import read_text
from analysis.tasks import TEXT_NETWORK, UNIT_NETWORK
from annotator.api.base import id_field, project_route, validated
from annotator.models import Member, Unit

LONGEST_SENTENCE = 5000


class Place(serializers.Serializer):
    at = id_field(default=0)


class Text(serializers.Serializer):
    text = serializers.CharField(trim_whitespace=False)


class Clause(serializers.Serializer):
    text = serializers.CharField(trim_whitespace=False, max_length=LONGEST_SENTENCE)
    pieces = serializers.ListField(
        child=serializers.ListField(child=id_field(), min_length=2, max_length=2), max_length=100, default=None
    )


@project_route("annotator", "GET")
def unit_network(request: Request, member: Member, pk: int) -> Response:
    unit = get_object_or_404(Unit.objects.of(member.project), pk=pk)
    return Response(UNIT_NETWORK.ask(member.project, unit=unit.pk, **validated(Place, request.query_params)))


@api_view(["POST"])
def text_network(request: Request) -> Response:
    body = validated(Clause, request.data)
    return Response(TEXT_NETWORK.ask(None, text=body["text"], pieces=body["pieces"] or [[0, len(body["text"])]]))


@api_view(["POST"])
def parse(request: Request) -> Response:
    return Response(json.loads(read_text(validated(Text, request.data))["record"]))
