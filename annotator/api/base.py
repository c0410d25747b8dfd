"""What every API route shares: roles and errors."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from rest_framework import serializers, views
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import member_for
from annotator.problems import shown
from mlcore.problem import Problem

LARGEST_ID = 2**63 - 1


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Problem):
        return Response({"detail": shown(error)}, status=400)
    return views.exception_handler(error, context)


def project_route(role: str, *methods: str) -> Callable[[Callable[..., Any]], Any]:
    """The view is called as `view(request, member, …)`."""

    def decorate(view: Callable[..., Any]) -> Any:
        @wraps(view)
        def route(request: Request, slug: str, **kwargs: Any) -> Any:
            return view(request, member_for(request.user, slug, role), **kwargs)

        return api_view(methods)(route)

    return decorate


def validated(body: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = body(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=LARGEST_ID, **options)
