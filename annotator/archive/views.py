"""The pages that archive a project and restore one."""

from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotator.access import project_page
from annotator.api.jobs import job_json
from annotator.archive import jobs, layout
from annotator.archive.api import restoration_json, restorations
from annotator.models import Member, Role
from annotator.problems import shown
from mlcore.problem import Problem


class UnarchiveForm(forms.Form):
    file = forms.FileField(label=_("Archive"), widget=forms.FileInput({"accept": layout.SUFFIX}))
    slug = forms.CharField(
        label=_("Short name"),
        help_text=_("For addresses and commands. If empty, it comes from the archive."),
        max_length=80,
        required=False,
    )
    same_people = forms.BooleanField(required=False)


@project_page(Role.MANAGER)
def archive(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        jobs.start_archiving(member)
        return redirect("archive", project.slug)
    job, path = jobs.latest_job(project), jobs.kept_file(project)
    context: dict[str, Any] = {"project": project, "job": job and job_json(job)}
    if path.exists():
        context |= {"size": path.stat().st_size, "made": datetime.fromtimestamp(path.stat().st_mtime, UTC)}
    return render(request, "archive/archive.html", context)


@login_required
def unarchive(request: HttpRequest) -> HttpResponse:
    form = UnarchiveForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            started = jobs.start_restoring(request.user, **form.cleaned_data)
            return redirect(f"{reverse('unarchive')}?job={started.pk}")
        except Problem as problem:
            form.add_error("slug", shown(problem))
    pk = request.GET.get("job", "")
    job = restoration_json(get_object_or_404(restorations(request.user), pk=pk[:18])) if pk.isdecimal() else None
    return render(request, "archive/unarchive.html", {"form": form, "job": job})
