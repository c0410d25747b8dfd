"""What every request passes through, and the refusals that come before a view."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext
from django.views import defaults

from annotator.api.base import LARGEST_ID

Handler = Callable[[HttpRequest], HttpResponse]

# Plotly and the labels' colours need inline styles; nothing needs an inline script or another host.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return handle


class AddressGuard(MiddlewareMixin):
    """No database holds an id beyond 64 bits, and PostgreSQL cannot even be asked about a NUL."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, parts: dict[str, Any]) -> None:
        if "\0" in request.path or any(isinstance(part, int) and part > LARGEST_ID for part in parts.values()):
            raise Http404
        if "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": gettext("The request is damaged or too large.")}, status=400)
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": gettext("There is nothing at this address.")}, status=404)
    return defaults.page_not_found(request, exception)
