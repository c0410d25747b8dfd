"""Routes for members, invitations and assignment."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import replies
from annotator.api.base import body_of, id_field, project_route, query_of
from annotator.models import Invitation, Member, Role
from annotator.overlap import MOST_ANNOTATORS, PLAN, applying, replan
from annotator.people import assigning, membership
from annotator.people.account_api import password_field
from annotator.people.invitations import DAYS, MOST_DAYS, MOST_PEOPLE, invite, valid_invitations
from annotator.people.member_pages import full_address
from annotator.people.passwords import reset_link
from annotator.progress import overlap_counts, people_counts
from mlcore.problem import Problem

DOCUMENTS_A_PAGE = 200


class MemberBody(fields.Serializer):
    username = fields.CharField(max_length=150)
    role = fields.ChoiceField(Role.values, default=Role.ANNOTATOR)
    password = password_field(required=False)


class InvitationBody(fields.Serializer):
    role = fields.ChoiceField(Role.values, default=Role.ANNOTATOR)
    people = fields.IntegerField(min_value=1, max_value=MOST_PEOPLE, default=1)
    days = fields.IntegerField(min_value=1, max_value=MOST_DAYS, default=DAYS)


class PlanBody(fields.Serializer):
    overlap = fields.FloatField(min_value=0, max_value=1, required=False)
    overlap_test = fields.BooleanField(required=False)
    overlap_size = fields.IntegerField(min_value=2, max_value=MOST_ANNOTATORS, required=False)

    def validate_overlap(self, share: float) -> float:
        if not 0 <= share <= 1:  # NaN passes both bounds
            raise Problem("The overlap is a share from 0 to 1, such as 0.2, not {value}.", value=share)
        return share


class DocumentChoice(fields.Serializer):
    search = fields.CharField(max_length=200, allow_blank=True, default="")
    assignee = fields.CharField(max_length=150, allow_blank=True, default="")
    unassigned = fields.BooleanField(default=False)


class DocumentsQuery(DocumentChoice):
    page = id_field(default=1)


class AssignBody(fields.Serializer):
    documents = fields.ListField(child=id_field(), max_length=5000, required=False)
    matching = DocumentChoice(required=False)
    people = fields.ListField(child=fields.CharField(max_length=150), max_length=1000)
    divide = fields.BooleanField(default=False)


def member_json(member: Member) -> dict[str, Any]:
    return {"id": member.user_id, "username": member.user.username, "role": member.role}


def invitation_json(invitation: Invitation) -> dict[str, Any]:
    about = {name: getattr(invitation, name) for name in ("id", "role", "people", "joined", "expires")}
    return about | {"author": invitation.author.username}


@project_route(
    Role.MANAGER, "GET", "POST", body=MemberBody, reply={"members": [replies.Member]}, post_reply=replies.Member
)
def members(request: Request, member: Member) -> Response:
    """GET: List the members.
    POST: Add a member, or change their role.
    """
    if request.method == "POST":
        return Response(member_json(membership.admit(member, **body_of(request))))
    return Response({"members": [member_json(other) for other in membership.members_of(member.project)]})


@project_route(Role.MANAGER, "DELETE", reply={204: None})
def remove_member(request: Request, member: Member, pk: int) -> Response:
    """Remove a member. Their answers stay."""
    membership.leave(member.project, get_object_or_404(membership.members_of(member.project), user__pk=pk).user)
    return Response(status=204)


@project_route(Role.MANAGER, "POST", reply={201: {"link": str}})
def reset_password(request: Request, member: Member, pk: int) -> Response:
    """Make a one-time link by which a member sets a new password."""
    user = get_object_or_404(membership.members_of(member.project), user__pk=pk).user
    return Response({"link": full_address(request, reset_link(member.user, user))}, status=201)


@project_route(Role.ANNOTATOR, "POST", reply={204: None})
def leave(request: Request, member: Member) -> Response:
    """Leave the project. Your answers stay."""
    membership.leave(member.project, member.user)
    return Response(status=204)


@project_route(
    Role.MANAGER,
    "GET",
    "POST",
    body=InvitationBody,
    reply={"invitations": [replies.Invitation]},
    post_reply={201: replies.Invitation},
)
def invitations(request: Request, member: Member) -> Response:
    """GET: List the invitations that still work.
    POST: Make an invitation. Its link is shown only now.
    """
    if request.method == "POST":
        made, path = invite(member, **body_of(request))
        return Response(invitation_json(made) | {"link": full_address(request, path)}, status=201)
    return Response({"invitations": [invitation_json(x) for x in valid_invitations().filter(project=member.project)]})


@project_route(Role.MANAGER, "DELETE", reply={204: None})
def revoke_invitation(request: Request, member: Member, pk: int) -> Response:
    """Revoke an invitation."""
    get_object_or_404(Invitation, project=member.project, pk=pk).delete()
    return Response(status=204)


@project_route(Role.MANAGER, "GET", "POST", body=PlanBody, reply=replies.Plan)
def assignment(request: Request, member: Member) -> Response:
    """GET: The overlap plan and each person's progress.
    POST: Change the overlap plan, for all units. In a large project a worker is then `applying` it.
    """
    project = member.project
    plan = {name: getattr(project, name) for name in PLAN}
    if request.method == "POST":
        plan |= body_of(request)
        replan(project, **plan)
    return Response(plan | overlap_counts(project) | {"applying": applying(project), "people": people_counts(project)})


@project_route(
    Role.MANAGER,
    "GET",
    "POST",
    query=DocumentsQuery,
    body=AssignBody,
    reply={"count": int, "pages": int, "documents": [replies.AssignedDocument]},
    post_reply={"assigned": int},
)
def documents(request: Request, member: Member) -> Response:
    """GET: List documents with their assignees.
    POST: Assign documents to people.
    """
    project = member.project
    if request.method != "POST":
        query = query_of(request)
        number = query.pop("page")
        pages = assigning.pages(project, DOCUMENTS_A_PAGE, **query)
        ids = list(pages.page(number)) if number in pages.page_range else []
        return Response({"count": pages.count, "pages": pages.num_pages, "documents": assigning.listed(ids)})
    body = body_of(request)
    if "documents" not in body and "matching" not in body:
        raise Problem("Say which documents: give “documents” or “matching”.")
    chosen = assigning.matching(project, **body.get("matching", {}))
    if "documents" in body:
        chosen = chosen.filter(pk__in=body["documents"])
        if missing := set(body["documents"]) - set(chosen.values_list("pk", flat=True)):
            raise Problem("There is no document {id} among these. Check the list.", id=min(missing))
    users = assigning.members_named(project, body["people"])
    return Response({"assigned": assigning.assign(project, chosen, users, body["divide"])})
