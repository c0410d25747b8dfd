"""The import and export pages."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.translation import gettext as _

from annotator.access import project_page
from annotator.api import files as files_api
from annotator.api.jobs import jobs_of
from annotator.exporting import downloading, predictions
from annotator.formats import WRITERS
from annotator.formats.columns import SINGLE
from annotator.formats.delimited import ONE_COLUMN
from annotator.formats.source import ENCODINGS, MAX_FILE_BYTES
from annotator.models import Member, Role
from annotator.previewing import PACKED
from annotator.tasks import IMPORT


@project_page(Role.MANAGER)
def import_page(request: HttpRequest, member: Member) -> HttpResponse:
    slug = member.project.slug
    running = jobs_of(member).filter(task=IMPORT.name, user=member.user, finished=None).last()
    data = {
        "preview": reverse("api-preview", args=[slug]),
        "import": reverse("api-import", args=[slug]),
        "running": running and reverse("api-job", args=[slug, running.pk]),
        "largest": MAX_FILE_BYTES,
        "single": SINGLE,
        "packed": PACKED,
        "choices": _choices(),
        "words": {
            "format": _("Read as"),
            "encoding": _("Encoding"),
            "delimiter": _("Delimiter"),
            "header": _("Header line (0: none)"),
            "labels": _("Labels found:"),
            "uploading": _("Uploading…"),
            "waiting": _("Waiting for its turn…"),
            "importing": _("Importing…"),
            "noWorker": _("No worker is running, so the import cannot start. Start Klauza with “klauza serve”."),
            "cancelled": _("The import was cancelled. Nothing was stored."),
            "nothing": _("Nothing was imported."),
            "offline": _("The server does not answer. Try again."),
            "tooLarge": _("{file} is larger than {limit} MB. Divide it."),
            "sheet": _("Sheet"),
            "sheets": _("Sheets read:"),
            "automatic": _("Automatically"),
            "members": _("Files to import: {count}. The first of them:"),
            "passedOver": _("Passed over:"),
            "more": _("Other files, read without problems: {count}"),
        },
    }
    return render(request, "annotator/import.html", {"data": data, "megabytes": MAX_FILE_BYTES >> 20})


def _choices() -> dict[str, dict[str, str]]:
    return {
        "format": {
            "text": _("One document"),
            "lines": _("A document a line"),
            "markdown": "Markdown",
            "docx": "Word (DOCX)",
            "pdf": "PDF",
            "csv": _("Table"),
            "xlsx": "Excel (XLSX)",
            "jsonl": "JSON Lines",
            "json": "JSON",
            "doccano": "doccano",
            "label-studio": "Label Studio",
            "conllu": "CoNLL-U",
        },
        "encoding": {name: name.upper().replace("-SIG", " BOM") for name in ENCODINGS},
        "delimiter": {",": _("Comma"), ";": _("Semicolon"), "\t": _("Tab"), "|": "|", ONE_COLUMN: _("One column")},
        "role": {
            "text": _("Text"),
            "labels": _("Names of labels"),
            "flag": _("One label, 0 or 1"),
            "id": _("Identifier"),
            "title": _("Document's title"),
            "group": _("Group (author, source)"),
            "split": _("Training or test"),
            "meta": _("Keep as metadata"),
            "skip": _("Leave out"),
            "model_labelled": _("Model-labelled, 0 or 1"),
            "document": _("Document's number"),
            "start": _("Clause's start"),
            "end": _("Clause's end"),
            "pieces": _("Clause's pieces"),
            "annotator": _("Who answered"),
            "unit": _("Unit's number"),
            "skipped": _("Skipped, 0 or 1"),
            "adjudicated": _("Adjudicated, 0 or 1"),
            "time": _("Answer's time"),
            "seconds": _("Seconds spent"),
            "note": _("Annotator's note"),
            "score": _("A label's probability"),
        },
    }


@project_page(Role.RESEARCHER)
def export_page(request: HttpRequest, member: Member) -> HttpResponse:
    slug, job = member.project.slug, predictions.running(member.project)
    data = {
        "counts": reverse("api-export-counts", args=[slug]),
        "predict": reverse("api-export-predict", args=[slug]),
        "running": job and reverse("api-job", args=[slug, job.pk]),
        "words": {
            "offline": _("The server does not answer. Try again."),
            "noWorker": _("No worker is running. Start Klauza with `klauza serve` and try again."),
        },
    }
    found, described = downloading.outlook(member), _writers()
    rest = {key: Described(key, "", "") for key in WRITERS if key not in described}
    kinds = [
        {"key": key, **kind._asdict(), "count": found.get(kind.counted)}
        for key, kind in (described | rest).items()
        if key in WRITERS
    ]
    return render(request, "annotator/export.html", {**found, "data": data, "kinds": kinds})


class Described(NamedTuple):
    title: str
    counted: str  # the key of `exporting.counts` that says how many rows or records the file has
    purpose: str


def _writers() -> dict[str, Described]:
    return {
        "xlsx": Described("Excel (XLSX)", "rows", _("To read and filter by hand. Codes and texts stay as they are.")),
        "csv": Described("CSV", "rows", _("For R, pandas and other programs: commas and UTF-8.")),
        "csv-semicolon": Described(
            _("CSV for Russian Excel"), "rows", _("Semicolons and decimal commas; opens with a double click.")
        ),
        "jsonl": Described(
            "JSON Lines",
            "documents",
            _("Whole documents with spans, for pandas and Hugging Face. With every answer, it moves a project."),
        ),
        "json": Described("JSON", "documents", _("The same records in one array.")),
        "doccano": Described(
            "doccano",
            "units",
            _("To go on labelling in doccano. Each annotator's answers travel in the metadata, and come back."),
        ),
        "label-studio": Described("Label Studio", "units", _("To go on labelling in Label Studio.")),
        "label-studio-config": Described(
            _("Label Studio's config"),
            "",
            _("The labelling interface that those tasks need, with the project's labels."),
        ),
        "conllu": Described("CoNLL-U", "documents", _("Words with their morphology and syntax, for corpus tools.")),
    }


urlpatterns = [
    path("projects/<str:slug>/import/", import_page, name="import"),
    path("projects/<str:slug>/export/", export_page, name="export"),
    path("api/projects/<str:slug>/import/", files_api.start_import, name="api-import"),
    path("api/projects/<str:slug>/import/preview/", files_api.preview, name="api-preview"),
    path("api/projects/<str:slug>/export/", files_api.export_counts, name="api-export-counts"),
    path("api/projects/<str:slug>/export/predict/", files_api.predict_all, name="api-export-predict"),
    path("api/projects/<str:slug>/export/<str:kind>/", files_api.download, name="api-export"),
]
