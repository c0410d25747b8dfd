from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import projects_of
from annotator.api.base import project_route
from annotator.models import Member, Role
from annotator.progress import counts


@api_view(["GET"])
def projects(request: Request) -> Response:
    return Response({"projects": list(projects_of(request.user).order_by("slug").values("slug", "name"))})


@project_route(Role.ANNOTATOR, "GET")
def project(request: Request, member: Member) -> Response:
    found = member.project
    labels = [
        {"code": x.code, "name": x.title, "key": x.key, "colour": x.colour, "criteria": x.guidance}
        for x in found.labels
    ]
    about = {"slug": found.slug, "name": found.name, "unit": found.unit, "multi": found.multi, "labels": labels}
    return Response(about | {"role": member.role, "model": found.version_id, "progress": counts(member)})
