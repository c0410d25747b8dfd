"""Which units go to several people."""

from collections import Counter, defaultdict

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Greatest
from django.db.models.lookups import LessThan

from annotator import consensus
from annotator.batches import batches
from annotator.jobs.running import Run
from annotator.models import Answer, Job, Member, Project, Role, Turn, Unit
from annotator.models.corpus import LOTS, Split
from annotator.progress import unit_total
from annotator.tasks import REPLAN, RETRAIN
from mlcore.model import Progress, silent

MOST_ANNOTATORS = 20
FEW_UNITS = 5000  # get their plan while the manager waits
PLAN = ["overlap", "overlap_test", "overlap_size"]


def planned(project: Project, order: int, split: str) -> int:
    """How many people a unit goes to.

    The lot is cast by other digits of `order` than `Unit.unaided` uses, and a greater share includes a lesser one.
    """
    drawn = order // LOTS % LOTS < round(project.overlap * LOTS)
    return project.overlap_size if drawn or (project.overlap_test and split == Split.TEST) else 1


def with_plan(units: QuerySet[Unit], project: Project) -> QuerySet[Unit]:
    """`planned`, as an annotation."""
    drawn = Q(LessThan(Greatest("order", -1 - F("order")) / LOTS % LOTS, round(project.overlap * LOTS)))
    several = drawn | Q(split=Split.TEST) if project.overlap_test else drawn
    return units.annotate(planned=Case(When(several, then=project.overlap_size), default=1))


def replan(project: Project, overlap: float, overlap_test: bool, overlap_size: int) -> None:
    """Save a plan and apply it to all units, or in a large project have a worker do so."""
    project.overlap, project.overlap_test, project.overlap_size = overlap, overlap_test, overlap_size
    project.save(update_fields=PLAN)
    if unit_total(project) > FEW_UNITS:
        REPLAN.enqueue_once(project)
    else:
        apply(project)


def applying(project: Project) -> bool:
    return Job.objects.filter(project=project, task=REPLAN.name, finished=None).exists()


def apply_later(run: Run) -> None:
    apply(run.project, run.progress)


def apply(project: Project, progress: Progress = silent) -> None:
    """In short transactions, so that labelling goes on. Doing it twice is harmless."""
    units = with_plan(Unit.objects.filter(project=project, retired=False, wanted__gt=0), project).exclude(
        wanted=F("planned")
    )
    parts = list(batches(sorted(units.values_list("pk", flat=True)), 2000))
    for number, batch in enumerate(parts):
        progress(number / len(parts))
        with transaction.atomic():
            project.refresh_from_db(fields=PLAN)  # of two managers who save at once, the later one wins throughout
            part = Unit.objects.filter(pk__in=batch, retired=False, wanted__gt=0)
            untouched = with_plan(part, project).filter(state=Unit.State.UNSEEN, free=F("wanted"))
            untouched.update(wanted=F("planned"), free=F("planned"))
            bring_to_plan(project, part)
    project.mark_changed()
    RETRAIN.enqueue_once(project)


def bring_to_plan(project: Project, units: QuerySet[Unit]) -> int:
    """Inside a transaction, for units that the last plan passed by. Gives the number that changed."""
    found = list(with_plan(units, project).exclude(wanted=F("planned")).select_for_update().order_by("pk"))
    for batch in batches(found):
        _replan_begun(project, batch)
    return len(found)


def _replan_begun(project: Project, units: list[Unit]) -> None:
    """Nobody who has answered a unit, or holds it, loses their place."""
    answers = defaultdict(list)
    for answer in Answer.objects.filter(unit__in=units).order_by("pk"):
        answers[answer.unit_id].append(answer)
    held = Counter(Turn.objects.filter(unit__in=units, state=Turn.State.HELD).values_list("unit", flat=True))
    changes, reopened = defaultdict(list), []
    for unit in units:
        given = sum(
            a.state == Answer.State.LABELLED and not a.adjudicated for a in consensus.standing(answers[unit.pk])
        )
        was_open = unit.blind and bool(unit.free or held[unit.pk])
        unit.wanted = max(unit.planned, min(unit.wanted, given + held[unit.pk]))  # type: ignore[attr-defined]
        consensus.settle(unit, answers[unit.pk], held[unit.pk])
        changes[unit.wanted, unit.free].append(unit.pk)
        if unit.free and given and not was_open:
            reopened.append(unit.pk)
    for (wanted, free), ids in changes.items():
        Unit.objects.filter(pk__in=ids).update(wanted=wanted, free=free)
    # These answers were in plain sight of researchers, who therefore cannot label the units blind.
    researchers = Q(member__in=Member.objects.filter(project=project).exclude(role=Role.ANNOTATOR))
    users = User.objects.filter(researchers | Q(is_superuser=True)).distinct() if reopened else []
    looks = (Turn(project=project, unit_id=u, user=user, state=Turn.State.LOOKED) for user in users for u in reopened)
    Turn.objects.bulk_create(looks, ignore_conflicts=True)
