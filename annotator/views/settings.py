"""A manager's pages: the project's name and labels, and proposed splits and merges."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator import recutting
from annotator.access import project_page
from annotator.labels import rechecks
from annotator.models import Member, Role
from annotator.problems import shown
from annotator.views.label_forms import label_table
from mlcore.problem import Problem


class SettingsForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)


@project_page(Role.MANAGER)
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = SettingsForm(request.POST or None, initial={"name": project.name})
    labels = label_table(request.POST or None, project.labels, empty_rows=0 if project.labels else 3)
    if form.is_valid() and labels.is_valid():
        try:
            with transaction.atomic():
                project.name = form.cleaned_data["name"]
                project.save(update_fields=["name"])
                labels.save(project)
        except Problem as problem:
            form.add_error(None, shown(problem))
        else:
            messages.success(request, gettext("The settings are saved."))
            return redirect("settings", project.slug)
    by_id = {label.pk: label for label in project.all_labels}
    members = Member.objects.filter(project=project).values_list("user__username", flat=True)
    context = {
        "form": form,
        "labels": labels,
        "project": project,
        "retired": [(x, by_id.get(x.merged_into_id or 0)) for x in project.all_labels if x.retired],
        "scopes": rechecks.Scope.choices,
        "reviewers": sorted({member.user.username, *members}),
        "rechecks": rechecks.waiting(project).items(),
    }
    return render(request, "annotator/settings.html", context)


@project_page(Role.MANAGER)
def proposals(request: HttpRequest, member: Member) -> HttpResponse:
    waiting = recutting.proposals_of(member.project)
    if request.method == "POST":
        chosen = request.POST.get("accept") or request.POST.get("reject", "")
        for proposal in waiting.filter(pk=chosen) if chosen.isdecimal() else []:
            try:
                if "accept" in request.POST:
                    recutting.accept(proposal)
                proposal.delete()
            except Problem as problem:
                messages.error(request, shown(problem))
        return redirect("proposals", member.project.slug)
    return render(request, "annotator/proposals.html", {"proposals": [(p, *recutting.halves(p)) for p in waiting[:50]]})
