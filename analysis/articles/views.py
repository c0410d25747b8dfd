"""The article view, of a project's document and of any text."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files
from itertools import islice
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from analysis.articles import page
from analysis.articles.uploads import MEGABYTES, uploaded
from analysis.tasks import READ_ARTICLE, READ_TEXT
from annotator import formats, problems
from annotator.access import project_page
from annotator.blindness import hidden_from
from annotator.formats.source import has_nul
from annotator.items import Sight
from annotator.models import Document, Label, Member, Unit
from annotator.presets import ACTIONS
from mlcore.problem import Problem
from mlcore.records import PARSE, Record

UNITS_A_PAGE = 3000
LONGEST_TEXT = 200_000
SOURCES = {
    "templates": (pgettext_lazy("source", "Templates"), gettext_lazy("Marked by the project's templates alone.")),
    "model": (pgettext_lazy("source", "Model"), gettext_lazy("Predicted by the model that makes the suggestions.")),
    "answers": (pgettext_lazy("source", "Answers"), gettext_lazy("The current answers of those who label.")),
}


def marking(member: Member, pk: int, asked: Mapping[str, Any]) -> tuple[dict[str, Any], Callable[[], dict[str, Any]]]:
    """What the member may see of a part of the document, and a function that has a worker mark it."""
    project, version = member.project, member.project.version
    document = get_object_or_404(Document.objects.of(project).defer("text"), pk=pk)
    rows = Unit.objects.filter(document=document, retired=False).order_by("start")
    every: list[Any] = [*rows.values_list("pk", "split", "state", "model_labelled", named=True)]
    wanted = next((n for n, unit in enumerate(every) if str(unit.pk) == str(asked.get("unit"))), 0)
    part = Paginator(every, UNITS_A_PAGE).get_page(asked.get("page", 1 + wanted // UNITS_A_PAGE))
    hidden = hidden_from(member, [unit.pk for unit in part])
    answered = [unit for unit in part if unit.state == Unit.State.LABELLED and unit.pk not in hidden]
    available = {
        "model": bool(version and version.snapshot["train"]),
        "templates": bool(project.template_source.strip()),
        "answers": member.researches and bool(answered),
    }
    choices = (asked.get("show", ""), *available)
    source = next((name for name in choices if available.get(name)), "templates")
    caveat = str(SOURCES[source][1])
    if source == "answers" and any(unit.model_labelled for unit in answered):
        caveat += " " + _("Some of them are model-labelled.")
    if source == "model" and not member.researches:
        units = list(rows.filter(pk__in=[unit.pk for unit in answered]))
        sight = Sight(member, units)
        hidden |= {unit.pk for unit in units if sight.echoes_others(unit)}
    context = {
        "project": project,
        "document": document,
        "part": part,
        "source": source,
        "sources": [(name, title, available[name]) for name, (title, _caveat) in SOURCES.items()],
        "unmarked": not available[source],
        "caveat": caveat,
        "withheld": len(hidden),
    }
    return context, partial(READ_ARTICLE.ask, project, units=[x.pk for x in part], hidden=sorted(hidden), source=source)


@project_page("annotator")
def article(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    project, (context, read) = member.project, marking(member, pk, request.GET)
    try:
        reading = read()
    except Problem as problem:
        return render(request, "articles/article.html", context | {"problem": problems.shown(problem)}, status=503)
    data = {
        "source": context["source"],
        "projectApi": reverse("api-project", args=[project.slug]),
        "workbench": reverse("workbench", args=[project.slug]) if member.researches else None,
        "test": [unit.pk for unit in context["part"] if unit.split == "test"],
    }
    return render(
        request, "articles/article.html", context | page.shown(reading, project.labels, context["caveat"], **data)
    )


@login_required
def parse(request: HttpRequest) -> HttpResponse:
    text = request.POST.get("text", "").replace("\r\n", "\n")
    context: dict[str, Any] = {
        "text": text,
        "longest": LONGEST_TEXT,
        "megabytes": MEGABYTES,
        "suffixes": formats.ACCEPTED,
    }
    if request.method != "POST" and "sample" not in request.GET:
        return render(request, "articles/parse.html", context)
    try:
        record, title = _given(request, text)
        reading = read_text(record)
    except Problem as problem:
        return render(request, "articles/parse.html", context | {"problem": problems.shown(problem)}, status=400)
    # Unsaved labels are equal only to themselves.
    labels = [Label(**action._asdict(), translated=True) for action in ACTIONS]
    caveat = _("Marked by the built-in templates alone, which miss some actions and mistake others.")
    context |= page.shown(reading, labels, caveat, source="templates", record=reading["record"], name=record["id"])
    context |= {"title": title, "caveat": caveat, "text": record["text"], "sample": request.method != "POST"}
    return render(request, "articles/parsed.html", context)


def _given(request: HttpRequest, text: str) -> tuple[Record, str]:
    """The record to parse, and its title."""
    if request.method != "POST":
        sample = files(__package__).joinpath("sample.txt").read_text(encoding="utf-8")
        return {"id": "sample", "text": sample.strip()}, _("A sample text")
    if not (file := request.FILES.get("file")):
        return {"id": "text", "text": text}, _("Your text")
    return only_record(file)


def only_record(file: Any) -> tuple[Record, str]:
    """A file's one text, and its title."""
    with uploaded(file) as source:
        record, *more = (record for _line, record in islice(formats.numbered(source), 2))
    if more:
        raise Problem("{file} holds several texts. Import it into a project, or use `klauza parse`.", file=source.name)
    kept = {key: record[key] for key in ("id", "text", "meta", PARSE) if key in record}
    return kept, str(record.get("meta", {}).get("title") or source.name)


def read_text(record: Record) -> dict[str, Any]:
    text = record["text"]
    if "\0" in text:
        raise has_nul()
    if not any(map(str.isalpha, text)):
        raise Problem("There is no text to parse. Paste one or choose a file.")
    if len(text) > LONGEST_TEXT:
        raise Problem(
            "This text has {length} characters, and {limit} can be parsed here. Shorten it, or use `klauza parse`.",
            length=len(text),
            limit=LONGEST_TEXT,
        )
    plain = {key: value for key, value in record.items() if key != PARSE}
    return READ_TEXT.ask(None, record=plain, parse=record.get(PARSE, b"").hex())
