"""What the `klauza` commands share."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from annotator.models import Project
from annotator.outages import outage
from annotator.schemes import in_trash
from mlcore.problem import Problem
from mlcore.records import Record


def migrate() -> None:
    with FileLock(settings.HOME / "setup.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def project_named(slug: str) -> Project:
    try:
        project = Project.objects.get(slug=slug)
    except Project.DoesNotExist:
        known = ", ".join(Project.objects.filter(deleted=None).order_by("slug").values_list("slug", flat=True)) or "—"
        raise Problem("There is no project “{slug}”. The projects are: {known}.", slug=slug, known=known) from None
    if project.deleted:
        raise in_trash(slug)
    return project


class KlauzaCommand(BaseCommand):
    """Results go to stdout; progress and errors go to stderr."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
    }
    uses_database = True
    shown_tenths = 0

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.uses_database:
                migrate()
            return super().execute(*args, **options)
        except Problem as problem:
            raise CommandError(str(problem)) from problem
        except Exception as error:
            if found := outage(error):
                raise CommandError(f"{found} ({str(error).strip()})") from error
            raise

    def progress(self, done: float, /, **details: Any) -> None:
        if int(done * 10) > self.shown_tenths:
            self.shown_tenths = int(done * 10)
            print(f"{done:.0%}", file=sys.stderr, end="\r" if sys.stderr.isatty() else "\n")

    def print_lines(self, rows: Iterable[Any]) -> None:
        for row in rows:
            self.stdout.write(orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY).decode())


def records_in(files: list[Path]) -> Iterator[Record]:
    """Every file is read through once first, so that a bad one is refused before anything is printed."""
    from annotator import formats
    from annotator.formats.source import Source

    for file in files:
        sources = list(formats.sources(whole := Source(file)))
        for source in sources:
            deque(formats.numbered(source), maxlen=0)
            source.forget()
        for name in formats.passed_over([whole, *sources]):
            print(f"Passed over: {name}", file=sys.stderr)
    for file in files:
        yield from formats.read(file)
