"""The web application, as `klauza serve` runs it."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.db import connection

django = get_wsgi_application()
labelling = ThreadPoolExecutor(1, "labelling")


def application(request: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """Saves and leases take turns at SQLite anyway. In one thread they also share one connection's cached pages."""
    frequent = request["REQUEST_METHOD"] == "POST" and request["PATH_INFO"].endswith(("/queue/", "/answers/"))
    if frequent and connection.vendor == "sqlite":
        return labelling.submit(whole_reply, request, start_response).result()
    return django(request, start_response)


def whole_reply(request: dict[str, Any], start_response: Any) -> list[bytes]:
    with closing(django(request, start_response)) as reply:
        return list(reply)
