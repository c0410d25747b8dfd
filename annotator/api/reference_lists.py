"""The route that puts reference lists in the queue or keeps them out."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import reference_lists
from annotator.api.base import body_of, id_field, project_route
from annotator.models import Member, Role


class Choice(serializers.Serializer):
    in_queue = serializers.BooleanField()
    documents = serializers.ListField(child=id_field(), max_length=5000, default=None, help_text="By default, all.")


@project_route(
    Role.MANAGER, "GET", "POST", body=Choice, reply={"kept_out": int}, post_reply={"moved": int, "kept_out": int}
)
def route(request: Request, member: Member) -> Response:
    """GET: Count the units of reference lists that are kept out of the queue.
    POST: Put reference lists in the queue, or keep them out.
    """
    moved = {}
    if request.method == "POST":
        choice = body_of(request)
        moved["moved"] = reference_lists.choose(member.project, choice["in_queue"], choice["documents"])
    return Response({"kept_out": reference_lists.kept_out(member.project).count(), **moved})
