from typing import Any

from django.db import transaction
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import member_for, projects_of
from annotator.api import replies
from annotator.api.base import SIGNED_IN, api_route, body_of, project_route, query_of
from annotator.api.proposals import Page
from annotator.labels.api import ProjectBody
from annotator.labels.editing import edit_labels
from annotator.models import Document, Member, Role
from annotator.progress import counts, document_counts, document_total
from annotator.schemes import create_project, free_slug, newest_label

DOCUMENTS_A_PAGE = 200


@api_route(
    SIGNED_IN,
    "GET",
    "POST",
    body=ProjectBody,
    reply={"projects": [{"slug": str, "name": str}]},
    post_reply={201: replies.Project},
)
def projects(request: Request) -> Response:
    """GET: List your projects.
    POST: Make a project. You become its manager.
    """
    if request.method != "POST":
        return Response({"projects": list(projects_of(request.user).order_by("slug").values("slug", "name"))})
    body = body_of(request)
    labels = body.pop("labels")
    with transaction.atomic():
        made = create_project(free_slug(body["name"]), **body, owner=request.user)  # type: ignore[arg-type]
        edit_labels(made, labels)
    return Response(project_json(member_for(request.user, made.slug, Role.MANAGER)), status=201)


@project_route(Role.ANNOTATOR, "GET", reply=replies.Project)
def project(request: Request, member: Member) -> Response:
    """The project's scheme, your role and the progress."""
    return Response(project_json(member))


@project_route(Role.ANNOTATOR, "GET", query=Page, reply={"count": int, "documents": [replies.ListedDocument]})
def documents(request: Request, member: Member) -> Response:
    """List the documents in the order of import, with their progress."""
    ids = Document.objects.of(member.project).order_by("pk").values_list("pk", flat=True)
    first = (query_of(request)["page"] - 1) * DOCUMENTS_A_PAGE
    listed = [
        {"id": x.pk, "name": x.name, "title": x.title, "opening": x.opening}
        | dict(zip(("units", "labelled", "kept_out"), numbers, strict=True))
        for x, *numbers in document_counts(list(ids[first : first + DOCUMENTS_A_PAGE]))
    ]
    return Response({"count": document_total(member.project), "documents": listed})


def project_json(member: Member) -> dict[str, Any]:
    found = member.project
    labels = [
        {"code": x.code, "name": x.title, "key": x.key, "colour": x.colour, "criteria": x.guidance}
        for x in found.labels
    ]
    about = {"slug": found.slug, "name": found.name, "unit": found.unit, "multi": found.multi, "labels": labels}
    return about | {
        "newest_label": newest_label(found),
        "role": member.role,
        "model": found.version_id,
        "progress": counts(member),
    }
