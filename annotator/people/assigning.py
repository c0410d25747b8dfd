"""Giving documents to people."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.lookups import IRegex

from annotator.batches import batches
from annotator.browsing.columns import column
from annotator.models import Assignment, Document, Project, Unit
from annotator.progress import document_counts, document_pages, document_total
from annotator.rows import insert
from annotator.tasks import RETRAIN
from mlcore.problem import Problem


class Holds(IRegex):
    """The words, in any case. SQLite's LIKE knows the case of Latin letters only, and its REGEXP is slow."""

    def __init__(self, text: Any, words: str) -> None:
        super().__init__(text, re.escape(words))
        cases = (dict.fromkeys(x for x in (sign, sign.lower(), sign.upper()) if len(x) == 1) for sign in words)
        self.glob = "*" + "".join("^" if "^" in signs else f"[{''.join(signs)}]" for signs in cases) + "*"

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        sql, params = compiler.compile(self.lhs)
        return f"{sql} GLOB %s", (*params, self.glob)


def matching(project: Project, search: str = "", assignee: str = "", unassigned: bool = False) -> QuerySet[Document]:
    documents = Document.objects.of(project).order_by("pk")
    assignments = Assignment.objects.filter(document=OuterRef("pk"))
    if search:
        titled = ~Q(meta={}) & Q(Holds(KT("meta__title"), search))
        documents = documents.filter(Q(Holds(F("name"), search)) | titled)
    if assignee:
        documents = documents.filter(Exists(assignments.filter(user__username=assignee)))
    return documents.filter(~Exists(assignments)) if unassigned else documents


def pages(project: Project, size: int, **filters: Any) -> Paginator:
    """Of the ids of the `matching` documents, which are read through once."""
    if not any(filters.values()):
        return document_pages(project, size)
    if [name for name, value in filters.items() if value] == ["unassigned"]:
        found = Paginator(matching(project, **filters).values_list("pk", flat=True), size)
        assigned = Assignment.objects.filter(project=project).values("document").distinct()
        found.count = document_total(project) - assigned.count()
        return found
    return Paginator(np.sort(column(matching(project, **filters).order_by())).tolist(), size)


def members_named(project: Project, names: Collection[str]) -> list[User]:
    users = list(User.objects.filter(member__project=project, username__in=names).order_by("username"))
    if strangers := set(names) - {user.username for user in users}:
        raise Problem("“{name}” is not a member of this project. Choose a member.", name=min(strangers))
    return users


def assign(project: Project, documents: QuerySet[Document], users: Sequence[User], divide: bool = False) -> int:
    """Make these people, and no others, the documents' assignees: all of them, or one each so that the work is even.

    A document with nothing left to label is assigned to nobody. Gives the number of documents assigned.
    """
    load, assigned = {user.pk: 0 for user in users}, 0
    for batch in batches(list(documents.values_list("pk", flat=True)), 1000):
        units = Unit.objects.filter(document__in=batch, retired=False).values_list("document")
        left = Count("pk", Q(free__gt=0) | ~Q(state=Unit.State.LABELLED) & Q(wanted__gt=0))
        sizes = units.annotate(size=Count("pk"), left=left).filter(left__gt=0) if users else []
        rows = []
        for document, size, work in sorted(sizes, key=lambda row: (-row[2], row[0])):
            for user in [min(load, key=load.__getitem__)] if divide else load:
                rows.append((project.pk, document, user, size))
                load[user] += work
            assigned += 1
        with transaction.atomic():
            project.lock()
            Assignment.objects.filter(document__in=batch).delete()
            insert(Assignment, ["project", "document", "user", "unit_count"], rows)
    RETRAIN.enqueue_once(project)
    return assigned


def listed(document_ids: Collection[int]) -> list[dict[str, object]]:
    """Each document with its assignees and its progress."""
    people: dict[int, list[str]] = {pk: [] for pk in document_ids}
    assignments = Assignment.objects.filter(document__in=document_ids).order_by("user__username")
    for document, name in assignments.values_list("document", "user__username"):
        people[document].append(name)
    return [
        {"id": document.pk, "title": document.title, "assignees": people[document.pk], "units": n, "labelled": done}
        for document, n, done, _ in document_counts(document_ids)
    ]
