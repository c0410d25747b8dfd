"""The import and export pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.translation import gettext as _

from annotator import exporting
from annotator.access import project_page
from annotator.api import files as files_api
from annotator.api.jobs import jobs_of
from annotator.blindness import hidden_units
from annotator.formats.columns import SINGLE
from annotator.formats.delimited import ONE_COLUMN
from annotator.formats.source import ENCODINGS, MAX_FILE_BYTES
from annotator.models import Member, Role, Unit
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
            "more": _("Other files, read without problems: {count}"),
        },
    }
    return render(request, "annotator/import.html", {"data": data, "megabytes": MAX_FILE_BYTES >> 20})


def _choices() -> dict[str, dict[str, str]]:
    return {
        "format": {
            "text": _("One document"),
            "lines": _("A document a line"),
            "csv": _("Table"),
            "jsonl": "JSON Lines",
            "json": "JSON",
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
        },
    }


@project_page(Role.RESEARCHER)
def export_page(request: HttpRequest, member: Member) -> HttpResponse:
    blind = hidden_units(member).filter(project=member.project, state=Unit.State.LABELLED).count()
    return render(request, "annotator/export.html", {**exporting.counts(member.project), "blind": blind})


urlpatterns = [
    path("projects/<str:slug>/import/", import_page, name="import"),
    path("projects/<str:slug>/export/", export_page, name="export"),
    path("api/projects/<str:slug>/import/", files_api.start_import, name="api-import"),
    path("api/projects/<str:slug>/import/preview/", files_api.preview, name="api-preview"),
    path("api/projects/<str:slug>/export/", files_api.export_counts),
    path("api/projects/<str:slug>/export/<str:kind>/", files_api.download, name="api-export"),
]
