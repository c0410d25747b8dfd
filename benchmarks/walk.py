"""Every address that can be read, from the URL configuration."""

import re
from collections.abc import Iterator
from typing import Any

from django.urls import get_resolver

# What a route needs in order to show something, and its costly variants.
QUERIES = {
    "/dashboard/texts/": ["split=train&stage=given", "split=train&label={code}"],
    "/dashboard/sample/": ["sample=random&label={code}"],
    "/models/<int:pk>/texts/": ["measure=f1&column=0"],
    "/agreement/texts/": ["one=anna&other=boris"],
    "/agreement/units/": ["one=anna&other=boris"],
    "/assignment/": ["", "search=d1", "unassigned=1"],
    "/search/": ["", "q=и", "label={code}"],
    "/guidelines/examples/": ["label={code}"],
    "/export/<str:kind>/": ["look=1"],
    "<str:slug>/": ["", "page=30000"],
}


def routes(patterns: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


def addresses(project: Any) -> dict[str, str]:
    """By a name that is the same in every project. Ids are of things that exist, where the project has any."""
    from annotator.models import Job, Unit

    unit = Unit.objects.live(project).filter(state="labelled").order_by("pk")[0]
    job = Job.objects.filter(project=project).order_by("pk").first()
    ids = {"units": unit.pk, "documents|style": unit.document_id, "jobs": job and job.pk}
    ids["models|versions|layers|markers"] = project.version_id
    found = {}
    for route, view in routes():
        if hasattr(view, "cls") and "get" not in view.cls.http_method_names:
            continue
        path = route.replace("<str:slug>", project.slug).replace("<str:kind>", "jsonl")
        for kind, pk in ids.items():
            path = re.sub(rf"({kind})/<int:pk>", rf"\1/{pk or 0}", path)
        path = re.sub(r"<.*?>", "0", path)
        name = re.sub(r"<.*?>", "N", route.replace("projects/<str:slug>", "…"))
        for query in next((queries for end, queries in QUERIES.items() if route.endswith(end)), [""]):
            tail = query and "?" + query.format(code=project.labels[0].code)
            found[f"/{name}{tail}"] = f"/{path}{tail}"
    return found
