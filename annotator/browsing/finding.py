"""A search: its query, its filters and its order."""

from typing import Any

import numpy as np
from django.core.exceptions import PermissionDenied
from rest_framework import serializers as fields

from annotator.answering import label_ids
from annotator.api.base import id_field, page_field
from annotator.browsing.answered import STATES, Answered
from annotator.browsing.columns import column
from annotator.browsing.index import index_of
from annotator.browsing.predicted import predictions
from annotator.browsing.query import NO_WORD, Hits, all_units, occurrences, terms_of
from annotator.browsing.segments import OFFSET_BITS, TEST, UNIT
from annotator.models import Document, Member
from annotator.models.corpus import Split
from mlcore.problem import Problem

BY_WORD = ["left", "hit", "right"]  # as the rows of `Hits.words`
BY_CONFIDENCE = {"unsure": 1, "sure": -1}
COMMONEST_FORMS = 12


class Filters(fields.Serializer):
    q = fields.CharField(max_length=500, default="", help_text="Words to find. Without them, units are listed.")
    by = fields.ChoiceField(["form", "lemma"], default="form")
    label = fields.CharField(trim_whitespace=False, default="", help_text="A label's code.")  # type: ignore[assignment]
    state = fields.ChoiceField(list(STATES), required=False)
    annotator = fields.CharField(default="", help_text="Whose answers `label` and `state` refer to.")
    disputed = fields.BooleanField(default=False)
    document = id_field(required=False)
    name = fields.CharField(default="", help_text="A document's identifier in its file.")
    unit = id_field(required=False)
    split = fields.ChoiceField(Split.values, required=False)
    predicted = fields.CharField(trim_whitespace=False, default="", help_text="The code of a predicted label.")
    predicted_none = fields.BooleanField(default=False)
    least = fields.IntegerField(min_value=0, max_value=100, required=False, help_text="Confidence, per cent.")
    most = fields.IntegerField(min_value=0, max_value=100, required=False, help_text="Confidence, per cent.")
    order = fields.ChoiceField(["corpus", *BY_WORD, *BY_CONFIDENCE, "random"], default="corpus")
    seed = id_field(default=0, help_text="Of the random order.")
    page = page_field()
    size = fields.IntegerField(min_value=1, max_value=500, default=50)


class Search:
    """`hits` are occurrences of the query, or whole units if there is none."""

    def __init__(self, member: Member, asked: dict[str, Any]) -> None:
        self.member, self.project, self.asked = member, member.project, asked
        if not member.researches and (asked["disputed"] or asked["annotator"] not in ("", member.user.username)):
            raise PermissionDenied
        if asked["predicted"] and asked["predicted_none"]:
            raise Problem("A label cannot be predicted where none is. Drop one of the two filters.")
        self.label, self.predicted = self.code(asked["label"]), self.code(asked["predicted"])
        self.terms = terms_of(asked["q"]) if asked["q"] else []
        self.index = index_of(self.project)
        self.hits = occurrences(self.index, self.terms, asked["by"] == "lemma") if self.terms else all_units(self.index)
        self.filter_by_place()
        self.filter_by_model()
        self.filter_by_answers()

    def code(self, given: str) -> str:
        """A merged label's code stands for its heir's."""
        return self.project.codes.get(label_ids(self.project, [given])[0], given) if given else ""

    def units(self, hits: Hits) -> np.ndarray:
        return self.index.pieces[UNIT][hits.pieces]

    def predictions(self, hits: Hits) -> tuple[np.ndarray, np.ndarray]:
        return predictions(self.member, self.units(hits), hits.starts >> OFFSET_BITS, self.predicted)

    def keep(self, wanted: np.ndarray) -> None:
        self.hits = self.hits[np.flatnonzero(wanted)]

    def filter_by_place(self) -> None:
        asked = self.asked
        if "unit" in asked:
            self.keep(self.units(self.hits) == asked["unit"])
        if "document" in asked:
            self.keep(self.hits.starts >> OFFSET_BITS == asked["document"])
        if asked["name"]:
            named = column(Document.objects.filter(project=self.project, name=asked["name"]))
            self.keep(np.isin(self.hits.starts >> OFFSET_BITS, named))
        if "split" in asked:
            self.keep(self.index.pieces[TEST][self.hits.pieces] == (asked["split"] == Split.TEST))

    def filter_by_model(self) -> None:
        asked = self.asked
        by_label = self.predicted or asked["predicted_none"]
        if by_label or "least" in asked or "most" in asked or asked["order"] in BY_CONFIDENCE:
            chosen, confidence = self.predictions(self.hits)
            within = (confidence >= asked.get("least", 0) / 100) & (confidence <= asked.get("most", 100) / 100)
            kept = np.flatnonzero(within & chosen if by_label else within)
            if sign := BY_CONFIDENCE.get(asked["order"]):
                kept = kept[np.argsort(sign * confidence[kept], kind="stable")]
            self.hits = self.hits[kept]

    def filter_by_answers(self) -> None:
        def answered() -> Answered:
            return Answered(self.member, asked["annotator"], self.units(self.hits))

        asked = self.asked
        if asked["disputed"]:
            self.keep(answered().disputed())
        if self.label:
            self.keep(answered().with_label(self.label))
        if "state" in asked:
            self.keep(answered().in_state(asked["state"]))
        elif asked["annotator"] and not self.label:
            self.keep(answered().by_person())

    def ordered(self, part: slice = slice(None)) -> Hits:
        order = self.asked["order"]
        if order == "random":
            return self.hits[np.random.default_rng(self.asked["seed"]).permutation(len(self.hits))[part]]
        if order in BY_WORD and self.terms:
            words, forms = self.hits.words[BY_WORD.index(order)], self.index.vocabulary.forms
            alphabet = sorted(np.unique(words[words != NO_WORD]).tolist(), key=forms.__getitem__)
            ranks = np.full(len(forms) + 1, len(forms))  # a sentence's edge comes last
            ranks[alphabet] = np.arange(len(alphabet))
            return self.hits[np.argsort(ranks[words], kind="stable")[part]]
        return self.hits[part]

    def counts(self) -> dict[str, Any]:
        return {
            "count": len(self.hits),
            "units": distinct(self.units(self.hits)) if self.terms else len(self.hits),
            "documents": distinct(self.hits.starts >> OFFSET_BITS),
            "forms": self.commonest_forms(),
            "corpus": {
                "documents": len(self.index.documents),
                "indexed": self.index.indexed,
                "words": self.index.words,
            },
        }

    def commonest_forms(self) -> list[dict[str, Any]]:
        if len(self.terms) != 1:
            return []
        counts = np.bincount(self.hits.words[BY_WORD.index("hit")])
        found = np.flatnonzero(counts)
        commonest = found[np.argsort(-counts[found], kind="stable")[:COMMONEST_FORMS]]
        return [{"form": self.index.vocabulary.forms[n], "count": int(counts[n])} for n in commonest]


def distinct(numbers: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(numbers, kind="stable"), prepend=-1)))
