from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from annotator.access import new_token
from annotator.management.base import KlauzaCommand
from mlcore.problem import Problem


class Command(KlauzaCommand):
    help = "Print a new API token for a user. Send it as `Authorization: Token …`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")

    def handle(self, user: str, **options: Any) -> None:
        found = User.objects.filter(username=User.normalize_username(user)).first()
        if found is None:
            raise Problem("There is no user “{name}”. Add one with `klauza member`.", name=user)
        self.stdout.write(new_token(found))
