"""Limits on guessing passwords. They are counted in the database, and so hold across processes.

A browser that has signed in to an account has a counter of its own, which no stranger's guesses touch.
"""

import ipaddress
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from math import ceil

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from annotator.access import token_digest
from annotator.models import Guess
from mlcore.problem import Problem

WINDOW = timedelta(minutes=15)
FROM_ONE_PLACE = 5  # at one account
AT_ONE_ACCOUNT = 30  # from all unknown browsers together
FROM_ONE_ADDRESS = 100  # at all accounts together
KNOWN_FOR = timedelta(days=365)


class TooManyGuesses(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, ceil(wait.total_seconds()))
        self.problem = Problem("Too many wrong passwords. Try again in {count} min.", count=ceil(self.seconds / 60))


@contextmanager
def guess(limits: dict[str, int]) -> Iterator[None]:
    """Around a check that raises if the password is wrong. It counts from the start, so parallel tries gain nothing."""
    now, most = timezone.now(), {token_digest(counter): limit for counter, limit in limits.items()}
    Guess.objects.filter(created__lt=now - WINDOW).delete()
    new = Guess.objects.bulk_create(Guess(counter=counter) for counter in most)
    this = Guess.objects.filter(pk__in=[row.pk for row in new])
    for row in new:
        others = Guess.objects.filter(counter=row.counter).exclude(pk=row.pk).order_by("-created")
        if last_allowed := others[most[row.counter] - 1 :].first():
            this.delete()  # so that knocking does not lengthen the wait
            raise TooManyGuesses(last_allowed.created + WINDOW - now)
    yield
    this.delete()


def sign_in_limits(request: HttpRequest, name: str) -> dict[str, int]:
    user = User.objects.filter(username=name).first()
    if user and (browser := request.get_signed_cookie(cookie(user), None, user.get_session_auth_hash(), KNOWN_FOR)):
        return {f"browser {browser}": FROM_ONE_PLACE}
    address = request.META.get("REMOTE_ADDR", "")
    limits = {f"place {address} {name}": FROM_ONE_PLACE, f"account {name}": AT_ONE_ACCOUNT}
    with suppress(ValueError):
        if ipaddress.ip_address(address).is_global:  # any other may be the proxy through which everyone comes
            limits[f"address {address}"] = FROM_ONE_ADDRESS
    return limits


def know_browser(response: HttpResponseBase, user: User) -> None:
    """Until the password changes."""
    response.set_signed_cookie(
        cookie(user),
        secrets.token_hex(8),
        user.get_session_auth_hash(),
        max_age=KNOWN_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def cookie(user: User) -> str:
    return f"klauza_known_{user.pk}"
