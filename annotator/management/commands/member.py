from argparse import ArgumentParser
from typing import Any

from annotator.accounts import user_named
from annotator.management.base import KlauzaCommand, project_named
from annotator.models import Member, Role
from annotator.people.assigning import members_named
from annotator.people.membership import remove


class Command(KlauzaCommand):
    help = "Give a user a role in a project. A new user has no password until `klauza changepassword` sets one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("user")
        parser.add_argument("--role", choices=Role.values, default=Role.ANNOTATOR)
        parser.add_argument("--remove", action="store_true", help="take the role away; their answers stay")

    def handle(self, project: str, user: str, role: str, **options: Any) -> None:
        found = project_named(project)
        if options["remove"]:
            remove(found, *members_named(found, [user]))
            self.stdout.write(f"{user}: removed from {project}")
            return
        Member.objects.update_or_create(project=found, user=user_named(user, found), defaults={"role": role})
        self.stdout.write(f"{user}: {role} in {project}")
