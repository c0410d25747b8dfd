"""The vowel statistics of a project's documents, and their factors."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.formats import number_format
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.figures import Table
from analysis.learning.stored import start, to_follow
from analysis.style import corpus_figures
from analysis.style.corpus import COLUMNS, FEWEST_TEXTS, Corpus, column_title
from analysis.tasks import MEASURE_STYLE
from annotator.access import project_page
from annotator.api.base import id_field, project_route, query_of, validated
from annotator.api.jobs import job_json
from annotator.api.replies import STARTED, Json
from annotator.models import Member, Role
from annotator.progress import document_total
from mlcore.problem import Problem
from mlcore.style.factors import FACTORS, Factors
from mlcore.style.vowels import FEWEST, VOWELS

MOST_FACTORS = 8
PAGE, API_PAGE = 25, 1000
PLACES = dict.fromkeys(["c", *VOWELS], 1)


class Choices(serializers.Serializer):
    factors = serializers.IntegerField(min_value=2, max_value=MOST_FACTORS, default=FACTORS)
    x = serializers.IntegerField(min_value=1, max_value=MOST_FACTORS, default=1)
    y = serializers.IntegerField(min_value=1, max_value=MOST_FACTORS, default=2)
    sort = serializers.ChoiceField(["", *COLUMNS, *(f"-{name}" for name in COLUMNS)], default="")
    page = id_field(default=1)


def ordered(corpus: Corpus, sort: str) -> np.ndarray:
    if not sort:
        return np.arange(len(corpus.ids))
    values = corpus.table[:, COLUMNS.index(sort.lstrip("-"))]
    return np.argsort(-values if sort.startswith("-") else values, kind="stable")


def spelt(name: str, value: float | None) -> str:
    if value is None:
        return "—"
    value *= 100 if name in set(VOWELS) else 1
    return number_format(f"{value:.{PLACES.get(name, 0)}f}", force_grouping=name != "year")


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project, corpus = member.project, Corpus.measured(member)
    context: dict[str, Any] = {
        "corpus": corpus,
        "has_documents": document_total(project) > 0,
        "job": to_follow(project, MEASURE_STYLE),
        "fewest": {"texts": FEWEST_TEXTS, "vowels": FEWEST},
    }
    if corpus:
        given = Choices(data=request.GET)
        choices = given.validated_data if given.is_valid() else validated(Choices, {})
        part = Paginator(ordered(corpus, choices["sort"]), PAGE).get_page(choices["page"])
        names = [name for name in COLUMNS if name != "year" or not np.isnan(corpus.table[:, 1]).all()]
        context |= {
            "choices": choices,
            "page": part,
            "columns": [(name, f"-{name}", column_title(name)) for name in names],
            "rows": [
                (text, [spelt(name, value) for name, value in corpus.cells(text.row).items() if name in names])
                for text in corpus.texts(np.asarray(part.object_list))
            ],
        }
        if factors := corpus.factors(choices["factors"]):
            context |= _figures(corpus, factors, choices)
    return render(request, "style/corpus.html", context)


def _figures(corpus: Corpus, factors: Factors, choices: dict[str, Any]) -> dict[str, Any]:
    count, names = factors.loadings.shape[1], corpus.names
    across, up = (choices["x"], choices["y"]) if max(choices["x"], choices["y"]) <= count else (1, 2)
    return {
        "choices": choices | {"x": across, "y": up},
        "counts": range(2, MOST_FACTORS + 1),
        "axes": [corpus_figures.factor_title(factors, names, number) for number in range(count)],
        "explained": 100 * factors.explained.sum(),
        "analysed": len(corpus.long_enough),
        "map": corpus_figures.map_figure(corpus, factors, across - 1, up - 1),
        "figures": [corpus_figures.loadings_figure(factors, names), corpus_figures.scree_figure(factors)],
        "correlations": corpus_figures.correlations_figure(factors, names),
    }


def _measured(member: Member) -> Corpus:
    if corpus := Corpus.measured(member):
        return corpus
    raise Problem("The documents have not been measured yet. Measure them on the Style page.")


@project_route(Role.RESEARCHER, "POST", reply=STARTED)
def measure(request: Request, member: Member) -> Response:
    """Start measuring the vowel statistics of all the documents."""
    return Response(job_json(start(member, MEASURE_STYLE)), status=202)


@project_route(
    Role.RESEARCHER,
    "GET",
    query=Choices,
    reply={"count": int, "stale": bool, "factors": Json | None, "documents": [Json]},
)
def route(request: Request, member: Member) -> Response:
    """The correlations and factors of the documents' vowel statistics, and a page of their table."""
    choices, corpus = query_of(request), _measured(member)
    factors = corpus.factors(choices["factors"])
    first = (max(choices["page"], 1) - 1) * API_PAGE
    parts = ("correlations", "eigenvalues", "loadings", "explained")
    return Response(
        {
            "count": len(corpus.ids),
            "stale": corpus.stale,
            "factors": factors and {"parameters": corpus.names} | {x: getattr(factors, x).tolist() for x in parts},
            "documents": list(corpus.records(ordered(corpus, choices["sort"])[first : first + API_PAGE], factors)),
        }
    )


@project_route(Role.RESEARCHER, "GET", query=Choices, reply="text/csv")
def export(request: Request, member: Member) -> StreamingHttpResponse:
    """The whole table of vowel statistics, with each document's factors, as CSV."""
    choices, corpus = query_of(request), _measured(member)
    records = corpus.records(ordered(corpus, choices["sort"]), corpus.factors(choices["factors"]))
    headers = {"Content-Disposition": 'attachment; filename="style.csv"'}
    return StreamingHttpResponse(_lines(records), content_type="text/csv; charset=utf-8", headers=headers)


def _lines(records: Iterator[dict[str, Any]]) -> Iterator[str]:
    headed = False
    while batch := list(islice(records, API_PAGE)):
        table = Table(*batch[0])
        table.rows = [list(record.values()) for record in batch]
        yield table.csv().partition("\n")[2] if headed else "\ufeff" + table.csv()
        headed = True
