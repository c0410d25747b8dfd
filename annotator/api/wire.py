"""JSON on its way in and out, whatever a client sends."""

from typing import Any

from django.utils.translation import gettext
from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError

DEEPEST = 32


def depth(data: Any) -> int:
    level, reached = [data], 0
    while level := [x for x in level if isinstance(x, list | dict)]:
        level, reached = [item for x in level for item in (x.values() if isinstance(x, dict) else x)], reached + 1
    return reached


class Parser(parsers.JSONParser):
    """Refuses nesting that would exhaust the stack, here or in whatever quotes the value later."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        too_deep = ParseError(gettext("The JSON is nested too deeply."))
        try:
            data = super().parse(*args, **kwargs)
        except RecursionError:
            raise too_deep from None
        if depth(data) > DEEPEST:
            raise too_deep
        return data


class Renderer(renderers.JSONRenderer):
    def render(self, *args: Any, **kwargs: Any) -> bytes:
        try:
            return super().render(*args, **kwargs)
        except UnicodeEncodeError:  # a refusal quotes a lone surrogate, which only an escape can carry
            self.ensure_ascii = True  # type: ignore[misc]
            return super().render(*args, **kwargs)


class Negotiation(negotiation.DefaultContentNegotiation):
    """A route has one type of reply, so `Accept: text/csv` must not be refused for not being JSON."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type
