"""The API's schema and its reference page. They hold no data, so they are open to anyone."""

from functools import cache

import orjson
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation


@cache
def schema_json() -> bytes:
    from klauza.openapi import generated  # slow to import

    with translation.override("en"):
        return orjson.dumps(generated(), option=orjson.OPT_INDENT_2)


def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(schema_json(), content_type="application/json")


def page(request: HttpRequest) -> HttpResponse:
    return render(request, "reference.html")
