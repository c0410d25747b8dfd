"""The search index. All of it is derived from documents and units, and is made again if it is missing."""

from django.db import models

from annotator.models.projects import Project


class Segment(models.Model):
    """The words and units of some documents. It is replaced, never changed, so a process may remember it by id."""

    project = models.ForeignKey(Project, models.CASCADE)
    characters = models.BigIntegerField()
    documents = models.BinaryField()  # see annotator.browsing.segments
    arrays = models.BinaryField()

    def __str__(self) -> str:
        return f"segment {self.pk}"


class Forms(models.Model):
    """A stretch of a project's vocabulary, which only grows. A form's number is its place in the whole."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    first = models.IntegerField()
    forms = models.TextField()  # each after a space
    lemmas = models.TextField()  # a line for each form, with each of its lemmas after a space

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "first"], name="forms_in_order")]

    def __str__(self) -> str:
        return f"forms from {self.first}"
