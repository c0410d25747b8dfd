"""These pages keep their results with their jobs."""

from typing import Any

from django.db.models import Count, Max, QuerySet

from annotator.jobs.tasks import Task
from annotator.models import Answer, Job, Member, Project


def jobs_of(project: Project, task: Task) -> QuerySet[Job]:
    """Newest first."""
    return Job.objects.filter(project=project, task=task.name).select_related("project").order_by("-pk")


def finished(project: Project, task: Task) -> QuerySet[Job]:
    return jobs_of(project, task).filter(state=Job.State.DONE)


def to_follow(project: Project, task: Task) -> Job | None:
    """The latest job, if it is under way or has an error to show."""
    job = jobs_of(project, task).first()
    return job if job and job.state not in (Job.State.DONE, Job.State.CANCELLED) else None


def stamp(project: Project, until: int | None = None) -> dict[str, Any]:
    """Changes with the answers, up to the one whose id is `until`, and with the units and the scheme."""
    given = Answer.objects.filter(project=project)
    answers = (given if until is None else given.filter(pk__lte=until)).aggregate(last=Max("pk"), answers=Count("pk"))
    scheme = [[label.pk, label.retired, label.merged_into_id] for label in project.all_labels]
    return answers | {"revision": project.revision, "scheme": scheme, "multi": project.multi}


def start(member: Member, task: Task, **params: Any) -> Job:
    """Asking twice for the same thing makes one job."""
    same = (job for job in jobs_of(member.project, task).filter(finished=None, cancel=False) if job.params == params)
    return next(same, None) or task.enqueue(member.project, member.user, **params)
