"""Tags and filters that every template has."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.formats import number_format
from django.utils.html import format_html

from annotator.models import Label

register = template.Library()


@register.filter
def chip(label: Label) -> str:
    """A label as people see it everywhere: colour, code and name."""
    code = format_html("<b>{}</b> ", label.code) if label.code[:1].isdigit() and label.code != label.title else ""
    return format_html('<span class="chip" style="--label: {}">{}{}</span>', label.colour, code, label.title)


@register.filter
def count(number: int) -> str:
    return number_format(number, force_grouping=True)


@register.simple_tag(takes_context=True)
def tab(context: dict[str, Any], route: str, title: str, *also: str) -> str:
    """A link to one of the project's pages, marked when it, or one of `also`, is open."""
    request = context["request"]
    current = "page" if request.resolver_match.url_name in (route, *also) else "false"
    url = reverse(route, args=[request.member.project.slug])
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, title)
