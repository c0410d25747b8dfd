"""What an export would show a member, and what seeing it costs them."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from annotator import exporting
from annotator.blindness import give_up, hidden_units, look_at_all
from annotator.exporting import Choice
from annotator.exporting.predictions import Predictions
from annotator.models import Member, Unit


def outlook(member: Member, content: str = "", split: str = "") -> dict[str, Any]:
    """The counts, with `blind`: the units that the member could still label blind, and that the file speaks of."""
    choice = Choice(content, split)
    found: dict[str, Any] = exporting.counts(member.project, choice)
    if content != "predictions":
        # Looking is all or nothing, so a side that shows any such answer costs those of the other side too.
        spoils = not split or _answered(member, split).exists()
        return found | {"blind": _answered(member).count() if spoils else 0}
    made = Predictions.latest(member.project)
    model = made and {"version": made.version, "kind": made.kind, "current": made.current}
    return found | {"blind": _hidden(member, split).filter(retired=False).count(), "model": model}


def file_for(member: Member, format: str, content: str = "", split: str = "", look: bool = False) -> Iterator[bytes]:
    """Predictions on the member's blind units are left out, unless they `look` and so give those units up."""
    if format == "label-studio-config":  # it holds the labels' codes alone
        return exporting.export(member.project, format)
    if format in exporting.PARSED:
        exporting.check_analysed(member.project)  # before any unit is given up
    withheld = _hidden(member, split) if content == "predictions" else None
    if withheld is None:
        if _answered(member, split).exists():
            look_at_all(member)
    else:
        Predictions.required(member.project)
        if look:
            give_up(member, list(withheld.filter(retired=False).values_list("pk", flat=True)))
    return exporting.export(member.project, format, Choice(content, split, withheld))


def _hidden(member: Member, split: str) -> QuerySet[Unit]:
    units = hidden_units(member).filter(project=member.project, batch__published=True)
    return units.filter(split=split) if split else units


def _answered(member: Member, split: str = "") -> QuerySet[Unit]:
    return _hidden(member, split).filter(state=Unit.State.LABELLED)
