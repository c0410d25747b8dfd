"""Links by which people join a project."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from annotator.access import token_digest
from annotator.accounts import new_user
from annotator.models import Invitation, Member, Role

DAYS, MOST_DAYS = 7, 90
MOST_PEOPLE = 1000


def invite(manager: Member, role: str, days: int, people: int) -> tuple[Invitation, str]:
    """The invitation, and the path of its link."""
    secret = secrets.token_urlsafe(24)
    invitation = Invitation.objects.create(
        project=manager.project,
        author=manager.user,
        role=role,
        digest=token_digest(secret),
        people=people,
        expires=timezone.now() + timedelta(days=days),
    )
    return invitation, reverse("join", args=[secret])


def valid_invitations() -> QuerySet[Invitation]:
    """One lasts only while its author manages the project, or a removed manager could come back by it."""
    manages = Exists(Member.objects.filter(project=OuterRef("project"), user=OuterRef("author"), role=Role.MANAGER))
    usable = Invitation.objects.filter(expires__gt=timezone.now(), joined__lt=F("people"), project__deleted=None)
    return usable.filter(manages | Q(author__is_superuser=True)).select_related("project", "author").order_by("pk")


def open_invitation(secret: str) -> Invitation:
    return get_object_or_404(valid_invitations(), digest=token_digest(secret))


@transaction.atomic
def join(invitation: Invitation, user: User) -> Member:
    """A member's role is never lowered, and one who gains nothing does not use the invitation up."""
    member = Member.objects.filter(project=invitation.project, user=user).first()
    if member and member.may(invitation.role):
        return member
    if not Invitation.objects.filter(pk=invitation.pk, joined__lt=F("people")).update(joined=F("joined") + 1):
        raise Http404
    return Member.objects.update_or_create(project=invitation.project, user=user, defaults={"role": invitation.role})[0]


@transaction.atomic
def join_as_newcomer(invitation: Invitation, username: str, password: str) -> Member:
    return join(invitation, new_user(username, password, invitation.project))
