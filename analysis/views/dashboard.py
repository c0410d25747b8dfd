from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.access import project_page
from annotator.models import Member, Role


@project_page(Role.RESEARCHER)
def dashboard(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "base.html")
