"""Archiving and restoring as jobs."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.db import IntegrityError
from django.utils import timezone

from annotator import uploads
from annotator.archive import layout, reading, writing
from annotator.archive.restoring import Restorer
from annotator.jobs.running import Interrupted, Run
from annotator.jobs.tasks import SILENCE
from annotator.models import Job, Member, Project, Role
from annotator.models.projects import INTERNAL
from annotator.schemes import check_new_slug, free_slug, taken
from annotator.tasks import ANALYSE, ARCHIVE, RETRAIN_SLOW, UNARCHIVE
from annotator.trash.projects import erase
from mlcore.problem import Problem

UNFINISHED = f"{INTERNAL}restoring-"


def kept_file(project: Project) -> Path:
    """The project's latest archive, which waits to be downloaded."""
    return settings.MODELS_FOLDER / "archives" / f"{project.pk}-latest{layout.SUFFIX}"


def latest_job(project: Project) -> Job | None:
    return Job.objects.filter(project=project, task=ARCHIVE.name).order_by("-pk").first()


def start_archiving(member: Member) -> Job:
    job = latest_job(member.project)
    return job if job and job.state == Job.State.QUEUED else ARCHIVE.enqueue(member.project, member.user)


def archive(run: Run) -> dict[str, int]:
    path = kept_file(run.project)
    path.parent.mkdir(parents=True, exist_ok=True)
    return writing.write(run.project, path, run.progress)


def start_restoring(user: Any, file: File, slug: str = "", same_people: bool = False) -> Job:
    """The user will manage the project. Only the administrator may vouch for other people's accounts."""
    if slug:
        check_new_slug(slug)
    upload = uploads.keep("archive", [file])
    params = {"name": str(file.name), "slug": slug, "same_people": same_people, "upload": upload}
    return UNARCHIVE.enqueue(None, user, path=str(settings.UPLOADS_FOLDER / upload / "0"), **params)


def unarchive(run: Run, path: str, name: str, slug: str, same_people: bool, upload: str = "") -> None:
    """Without a slug the archive's own is used. If that is taken, a page gets a free one and a command a refusal."""
    _sweep(run.job)
    try:
        with reading.opened(Path(path), name) as source:
            _restore(run, source, slug, same_people)
    except (Problem, Interrupted):  # after any other error the job is tried again
        uploads.discard(upload)
        raise
    uploads.discard(upload)


def _restore(run: Run, source: reading.Archive, slug: str, same_people: bool) -> None:
    owner, about = run.job.user, source.project
    if not slug:
        slug = about["slug"]
        reading.require(type(slug) is str)
        if owner and Project.objects.filter(slug=slug[:80]).exists():
            slug = free_slug(slug)
    check_new_slug(slug)
    local = dict(User.objects.values_list("username", "pk"))
    vouched = {owner.username: owner.pk} if owner and not owner.is_superuser else local
    accounts = vouched if same_people else {}
    project = Project.objects.create(
        slug=f"{UNFINISHED}{run.job.pk}", unit=about["unit"], multi=about["multi"], deleted=timezone.now()
    )
    try:
        restorer = Restorer(source, project, accounts, run.progress)
        fields = restorer.restore()
        with run.publishing() as result:
            try:
                Project.objects.filter(pk=project.pk).update(**fields, slug=slug, deleted=None)
            except IntegrityError:
                raise taken(slug) from None
            if owner:
                Member.objects.create(project=project, user=owner, role=Role.MANAGER)
            counted = {"documents": restorer.documents, "answers": restorer.answers, "versions": restorer.versions.ids}
            result |= {"project": slug, **{table: len(ids.new) for table, ids in counted.items()}}
            result["linked"] = sorted(restorer.authors & accounts.keys())
            result["namesakes"] = sorted((restorer.authors & local.keys()) - accounts.keys())
            result["assigned"] = sorted(restorer.assignees & accounts.keys())
            result["unassigned"] = sorted(restorer.assignees - accounts.keys())
            result["refused_encoders"] = sorted(restorer.versions.refused)
    except BaseException:
        erase(project)
        raise
    ANALYSE.enqueue_once(project)
    RETRAIN_SLOW.enqueue_once(project)  # the restored model scores the pool, and suggests again


def remarks(result: dict[str, Any]) -> list[Problem]:
    """What the person who restored a project must be told."""
    names = {
        key: ", ".join(result[key]) for key in ("linked", "namesakes", "assigned", "unassigned", "refused_encoders")
    }
    said = {
        "linked": Problem("Answers now belong to these accounts here, which gain no access: {linked}.", **names),
        "namesakes": Problem(
            "These authors have namesakes here: {namesakes}. Their answers are not linked to those accounts, "
            "but a namesake who joins the project will count as the same annotator.",
            **names,
        ),
        "assigned": Problem(
            "Documents are still kept for these people: {assigned}. Make them members, or assign the documents anew.",
            **names,
        ),
        "unassigned": Problem(
            "The documents of these people, whose accounts are not linked, are no longer assigned: {unassigned}.",
            **names,
        ),
        "refused_encoders": Problem(
            "This server does not allow the encoders {refused_encoders}. Their models keep only their scores.", **names
        ),
    }
    return [remark for key, remark in said.items() if result[key]]


def _sweep(current: Job) -> None:
    """Erase what killed jobs left, an earlier attempt at this one included."""
    for project in Project.objects.filter(slug__startswith=UNFINISHED):
        job = Job.objects.filter(pk=int(project.slug.removeprefix(UNFINISHED))).exclude(pk=current.pk)
        if not job.filter(state=Job.State.RUNNING, heartbeat__gt=timezone.now() - SILENCE).exists():
            erase(project)
