"""Taking a backup while people label and workers publish and prune models. It locks nothing."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotator.backup import tables
from annotator.backup.layout import FORMAT, MANIFEST, Manifest, files_in, folders, place_of, table_file
from annotator.models import ModelVersion
from annotator.replacing import replacing
from mlcore.model import Progress, silent
from mlcore.problem import Problem

ROUNDS = 100
OF_A_VERSION = re.compile(r"models/[0-9a-f]{32}/")


def write(path: Path, progress: Progress = silent) -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    if any(path.resolve().is_relative_to(place) for place in [*folders().values(), settings.HOME / "klauza.sqlite3"]):
        raise Problem("{file} would lie among the data that it saves. Choose another place.", file=path)
    if ModelVersion._meta.db_table not in tables.own_tables():
        raise Problem("There is no data to save in {home}. Check KLAUZA_HOME and DATABASE_URL.", home=settings.HOME)
    try:
        with replacing(path, mode=0o600) as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as backup:
                manifest = _fill(backup, progress)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise Problem("{file} cannot be written: {reason}.", file=path, reason=error.strerror) from None
    return manifest


def _fill(backup: ZipFile, progress: Progress) -> Manifest:
    """A version's files are written before its row, and deleted after the row says `pruned`.

    So the copy of a version is whole if it was made between two snapshots that both have it unpruned. The tables come
    from the first snapshot in which every version has such a copy.
    """
    copied: dict[str, list[str]] = {}
    for _ in range(ROUNDS):
        with tables.snapshot():
            kept = {token.hex for token in ModelVersion.objects.filter(pruned=False).values_list("token", flat=True)}
            if kept <= copied.keys():
                return _finish(backup, [name for token in sorted(kept) for name in copied[token]], progress)
        for token in kept - copied.keys():
            copied[token] = _copy(backup, files_in(f"models/{token}"))
    raise Problem("Models are being trained faster than they can be copied. Try again, or save to a faster disk.")


def _finish(backup: ZipFile, version_files: list[str], progress: Progress) -> Manifest:
    created = timezone.now().isoformat(timespec="seconds")
    others = _copy(backup, (name for folder in folders() for name in files_in(folder) if not OF_A_VERSION.match(name)))
    migrations = sorted(MigrationRecorder(connection).applied_migrations())
    models, dumped = tables.models_after(migrations), {}
    for table, model in models.items():
        with backup.open(table_file(table), "w", force_zip64=True) as file:
            dumped[table] = tables.dump(model, file)
        progress(len(dumped) / len(models))
    manifest: Manifest = {
        "format": FORMAT,
        "created": created,
        "uploads_folder": str(settings.UPLOADS_FOLDER),
        "migrations": [list(migration) for migration in migrations],
        "tables": dumped,
        "files": version_files + others,
    }
    backup.writestr(MANIFEST, json.dumps(manifest))
    return manifest


def _copy(backup: ZipFile, names: Iterable[str]) -> list[str]:
    """Uncompressed, as weights hardly shrink. Gives the names of those that were still there."""
    copied = []
    for name in names:
        try:
            source = place_of(name).open("rb")
        except FileNotFoundError:
            continue
        except OSError as error:
            raise Problem("{file} cannot be read: {reason}.", file=place_of(name), reason=error.strerror) from None
        with source, backup.open(ZipInfo(name), "w", force_zip64=True) as copy:
            shutil.copyfileobj(source, copy)
        copied.append(name)
    return copied
