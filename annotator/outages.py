"""A full disk or an absent database, told in plain words to a page, a program or a job."""

import errno
import logging
import os
import sqlite3

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import get_language

from annotator.problems import Outage, shown

log = logging.getLogger(__name__)

RETRY_SECONDS = 5
SQLITE_AWAY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
POSTGRES_FULL = "53100"
POSTGRES_AWAY = ("08", "53", "57")  # classes of errors: the connection, resources, a shutdown


def disk_is_full(error: BaseException | None) -> bool:
    """Libraries wrap the system's error, and those written in Rust keep only its words."""
    while error:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error, "sqlstate", None) == POSTGRES_FULL
            or f"{os.strerror(errno.ENOSPC)} (os error" in str(error)
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


def database_is_away(error: BaseException) -> bool:
    """A mistake in a query is an OperationalError too, but has another code. A lost connection has none."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    if code := getattr(error.__cause__, "sqlite_errorcode", None):
        return code & 0xFF in SQLITE_AWAY
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(POSTGRES_AWAY)


def outage(error: BaseException) -> Outage | None:
    if isinstance(error, Outage):
        return error
    if disk_is_full(error):
        return Outage("The server's disk is full. What was saved before is safe. Free some space and try again.")
    if database_is_away(error):
        return Outage("The database does not answer. What was saved before is safe. Try again in a minute.")
    return None


class OutageReplies(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if (found := outage(error)) is None:
            return None
        log.error("%s (%r)", found, error)
        reply = {"status": 503, "headers": {"Retry-After": str(RETRY_SECONDS)}}
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": shown(found)}, **reply)  # type: ignore[arg-type]
        # Without the request, since even the user's name comes from the database.
        page = render_to_string("503.html", {"why": shown(found), "LANGUAGE_CODE": get_language()})
        return HttpResponse(page, **reply)
