"""Search for programs, and the download that the page links to."""

from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import replies
from annotator.api.base import project_route, query_of
from annotator.browsing.finding import Filters, Search
from annotator.browsing.lines import lines, spreadsheet
from annotator.models import Member, Role

DELIMITERS = {"comma": ",", "semicolon": ";"}


class Download(Filters):
    delimiter = fields.ChoiceField(list(DELIMITERS), default="comma")


def results(search: Search) -> dict[str, Any]:
    page, size = search.asked["page"], search.asked["size"]
    found = lines(search, search.ordered(slice((page - 1) * size, page * size)))
    return search.counts() | {"page": page, "pages": -(-len(search.hits) // size), "results": found}


@project_route(Role.ANNOTATOR, "GET", query=Filters, reply=replies.Concordance)
def search(request: Request, member: Member) -> Response:
    """Find words in context, or list units, under filters."""
    return Response(results(Search(member, query_of(request))))


@project_route(Role.RESEARCHER, "GET", query=Download, reply="text/csv")
def download(request: Request, member: Member) -> StreamingHttpResponse:
    """All the results of a search, as CSV."""
    asked = query_of(request)
    return StreamingHttpResponse(
        spreadsheet(Search(member, asked), DELIMITERS[asked["delimiter"]]),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{member.project.slug}-search.csv")},
    )
