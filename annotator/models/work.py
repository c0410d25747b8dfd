"""What workers do and make."""

import uuid
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from annotator.models.projects import Project


class Job(models.Model):
    """This row is the truth about a job; Celery only carries its id."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    project = models.ForeignKey(Project, models.CASCADE, null=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True)  # nobody, if the loop started it
    task = models.CharField(max_length=40)
    lane = models.CharField(max_length=12)
    key = models.CharField(max_length=100, blank=True)  # of jobs with one key, one waits and one runs at most
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=9, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    details = models.JSONField(default=dict)
    result = models.JSONField(null=True)
    error = models.JSONField(null=True)  # a Problem, see annotator.problems
    attempt = models.SmallIntegerField(default=0)
    cancel = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    sent = models.DateTimeField(null=True)
    started = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "lane"], name="job_waiting")]
        constraints = [
            models.UniqueConstraint(
                fields=["key", "state"], condition=Q(finished__isnull=True) & ~Q(key=""), name="job_key"
            )
        ]

    def __str__(self) -> str:
        return f"{self.task} {self.pk}"

    @property
    def seconds(self) -> float | None:
        return (self.finished - self.started).total_seconds() if self.started and self.finished else None


class Worker(models.Model):
    name = models.CharField(max_length=200, primary_key=True)
    lane = models.CharField(max_length=12)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class ModelVersion(models.Model):
    """A trained model. The row is written last, so a version that has a row is whole."""

    project = models.ForeignKey(Project, models.CASCADE)
    kind = models.CharField(max_length=20)
    token = models.UUIDField(default=uuid.uuid4)  # names its folder
    label_ids = models.JSONField()  # the model's columns
    settings = models.JSONField()
    seed = models.IntegerField()
    libraries = models.JSONField()
    snapshot = models.JSONField()  # {"last_answer", "digest", "train", "test"}
    scores = models.JSONField(null=True)  # see annotator.scoring; null while there are too few answers
    validation_f1 = models.FloatField(null=True)
    seconds = models.FloatField()
    automatic = models.BooleanField(default=False)  # trained by the loop, and pruned by it
    in_use = models.BooleanField(default=False)  # the project's one model of this kind
    pruned = models.BooleanField(default=False)  # its files are gone; its scores stay
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind"], condition=Q(in_use=True), name="one_in_use")]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def folder(self) -> Path:
        return settings.MODELS_FOLDER / self.token.hex
