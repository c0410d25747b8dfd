"""Changing a scheme in mid-project. Answers keep their label ids, so every change can be undone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotator.models import Answer, Label, Project
from annotator.models.projects import heirs
from annotator.resettling import resettle_units
from annotator.schemes import add_labels, forget_labels, with_any_label
from annotator.tasks import RETRAIN
from mlcore.problem import Problem

WRITTEN = ("code", "name", "key", "colour", "criteria")


def written(label: Label) -> dict[str, Any]:
    """In the reader's language."""
    values = (label.code, label.title, label.key, label.colour, label.guidance)
    return {"id": label.pk, **dict(zip(WRITTEN, values, strict=True))}


def edit_labels(project: Project, rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows are as `written` gives them. One with an id changes its label, and the others add one."""
    with _changing(project):
        known = {label.pk: label for label in project.labels}
        edited = {row["id"]: row for row in rows if row.get("id") in known}
        added = [row for row in rows if row.get("id") not in known]
        _check_distinct(project, [edited.get(pk) or written(label) for pk, label in known.items()] + added)
        for pk in edited:  # codes may be swapped, and each is unique
            Label.objects.filter(pk=pk).update(code=f"\t{pk}")
        for pk, row in edited.items():
            label = known[pk]
            if (row["name"], row["criteria"].replace("\r\n", "\n")) != (label.title, label.guidance):
                label.name, label.criteria, label.translated = row["name"] or row["code"], row["criteria"], False
            label.code, label.key, label.colour = row["code"], row["key"], row["colour"] or label.colour
            label.save()
        add_labels(project, (Label(**{name: row.get(name, "") for name in WRITTEN}) for row in added))


def retire(project: Project, label_id: int, into: int | None = None) -> None:
    """Take a label out of the scheme. Its answers count for the label that it is merged `into`, or for none."""
    with _changing(project):
        live = {label.pk for label in project.labels}
        if label_id not in live or into not in {None, *live}:
            raise Problem("This label is no longer in the scheme. Reload the page.")
        if label_id == into:
            raise Problem("A label cannot be merged into itself. Choose another.")
        if len(live) == 1:
            raise Problem("This is the project's only label. Add another first.")
        Label.objects.filter(pk=label_id).update(retired=True, merged_into=into)


def bring_back(project: Project, label_id: int) -> None:
    """Undo a merge or a retirement. The label loses its key if another has taken it."""
    with _changing(project):
        label = Label.objects.filter(project=project, pk=label_id, retired=True)
        label.filter(key__in=[other.key for other in project.labels]).update(key="")
        if not label.update(retired=False, merged_into=None):
            raise Problem("This label is not retired. Reload the page.")


@contextmanager
def _changing(project: Project) -> Iterator[None]:
    """One change at a time. Votes are counted again wherever a label has come to mean something else."""
    with transaction.atomic():
        project.lock()
        forget_labels(project)
        before = heirs(project.all_labels)
        try:
            yield
        finally:
            forget_labels(project)
        if changed := sorted({pk for pk, _ in before.items() ^ heirs(project.all_labels).items()}):
            others = Answer.objects.filter(unit=OuterRef("unit")).exclude(pk=OuterRef("pk"))
            voted = Answer.objects.filter(Exists(others), with_any_label(changed), project=project)
            resettle_units(project, sorted(set(voted.values_list("unit", flat=True))))
        RETRAIN.enqueue_once(project)


def _check_distinct(project: Project, rows: Sequence[Mapping[str, Any]]) -> None:
    for field in ("code", "key"):
        for value, times in Counter(row[field].casefold() for row in rows if row.get(field)).items():
            if times > 1:
                raise Problem("Two labels share “{value}”. Give each its own code and key.", value=value)
    codes = {row["code"] for row in rows}
    for label in project.all_labels:
        if label.retired and label.code in codes:
            raise Problem("A retired label has the code “{code}”. Bring it back, or choose another.", code=label.code)
