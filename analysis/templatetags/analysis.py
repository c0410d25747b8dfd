"""Filters for pages that show scores: `{% load analysis %}`."""

from typing import Any

from django import template

from analysis import figures, kinds, tuning, versions
from annotator.versions import disk_size

register = template.Library()
register.filter(figures.decimal)
register.filter(disk_size)
register.filter(tuning.megabytes)
register.filter(kinds.described)
register.filter(versions.caveats)
register.filter(versions.test_answers_wanted)


@register.filter
def method(scores: dict[str, Any]) -> str:
    return str(versions.METHODS[scores["method"]])
