"""The page and the routes that give a model's predictions for new texts."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from django.core.files.base import ContentFile
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import replies
from analysis.articles.uploads import MEGABYTES
from analysis.figures import Table
from analysis.tasks import PREDICT_FILE, PREDICT_TEXT
from analysis.trying.predicting import LONGEST_TEXT, OUTPUT
from annotator import formats, uploads
from annotator.access import project_page
from annotator.api.base import body_of, project_route
from annotator.api.jobs import job_json
from annotator.api.replies import Record as RecordShape
from annotator.formats.source import too_large
from annotator.models import Job, Member, ModelVersion, Project, Role
from annotator.problems import shown
from annotator.versions import trained_version
from mlcore.model import MODELS
from mlcore.problem import Problem
from mlcore.records import Record, given_units

SHORT_TEXT = 5000  # characters; a longer text is a job
SHOWN_UNITS = 200
SHOWN_CHARACTERS = 700
SHOWN_SCORES = 3


class PredictBody(serializers.Serializer):
    model = serializers.ChoiceField(list(MODELS), default="quick")
    text = serializers.CharField(trim_whitespace=False, allow_blank=True, default="")
    file = serializers.FileField(allow_empty_file=True, default=None)
    lines = serializers.BooleanField(default=False)


def ask(member: Member, model: str, text: str, file: Any, lines: bool) -> Job | dict[str, Any]:
    """A short text's predictions, or the job that makes them."""
    project = member.project
    trained_version(project, model)
    if file is None and not text.strip():
        raise Problem("There is no text. Paste one or choose a file.")
    if file is None and len(text) <= SHORT_TEXT:
        parts = [line.strip() for line in text.splitlines() if line.strip()] if lines else [text]
        records = [{"id": f"text-{number}", "text": part} for number, part in enumerate(parts, 1)]
        return PREDICT_TEXT.ask(project, kind=model, records=records)
    reading = {"format": "lines" if lines else "text"} if file is None else {}
    if file is None:
        file, reading = ContentFile(text.encode(), "text.txt"), reading | {"encoding": "utf-8"}
    elif lines and formats.SUFFIXES.get(Path(file.name).suffix.lower()) == "text":
        reading = {"format": "lines"}
    if file.size > MEGABYTES << 20:
        raise too_large(file.name, MEGABYTES)
    [stored] = uploads.files_of(project, uploads.receive(project, [file]), [reading])
    return PREDICT_FILE.enqueue(project, member.user, kind=model, **stored)


def own_job(member: Member, pk: int) -> Job:
    return get_object_or_404(Job, project=member.project, user=member.user, task=PREDICT_FILE.name, pk=pk)


def output_of(job: Job) -> Path:
    path = Path(job.params["path"]).with_name(OUTPUT)
    if job.state != Job.State.DONE or not path.exists():
        raise Problem("These predictions are not ready, or no longer kept.")
    return path


def records_in(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        yield from map(orjson.loads, lines)


def units_of(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    for record in records:
        text = record["text"]
        for pieces, entry in given_units(record) if "clauses" in record else [(((0, len(text)),), record)]:
            place = {"id": record["id"], "start": pieces[0][0], "end": pieces[-1][1]}
            yield entry | place | {"text": " ".join(text[start:end] for start, end in pieces)}


def as_csv(records: Iterable[Record], codes: list[str]) -> bytes:
    table = Table("id", "start", "end", "text", "labels", *(f"p({code})" for code in codes))
    for unit in units_of(records):
        place = [unit[name] for name in ("id", "start", "end", "text")]
        table.add(*place, "; ".join(unit["labels"]), *(unit["scores"][code] for code in codes))
    return table.csv().encode("utf-8-sig")


def preview(project: Project, about: dict[str, Any], records: Iterable[Record]) -> dict[str, Any]:
    by_id = {label.pk: label for label in project.all_labels}
    labels = {code: by_id[pk] for code, pk in zip(about["labels"], about["label_ids"], strict=True)}
    units = list(islice(units_of(records), SHOWN_UNITS + 1))
    for unit in units:
        ranked = sorted(unit["scores"].items(), key=lambda pair: -pair[1])
        unit["chosen"] = [(labels[code], score) for code, score in ranked if code in unit["labels"]]
        others = [(labels[code], score) for code, score in ranked[:SHOWN_SCORES] if code not in unit["labels"]]
        unit["others"] = others[: SHOWN_SCORES - 1]
    given = [(label, about["given"].get(code, 0)) for code, label in labels.items()] if "given" in about else []
    return {"about": about, "units": units[:SHOWN_UNITS], "more": len(units) > SHOWN_UNITS, "given": given}


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    project, text = member.project, request.POST.get("text", "").replace("\r\n", "\n").replace("\0", "")
    trained = set(ModelVersion.objects.filter(project=project, in_use=True).values_list("kind", flat=True))
    job = None if pk is None else own_job(member, pk)
    context: dict[str, Any] = {
        "kinds": [kind for kind in MODELS if kind in trained],
        "model": request.POST.get("model") or (job.params["kind"] if job else project.driver),
        "text": text,
        "job": job,
        "limits": {"short": SHORT_TEXT, "longest": LONGEST_TEXT, "megabytes": MEGABYTES, "shown": SHOWN_CHARACTERS},
        "suffixes": formats.ACCEPTED,
    }
    try:
        if request.method == "POST":
            if context["model"] not in MODELS:
                raise Http404
            outcome = ask(member, context["model"], text, request.FILES.get("file"), "lines" in request.POST)
            if isinstance(outcome, Job):
                return redirect("predictions", project.slug, outcome.pk)
            records = outcome["records"]
            files = {
                "csv": as_csv(records, outcome["labels"]),
                "jsonl": b"".join(orjson.dumps(r) + b"\n" for r in records),
            }
            links = {form: f"data:application/octet-stream;base64,{b64encode(x).decode()}" for form, x in files.items()}
            context |= preview(project, outcome, records) | {"downloads": links}
        elif job and job.result:
            links = {form: reverse("api-predictions", args=[project.slug, pk, form]) for form in ("csv", "jsonl")}
            context |= preview(project, job.result, records_in(output_of(job))) | {"downloads": links}
    except Problem as problem:
        return render(request, "analysis/trying.html", context | {"problem": shown(problem)}, status=400)
    return render(request, "analysis/trying.html", context)


@project_route(
    Role.RESEARCHER,
    "POST",
    body=PredictBody,
    reply={200: {"model": str, "version": int, "records": [RecordShape]}, 202: replies.PredictionJob},
)
def predict(request: Request, member: Member) -> Response:
    """Predict labels for a text or a file. A file or a long text becomes a job, whose result is at `download`."""
    outcome = ask(member, **body_of(request))
    if isinstance(outcome, Job):
        download = reverse("api-predictions", args=[member.project.slug, outcome.pk, "jsonl"])
        return Response(job_json(outcome) | {"download": download}, status=202)
    return Response({name: outcome[name] for name in ("model", "version", "records")})


@project_route(Role.RESEARCHER, "GET", reply="application/jsonl text/csv")
def download(request: Request, member: Member, pk: int, form: str) -> HttpResponseBase:
    """Download the predictions that a job of yours made."""
    job = own_job(member, pk)
    path = output_of(job)
    assert job.result
    if form == "jsonl":
        return FileResponse(path.open("rb"), as_attachment=True, content_type="application/jsonl")
    if form != "csv":
        raise Http404
    headers = {"Content-Disposition": 'attachment; filename="predictions.csv"'}
    return HttpResponse(as_csv(records_in(path), job.result["labels"]), "text/csv", headers=headers)
