"""The page of a BERT's layers, the points of its maps, and the texts behind them."""

from typing import Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlsafe_base64_decode
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.figures import Table
from analysis.inside.views import frame, result_or_404
from analysis.layers.colourings import colourings
from analysis.layers.figures import layer_figures
from analysis.names import label_names
from analysis.quality import verdict
from analysis.texts import listing
from analysis.versions import columns
from annotator import queue
from annotator.access import project_page
from annotator.api.base import body_of, id_field, project_route, query_of
from annotator.api.replies import Codes, Json
from annotator.blindness import hidden_from
from annotator.models import Label, Member, Role
from annotator.scoring import Evaluation

MOST_SENT = 5000
MAPS = {"stamp": str, "frozen": int, "withheld": int, "rows": [int], "units": [int], "texts": [str]} | {
    "points": [[[float]]],
    "colourings": Any,
}


class MapQuery(serializers.Serializer):
    label = serializers.CharField(trim_whitespace=False, default="", help_text="The code to colour by.")  # type: ignore[assignment]


class SentBody(serializers.Serializer):
    units = serializers.ListField(child=id_field(), max_length=MOST_SENT)


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    context = frame(request, member.project, "layers")
    if result := context["result"]:
        labels = columns(member.project, context["version"])
        names, column = label_names(labels), _column(request.GET.get("label"), labels)
        context |= {
            "labels": list(zip(labels, names, strict=True)),
            "label": None if column is None else labels[column],
        }
        if column is not None:
            context["small_print"] = f"{_('Label')}: {names[column]}. {context['small_print']}"
        if result["curves"]:
            about = -1 if column is None else column, member.project.multi, context["small_print"]
            context["figures"] = layer_figures(result["curves"], result["frozen"], *about)
    return render(request, "layers/layers.html", context)


@project_route(Role.RESEARCHER, "GET", query=MapQuery, reply=MAPS)
def points(request: Request, member: Member, pk: int) -> Response:
    """Each text's place on the map of each layer. Texts that you may be asked to label blind are left out, and `rows`
    are the others' numbers in the result.
    """
    labels, result = _stored(member, pk)
    rows = _visible(member, result)

    def kept(values: list[Any]) -> list[Any]:
        return [values[row] for row in rows]

    meta = {name: kept(values) for name, values in result["meta"].items()}
    return Response(
        {
            "stamp": result["stamp"],
            "frozen": result["frozen"],
            "withheld": len(result["units"]) - len(rows),
            "rows": rows,
            "units": kept(result["units"]),
            "texts": kept(result["texts"]),
            "points": [kept(layer) for layer in result["points"]],
            "colourings": colourings(
                _evaluation(result, rows),
                labels,
                _column(query_of(request)["label"], labels),
                kept(result["sources"]),
                meta,
            ),
        }
    )


@project_route(
    Role.RESEARCHER, "GET", reply={"labels": Codes, "frozen": int | None, "sample": Json | None, "curves": Json | None}
)
def curves(request: Request, member: Member, pk: int) -> Response:
    """How well each layer tells the labels apart. With too few labelled texts there are no `curves`."""
    version, result = result_or_404(member.project, pk, "layers")
    codes = [label.code for label in columns(member.project, version)]
    return Response({"labels": codes} | {name: result.get(name) for name in ("frozen", "sample", "curves")})


@project_page(Role.RESEARCHER)
def table(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """One row a text, with its place on every map."""
    labels, result = _stored(member, pk)
    sheet = Table(
        "unit",
        "text",
        "source",
        *(f"{kind}:{label.code}" for kind in ("answer", "predicted", "score") for label in labels),
        *(f"meta:{name}" if name else "document" for name in result["meta"]),
        *(f"{axis}{layer}" for layer in range(1, len(result["points"]) + 1) for axis in "xy"),
    )
    for row in _visible(member, result):
        sheet.add(
            *(result[name][row] for name in ("units", "texts", "sources")),
            *(None if x is None else int(x) for name in ("targets", "predicted") for x in result[name][row]),
            *result["scores"][row],
            *(values[row] for values in result["meta"].values()),
            *(place for layer in result["points"] for place in layer[row]),
        )
    attachment = {"Content-Disposition": 'attachment; filename="layers-map.csv"'}
    return HttpResponse("\ufeff" + sheet.csv(), "text/csv; charset=utf-8", headers=attachment)


@project_page(Role.RESEARCHER)
def texts(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """`?rows=` has one bit for each row, in base64: thousands of ids would not fit in an address."""
    labels, result = _stored(member, pk)
    if request.GET.get("stamp") != result["stamp"]:  # computed again, on other texts
        raise Http404
    try:
        bits = np.unpackbits(np.frombuffer(urlsafe_base64_decode(request.GET.get("rows", "")), np.uint8))
    except ValueError:
        raise Http404 from None
    chosen = _evaluation(result, np.flatnonzero(bits[: len(result["units"])]).tolist())
    row_of = {unit: row for row, unit in enumerate(chosen.unit_ids.tolist())}

    def scored(unit: int) -> Any:
        """None for a text that had no answer."""
        return None if np.isnan(chosen.targets[row_of[unit]]).all() else verdict(labels, chosen, row_of[unit])

    return listing(request, member, list(row_of), scored)


@project_route(Role.RESEARCHER, "POST", body=SentBody, reply={"queued": int, "rechecks": int})
def send(request: Request, member: Member) -> Response:
    """Put these units first in the queue, or send them for a recheck."""
    first, rechecks = queue.send(member, body_of(request)["units"])
    return Response({"queued": first, "rechecks": rechecks})


def _stored(member: Member, pk: int) -> tuple[list[Label], dict[str, Any]]:
    version, result = result_or_404(member.project, pk, "layers")
    if not result["points"]:
        raise Http404
    return columns(member.project, version), result


def _column(code: str | None, labels: list[Label]) -> int | None:
    return next((n for n, label in enumerate(labels) if label.code == code), None)


def _visible(member: Member, result: dict[str, Any]) -> list[int]:
    hidden = hidden_from(member, result["units"])
    return [row for row, unit in enumerate(result["units"]) if unit not in hidden]


def _evaluation(result: dict[str, Any], rows: list[int]) -> Evaluation:
    types: dict[str, Any] = {"units": int, "targets": float, "predicted": bool, "scores": float}
    units, targets, predicted, scores = (np.array(result[name], dtype=kind)[rows] for name, kind in types.items())
    return Evaluation(units, targets, predicted, scores, groups=units)
