"""A model version's folder: writing it so that a crash leaves no half of it in use, and noticing damage."""

import json
import logging
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from django.conf import settings

from annotator.models import Job, ModelVersion
from mlcore.problem import Problem

log = logging.getLogger(__name__)

CHECKSUMS = "checksums.json"
EVALUATION = "evaluation.npz"
POOL = "pool.npz"


@contextmanager
def drafting(version: ModelVersion, job: Job) -> Iterator[None]:
    """Write the version's files inside; they are on the disk when this ends. Then save the row and `sweep`."""
    sweep()
    mark = settings.MODELS_FOLDER / "drafts" / f"{version.token.hex}.{job.pk}.{job.attempt}"
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
    try:
        yield
        flush(version.folder)
    except BaseException:
        shutil.rmtree(version.folder, ignore_errors=True)
        mark.unlink(missing_ok=True)
        raise


def sweep() -> None:
    """Remove the folders that dead attempts left. One with no mark is never touched, whatever the database says."""
    for mark in settings.MODELS_FOLDER.glob("drafts/*.*.*"):
        token, job, attempt = mark.name.split(".")
        # Asked first: an attempt that no longer runs can no longer save its row.
        alive = Job.objects.filter(pk=job, attempt=attempt, state=Job.State.RUNNING).exists()
        if ModelVersion.objects.filter(token=token).exists():
            mark.unlink(missing_ok=True)
        elif not alive:
            shutil.rmtree(settings.MODELS_FOLDER / token, ignore_errors=True)
            mark.unlink(missing_ok=True)


def remove_earlier(result: Path) -> None:
    """A job's result is named "PROJECT-…", and takes the place of the project's others in its folder."""
    for earlier in set(result.parent.glob(result.name.partition("-")[0] + "-*")) - {result}:
        with suppress(OSError):  # Windows keeps a file that is being downloaded
            earlier.unlink()


def flush(folder: Path) -> None:
    """Windows syncs only what is open for writing, and cannot open a folder."""
    files = [(file, os.O_RDWR) for file in folder.iterdir()]
    folders = [(folder, os.O_RDONLY), (folder.parent, os.O_RDONLY)] if os.name == "posix" else []
    for path, mode in files + folders:
        descriptor = os.open(path, mode)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            total = zlib.crc32(block, total)
    return total


def seal(folder: Path) -> None:
    """Note what the model has just saved. JSON and safetensors have no checksums of their own."""
    sums = {file.name: checksum(file) for file in folder.iterdir()}
    (folder / CHECKSUMS).write_text(json.dumps(sums), encoding="utf-8")


def spoilt_file(folder: Path) -> str | None:
    """The name of a sealed file that has changed or gone. A model with no checksums need only be readable."""
    listing = CHECKSUMS if (folder / CHECKSUMS).exists() else "model.json"
    try:
        content = dict(json.loads((folder / listing).read_bytes()))
    except (OSError, ValueError, TypeError):
        return listing
    sums = content if listing == CHECKSUMS else {}
    present = {file.name: file for file in folder.glob("*")}
    for name, expected in sums.items():
        try:
            if checksum(present[name]) != expected:
                return name
        except (KeyError, OSError):
            return name
    return None


def damaged(reason: object) -> Problem:
    return Problem("The model's files are missing or damaged ({error}). Train it again.", error=reason)


def damage(version: ModelVersion) -> Problem | None:
    """What is wrong with the version's files. They are read again only when one of them has changed."""
    if version.pruned:
        return None
    state = set()
    for file in version.folder.glob("*"):
        if file.name != POOL:
            with suppress(FileNotFoundError):  # a draft
                state.add((file.name, (about := file.stat()).st_size, about.st_mtime_ns))
    name = inspected(version.folder, bool(version.scores), frozenset(state))
    return damaged(name) if name else None


@lru_cache(maxsize=256)
def inspected(folder: Path, scored: bool, state: frozenset[tuple[str, int, int]]) -> str | None:
    return spoilt_file(folder) or (EVALUATION if scored and arrays_in(folder / EVALUATION) is None else None)


def arrays_in(file: Path, *names: str) -> list[np.ndarray] | None:
    """None if the npz file is missing or damaged."""
    try:
        content = BytesIO(file.read_bytes())
        # NumPy alone would miss damage that makes an array look shorter, since a checksum is tested at the end.
        if member := ZipFile(content).testzip():
            raise ValueError(member)
        content.seek(0)
        with np.load(content) as stored:
            return [stored[name] for name in names]
    except FileNotFoundError:
        return None
    except Exception as error:  # what a reader raises depends on which byte is wrong
        log.warning("%s is damaged and will not be used: %r", file, error)
        return None
