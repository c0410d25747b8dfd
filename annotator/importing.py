"""Imports: all or nothing, and without holding up people who are labelling."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from annotator import formats, uploads
from annotator.fitting import Labels, spellings
from annotator.formats.checking import checked
from annotator.formats.source import MAX_RECORDS, Reading, Source
from annotator.jobs.running import Run
from annotator.jobs.tasks import SILENCE
from annotator.models import Batch, Document, Job, Label, Project
from annotator.models.projects import INTERNAL
from annotator.presets import PRESETS
from annotator.schemes import check_new_slug, create_project, in_trash, taken
from annotator.sides import Sides
from annotator.storing import Writer
from annotator.tasks import ANALYSE, IMPORT, RETRAIN
from annotator.trash.erasing import erase
from mlcore.language.parse import collector_paused
from mlcore.model import Progress, silent
from mlcore.problem import Problem
from mlcore.records import Record, scheme_from

READING_SHARE = 0.1  # of the progress bar
ABANDONED_AFTER = timedelta(days=1)
PROSE = ("text", "markdown", "docx", "pdf", "conllu")  # a new project labels their clauses
UNFINISHED = f"{INTERNAL}importing-"  # and the job's id: a new project's slug until the import is published
NAMED_FILES = 50


class Incoming:
    """Checked records, each with a way to say where it came from."""

    def __init__(self, name: str) -> None:
        self.name = name[:255]
        self.records: list[Record] = []
        self.places: list[tuple[Callable[[int, Problem], Problem], int, Sequence[str]]] = []
        self.sources: list[Source] = []
        self.passed_over: list[str] = []
        self.prose = False

    def read(self, source: Source) -> None:
        at = source.at
        for line, record in formats.numbered(source):
            self.records.append(record)
            self.places.append((at, line, source.declared))
        if len(self.records) > MAX_RECORDS:
            raise source.within(Problem("An import can hold {limit} texts. Divide it.", limit=MAX_RECORDS))
        self.sources.append(source)
        self.prose |= formats.format_of(source) in PROSE
        source.forget()

    def fit(self, project: Project) -> Labels:
        labels = Labels(project)
        for source in self.sources:
            labels.declare(source)
        self.records = [labels.fit(record, *place) for record, place in zip(self.records, self.places, strict=True)]
        return labels


@collector_paused()
def import_records(project: Project, records: Iterable[Record], name: str, progress: Progress = silent) -> Batch:
    def at(number: int, problem: Problem) -> Problem:
        return Problem("{file}, record {number}: {problem}", file=name, number=number, problem=problem)

    @contextmanager
    def publishing() -> Iterator[dict[str, Any]]:
        with transaction.atomic():
            yield {}

    incoming = Incoming(name)
    for number, record in enumerate(records, 1):
        try:
            incoming.records.append({"id": f"{name}-{number}"} | checked(record))
        except Problem as problem:
            raise at(number, problem) from None
        incoming.places.append((at, number, ()))
    return _store(project, incoming, progress, publishing)


@collector_paused()
def import_files(
    run: Run,
    files: Sequence[dict[str, Any]],
    upload: str = "",
    new: dict[str, str] | None = None,
    overlap: float | None = None,
) -> None:
    """Each file is `{"path", "name"?, "reading"?}`. A job with no project makes `new`: `{"slug", "preset"}`."""
    if not new and run.project.deleted:
        raise in_trash(run.project.slug)
    sweep(run.job)
    known = PRESETS[new["preset"]].labels if new and new["preset"] else []
    labels = spellings([Label(**label._asdict(), translated=True) for label in known] if new else run.project.labels)
    if new:
        check_new_slug(new["slug"])
    incoming = _read(run, [Source(f["path"], f.get("name"), Reading(**f.get("reading", {})), labels) for f in files])
    project = _new_project(run.job, incoming, **new) if new else run.project

    def progress(done: float, /, **details: Any) -> None:
        run.progress(READING_SHARE + (1 - READING_SHARE) * done, **details)
        if details:
            run.row.update(details=run.job.details)

    @contextmanager
    def publishing() -> Iterator[dict[str, Any]]:
        with run.publishing() as result:
            run.row.update(project=project)
            if new:
                _unveil(project, new["slug"])
            if overlap is not None:
                Project.objects.filter(pk=project.pk).update(overlap=overlap)
            yield result

    if overlap is not None:
        project.overlap = overlap
    try:
        _store(project, incoming, progress, publishing)
    except BaseException:
        if new and not project.batch_set.exists():
            project.delete()
        raise
    uploads.discard(upload)


def sweep(current: Job) -> None:
    """Remove what killed imports left, an earlier attempt at this job included."""
    unpublished = Batch.objects.filter(published=False).exclude(project__slug__startswith=INTERNAL)
    hidden = dict(unpublished.values_list("pk", "created"))
    now = timezone.now()
    alive = Q(state=Job.State.RUNNING, heartbeat__gt=now - SILENCE) & ~Q(pk=current.pk)
    for pk, created in hidden.items():
        jobs = Job.objects.filter(task=IMPORT.name, details__batch=pk)
        if not jobs.filter(alive).exists() and (jobs.exists() or created < now - ABANDONED_AFTER):
            _remove(pk)
    for project in Project.objects.filter(slug__startswith=UNFINISHED):
        if not Job.objects.filter(alive, pk=project.slug.removeprefix(UNFINISHED)).exists():
            for pk in project.batch_set.values_list("pk", flat=True):
                _remove(pk)
            Project.objects.filter(pk=project.pk, slug=project.slug).delete()


def _read(run: Run, files: list[Source]) -> Incoming:
    incoming = Incoming(", ".join(file.name for file in files))
    sources = list(formats.sources(*files))
    for number, source in enumerate(sources, 1):
        incoming.read(source)
        run.progress(READING_SHARE * number / len(sources))
    incoming.passed_over = formats.passed_over(files + sources)
    for file in files:
        file.forget()
    return incoming


def _new_project(job: Job, incoming: Incoming, slug: str, preset: str) -> Project:
    """Hidden, so that a killed import leaves no project behind and its name free."""
    with transaction.atomic():
        if preset:
            project = create_project(slug, preset=preset)
        else:
            scheme = scheme_from(incoming.records)
            unit = "clause" if incoming.prose and not scheme.labels else scheme.unit
            project = create_project(slug, unit=unit, multi=scheme.multi)
        project.slug, project.deleted = f"{UNFINISHED}{job.pk}", timezone.now()
        project.save(update_fields=["slug", "deleted"])
    return project


def _unveil(project: Project, slug: str) -> None:
    project.slug, project.deleted = slug, None
    try:
        project.save(update_fields=["slug", "deleted"])
    except IntegrityError:
        raise taken(slug) from None


def _store(
    project: Project,
    incoming: Incoming,
    progress: Progress,
    publishing: Callable[[], AbstractContextManager[dict[str, Any]]],
) -> Batch:
    labels = incoming.fit(project)
    sides = Sides(project, incoming.records)
    batch = Batch.objects.create(project=project, name=incoming.name)
    try:
        progress(0, batch=batch.pk)
        labels.store()
        writer = Writer(batch, sides, labels.ids)
        writer.write(progress)
        batch.published, batch.document_count, batch.unit_count = True, len(incoming.records), writer.counts["units"]
        with publishing() as result:
            batch.save(force_update=True)
            labels.publish()
            project.mark_changed()
            counted = ("documents", "units", "labelled", "test", "answers", "suggestions", "reference_units")
            result |= {"project": project.slug, **{name: writer.counts[name] for name in counted}, **sides.report()}
            result["meta_columns"] = sorted({name for source in incoming.sources for name in source.meta_columns})
            result["passed_over"] = len(incoming.passed_over)
            result["passed_over_names"] = incoming.passed_over[:NAMED_FILES]
            result["new_labels"] = [label.code for label in labels.created]
    except BaseException:
        _remove(batch.pk)
        labels.discard()
        raise
    ANALYSE.enqueue_once(project)
    RETRAIN.enqueue_once(project)
    return batch


def _remove(batch_id: int) -> None:
    erase(Document.objects.filter(batch=batch_id, batch__published=False))
    Batch.objects.filter(pk=batch_id, published=False).delete()
