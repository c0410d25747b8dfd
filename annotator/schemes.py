"""Making projects and their labels."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_unicode_slug
from django.db import IntegrityError, transaction

from annotator.models import Label, Member, Project, Role
from annotator.presets import ACTIONS, PRESETS
from mlcore.problem import Problem

MAX_LABELS = 300
# The labelling screen keeps the other letters for its commands.
LABEL_KEYS = "123456789qrtyiopdfghjklvb"
COLOURS = [label.colour for label in ACTIONS] + ["#7a6a58", "#5b6b8c", "#a3495a"]


def create_project(
    slug: str, *, name: str = "", preset: str = "", unit: str = "text", multi: bool = True, owner: User | None = None
) -> Project:
    """A preset gives the unit, the number of labels a unit and the labels."""
    try:
        validate_unicode_slug(slug)
        Project._meta.get_field("slug").run_validators(slug)
    except ValidationError:
        raise Problem("“{slug}” cannot name a project. Use up to 80 letters, digits and hyphens.", slug=slug) from None
    if preset:
        unit, multi = PRESETS[preset].unit, PRESETS[preset].multi
    try:
        with transaction.atomic():
            project = Project.objects.create(slug=slug, name=name or slug, preset=preset, unit=unit, multi=multi)
            if preset:
                add_labels(project, (Label(**label._asdict(), translated=True) for label in PRESETS[preset].labels))
            if owner:
                Member.objects.create(project=project, user=owner, role=Role.MANAGER)
    except IntegrityError:
        raise Problem("There is already a project “{slug}”. Choose another name.", slug=slug) from None
    return project


def add_labels(project: Project, labels: Iterable[Label]) -> None:
    """Append unsaved labels to the scheme. A name, key or colour left empty is filled in."""
    old, new = list(project.label_set.all()), list(labels)
    if len(old) + len(new) > MAX_LABELS:
        raise Problem(
            "A project can have {limit} labels, and this makes {count}. Check what the labels are read from.",
            limit=MAX_LABELS,
            count=len(old) + len(new),
        )
    taken = {label.key for label in old + new if not label.retired}
    spare_keys = (key for key in LABEL_KEYS if key not in taken)
    for position, label in enumerate(new, len(old)):
        label.project, label.position = project, position
        label.name = label.name or label.code
        label.key = label.key or next(spare_keys, "")
        label.colour = label.colour or COLOURS[position % len(COLOURS)]
    Label.objects.bulk_create(new)
    for cached in ("all_labels", "labels", "codes"):
        vars(project).pop(cached, None)


def newest_label(project: Project) -> int:
    return max((label.pk for label in project.all_labels), default=0)
