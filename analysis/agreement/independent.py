"""The answers that agreement is measured on: those that people gave without sight of one another's."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import numpy as np
import orjson
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast

from analysis.learning.review import REVIEW
from annotator.models import Answer, Project, Role, Unit
from annotator.models.corpus import BLIND
from annotator.queue import RECHECK
from annotator.rows import fetch
from annotator.storing import ANONYMOUS
from mlcore.evaluation.agreement import UNKNOWN, Ratings
from mlcore.evaluation.agreement_details import Spans

SECOND_LOOKS = (REVIEW, RECHECK["reason"])
UNNAMED = re.compile(rf"{ANONYMOUS}(-\d+)?")


class Said(NamedTuple):
    """A row of Answer, with its JSON as text."""

    unit: int
    annotator: str
    user: int | None
    state: str
    source: str
    adjudicated: bool
    reason: str
    created: datetime
    newest_label: int
    label_ids: str
    span_list: str


@dataclass
class Sample:
    """The units that have several independent answers. Columns are the project's labels."""

    ratings: Ratings
    unit_ids: np.ndarray
    names: list[str]  # busiest first
    spans: list[Spans]
    left_out: Counter[str]  # the other answers on units that have several, by the reason


def answers_of(project: Project, until: int | None) -> QuerySet[Answer]:
    answers = Answer.objects.filter(project=project, unit__retired=False, unit__batch__published=True)
    return answers if until is None else answers.filter(pk__lte=until)


def independent(answers: Sequence[Said], places: int, seeing: set[int], left_out: Counter[str]) -> list[Said]:
    """Of one unit's answers, oldest first, each person's latest from before they could see anyone else's.

    The users in `seeing` are shown others' answers once they have given their own, or the blind `places` are filled.
    """
    counted: dict[str, Said] = {}
    swayed, answered = set[str](), set[str]()
    ruled = None
    for answer in answers:
        name, why = answer.annotator, None
        if answer.state == Answer.State.WITHDRAWN:
            left_out["withdrawn"] += not answer.adjudicated and counted.pop(name, None) is not None
            continue
        others = len(counted) - (name in counted)
        # An answer has no reason if its author gave up their blind turn in order to look.
        unblinded = name in answered or not answer.reason or (answer.reason == "reading" and others >= places)
        in_sight = others and unblinded and answer.user in seeing and answer.source == Answer.Source.HERE
        answered.add(name)
        if answer.adjudicated:
            ruled, why = ruled or answer.created, "adjudicated"
        elif answer.source == Answer.Source.MODEL:
            why = "model_labelled"
        elif answer.user is None and UNNAMED.fullmatch(name):
            why = "unnamed"
        elif name in swayed or answer.reason in SECOND_LOOKS or in_sight or (ruled and answer.created > ruled):
            swayed.add(name)
            why = "after_seeing"
        else:
            left_out["replaced"] += counted.pop(name, None) is not None
            if answer.state == Answer.State.SKIPPED:
                why = "skipped"
            else:
                counted[name] = answer
        if why:
            left_out[why] += 1
    return list(counted.values())


def sample_of(project: Project, until: int | None = None) -> Sample:
    answers = answers_of(project, until)
    several = answers.values("unit").annotate(n=Count("pk")).filter(n__gt=1).values("unit")
    units = Unit.objects.filter(pk__in=several).annotate(blind_unit=BLIND)
    about = {pk: rest for pk, *rest in fetch(units, "pk", "document", "wanted", "blind_unit")}
    texts = answers.annotate(label_ids=Cast("labels", TextField()), span_list=Cast("spans", TextField()))
    rows = map(Said._make, fetch(texts.filter(unit__in=several).order_by("unit", "pk"), *Said._fields))
    researching = Q(member__project=project, member__role__in=[Role.RESEARCHER, Role.MANAGER])
    seeing = set(User.objects.filter(researching | Q(is_superuser=True)).values_list("pk", flat=True))
    reader, left_out = Reader(project), Counter[str]()
    kept: dict[int, list[Said]] = {}
    for unit, group in groupby(rows, lambda answer: answer.unit):
        if unit not in about:  # its second answer came between the two queries
            continue
        _document, wanted, blind = about[unit]
        found = independent(list(group), wanted if blind else 0, seeing, left_out)
        usable = [answer for answer in found if reader.marks(answer) is not None]
        left_out["retired_label"] += len(found) - len(usable)
        if len(usable) > 1:
            kept[unit] = usable
        else:
            left_out["alone"] += len(usable)

    sizes = Counter(answer.annotator for group in kept.values() for answer in group)
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    number = {name: n for n, name in enumerate(names)}
    counted = [answer for group in kept.values() for answer in sorted(group, key=lambda x: number[x.annotator])]
    ratings = Ratings(
        units=np.repeat(np.arange(len(kept)), [len(group) for group in kept.values()]),
        annotators=np.array([number[answer.annotator] for answer in counted], int),
        marks=np.array([reader.marks(answer) for answer in counted], np.int8),
        documents=np.array([about[unit][0] for unit in kept], int),
    )
    return Sample(ratings, np.array(list(kept), np.int64), names, list(map(reader.spans, counted)), +left_out)


class Reader:
    """Reads stored answers in the labels as they are now."""

    def __init__(self, project: Project) -> None:
        self.multi, codes = project.multi, project.scheme.labels
        self.columns = {pk: codes.index(code) for pk, code in project.codes.items()}
        # A merged label was there to be chosen as soon as any of its parts was.
        self.since = np.array([min(pk for pk, now in project.codes.items() if now == code) for code in codes], int)
        self.known: dict[tuple[str, int], np.ndarray | None] = {}

    def marks(self, answer: Said) -> np.ndarray | None:
        """None if it says nothing now: its one label was retired, or it is older than every label."""
        key = answer.label_ids, answer.newest_label
        if key not in self.known:
            ids = orjson.loads(answer.label_ids)
            given = [self.columns[pk] for pk in ids if pk in self.columns]
            marks = np.where(self.since <= answer.newest_label, 0, UNKNOWN).astype(np.int8)
            marks[given] = 1
            silent = (marks == UNKNOWN).all() or (ids and not given and not self.multi)
            self.known[key] = None if silent else marks
        return self.known[key]

    def spans(self, answer: Said) -> Spans:
        found = defaultdict(list)
        for start, end, label in orjson.loads(answer.span_list):
            if label in self.columns:
                found[self.columns[label]].append((start, end))
        return found
