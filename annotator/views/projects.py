"""The list of projects, a new project, and a project's documents."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.db import transaction
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator import reference_lists
from annotator.access import project_page, projects_of
from annotator.api.reference_lists import Choice
from annotator.models import Answer, Member, Project, Role
from annotator.presets import PRESETS
from annotator.problems import shown
from annotator.progress import counts, document_counts, document_pages, unit_counts_of
from annotator.schemes import create_project, free_slug
from annotator.trash.projects import deleted_projects
from annotator.views.label_forms import label_table
from mlcore.problem import Problem

DOCUMENTS_A_PAGE = 30


class ProjectForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    preset = forms.ChoiceField(choices=[(key, key) for key in ("", *PRESETS)], required=False, initial="actions")
    unit = forms.ChoiceField(label=_("What is labelled"), choices=Project.UnitKind.choices, required=False)
    multi = forms.BooleanField(label=_("A unit may have several labels"), required=False)


@login_required
def projects(request: HttpRequest) -> HttpResponse:
    own = list(projects_of(request.user).order_by("pk"))
    prefetch_related_objects(own, "label_set")
    for project in own:
        project.all_labels = list(project.label_set.all())
    found = list(zip(own, unit_counts_of(own), strict=True))
    return render(request, "annotator/projects.html", {"projects": found, "deleted": deleted_projects(request.user)})


@login_required
def new(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    own_labels = request.method == "POST" and not request.POST.get("preset")
    labels = label_table(request.POST if own_labels else None, [], empty_rows=3)
    if form.is_valid() and (not own_labels or labels.is_valid()):
        given = form.cleaned_data | {"unit": form.cleaned_data["unit"] or Project.UnitKind.CLAUSE}
        try:
            with transaction.atomic():
                project = create_project(free_slug(given["name"]), **given, owner=request.user)  # type: ignore[arg-type]
                if own_labels:
                    labels.save(project)
            return redirect("import", project.slug)
        except Problem as problem:
            form.add_error(None, shown(problem))
    presets = [(key, gettext(preset.name), gettext(preset.summary)) for key, preset in PRESETS.items()]
    return render(request, "annotator/new_project.html", {"form": form, "labels": labels, "presets": presets})


@project_page(Role.ANNOTATOR)
def documents(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST" and member.manages:
        return _choose_reference_lists(request, member)
    page = document_pages(project, DOCUMENTS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "counts": counts(member),
        "page": page,
        "documents": document_counts(list(page)),
        "kept_out": reference_lists.kept_out(project).count(),
        "model_labelled": Answer.objects.filter(project=project, source=Answer.Source.MODEL).exists(),
    }
    return render(request, "annotator/documents.html", context)


def _choose_reference_lists(request: HttpRequest, member: Member) -> HttpResponse:
    choice = Choice(data=request.POST)
    if not choice.is_valid():
        raise BadRequest
    reference_lists.choose(member.project, choice.validated_data["in_queue"], choice.validated_data["documents"])
    return redirect(request.get_full_path())
