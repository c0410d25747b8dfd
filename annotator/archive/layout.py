"""What an archive holds. It is a ZIP file: a manifest, a JSON Lines file for each table, and the models' files."""

import re
from typing import NamedTuple

from django.db.models import Model

from annotator.models import Answer, Assignment, Batch, Document, Label, ModelVersion, Project, StoredParse, Turn, Unit

FORMAT = 1
SUFFIX = ".klauza"
MANIFEST = "klauza.json"
MODEL_FILE = re.compile(r"models/([0-9]{1,18})/([A-Za-z0-9_][A-Za-z0-9_-]{0,80}\.(?:json|npz|npy|safetensors|txt))")
# These name units by id and can be computed again; the last are drafts.
RECOMPUTED = re.compile(r"pool\.npz|inside-.*|.*\.draft|[0-9a-f]{16}\.\w+")


class Table(NamedTuple):
    file: str
    model: type[Model]
    plain: list[str]  # columns that are restored as they are
    linked: list[str]  # those that hold ids or JSON, which the restorer reads itself


PROJECT = Table(
    MANIFEST,
    Project,
    [
        *("name", "preset", "unit", "multi", "guidelines", "templates", "created"),
        *("overlap", "overlap_test", "overlap_size", "driver", "strategy", "unaided_share"),
    ],
    ["slug", "hunt", "model_settings"],
)
LABELS = Table(
    "labels.jsonl",
    Label,
    ["code", "name", "key", "colour", "criteria", "translated", "position", "retired"],
    ["id", "merged_into"],
)
BATCHES = Table("imports.jsonl", Batch, ["name", "created"], ["id"])
DOCUMENTS = Table("documents.jsonl", Document, ["name", "text", "split", "fingerprint"], ["id", "batch", "meta"])
UNITS = Table(
    "units.jsonl",
    Unit,
    ["start", "end", "sentence", "split", "group", "retired", "order", "wanted"],
    ["id", "document", "parts", "predecessors", "imported_suggestion"],
)
ANSWERS = Table(
    "answers.jsonl",
    Answer,
    ["annotator", "state", "source", "adjudicated", "note", "seconds", "reason", "created"],
    ["id", "unit", "user__username", "labels", "newest_label", "spans", "suggestion", "withheld"],
)
TURNS = Table("turns.jsonl", Turn, ["state", "reason"], ["unit", "user__username"])
ASSIGNMENTS = Table("assignments.jsonl", Assignment, ["unit_count"], ["document", "user__username"])
PARSES = Table("parses.jsonl", StoredParse, [], ["document", "data"])  # see annotator.archive.parses
VERSIONS = Table(
    "versions.jsonl",
    ModelVersion,
    ["kind", "seed", "validation_f1", "seconds", "automatic", "in_use", "pruned", "created"],
    ["id", "label_ids", "settings", "libraries", "snapshot", "scores"],
)
