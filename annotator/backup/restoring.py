"""Putting a backup back, all or nothing.

Its files are unpacked aside. One transaction then replaces the tables, and leaves a mark that the files are due. If the
process dies after that, the next start sees the mark and moves them in.
"""

import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError, Error, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotator.backup import tables
from annotator.backup.layout import FORMAT, MANIFEST, Manifest, files_in, folders, place_of, table_file
from annotator.models import Job, Project
from mlcore.model import Progress, silent
from mlcore.problem import Problem

ASIDE: Path = settings.HOME / "restoring"
MARK = "annotator_files_due"  # an empty table
DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, RuntimeError)


def restore(path: Path, replace: bool, progress: Progress = silent) -> Manifest:
    """The caller sees to it that nothing else is running."""
    try:
        with _opened(path) as (backup, manifest):
            damaged = _database_is_damaged()
            if not damaged:
                finish_restoring()
            if not replace and (damaged or _has_data()):
                raise Problem("There is data here already. To put the backup in its place, add --replace.")
            try:
                _unpack(backup, path, manifest)
                with _damaged_database_aside(damaged):
                    _replace_tables(backup, path, manifest, progress)
            except Exception:
                with suppress(Error):  # the connection may have broken during the very commit
                    if damaged or MARK not in tables.own_tables():
                        shutil.rmtree(ASIDE, ignore_errors=True)
                raise
    except (OSError, DatabaseError) as error:
        raise Problem("Nothing was restored from {file}: {reason}.", file=path, reason=error) from None
    finish_restoring()
    return manifest


def finish_restoring() -> None:
    """Does nothing unless files are due. Every step can be repeated."""
    if MARK not in tables.own_tables():
        return
    plan = json.loads((ASIDE / "plan.json").read_bytes())
    try:
        for name in plan["old"]:
            place_of(name).unlink(missing_ok=True)
            with suppress(OSError):
                if name.count("/") > 1:
                    place_of(name).parent.rmdir()
        for name in plan["new"]:
            if (ASIDE / name).exists():
                place_of(name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(ASIDE / name, place_of(name))
    except OSError as error:
        raise Problem(
            "The database is restored, but its files wait in {folder}: {reason}. Mend that and start Klauza.",
            folder=ASIDE,
            reason=error,
        ) from None
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {MARK}")
    shutil.rmtree(ASIDE, ignore_errors=True)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    with path.open("rb") as file:
        with _naming_damage(path, MANIFEST):
            backup = ZipFile(file)
            manifest = json.loads(backup.read(MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError
        yield backup, manifest


@contextmanager
def _naming_damage(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        raise Problem(
            "{file} is damaged, or is not a backup: its {part} cannot be read. Nothing was changed. Use another copy.",
            file=path,
            part=part,
        ) from None


def _has_data() -> bool:
    present = tables.own_tables()
    return any(model._meta.db_table in present and model.objects.exists() for model in (User, Project))


def _database_is_damaged() -> bool:
    if connection.vendor != "sqlite":
        return False
    try:
        with connection.cursor() as cursor:
            return cursor.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return True
        raise


@contextmanager
def _damaged_database_aside(damaged: bool) -> Iterator[None]:
    """No transaction can replace the tables of a damaged file. It is kept, for what may yet be saved from it."""
    moved = {}
    if damaged:
        connection.close()
        live, stamp = Path(connection.settings_dict["NAME"]), f"{timezone.now():%Y%m%d-%H%M%S}"
        for file in sorted(live.parent.glob(f"{live.name}*")):
            moved[file] = file.rename(file.with_name(f"damaged-{stamp}-{file.name}"))
    try:
        yield
    except Exception:
        for file, aside in moved.items():
            connection.close()
            aside.replace(file)
        raise


def _unpack(backup: ZipFile, path: Path, manifest: Manifest) -> None:
    shutil.rmtree(ASIDE, ignore_errors=True)
    ASIDE.mkdir()
    for name in manifest["files"]:
        with _naming_damage(path, name):
            place_of(name)
            with backup.open(name) as source, _written(ASIDE / name) as copy:
                shutil.copyfileobj(source, copy)
    old = {name for folder in folders() for name in files_in(folder)} - set(manifest["files"])
    with _written(ASIDE / "plan.json") as plan:
        plan.write(json.dumps({"old": sorted(old), "new": manifest["files"]}).encode())


@contextmanager
def _written(path: Path) -> Iterator[Any]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _replace_tables(backup: ZipFile, path: Path, manifest: Manifest, progress: Progress) -> None:
    """They are made as they were at the backup, filled, and migrated from there."""
    migrations = [(app, name) for app, name in manifest["migrations"]]
    models = tables.models_after(migrations)
    # SQLite can alter tables in a transaction only if foreign keys were switched off before it.
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        for table in tables.own_tables():
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": connection.ops.quote_name(table)})
        _migrate(sorted(dict(sorted(migrations)).items()))  # the last of each app
        for done, (table, model) in enumerate(models.items(), 1):
            with _naming_damage(path, table_file(table)), backup.open(table_file(table)) as lines:
                tables.load(model, manifest["tables"][table], lines)
            progress(done / len(models))
        connection.check_constraints()
        _migrate(None)
        for pk, params in Job.objects.values_list("pk", "params"):
            if (moved := _rehomed(params, manifest["uploads_folder"])) != params:
                Job.objects.filter(pk=pk).update(params=moved)
        cursor.execute(f"CREATE TABLE {MARK} (nothing_here integer)")


def _migrate(targets: list[tables.Migration] | None) -> None:
    """To the latest, if no targets are given."""

    def settle(step: str, *_: Any) -> None:
        if step == "apply_success":
            connection.check_constraints()  # PostgreSQL alters no table on which a deferred check is pending

    executor = MigrationExecutor(connection, settle)
    executor.migrate(targets or executor.loader.graph.leaf_nodes())


def _rehomed(params: Any, old_folder: str) -> Any:
    """A job's parameters, with the paths of uploads as they are on this machine."""
    if isinstance(params, list):
        return [_rehomed(item, old_folder) for item in params]
    if not isinstance(params, dict):
        return params
    moved = {key: _rehomed(value, old_folder) for key, value in params.items()}
    if isinstance(path := params.get("path"), str) and path.startswith(old_folder):
        moved["path"] = str(settings.UPLOADS_FOLDER.joinpath(*re.split(r"[\\/]", path.removeprefix(old_folder))))
    return moved
