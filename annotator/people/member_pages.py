"""A manager's pages: who is in the project, and who labels what."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from annotator.access import project_page
from annotator.models import Member, Role
from annotator.overlap import applying, replan
from annotator.people import assigning, membership
from annotator.people.forms import DocumentFilter, InvitationForm, MemberForm, PlanForm
from annotator.people.invitations import invite, valid_invitations
from annotator.people.passwords import reset_link
from annotator.problems import shown
from annotator.progress import overlap_counts, people_counts
from mlcore.problem import Problem

DOCUMENTS_A_PAGE = 30


def full_address(request: HttpRequest, path: str) -> str:
    """As others will open it, even if the manager is at the server itself."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def posted_ids(request: HttpRequest, name: str) -> list[int]:
    return [int(value) for value in request.POST.getlist(name) if value.isdecimal() and len(value) < 19]


@never_cache
@project_page(Role.MANAGER)
def members(request: HttpRequest, member: Member) -> HttpResponse:
    project, posted = member.project, request.POST
    listed, invitations = membership.members_of(project), valid_invitations().filter(project=project)
    others = listed.exclude(user=member.user)
    inviting = InvitationForm(posted if "invite" in posted else None, auto_id="invitation_%s")
    adding = MemberForm(posted if "username" in posted else None)
    context: dict[str, Any] = {"members": listed, "invitations": invitations, "roles": Role.choices}
    try:
        if inviting.is_valid():
            context["link"] = full_address(request, invite(member, **inviting.cleaned_data)[1])
        elif forgetful := others.filter(user__in=posted_ids(request, "reset")).first():
            context |= {"link": full_address(request, reset_link(member.user, forgetful.user)), "whose": forgetful.user}
        elif leaver := others.filter(user__in=posted_ids(request, "remove")).first():
            membership.remove(project, leaver.user)
            messages.success(request, gettext("%s is removed. Their answers stay.") % leaver.user.username)
            return redirect("members", project.slug)
        elif revoked := posted_ids(request, "revoke"):
            invitations.filter(pk__in=revoked).delete()
            return redirect("members", project.slug)
        elif adding.is_valid():
            added = membership.admit(member, **adding.cleaned_data)
            messages.success(request, f"{added.user.username}: {added.get_role_display().lower()}.")
            return redirect("members", project.slug)
    except Problem as problem:
        messages.error(request, shown(problem))
    context |= {"inviting": inviting, "adding": adding, "local": not settings.PUBLIC_URL}
    return render(request, "people/members.html", context)


@project_page(Role.MANAGER)
def assignment(request: HttpRequest, member: Member) -> HttpResponse:
    project, action = member.project, request.POST.get("action")
    initial = {"overlap": f"{project.overlap * 100:g}", "overlap_size": project.overlap_size}
    plan = PlanForm(
        request.POST if action == "plan" else None, initial=initial | {"overlap_test": project.overlap_test}
    )
    if plan.is_valid():
        replan(project, **plan.cleaned_data)
        if not applying(project):
            messages.success(request, gettext("The plan is saved, and applied to all units."))
        return redirect(request.get_full_path())
    chosen = DocumentFilter(request.GET)
    filters = chosen.cleaned_data if chosen.is_valid() else {}
    if action in ("each", "divide", "nobody"):
        documents = assigning.matching(project, **filters)
        ticked = documents if "all" in request.POST else documents.filter(pk__in=posted_ids(request, "documents"))
        users = [m.user for m in membership.members_of(project).filter(user__in=posted_ids(request, "people"))]
        if not ticked.exists():
            messages.error(request, gettext("Tick the documents first."))
        elif action == "nobody":
            assigning.assign(project, ticked, [])
            messages.success(request, gettext("These documents go to anyone now."))
        elif not users:
            messages.error(request, gettext("Tick the people too."))
        else:
            count = assigning.assign(project, ticked, users, divide=action == "divide")
            messages.success(request, gettext("Documents assigned: %s. Finished ones are left out.") % count)
        return redirect(request.get_full_path())
    if applying(project):
        messages.info(request, gettext("The plan is saved, and is being applied to the units. Reload in a moment."))
    page = assigning.pages(project, DOCUMENTS_A_PAGE, **filters).get_page(request.GET.get("page"))
    team, titles = membership.members_of(project), dict(Role.choices)
    context = {
        "plan": plan,
        "overlap": overlap_counts(project),
        "too_few": (project.overlap or project.overlap_test) and len(team) < project.overlap_size,
        "people": [person | {"role": titles.get(person["role"])} for person in people_counts(project)],
        "team": team,
        "chosen": chosen.cleaned_data,
        "filtered": any(chosen.cleaned_data.values()),
        "page": page,
        "documents": assigning.listed(list(page)),
    }
    return render(request, "people/assignment.html", context)
