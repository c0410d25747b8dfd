"""What the settings page's buttons do to labels."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext

from annotator.access import project_page
from annotator.labels import editing, rechecks
from annotator.models import Answer, Label, Member, Role
from annotator.problems import shown
from mlcore.problem import Problem


@project_page(Role.MANAGER)
def act(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        try:
            messages.success(request, _act(request, member))
        except Problem as problem:
            messages.error(request, shown(problem))
    return redirect("settings", member.project.slug)


def _act(request: HttpRequest, member: Member) -> str:
    project, action = member.project, request.POST.get("action")

    def chosen(name: str) -> Label:
        if label := next((x for x in project.all_labels if str(x.pk) == request.POST.get(name)), None):
            return label
        raise Problem("This label is no longer in the scheme. Reload the page.")

    if action == "call-off":
        rechecks.call_off(project)
        return gettext("The rechecks are called off.")
    label = chosen("label")
    if action == "retire":
        heir = chosen("into") if request.POST.get("into") else None
        editing.retire(project, label.pk, heir.pk if heir else None)
        if heir and Answer.objects.filter(project=project, newest_label__range=(label.pk, heir.pk - 1)).exists():
            notice = gettext(
                "“{heir}” is the newer label, so it stays unknown in earlier answers that lack “{label}”. "
                "Recheck them, or undo this and merge the other way."
            )
            messages.warning(request, notice.format(heir=heir.title, label=label.title))
        return gettext("“{label}” has left the scheme. You can bring it back below.").format(label=label.title)
    if action == "bring-back":
        editing.bring_back(project, label.pk)
        return gettext("“{label}” is back. Answers given meanwhile lack it: consider a recheck.").format(
            label=label.title
        )
    counts = rechecks.send_for_recheck(member, label, request.POST.get("scope", ""), request.POST.get("reviewer", ""))
    if counts["left"]:
        notice = gettext("Units whose answers have no author in the project: {left}. Choose who rechecks them.")
        messages.warning(request, notice.format(**counts))
    if counts["adjudicated"]:
        notice = gettext("Adjudicated units: {adjudicated}. Their labels change only if you adjudicate them again.")
        messages.warning(request, notice.format(**counts))
    return gettext("Answers sent for a recheck: {sent}.").format(**counts)
