"""Changing one's own password, and the link by which a manager lets someone set a new one."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from annotator.access import token_digest
from annotator.models import Account, ApiToken, Member, PasswordReset, Project, Role, Turn
from annotator.people.guessing import FROM_ONE_PLACE, guess
from annotator.trash.documents import bin_slug
from mlcore.problem import Problem

LINK_LASTS = timedelta(days=1)


def change_password(user: User, old: str, new: str) -> None:
    with guess({f"own {user.pk}": FROM_ONE_PLACE}):
        if not user.check_password(old):
            raise Problem("The present password is wrong. Type it again.")
    user.set_password(new)
    user.save(update_fields=["password"])


def check_may_reset(author: User, user: User) -> None:
    """Whoever holds the link holds the account, so it must open nothing that its author does not manage already.

    Membership alone proves nothing, since anyone can make a project and add anyone to it.
    """
    if user == author:
        raise Problem("Change your own password on your account page.")
    if user.is_superuser:
        raise Problem("The administrator's password is set on the server, with `klauza changepassword`.")
    if author.is_superuser:
        return
    managed = list(Project.objects.filter(member__user=author, member__role=Role.MANAGER))
    work = Turn.objects.filter(user=user).exclude(project__slug__in=[bin_slug(project) for project in managed])
    elsewhere = (
        not Account.objects.filter(user=user, origin__in=managed).exists()
        or Member.objects.filter(user=user).exclude(project__in=managed).exists()  # those in the trash too
        or work.exclude(project__in=managed).exists()  # in a project that they left
    )
    if elsewhere:
        raise Problem(
            "The account “{name}” reaches beyond the projects that you manage. Ask the administrator for the link.",
            name=user.username,
        )


def reset_link(author: User, user: User) -> str:
    """The link's path. An earlier link ends, and the old password works until this one is used."""
    check_may_reset(author, user)
    secret = secrets.token_urlsafe(24)
    link = {"author": author, "digest": token_digest(secret), "replaces": token_digest(user.password)}
    PasswordReset.objects.update_or_create(user=user, defaults=link | {"expires": timezone.now() + LINK_LASTS})
    return reverse("reset", args=[secret])


def open_reset(secret: str) -> PasswordReset:
    links = PasswordReset.objects.filter(expires__gt=timezone.now(), user__is_active=True, author__is_active=True)
    link = get_object_or_404(links, digest=token_digest(secret))
    try:
        check_may_reset(link.author, link.user)  # either of them may have joined or left a project since
    except Problem:
        raise Http404 from None
    if link.replaces != token_digest(link.user.password):
        raise Http404
    return link


def use_reset(link: PasswordReset, password: str) -> User:
    """The user's sessions and tokens end: someone else may have had the old password."""
    user = link.user
    user.set_password(password)
    with transaction.atomic():
        deleted, _ = PasswordReset.objects.filter(digest=link.digest).delete()
        if not deleted:
            raise Http404
        user.save(update_fields=["password"])
        ApiToken.objects.filter(user=user).delete()
    return user
