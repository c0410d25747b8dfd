"""What every API route shares: its contract, roles and errors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any

from django.utils.translation import get_language
from rest_framework import serializers, views
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import member_for
from annotator.problems import Outage, shown
from mlcore.problem import Problem

LARGEST_ID = 2**63 - 1
ANYONE, SIGNED_IN = "anyone", "signed in"

Decorator = Callable[[Callable[..., Any]], Any]


@dataclass(frozen=True)
class Contract:
    """What a route takes and gives. It is enforced by `body_of` and `query_of`, and published in the schema.

    A reply is a shape (see `annotator.api.replies`), or shapes by status. `post_role` and `post_reply` are for a route
    that has other methods too. The summary is the view's docstring, with a line for each method if they are several.
    """

    role: str
    query: type[serializers.Serializer] | None = None
    body: type[serializers.Serializer] | None = None
    reply: Any = None
    post_role: str | None = None
    post_reply: Any = None

    def role_for(self, method: str | None) -> str:
        return self.post_role if method == "POST" and self.post_role else self.role


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Problem) and not isinstance(error, Outage):  # see annotator.outages
        return Response({"detail": shown(error)}, status=400)
    return views.exception_handler(error, context)


def api_route(role: str, *methods: str, **terms: Any) -> Decorator:
    """A route outside projects, for `ANYONE` or those `SIGNED_IN`. `terms` are the rest of its `Contract`."""

    def decorate(view: Callable[..., Any]) -> Any:
        route: Any = api_view(methods)(view)
        route.cls.contract = Contract(role, **terms)
        if role == ANYONE:
            route.cls.permission_classes = []
        return route

    return decorate


def project_route(role: str, *methods: str, **terms: Any) -> Decorator:
    """The view is called as `view(request, member, …)`."""

    def decorate(view: Callable[..., Any]) -> Any:
        @wraps(view)
        def route(request: Request, slug: str, **kwargs: Any) -> Any:
            member = member_for(request.user, slug, _contract(request).role_for(request.method))
            return view(request, member, **kwargs)

        return api_route(role, *methods, **terms)(route)

    return decorate


def _contract(request: Any) -> Any:
    return request.parser_context["view"].contract


def body_of(request: Request) -> dict[str, Any]:
    return validated(_contract(request).body, request.data)


def query_of(request: Request) -> dict[str, Any]:
    return validated(_contract(request).query, request.query_params)


def validated(body: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    return _serializer(body, get_language()).run_validation({} if data is None else data)


@cache
def _serializer(body: type[serializers.Serializer], language: str) -> serializers.Serializer:
    """Making its fields costs more than checking a body. They keep their messages in the language first used."""
    return body()


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=LARGEST_ID, **options)


def page_field() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=10**9, default=1)
