"""Bringing many units up to date with their answers, after the scheme has changed or the units have come back."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import transaction

from annotator import consensus
from annotator.batches import batches
from annotator.models import Answer, Label, Project, Turn, Unit
from annotator.models.projects import heirs
from annotator.rows import fetch
from annotator.storing import Vote


def resettle_units(project: Project, unit_ids: Iterable[int]) -> None:
    """Units that were answered alike are settled and written together."""
    retired = heirs(Label.objects.filter(project=project))
    for batch in batches(unit_ids):
        with transaction.atomic():
            locked = Unit.objects.filter(pk__in=batch).order_by("pk").select_for_update()
            plans = list(locked.values_list("pk", "wanted", "retired"))
            held = Counter(Turn.objects.filter(unit__in=batch, state=Turn.State.HELD).values_list("unit", flat=True))
            votes = defaultdict(list)
            for pk, *vote in fetch(Answer.objects.filter(unit__in=batch).order_by("pk"), "unit", *Vote._fields):
                votes[pk].append(Vote(*vote))
            alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
            for pk, wanted, is_retired in plans:
                alike[tuple(votes[pk]), wanted, is_retired, held[pk]].append(pk)
            for (given, wanted, is_retired, leases), ids in alike.items():
                unit = Unit(project=project, wanted=wanted, retired=is_retired)
                consensus.settle(unit, [vote.answer() for vote in given], leases, retired)
                Unit.objects.filter(pk__in=ids).update(**{name: getattr(unit, name) for name in consensus.FIELDS})
