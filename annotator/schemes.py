"""Making projects and their labels."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_unicode_slug
from django.db import IntegrityError, transaction
from django.db.models import Q, TextField, Value
from django.db.models.functions import Cast, Replace
from django.db.models.lookups import Contains, Exact
from django.utils.text import slugify

from annotator.models import Label, Member, Project, Role
from annotator.presets import ACTIONS, PRESETS
from mlcore.problem import Problem

MAX_LABELS = 300
# The labelling screen keeps the other letters for its commands.
LABEL_KEYS = "123456789qrtyiopdfghjklvb"
COLOURS = [label.colour for label in ACTIONS] + ["#7a6a58", "#5b6b8c", "#a3495a"]
COLOUR = r"^#[0-9a-fA-F]{6}\Z"
LATIN = dict(
    zip(
        "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
        "a,b,v,g,d,e,e,zh,z,i,j,k,l,m,n,o,p,r,s,t,u,f,h,c,ch,sh,shch,,y,,e,yu,ya".split(","),  # noqa: SIM905
        strict=True,
    )
)


def create_project(
    slug: str, *, name: str = "", preset: str = "", unit: str = "text", multi: bool = True, owner: User | None = None
) -> Project:
    """A preset gives the unit, the number of labels a unit and the labels."""
    check_new_slug(slug)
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
        raise taken(slug) from None
    return project


def check_new_slug(slug: str) -> None:
    try:
        validate_unicode_slug(slug)
        Project._meta.get_field("slug").run_validators(slug)
    except ValidationError:
        raise Problem("“{slug}” cannot name a project. Use up to 80 letters, digits and hyphens.", slug=slug) from None
    if namesake := Project.objects.filter(slug=slug).first():
        raise in_trash(slug) if namesake.deleted else taken(slug)


def free_slug(name: str) -> str:
    """A short Latin name for addresses and commands."""
    stem = slugify("".join(LATIN.get(letter, letter) for letter in name.lower()))[:60].strip("-") or "project"
    used = set(Project.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(slug for n in range(1, len(used) + 2) if (slug := stem if n == 1 else f"{stem}-{n}") not in used)


def taken(slug: str) -> Problem:
    return Problem("There is already a project “{slug}”. Choose another name.", slug=slug)


def in_trash(slug: str) -> Problem:
    return Problem(
        "The project “{slug}” is in the trash. Bring it back or erase it for good on the Projects page, "
        "or choose another name.",
        slug=slug,
    )


def add_labels(project: Project, labels: Iterable[Label]) -> None:
    """Append unsaved labels to the scheme. A name, key or colour left empty is filled in."""
    old, new = list(project.label_set.all()), list(labels)
    if len(old) + len(new) > MAX_LABELS:
        raise Problem(
            "A project can have {limit} labels, and this makes {count}. Check what the labels are read from.",
            limit=MAX_LABELS,
            count=len(old) + len(new),
        )
    used = {label.key for label in old + new if not label.retired}
    spare_keys = (key for key in LABEL_KEYS if key not in used)
    for position, label in enumerate(new, len(old)):
        label.project, label.position = project, position
        label.name = label.name or label.code
        label.key = label.key or next(spare_keys, "")
        label.colour = label.colour or COLOURS[position % len(COLOURS)]
    Label.objects.bulk_create(new)
    forget_labels(project)


def forget_labels(project: Project) -> None:
    for cached in ("all_labels", "labels", "codes"):
        vars(project).pop(cached, None)


def newest_label(project: Project) -> int:
    return max((label.pk for label in project.all_labels), default=0)


def ids_meaning(project: Project, code: str) -> list[int]:
    """The label with this code, and those merged into it."""
    return [pk for pk, meant in project.codes.items() if meant == code]


def with_any_label(label_ids: Iterable[int]) -> Q:
    """A filter on answers or units. SQLite cannot look inside a JSON list, so the list is searched as text."""
    text = Cast("labels", TextField())
    spaced: Any = text
    for mark in "[],":
        spaced = Replace(spaced, Value(mark), Value(" "), output_field=TextField())
    # The first two tests are cheap, and spare most rows the third.
    tests = (Q(Exact(text, f"[{pk}]")) | Q(Contains(text, str(pk)), Contains(spaced, f" {pk} ")) for pk in label_ids)
    return reduce(or_, tests, Q(pk__in=[]))
