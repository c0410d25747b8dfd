"""The one way to a project: through a member of it."""

import secrets
from collections.abc import Callable
from functools import wraps
from hashlib import sha256
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from annotator.models import ApiToken, Member, ModelVersion, Project
from annotator.prepared import prepared

View = Callable[..., HttpResponseBase]


def projects_of(user: Any) -> QuerySet[Project]:
    projects = Project.objects.filter(deleted=None)
    return projects if user.is_superuser else projects.filter(member__user=user)


def member_for(user: Any, slug: str, role: str) -> Member:
    """An outsider gets 404, and a member of a lesser role 403. The administrator manages every project."""
    found = _named(slug)
    roles = ["manager"] if user.is_superuser else found and _roles(found[0].pk, user.pk)
    if not (found and roles):
        raise Http404
    member = Member(user=user, project=(project := found[0]), role=roles[0])
    if project.version_id:
        project.version = next(iter(_brief_version(project.version_id)), None)
    if not member.may(role):
        raise PermissionDenied
    return member


@prepared
def _named(slug: str) -> QuerySet[Project]:
    return Project.objects.filter(slug=slug, deleted=None)


@prepared
def _roles(project: int, user: int) -> QuerySet[Member, str]:
    return Member.objects.filter(project=project, user=user).values_list("role", flat=True)


@prepared
def _brief_version(pk: int) -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(pk=pk).defer("settings", "scores", "libraries")


def project_page(role: str) -> Callable[[View], View]:
    """The view is called as `view(request, member, …)`; its templates see `request.member`."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def page(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            member = request.member = member_for(request.user, slug, role)  # type: ignore[attr-defined]
            return view(request, member, **kwargs)

        return page

    return decorate


def token_digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def new_token(user: User) -> str:
    token = secrets.token_hex(20)
    ApiToken.objects.create(user=user, digest=token_digest(token), prefix=token[:6])
    return token
