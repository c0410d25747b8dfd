"""How people come to a project, get back into their accounts, and are given documents."""

from django.contrib.auth.models import User
from django.db import models

from annotator.models.corpus import Document
from annotator.models.projects import Project, Role


class Account(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    language = models.CharField(max_length=10, blank=True)  # empty until chosen: the browser's
    origin = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")  # the account was made for it

    def __str__(self) -> str:
        return str(self.user)


class Invitation(models.Model):
    """A link to join a project. Only its digest is kept."""

    project = models.ForeignKey(Project, models.CASCADE)
    author = models.ForeignKey(User, models.CASCADE)
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    people = models.IntegerField()  # how many may join by it
    joined = models.IntegerField(default=0)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.role} in {self.project}"


class PasswordReset(models.Model):
    """A link by which a user sets a new password, once. Only its digest is kept."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    replaces = models.CharField(max_length=64)  # a digest of the password: any change of that ends the link
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.user)


class Guess(models.Model):
    """A try at a password that was wrong, or is being checked."""

    counter = models.CharField(max_length=64, db_index=True)  # a digest of what is limited
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.counter


class Assignment(models.Model):
    """A place on each unit of the document is kept for this person, until they have had their turn at it."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, db_index=False)
    user = models.ForeignKey(User, models.CASCADE, db_index=False)
    unit_count = models.IntegerField()  # the document's, not retired

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "user"], name="assigned_once")]
        indexes = [models.Index(fields=["project", "user", "document"], name="assigned_to")]

    def __str__(self) -> str:
        return f"{self.document_id} to {self.user_id}"
