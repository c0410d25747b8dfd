"""A project's trash, and the buttons of deleted projects."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext

from annotator.access import project_page
from annotator.models import Member, Role
from annotator.problems import shown
from annotator.trash import documents, projects
from mlcore.problem import Problem

A_PAGE = 50


@project_page(Role.MANAGER)
def trash(request: HttpRequest, member: Member) -> HttpResponse:
    project, action = member.project, request.POST.get("action")
    if action == "delete-project":
        projects.delete(project)
        messages.success(request, gettext("The project is in the trash. You can bring it back below."))
        return redirect("projects")
    if action == "empty":
        try:
            projects.confirm(project, request.POST.get("confirm", ""))
            messages.success(request, gettext("Documents erased: {count}.").format(count=documents.empty(project)))
        except Problem as problem:
            messages.error(request, shown(problem))
        return redirect("trash", project.slug)
    listed = documents.deletions(project).select_related("document").defer("document__text").order_by("-pk")
    page = Paginator(listed, A_PAGE).get_page(request.GET.get("page"))
    return render(request, "trash/trash.html", {"project": project, "page": page})


@project_page(Role.MANAGER)
def document(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    project, action = member.project, request.POST.get("action")
    if action == "delete":
        title = documents.delete(member, pk).title[:200]
        messages.success(request, gettext("“{title}” is in the trash, which is under Settings.").format(title=title))
        page = request.POST.get("page", "")
        return redirect(project.get_absolute_url() + (f"?page={page}" if page.isdecimal() else ""))
    if action == "restore":
        title = documents.restore(project, pk).title[:200]
        messages.success(request, gettext("“{title}” is back.").format(title=title))
    return redirect("trash", project.slug)


@login_required
def deleted_project(request: HttpRequest, name: str) -> HttpResponse:
    project = get_object_or_404(projects.deleted_projects(request.user), slug=name)
    if request.POST.get("action") == "restore":
        projects.restore(project)
        messages.success(request, gettext("“{title}” is back.").format(title=project.name))
    elif request.POST.get("action") == "erase":
        try:
            projects.confirm(project, request.POST.get("confirm", ""))
            done = projects.erase(project)
            said = gettext("“{title}” is erased.") if done else gettext("“{title}” is being erased.")
            messages.success(request, said.format(title=project.name))
        except Problem as problem:
            messages.error(request, shown(problem))
    return redirect("projects")
