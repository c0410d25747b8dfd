"""The page of ablation over the corpus, and the examples behind its rows."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models.functions import Substr
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.ablation.corpus_figures import Markers, template_groups
from analysis.ablation.drawing import SCALES, labels_by_id, scale_named
from analysis.figures import to_texts
from analysis.inside.views import frame, result_or_404
from analysis.texts import PAGE, listing
from analysis.workbench.sets import free_name, label_of
from annotator.access import project_page
from annotator.api.base import project_route
from annotator.api.replies import Codes, Json
from annotator.blindness import hidden_from
from annotator.models import Label, Member, Project, Role, Unit
from annotator.templatetags.klauza import count
from mlcore.actions.notation import blocks

STEP = "markers"
AROUND = 140  # characters on each side of an example's words
FINDINGS = {"labels": Codes, "sample": Json, "training": Json, "groups": Json | None, "withheld": int} | {
    name: [Json] for name in ("markers", "combinations", "drafts")
}


@project_page(Role.RESEARCHER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    context = frame(request, project, STEP)
    if result := context["result"]:
        version, scale = context["version"], scale_named(request.GET.get("scale"))
        labels = labels_by_id(project, version.label_ids)
        column = next((n for n, label in enumerate(labels) if label.code == request.GET.get("label")), 0)
        examples_url, url = (
            reverse(name, args=[project.slug, version.pk]) for name in ("marker-examples", "marker-texts")
        )
        markers = Markers(result, labels, scale, examples_url, context["small_print"])
        hidden = hidden_from(member, {e["unit"] for found in result["combinations"] for e in found["examples"]})
        context |= {
            "labels": labels,
            "label": labels[column],
            "scale": scale,
            "scales": SCALES,
            "tables": list(filter(None, [markers.words(column), markers.combinations(column, hidden)])),
            "heatmaps": [markers.by_label()],
            "training": _training_note(result["training"]["units"], result["training"]["model_labelled"]),
            "drafts": _drafts(project, result["drafts"] or [], labels, url),
        }
        if groups := result["groups"]:
            note = _training_note(groups["units"], min(groups["units"], result["training"]["model_labelled"]))
            context["heatmaps"].append(template_groups(groups, labels_by_id(project, groups["label_ids"]), url, note))
    return render(request, "ablation/corpus.html", context)


@project_route(Role.RESEARCHER, "GET", reply=FINDINGS)
def route(request: Request, member: Member, pk: int) -> Response:
    """The words and templates that a version relies on, and the templates drafted from it.

    Columns and numbered labels follow `labels`. To accept a draft, post its `text` to `templates/`.
    """
    project, (version, result) = member.project, result_or_404(member.project, pk, STEP)
    labels, groups = labels_by_id(project, version.label_ids), result["groups"]
    drafts = _drafts(project, result["drafts"] or [], labels, "")
    units = {e["unit"] for name in ("markers", "combinations") for found in result[name] for e in found["examples"]}
    units |= {unit for draft in drafts for unit in draft["right"] + draft["wrong"]}
    units |= {unit for row in (groups["rows"] if groups else []) for column in row["changed"] for unit in column}
    hidden = hidden_from(member, units)

    def visible(units: list[int]) -> list[int]:
        return [unit for unit in units if unit not in hidden]

    for found in result["markers"] + result["combinations"]:
        found["examples"] = [example for example in found["examples"] if example["unit"] not in hidden]
    for draft in drafts:
        draft |= {"label": draft["label"].code, "right": visible(draft["right"]), "wrong": visible(draft["wrong"])}
        del draft["leads"]
    if groups:
        groups["labels"] = [label.code for label in labels_by_id(project, groups.pop("label_ids"))]
        for row in groups["rows"]:
            row["changed"] = list(map(visible, row["changed"]))
    result |= {"labels": [label.code for label in labels], "drafts": drafts, "withheld": len(hidden)}
    return Response({name: result[name] for name in FINDINGS})


def _training_note(units: int, model_labelled: int) -> str:
    note = _("Measured on the training units that were labelled at the time: {n}.").format(n=count(units))
    return f"{note} {_('Their answers include model-labelled ones.')}" if model_labelled else note


def _drafts(project: Project, drafts: list[dict[str, Any]], labels: list[Label], url: str) -> list[dict[str, Any]]:
    """Each as it would be saved now, or with the name under which it is in the set already."""
    found, shown = blocks(project.template_source), []
    saved = {(label_of(block), line.strip()): block.name for block in found for line in block.text.splitlines()}
    for number, draft in enumerate(drafts):
        [block], label = blocks(draft["text"]), labels[draft["label"]]
        if code := project.codes.get(label.pk):
            text = block.text.replace(block.name, free_name(block.name, found), 1)
            text = text.replace(f"label: {label_of(block)}", f"label: {code}", 1)
            titles = {"right": _("Right match"), "wrong": _("Wrong match")}
            leads = {
                side: to_texts(f"{draft['pattern']} · {title}", url, draft=number, side=side)
                for side, title in titles.items()
            }
            about = {"text": text, "label": label, "leads": leads, "misses": draft["matches"] - draft["hits"]}
            shown.append(draft | about | {"saved": saved.get((code, f"match: {draft['pattern']}"))})
    return shown


@project_page(Role.RESEARCHER)
def texts(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """The units that a draft matches, or whose prediction needs a group of templates."""
    result, query = result_or_404(member.project, pk, STEP)[1], request.GET
    try:
        if "draft" in query:
            units = result["drafts"][int(query["draft"])]["wrong" if query["side"] == "wrong" else "right"]
        else:
            units = result["groups"]["rows"][int(query["group"])]["changed"][int(query["column"])]
    except (LookupError, ValueError, TypeError):
        raise Http404 from None
    return listing(request, member, units)


@project_page(Role.RESEARCHER)
def examples(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """Where a lemma or a combination was deleted, the largest fall first."""
    version, result = result_or_404(member.project, pk, STEP)
    query, scale = request.GET, scale_named(request.GET.get("scale"))
    try:
        column = int(query["column"])
        label = labels_by_id(member.project, version.label_ids)[column]
        if "lemma" in query:
            found = {marker["lemma"]: marker for marker in result["markers"]}[query["lemma"]]["examples"]
            found = [example | {"drop": example["drops"][scale.number][column]} for example in found]
        else:
            found = result["combinations"][int(query["combination"])]["examples"]
            found = [example | {"drop": example["drops"][scale.number]} for example in found]
    except (LookupError, ValueError):
        raise Http404 from None
    hidden = hidden_from(member, [example["unit"] for example in found])
    found = sorted((example for example in found if example["unit"] not in hidden), key=lambda e: -e["drop"])
    listed = Paginator(found, PAGE).get_page(query.get("page"))
    lines = [example | _line(member.project, example) for example in listed]
    context = {"lines": lines, "page": listed, "withheld": len(hidden), "version": version}
    return render(request, "ablation/examples.html", context | {"label": label, "scale": scale})


def _line(project: Project, example: dict[str, Any]) -> dict[str, Any]:
    """Parts of text, each with whether it was deleted. The database cuts them out, for a document may be a book."""
    words = example["words"]
    start, end = max(0, words[0][0] - AROUND), words[-1][1] + AROUND
    units = (
        Unit.objects.of(project)
        .filter(pk=example["unit"])
        .annotate(cut=Substr("document__text", start + 1, end - start))
    )
    if not (row := units.values("cut", "labels", "document__length").first()):
        return {"parts": []}
    borders = [0, *(border - start for word in words for border in word), end - start]
    parts: list[list[Any]] = [[row["cut"][borders[n] : borders[n + 1]], n % 2] for n in range(len(borders) - 1)]
    if start:
        parts[0][0] = "… " + parts[0][0].partition(" ")[2]
    if end < row["document__length"]:
        parts[-1][0] = parts[-1][0].rpartition(" ")[0] + " …"
    return {"parts": parts, "given": labels_by_id(project, row["labels"] or [])}
