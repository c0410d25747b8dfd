"""The `klauza` command."""

import os
import sys


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "klauza.settings"
    from django.core.management import execute_from_command_line

    execute_from_command_line(["klauza", *sys.argv[1:]])
