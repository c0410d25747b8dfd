from argparse import ArgumentParser
from typing import Any

from annotator.accounts import user_named
from annotator.management.base import KlauzaCommand, project_named
from annotator.models import Member, Role


class Command(KlauzaCommand):
    help = "Give a user a role in a project. A new user has no password until `klauza changepassword` sets one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("user")
        parser.add_argument("--role", choices=Role.values, default=Role.ANNOTATOR)

    def handle(self, project: str, user: str, role: str, **options: Any) -> None:
        Member.objects.update_or_create(project=project_named(project), user=user_named(user), defaults={"role": role})
        self.stdout.write(f"{user}: {role} in {project}")
