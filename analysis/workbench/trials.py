"""Templates tried against a project's training units, in the interactive worker."""

import time
from functools import lru_cache
from typing import Any

import numpy as np

from analysis.articles.prose import stretches
from analysis.workbench.index import Index, KeptPassage, Search, index_of
from analysis.workbench.sets import free_name, label_of, lists_of, with_its_lists
from annotator.blindness import hidden_units
from annotator.jobs.running import Run
from annotator.models import Member, Project
from annotator.snapshots import corpus_of
from mlcore.actions.matching import draft
from mlcore.actions.notation import Template, blocks, read_templates
from mlcore.corpus import Document
from mlcore.problem import Problem

PAGE = 30
CONTEXT = 30  # tokens before a line's first marked word, and twice as many after it
TURN_SECONDS = 0.5  # of measuring a set; then others get the worker, and the caller asks again


class Bench:
    """The index as one person may see it: without the units that they may still have to label blind."""

    def __init__(self, project: Project, user: int) -> None:
        self.codes = project.scheme.labels
        self.index: Index = index_of(project)
        hidden = hidden_units(Member(project=project, user_id=user)).filter(project=project, split="train")
        self.withheld = np.isin(self.index.unit_ids, list(hidden.values_list("pk", flat=True)))
        self.visible = (self.index.unit_ids >= 0) & ~self.withheld

    def kinds(self, search: Search, label: str | None) -> dict[str, np.ndarray]:
        """Masks over the index's rows."""
        index = self.index
        searched = self.visible & (index.first_place < search.reached)
        matched = np.zeros_like(searched)
        matched[index.row_at[search.places]] = True
        matched &= searched
        truth = index.targets[:, self.codes.index(label)] if label in self.codes else np.full(len(searched), np.nan)
        return {
            "searched": searched,
            "labelled": searched & ~np.isnan(truth),
            "matches": matched,
            "right": matched & (truth == 1),
            "wrong": matched & (truth == 0),
            "unlabelled": matched & np.isnan(truth),
            "missed": searched & ~matched & (truth == 1),
        }

    def ordered(self, rows: np.ndarray, search: Search, missed: bool) -> np.ndarray:
        """As in the texts, but a missed unit whose sentence has a match teaches little, and goes to the end."""
        places = self.index.first_place[rows]
        last = missed & np.isin(self.index.sentences_at(places), self.index.sentences_at(search.places))
        return rows[np.lexsort((places, last))]

    def line(self, row: int, search: Search, kinds: dict[str, np.ndarray]) -> dict[str, Any]:
        """The unit in its sentence: parts of text, each with whether it is in the unit and whether it is matched."""
        index = self.index
        own = search.places[index.row_at[search.places] == row]
        centre = int(own[0] if len(own) else index.first_place[row])
        first, sentence, text, document = index.sentences[index.sentences_at(centre)]
        low, high = max(first, centre - CONTEXT), min(first + len(sentence.tokens), centre + 2 * CONTEXT)
        rows = index.row_at[low:high]
        marked = np.isin(np.arange(low, high), search.places[slice(*search.places.searchsorted([low, high]))])
        keys = zip((rows == row).tolist(), (marked & self.visible[rows]).tolist(), strict=True)
        parts = [[part, *key] for part, key in stretches(text, sentence.tokens[low - first : high - first], keys)]
        if low > first:
            parts.insert(0, ["… ", False, False])
        if high < first + len(sentence.tokens):
            parts.append([" …", False, False])
        truth = index.targets[row]
        return {
            "unit": int(index.unit_ids[row]),
            "document": document,
            "at": sentence.start,
            "parts": parts,
            "kind": next(kind for kind in ("right", "wrong", "unlabelled", "missed") if kinds[kind][row]),
            "labels": None if np.isnan(truth).all() else [self.codes[n] for n in np.flatnonzero(truth == 1)],
        }


def measures(kinds: dict[str, np.ndarray]) -> dict[str, Any]:
    counts = {kind: int(mask.sum()) for kind, mask in kinds.items()}
    positive = counts["right"] + counts["missed"]
    shares = {
        "precision": (counts["right"], counts["right"] + counts["wrong"]),
        "recall": (counts["right"], positive),
        "base_rate": (positive, counts["labelled"]),
    }
    return counts | {name: part / whole if whole else None for name, (part, whole) in shares.items()}


def try_template(
    run: Run, reader: int, source: str, label: str | None, is_list: bool, show: str, page: int
) -> dict[str, Any]:
    """See `sets.trial`. The set's last template is the one to search for."""
    templates, bench = read_templates(source), Bench(run.project, reader)
    search = bench.index.search(templates[-1])
    kinds = bench.kinds(search, label)
    rows = bench.ordered(np.flatnonzero(kinds[show]), search, missed=show == "missed")
    pages = max(1, -(-len(rows) // PAGE))
    page = min(page, pages)
    return measures(kinds) | {
        "label": label,
        "units": bench.index.total,
        "partial": not bench.index.whole or search.reached < len(bench.index.row_at),
        "withheld": int(bench.withheld.sum()),
        "model_labelled": int((kinds["labelled"] & bench.index.model_labelled).sum()),
        "used_by": [template.name for template in templates[:-1]] if is_list else None,
        "checks": [check for template in templates for check in checks(template)],
        "lines": [bench.line(row, search, kinds) for row in rows[(page - 1) * PAGE : page * PAGE]],
        "page": page,
        "pages": pages,
    }


@lru_cache(maxsize=1000)
def _passage(text: str) -> KeptPassage:
    return KeptPassage(Document(text, []).parse)


def checks(template: Template) -> list[dict[str, Any]]:
    """An example must match, and a near miss must not."""
    return [
        {
            "template": template.name,
            "kind": kind,
            "text": text,
            "passes": bool(len(_passage(text).matched(template))) == wanted,
        }
        for kind, wanted, texts in (("example", True, template.examples), ("miss", False, template.near_misses))
        for text in texts
    ]


def measure_set(run: Run, reader: int) -> dict[str, Any]:
    """Each saved template's measures by its name. While `pending`, some are still to come."""
    bench, found = Bench(run.project, reader), blocks(run.project.template_source)
    lists, index = lists_of(found), bench.index
    sources = {block: with_its_lists(block.text, lists) for block in found if block.kind == "template"}
    index.searches = {source: index.searches[source] for source in sources.values() if source in index.searches}
    deadline = time.monotonic() + TURN_SECONDS
    for source in sources.values():
        if source not in index.searches and time.monotonic() < deadline:
            index.searches[source] = index.search(read_templates(source)[0])
    measured = {
        block.name: measures(bench.kinds(index.searches[source], label_of(block)))
        for block, source in sources.items()
        if source in index.searches
    }
    return {"templates": measured, "pending": len(measured) < len(sources)}


def draft_from(run: Run, unit: int, label: str) -> str:
    with corpus_of(run.project) as corpus:
        if not (example := corpus.examples([unit]).get(unit)):
            raise Problem("This unit has been split or merged. Reload the page.")
        text = draft(example, label)
    name = blocks(text)[0].name
    return text.replace(name, free_name(name, blocks(run.project.template_source)), 1).strip()
