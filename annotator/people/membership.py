"""Giving roles and taking them away."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from annotator.accounts import new_user
from annotator.models import Assignment, Invitation, Member, Project, Role, Turn
from annotator.queue import release
from mlcore.problem import Problem


def members_of(project: Project) -> QuerySet[Member]:
    return Member.objects.filter(project=project).select_related("user").order_by("user__username")


@transaction.atomic
def admit(manager: Member, username: str, role: str, password: str = "") -> Member:
    """Add a member or change their role. A password is for a new account only."""
    user = User.objects.filter(username=User.normalize_username(username)).first()
    if user == manager.user and not manager.user.is_superuser:
        raise Problem("Only another manager can change your role.")
    if user and password:
        raise Problem("This user has an account already. Leave the password empty.")
    if not user and not password:
        raise Problem("There is no such user yet. Give them a first password.")
    user = user or new_user(username, password, manager.project)
    return Member.objects.update_or_create(project=manager.project, user=user, defaults={"role": role})[0]


@transaction.atomic
def remove(project: Project, user: User) -> None:
    """Their answers stay. What they held or were assigned goes to the others."""
    Member.objects.filter(project=project, user=user).delete()
    Assignment.objects.filter(project=project, user=user).delete()
    Invitation.objects.filter(project=project, author=user).delete()
    release(list(Turn.objects.filter(project=project, user=user, state=Turn.State.HELD).values_list("pk", flat=True)))


def leave(project: Project, user: User) -> None:
    managers = list(Member.objects.filter(project=project, role=Role.MANAGER).values_list("user", flat=True))
    if managers == [user.pk] and not user.is_superuser:
        raise Problem("You are the only manager of this project. Make someone else a manager first.")
    remove(project, user)
