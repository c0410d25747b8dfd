"""The pages of ablation: one text, and the corpus."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.access import project_page
from annotator.models import Member


@project_page("researcher")
def text_page(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "base.html", {"project": member.project})


@project_page("researcher")
def corpus_page(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "base.html", {"project": member.project})
