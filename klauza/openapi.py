"""The OpenAPI schema, made from the routes' contracts. Only a request for it imports this."""

import inspect
import re
from http import HTTPStatus
from types import UnionType
from typing import Annotated, Any, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent, resolve_type_hint
from drf_spectacular.utils import OpenApiParameter
from rest_framework.fields import FileField

from annotator.api.base import ANYONE, Contract
from annotator.api.replies import Refusal
from annotator.formats import WRITERS

# In the reference's order. A route goes to the first tag whose pattern begins its address after the project.
TAGS = {
    "Projects": r"$|projects/|name/|counts/",
    "Labelling": r"queue/$|answers|leases|suggestions|units/{id}/(split|merge)|proposals",
    "Jobs": r"jobs",
    "Import and export": r"import|export|reference",
    "Documents and search": r"documents|search",
    "Models": r"train|driver|models|versions|scores|encoder|comparison|predict",
    "Active learning": r"learning|review|simulations|settings/queue|queue/send",
    "Agreement": r"agreement|adjudication|units/{id}/history",
    "Labels and guidelines": r"labels|guidelines",
    "People": r"members|leave|invitations|assignment",
    "Templates and parsing": r"templates|parse|network|units/{id}/network",
    "Inside a model": r"inside|ablation",
    "Style": r"style",
    "Trash and archives": r"trash|archive|unarchive",
    "Account": r"account|join|reset",
}
JSON, FILE = "application/json", {"type": "string", "format": "binary"}
PATH_CHOICES = {"kind": list(WRITERS), "form": ["jsonl", "csv"]}
REFUSALS = {
    400: "A bad value, or something that you can put right.",
    401: "The token is missing or not valid.",
    403: "Your role does not allow this.",
    404: "There is no such thing, or you are not a member of the project.",
    415: "The body is neither JSON nor a form.",
}


class Token(OpenApiAuthenticationExtension):
    target_class = "annotator.api.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "apiKey", "in": "header", "name": "Authorization", "description": "`Token …`"}


class RouteSchema(AutoSchema):
    @property
    def contract(self) -> Contract:
        return self.view.contract  # type: ignore[attr-defined]

    @property
    def address(self) -> str:
        return re.sub(r"^/api/(projects/{slug}/)?", "", self.path)

    def told(self) -> tuple[str, str]:
        """The first sentence of what the view's docstring says of this method, and the rest."""
        said = inspect.cleandoc(self.view.__doc__ or "")
        if len(self.view.http_method_names) > 2:  # OPTIONS is always one
            said = dict(re.findall(r"^([A-Z]+): (.*?)(?=^[A-Z]+: |\Z)", said, re.M | re.S)).get(self.method, "")
        summary, _, rest = " ".join(said.split()).partition(". ")
        return summary.removesuffix(".").replace("`", ""), rest

    def get_summary(self) -> str:
        return self.told()[0]

    def get_description(self) -> str:  # type: ignore[override]
        return f"{self.told()[1]}\n\nLeast role: **{self.contract.role_for(self.method)}**.".strip()

    def get_extensions(self) -> dict[str, Any]:
        return {"x-least-role": self.contract.role_for(self.method)}

    def get_tags(self) -> list[str]:
        return [tag for tag, pattern in TAGS.items() if re.match(pattern, self.address)][:1]

    def get_operation_id(self) -> str:
        place = self.path.removeprefix("/api/").replace("projects/{slug}", "project")
        return "_".join([self.method.lower(), *re.findall(r"\w+", place)])

    def get_auth(self) -> list[Any]:
        return [*super().get_auth(), *([{}] if self.contract.role == ANYONE else [])]

    def get_override_parameters(self) -> list[Any]:
        listed: list[Any] = [
            OpenApiParameter(name, str, OpenApiParameter.PATH, enum=choices)
            for name, choices in PATH_CHOICES.items()
            if f"{{{name}}}" in self.path
        ]
        reads_query = self.method == "GET" or "get" not in self.view.http_method_names
        return [*listed, self.contract.query] if self.contract.query and reads_query else listed

    def get_request_serializer(self) -> Any:
        if not (body := self.contract.body):
            return None
        files = [x for x in body().fields.values() if isinstance(getattr(x, "child", x), FileField)]
        types = [JSON] * (not any(x.required for x in files)) + ["multipart/form-data"] * bool(files)
        return dict.fromkeys(types, body)

    def _get_serializer_field_meta(self, field: Any, direction: Any) -> dict[str, Any]:
        """A default of nothing means that the field is left out, and is often not a value that it would take."""
        meta = super()._get_serializer_field_meta(field, direction)
        return {key: value for key, value in meta.items() if key != "default" or value not in (None, "")}

    def get_response_serializers(self) -> Any:
        reply = self.contract.post_reply if self.method == "POST" and self.contract.post_reply else self.contract.reply
        by_status = reply if isinstance(reply, dict) and all(type(key) is int for key in reply) else {200: reply}
        refusals = [400, 401, 403] + [404] * ("{" in self.path) + [415] * bool(self.contract.body)
        return by_status | dict.fromkeys(refusals, Refusal)

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        described = {}
        for status, shape in sorted(self.get_response_serializers().items()):
            reply: dict[str, Any] = {"description": REFUSALS.get(status, HTTPStatus(status).phrase)}
            if isinstance(shape, str):
                reply["content"] = {kind: {"schema": {} if kind == JSON else FILE} for kind in shape.split()}
            elif shape is not None:
                reply["content"] = {JSON: {"schema": self.schema_of(shape)}}
            described[str(status)] = reply
        return described

    def schema_of(self, shape: Any) -> dict[str, Any]:
        """Unlike the library's own reading of types, this names each TypedDict once, as a component."""
        origin, parts = get_origin(shape), get_args(shape)
        if is_typeddict(shape):
            schema = self.schema_of(get_type_hints(shape, include_extras=True))
            schema |= {"description": shape.__doc__} if shape.__doc__ else {}
            component = ResolvedComponent(shape.__name__, ResolvedComponent.SCHEMA, schema, shape)
            self.registry.register_on_missing(component)
            return component.ref
        if isinstance(shape, dict):
            required = [key for key, part in shape.items() if get_origin(part) is not NotRequired]
            properties = {key: self.schema_of(part) for key, part in shape.items()}
            return {"type": "object", "properties": properties, "required": required}
        if isinstance(shape, list) or origin is list:
            return {"type": "array", "items": self.schema_of((parts or shape)[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.schema_of(parts[1])}
        if origin in (Union, UnionType):
            return {"anyOf": [{"type": "null"} if part is type(None) else self.schema_of(part) for part in parts]}
        if origin is Annotated:
            return self.schema_of(parts[0]) | {"description": parts[1]}
        if origin is NotRequired:
            return self.schema_of(parts[0])
        return {} if shape is Any else dict(resolve_type_hint(shape))


class Generator(SchemaGenerator):
    """As the default schema class, `RouteSchema` would be imported with the first route."""

    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)
        self._set_schema_to_view(view, RouteSchema())
        return view


def generated() -> dict[str, Any]:
    return Generator().get_schema(public=True) | {"tags": [{"name": tag} for tag in TAGS]}
