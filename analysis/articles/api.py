"""Networks and the built-in parser through the API."""

import json
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.articles.views import SOURCES, marking, only_record, read_text
from analysis.tasks import TEXT_NETWORK, UNIT_NETWORK
from annotator.api.base import SIGNED_IN, api_route, body_of, id_field, project_route, query_of
from annotator.api.replies import Codes, Json, Record
from annotator.models import Member, Unit

LONGEST_SENTENCE = 5000
ARTICLE = {"source": str, "caveat": str, "withheld": int, "page": int, "pages": int} | {
    "units": [{"id": int, "labels": Codes | None, "templates": [Json]}],
    "paragraphs": [[Json]],
    "cut": bool,
}


class Place(serializers.Serializer):
    at = id_field(default=0)


class Text(serializers.Serializer):
    """A text, or a file that holds one."""

    text = serializers.CharField(trim_whitespace=False, required=False)
    file = serializers.FileField(allow_empty_file=True, required=False)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if not given:
            raise serializers.ValidationError({"text": self.fields["text"].error_messages["required"]})
        return given


class ArticleQuery(serializers.Serializer):
    show = serializers.ChoiceField(list(SOURCES), required=False, help_text="By default, the first that has marks.")
    unit = id_field(required=False, help_text="Gives the page that holds this unit.")
    page = serializers.IntegerField(min_value=1, max_value=10**9, required=False)


class Clause(serializers.Serializer):
    text = serializers.CharField(trim_whitespace=False, max_length=LONGEST_SENTENCE)
    pieces = serializers.ListField(
        child=serializers.ListField(child=id_field(), min_length=2, max_length=2), max_length=100, default=None
    )


@project_route("annotator", "GET", query=ArticleQuery, reply=ARTICLE)
def article(request: Request, member: Member, pk: int) -> Response:
    """A document marked by the templates, the model or the answers. `source` says which, for not all may be shown."""
    about, read = marking(member, pk, query_of(request))
    pages = {"page": about["part"].number, "pages": about["part"].paginator.num_pages}
    return Response(read() | pages | {name: about[name] for name in ("source", "caveat", "withheld")})


@project_route("annotator", "GET", query=Place, reply=Json)
def unit_network(request: Request, member: Member, pk: int) -> Response:
    """The semantic network of a unit."""
    unit = get_object_or_404(Unit.objects.of(member.project), pk=pk)
    return Response(UNIT_NETWORK.ask(member.project, unit=unit.pk, **query_of(request)))


@api_route(SIGNED_IN, "POST", body=Clause, reply=Json)
def text_network(request: Request) -> Response:
    """The semantic network of a sentence."""
    body = body_of(request)
    return Response(TEXT_NETWORK.ask(None, text=body["text"], pieces=body["pieces"] or [[0, len(body["text"])]]))


@api_route(SIGNED_IN, "POST", body=Text, reply=Record)
def parse(request: Request) -> Response:
    """Mark a text's actions with the built-in parser. It needs no project."""
    body = body_of(request)
    return Response(json.loads(read_text(only_record(body["file"])[0] if "file" in body else body)["record"]))
