"""What a backup holds: a ZIP of a manifest, the tables, and the files that their rows refer to."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from django.conf import settings

from mlcore.bert.encoders import cache_folder

FORMAT = "klauza-backup-1"
MANIFEST = "manifest.json"


class Table(TypedDict):
    columns: list[str]
    rows: int
    last_id: int | None  # also counts deleted rows, whose ids must not be given out again


class Manifest(TypedDict):
    format: str
    created: str
    uploads_folder: str  # jobs name their files by full path
    migrations: list[list[str]]
    tables: dict[str, Table]
    files: list[str]


def table_file(table: str) -> str:
    return f"tables/{table}.jsonl"


def folders() -> dict[str, Path]:
    """By their names in a backup. What else the home folder holds is made again when it is needed."""
    return {
        "uploads": settings.UPLOADS_FOLDER,
        "models": settings.MODELS_FOLDER,
        "allowed-encoders": cache_folder() / "allowed-encoders",
    }


def place_of(name: str) -> Path:
    """Where a backup's file belongs. Raises ValueError if the name leads anywhere else."""
    folder, *parts = name.split("/")
    if folder not in folders() or not parts or any(not p.strip(". ") or set(p) & set("\\:\0") for p in parts):
        raise ValueError(name)
    return folders()[folder].joinpath(*parts)


def files_in(name: str) -> Iterator[str]:
    """The names of the files under a folder, which workers may be deleting at this moment."""
    try:
        entries = sorted((folders().get(name) or place_of(name)).iterdir())
    except FileNotFoundError:
        return
    for entry in entries:
        if entry.is_dir():
            yield from files_in(f"{name}/{entry.name}")
        else:
            yield f"{name}/{entry.name}"


def summary(file: Path, manifest: Manifest) -> dict[str, str | int]:
    counted = {
        name: manifest["tables"][f"annotator_{name[:-1]}"]["rows"] for name in ("projects", "documents", "answers")
    }
    return {"file": str(file.absolute()), "created": manifest["created"], **counted, "files": len(manifest["files"])}
