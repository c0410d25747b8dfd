"""The search page."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, pgettext

from annotator.access import project_page
from annotator.browsing.api import results
from annotator.browsing.finding import BY_CONFIDENCE, Filters, Search
from annotator.browsing.index import Index, index_of
from annotator.browsing.lines import Line
from annotator.jobs.tasks import live_lanes
from annotator.models import Document, Member, Project, Role
from annotator.problems import shown
from annotator.suggestions import pool_scores
from annotator.tasks import INDEX
from mlcore.problem import Problem

LISTED_DOCUMENTS = 300  # in a menu; of more, one is named by its identifier
BY_MODEL = {"predicted", "predicted_none", "least", "most"}
NARROWING = {"label", "state", "annotator", "disputed", "document", "name", "unit", "split", *BY_MODEL}


@project_page(Role.ANNOTATOR)
def search(request: HttpRequest, member: Member) -> HttpResponse:
    project, given = member.project, {name: value for name, value in request.GET.items() if value}
    form = Filters(data=given)
    context: dict[str, Any] = {"project": project, "given": given, "narrowed": NARROWING & given.keys()}
    try:
        if not form.is_valid():
            raise Problem("The address has a wrong value for “{name}”. Choose it again.", name=next(iter(form.errors)))
        found = Search(member, form.validated_data)
    except Problem as problem:
        index = index_of(project)
        context["problem"] = shown(problem)
    else:
        index = found.index
        context |= listing(found) | {"by_model": BY_MODEL & given.keys() or given.get("order") in BY_CONFIDENCE}
    context |= menus(member, index, form.validated_data.get("document"))
    context |= {
        "indexed": index.indexed,
        "total": len(index.documents),
        "setup": setup(member, context.get("results", [])),
    }
    context["no_worker"] = index.indexed < len(index.documents) and INDEX.lane not in live_lanes()
    return render(request, "browsing/search.html", context, status=400 if "problem" in context else 200)


def listing(search: Search) -> dict[str, Any]:
    page = Paginator(range(len(search.hits)), search.asked["size"]).get_page(search.asked["page"])
    search.asked["page"] = page.number  # a page may have emptied as its units were labelled
    found = results(search)
    return found | {
        "page": page,
        "concordance": bool(search.terms),
        "per_million": found["count"] * 10**6 / max(search.index.words, 1),
        "rows": [line | with_labels(search.project, line) for line in found["results"]],
    }


def with_labels(project: Project, line: Line) -> Line:
    codes = {"chips": line["labels"], "ties": line["tied"], "guesses": (line["suggestion"] or {}).get("labels")}
    labels = {name: [label for label in project.labels if label.code in (own or ())] for name, own in codes.items()}
    return {"percent": line["suggestion"] and round(100 * line["suggestion"]["confidence"]), **labels}


def menus(member: Member, index: Index, document: int | None) -> dict[str, Any]:
    project, few = member.project, len(index.documents) <= LISTED_DOCUMENTS
    listed = Document.objects.of(project).filter(Q() if few else Q(pk=document))
    members = project.member_set.values_list("user__username", flat=True)
    pool = pool_scores(project.version)
    return {
        "few_documents": few,
        "listed": listed.only("name", "meta").order_by("pk"),
        "annotators": sorted({*members, *index.annotators, member.user.username}) if member.researches else [],
        "scored": pool and len(pool.unit_ids),
    }


def setup(member: Member, lines: list[Line]) -> dict[str, Any]:
    project = member.project
    return {
        "api": f"/api{project.get_absolute_url()}",
        "multi": project.multi,
        "manages": member.manages,
        "units": {line["unit"]: line for line in lines},
        "phrases": {
            "saved": pgettext("labelling", "Saved"),
            "nothingTicked": pgettext("labelling", "Tick a label, or press 0 if none applies."),
            "offline": gettext("The server does not answer. Try again."),
            "full": gettext("This unit takes no answer from you: others have it, or it is assigned to them."),
            "skipped": gettext("You skipped this unit. To answer it after all, open it in its document."),
            "decision": gettext("This unit has all its answers, so yours will be stored as a manager's decision."),
            "stale": gettext("You have answered this unit in another window. Save again to replace that answer."),
        },
    }
