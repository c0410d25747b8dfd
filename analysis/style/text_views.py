"""The style of one text: a pasted one, or a project's document."""

from itertools import islice
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.articles.api import Text
from analysis.articles.uploads import MEGABYTES, uploaded
from analysis.style.corpus import Corpus
from analysis.style.text_figures import Found, detail_figures, range_figures
from analysis.tasks import STYLE_OF_TEXT
from annotator import formats, problems
from annotator.access import project_page
from annotator.api.base import SIGNED_IN, api_route, body_of, project_route
from annotator.blindness import hidden_units
from annotator.formats.source import has_nul
from annotator.models import Document, Label, Member, Role
from annotator.presets import STYLES
from mlcore.problem import Problem
from mlcore.style.vowels import VOWELS

LONGEST_TEXT = 5_000_000
STEADY = 3000  # vowels; with fewer the parameters are mostly chance


def _worded(found: Found) -> Found:
    return found | {"warning": found["warning"] and problems.shown(problems.restored(found["warning"]))}


def of_text(text: str) -> Found:
    if "\0" in text:
        raise has_nul()
    if not text.strip():
        raise Problem("There is no text. Paste one or choose a file.")
    if len(text) > LONGEST_TEXT:
        raise Problem(
            "This text has {length} characters, and {limit} can be measured here. Use `klauza style`.",
            length=len(text),
            limit=LONGEST_TEXT,
        )
    return _worded(STYLE_OF_TEXT.ask(None, text=text))


def of_document(member: Member, document: Document) -> Found:
    """The likely style is a prediction, and so is withheld from whoever may label the text blind."""
    found = _worded(STYLE_OF_TEXT.ask(member.project, document=document.pk))
    if member.project.unit == "text" and hidden_units(member).filter(document=document).exists():
        warning = _("The likely style is withheld, because you may still be asked to label this text blind.")
        found |= {"style": None, "scores": {}, "warning": warning}
    return found


def shown(found: Found) -> dict[str, Any]:
    labels = [Label(**style._asdict(), translated=True) for style in STYLES if found["style"]]
    scores = [(label, 100 * found["scores"][label.code]) for label in labels]
    drawn = found["details"] is not None
    return {
        "found": found,
        "scores": sorted(scores, key=lambda pair: -pair[1]),
        "frequencies": [(vowel, 100 * found["frequencies"][vowel]) for vowel in VOWELS],
        "unsteady": found["vowels"] < STEADY,
        "ranges": range_figures(found) if drawn else [],
        "figures": detail_figures(found) if drawn else [],
    }


def only_text(file: Any) -> tuple[str, str]:
    """A file's one text, and its name."""
    with uploaded(file) as source:
        record, *more = (record for _line, record in islice(formats.numbered(source), 2))
    if more:
        raise Problem("{file} holds several texts. Import it into a project, or use `klauza style`.", file=file)
    return record["text"], source.name


@login_required
def page(request: HttpRequest) -> HttpResponse:
    text = request.POST.get("text", "").replace("\r\n", "\n")
    context = {"text": text, "megabytes": MEGABYTES, "suffixes": formats.ACCEPTED}
    if request.method != "POST":
        return render(request, "style/paste.html", context)
    try:
        title = _("Your text")
        if file := request.FILES.get("file"):
            text, title = only_text(file)
        found = of_text(text)
    except Problem as problem:
        return render(request, "style/paste.html", context | {"problem": problems.shown(problem)}, status=400)
    return render(request, "style/text.html", context | shown(found) | {"title": title})


@project_page(Role.RESEARCHER)
def document_page(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(member.project).defer("text"), pk=pk)
    corpus = Corpus.measured(member)
    context = {"document": document, "title": document.title, "nearest": corpus.nearest(pk) if corpus else []}
    try:
        context |= shown(of_document(member, document))
    except Problem as problem:
        return render(request, "style/text.html", context | {"problem": problems.shown(problem)}, status=503)
    return render(request, "style/text.html", context)


@api_route(SIGNED_IN, "POST", body=Text, reply=replies.Style)
def route(request: Request) -> Response:
    """The vowel statistics and the likely style of a text."""
    body = body_of(request)
    return Response(of_text(only_text(body["file"])[0] if "file" in body else body["text"]))


@project_route(Role.RESEARCHER, "GET", reply=replies.Style)
def document_route(request: Request, member: Member, pk: int) -> Response:
    """The vowel statistics and the likely style of a document, and the documents nearest to it."""
    document = get_object_or_404(Document.objects.of(member.project).defer("text"), pk=pk)
    corpus = Corpus.measured(member)
    nearest = [
        {"document": text.pk, "id": text.name, "labels": [label.code for label in text.labels], "distance": distance}
        for text, distance in (corpus.nearest(pk) if corpus else [])
    ]
    return Response(of_document(member, document) | {"nearest": nearest})
