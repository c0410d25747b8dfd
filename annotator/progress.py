"""How far a project has got."""

from django.db.models import Count, Sum

from annotator.models import Batch, Member, Project, Turn, Unit


def unit_counts(project: Project) -> dict[str, int]:
    total = Batch.objects.filter(project=project, published=True).aggregate(n=Sum("unit_count"))["n"] or 0
    seen = Unit.objects.live(project).filter(state__in=[Unit.State.LABELLED, Unit.State.SKIPPED])
    by_state = dict(seen.values_list("state").annotate(Count("pk")))
    return {"units": total, "labelled": by_state.get("labelled", 0), "skipped": by_state.get("skipped", 0)}


def counts(member: Member) -> dict[str, int]:
    mine = Turn.objects.filter(user=member.user, project=member.project, state=Turn.State.ANSWERED).count()
    return unit_counts(member.project) | {"mine": mine}
