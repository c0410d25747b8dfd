"""What people say about units, and whose turn it is."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.models.corpus import Unit
from annotator.models.projects import Project
from annotator.prepared import prepared


class Answer(models.Model):
    """Append-only. An annotator's latest answer on a unit is the one that counts."""

    class State(models.TextChoices):
        LABELLED = "labelled"
        SKIPPED = "skipped"
        WITHDRAWN = "withdrawn"

    class Source(models.TextChoices):
        HERE = "here"
        IMPORTED = "imported"
        MODEL = "model-labelled"

    project = models.ForeignKey(Project, models.CASCADE)
    unit = models.ForeignKey(Unit, models.CASCADE)
    annotator = models.CharField(max_length=150)  # a user's name, or the name that a file gave
    user = models.ForeignKey(User, models.PROTECT, null=True, db_index=False)
    key = models.CharField(max_length=64, blank=True)  # chosen by the client, so that a retry stores nothing
    state = models.CharField(max_length=9, choices=State, default=State.LABELLED)
    source = models.CharField(max_length=14, choices=Source, default=Source.HERE)
    adjudicated = models.BooleanField(default=False)
    labels = models.JSONField(default=list)  # label ids
    newest_label = models.BigIntegerField()  # the greatest label id in the scheme at the time
    spans = models.JSONField(default=list)  # [[start, end, label id], …] in the document's offsets
    note = models.TextField(blank=True)
    seconds = models.FloatField(null=True)
    reason = models.CharField(max_length=20, blank=True)  # why the unit was offered
    suggestion = models.JSONField(null=True)  # what was on screen: {"labels": [id], "model": version id}
    withheld = models.JSONField(null=True)  # on an unaided unit, the suggestion that was hidden, in the same shape
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="answer_key")]

    def __str__(self) -> str:
        return f"{self.annotator} on unit {self.unit_id}"


class Turn(models.Model):
    """A person's one turn at a unit. Whoever has a turn is not given the unit again."""

    class State(models.TextChoices):
        HELD = "held"  # a lease, until `expires`
        ANSWERED = "answered"
        LOOKED = "looked"  # saw others' answers, and so cannot label it blind

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, db_index=False)
    user = models.ForeignKey(User, models.CASCADE, db_index=False)
    state = models.CharField(max_length=8, choices=State)
    expires = models.DateTimeField(null=True)  # set exactly while held
    reason = models.CharField(max_length=20, blank=True)
    reason_label = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["unit", "user"], name="one_turn")]
        indexes = [
            models.Index(fields=["project", "expires"], condition=Q(expires__isnull=False), name="turn_held"),
            models.Index(fields=["user", "project", "state"], name="turn_of_user"),
        ]

    def __str__(self) -> str:
        return f"{self.user_id} {self.state} {self.unit_id}"


class QueueEntry(models.Model):
    """The head of the queue, as a worker last ranked it: lowest id first."""

    project = models.ForeignKey(Project, models.CASCADE)
    unit = models.ForeignKey(Unit, models.CASCADE)
    reason = models.CharField(max_length=20)
    reason_label = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"{self.unit_id}: {self.reason}"


class Proposal(models.Model):
    """A split or merge that waits for a manager, because others label the unit too."""

    project = models.ForeignKey(Project, models.CASCADE)
    unit = models.ForeignKey(Unit, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE)
    split_at = models.IntegerField(null=True)  # otherwise, a merge with the next unit
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.user_id} on unit {self.unit_id}"


@prepared
def answers_on(units: Collection[int]) -> models.QuerySet[Answer]:
    """Oldest first."""
    return Answer.objects.filter(unit__in=units).order_by("pk")


@prepared
def turns_on(units: Collection[int]) -> models.QuerySet[Turn]:
    return Turn.objects.filter(unit__in=units)
