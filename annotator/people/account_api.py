"""Routes for one's own account, and for the links that let people in."""

from typing import Any

from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.shortcuts import get_object_or_404
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import new_token, token_digest
from annotator.accounts import choose_language, language_of
from annotator.api import replies
from annotator.api.base import ANYONE, SIGNED_IN, api_route, body_of
from annotator.models import ApiToken
from annotator.people import invitations, passwords
from annotator.people.guessing import TooManyGuesses
from annotator.problems import shown


def password_field(**options: Any) -> fields.CharField:
    return fields.CharField(trim_whitespace=False, max_length=4096, validators=[validate_password], **options)


class LanguageBody(fields.Serializer):
    language = fields.ChoiceField([code for code, _ in settings.LANGUAGES])


class PasswordBody(fields.Serializer):
    password = password_field()


class ChangePasswordBody(PasswordBody):
    old = fields.CharField(trim_whitespace=False, max_length=4096)


class NewcomerBody(PasswordBody):
    username = fields.CharField(max_length=150)


def own(request: Request) -> User:
    assert isinstance(request.user, User)
    return request.user


@api_route(
    SIGNED_IN, "GET", "POST", body=LanguageBody, reply={"username": str, "administrator": bool, "language": str | None}
)
def account(request: Request) -> Response:
    """GET: Your account.
    POST: Choose your account's language.
    """
    user = own(request)
    if request.method == "POST":
        choose_language(user, **body_of(request))
    return Response({"username": user.username, "administrator": user.is_superuser, "language": language_of(user)})


@api_route(SIGNED_IN, "POST", body=ChangePasswordBody, reply={204: None, 429: replies.Refusal})
def password(request: Request) -> Response:
    """Change your password."""
    user, body = own(request), body_of(request)
    try:
        passwords.change_password(user, body["old"], body["password"])
    except TooManyGuesses as refusal:
        return Response({"detail": shown(refusal.problem)}, status=429, headers={"Retry-After": str(refusal.seconds)})
    if request.session.session_key:
        update_session_auth_hash(request, user)
    return Response(status=204)


@api_route(SIGNED_IN, "GET", "POST", reply={"tokens": [replies.Token]}, post_reply={201: replies.Token})
def tokens(request: Request) -> Response:
    """GET: List your tokens.
    POST: Make a token. It is shown only now.
    """
    listed = ApiToken.objects.filter(user=own(request)).order_by("pk").values("id", "prefix", "created")
    if request.method != "POST":
        return Response({"tokens": list(listed)})
    made = new_token(own(request))
    return Response({**listed.get(digest=token_digest(made)), "token": made}, status=201)


@api_route(SIGNED_IN, "DELETE", reply={204: None})
def token(request: Request, pk: int) -> Response:
    """Revoke a token of yours."""
    get_object_or_404(ApiToken, user=own(request), pk=pk).delete()
    return Response(status=204)


@api_route(
    ANYONE,
    "GET",
    "POST",
    body=NewcomerBody,
    reply=replies.Joining,
    post_reply={200: replies.Joining, 201: replies.Joining},
)
def join(request: Request, secret: str) -> Response:
    """GET: Read an invitation.
    POST: Accept an invitation. Only a newcomer sends a name and a password, and gets a token.
    """
    invitation = invitations.open_invitation(secret)
    about = {"project": invitation.project.slug, "name": invitation.project.name, "role": invitation.role}
    if request.method != "POST":
        return Response(about)
    if isinstance(request.user, User):
        return Response(about | {"role": invitations.join(invitation, request.user).role})
    member = invitations.join_as_newcomer(invitation, **body_of(request))
    return Response(about | {"token": new_token(member.user)}, status=201)


@api_route(ANYONE, "POST", body=PasswordBody, reply={204: None})
def reset(request: Request, secret: str) -> Response:
    """Set a password by a one-time link."""
    passwords.use_reset(passwords.open_reset(secret), **body_of(request))
    return Response(status=204)
