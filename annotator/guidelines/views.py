"""The guidelines to read, and their editor."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext

from annotator.access import project_page
from annotator.guidelines import text
from annotator.models import Member, Role
from annotator.problems import shown
from mlcore.problem import Problem


class GuidelinesForm(forms.Form):
    text = forms.CharField(max_length=text.LONGEST, required=False, strip=False, widget=forms.Textarea)
    replaces = forms.CharField(required=False)


@project_page(Role.ANNOTATOR)
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    """With `?edit`, a manager gets the editor."""
    project = member.project
    if member.manages and "edit" in request.GET:
        return _editor(request, member)
    context = {"project": project, "guidelines": text.rendered(member, project.guidelines)}
    return render(request, "guidelines/guidelines.html", context)


def _editor(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = GuidelinesForm(request.POST or None, initial={"text": project.guidelines})
    if form.is_valid():
        try:
            text.save(project, form.cleaned_data["text"], form.cleaned_data["replaces"])
        except Problem as problem:
            form.add_error(None, shown(problem))
        else:
            messages.success(request, gettext("The guidelines are saved."))
            return redirect("guidelines", project.slug)
    context = {"project": project, "form": form, "edition": text.edition(project.guidelines)}
    return render(request, "guidelines/editor.html", context)
