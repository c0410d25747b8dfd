"""A project's training texts, kept indexed in the interactive worker so that a draft is matched as it is typed."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, Max, OuterRef

from analysis.articles.prose import owners
from annotator.models import Answer, Document, Project, StoredParse, Unit
from annotator.snapshots import POOL_SECONDS, UNANALYSED_CHARACTERS, Corpus, corpus_of
from mlcore.actions.matching import PASSAGE_TOKENS, matched_words
from mlcore.actions.notation import Template
from mlcore.actions.passage import Passage
from mlcore.corpus import parse_all
from mlcore.language.parse import Sentence, collector_paused

INDEXED_CHARACTERS = 3_000_000  # of all projects together
SEARCH_SECONDS = 3.0


class KeptPassage(Passage):
    def matched(self, template: Template) -> np.ndarray:
        """The places of the template's words. Nothing is kept about it, for drafts never stop coming."""
        bits = matched_words(template, self)
        self.barred.clear()
        self._known.clear()
        packed = np.frombuffer(bits.to_bytes((bits.bit_length() + 7) // 8, "little"), dtype=np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little"))

    def similar(self, candidates: int, word: str, threshold: float) -> int:
        """Asks about each lemma once, at its first place: a draft often has the whole corpus for candidates."""
        lemmas = [held for bits in self.lemmas.values() if (held := bits & candidates)]
        near = super().similar(sum(bits & -bits for bits in lemmas), word, threshold)
        return sum(bits for bits in lemmas if bits & near)


class Search(NamedTuple):
    places: np.ndarray  # of the matched words, ascending
    reached: int  # the place at which it ended


class Placed(NamedTuple):
    """An indexed sentence."""

    first: int  # its first place
    sentence: Sentence
    text: str  # of its document
    document: int


class Index:
    """Places run through all passages. Each unit has a row, and a sentence that holds a test word has no place."""

    @collector_paused()
    def __init__(self, project: Project) -> None:
        self.made, self.revision = time.monotonic(), project.revision
        self.sentences: list[Placed] = []
        self.characters = 0
        self.searches: dict[str, Search] = {}  # of the saved templates, by their text and their lists'
        self.answers: object = None  # the state of the answers that `targets` reflects
        training = Unit.objects.live(project).filter(split="train")
        self.total = training.count()
        unit_at: list[int] = []
        with corpus_of(project) as corpus:
            for document, text, sentence, units in self._read(corpus, set(training.values_list("pk", flat=True))):
                self.sentences.append(Placed(len(unit_at), sentence, text, document))
                unit_at += [*units, -1]
        # Row 0 stands for the places that no unit holds.
        self.unit_ids, self.first_place, rows = np.unique([-1, *unit_at], return_index=True, return_inverse=True)
        self.first_place -= 1
        self.row_at = rows[1:].astype(np.int32)
        self.firsts = np.array([placed.first for placed in self.sentences], dtype=np.intp)
        self.passages = list(self._passages())

    def _read(self, corpus: Corpus, training: set[int]) -> Iterator[tuple[int, str, Sentence, list[int]]]:
        chosen, self.whole = _documents(corpus.project)
        corpus.load(chosen)
        parse_all([corpus.documents[pk].document for pk in chosen])
        for pk in chosen:
            document, ids = corpus.documents[pk].document, corpus.documents[pk].unit_ids
            owner = owners(document.units)
            for sentence in document.parse:
                units = [-1 if (n := owner(token.start)) is None else ids[n] for token in sentence.tokens]
                if training.issuperset(set(units) - {-1}):
                    if self.characters + sentence.end - sentence.start > INDEXED_CHARACTERS:
                        self.whole = False
                        return
                    self.characters += sentence.end - sentence.start
                    yield pk, document.text, sentence, units

    def _passages(self) -> Iterator[tuple[int, KeptPassage]]:
        run: list[Placed] = []
        for placed in self.sentences:
            run.append(placed)
            if placed.first - run[0].first >= PASSAGE_TOKENS or placed is self.sentences[-1]:
                yield run[0].first, KeptPassage([each.sentence for each in run])
                run = []

    def sentences_at(self, places: Any) -> Any:
        """The number of the sentence for a place, or for each of an array."""
        return self.firsts.searchsorted(places, side="right") - 1

    def search(self, template: Template) -> Search:
        found, anchors = [np.zeros(0, dtype=np.intp)], template.pattern.anchors()
        deadline = None
        for first, passage in self.passages:
            if deadline and time.monotonic() > deadline:
                return Search(np.concatenate(found), first)
            if not (anchors and passage.lemmas.keys().isdisjoint(anchors) and passage.forms.keys().isdisjoint(anchors)):
                found.append(first + passage.matched(template))
                deadline = deadline or time.monotonic() + SEARCH_SECONDS  # the first may have loaded the word vectors
        return Search(np.concatenate(found), len(self.row_at))

    def read_answers(self, project: Project) -> None:
        """Bring `targets`, rows × labels with NaN where there is no answer, up to date."""
        state = (Answer.objects.filter(project=project).aggregate(last=Max("pk")), project.codes, project.scheme)
        if state == self.answers:
            return
        with corpus_of(project) as corpus:
            snapshot = corpus.labelled("train")
        _, rows, taken = np.intersect1d(self.unit_ids, snapshot.unit_ids, return_indices=True)
        self.targets = np.full((len(self.unit_ids), len(project.labels)), np.nan)
        self.targets[rows] = snapshot.data.targets[taken]
        self.model_labelled = np.isin(self.unit_ids, snapshot.unit_ids[snapshot.model_labelled])
        self.answers = state


def _documents(project: Project) -> tuple[list[int], bool]:
    """As many as the index takes, those with answers first, and whether that is all of them."""
    training = Unit.objects.filter(document=OuterRef("pk"), retired=False, split="train")
    documents = Document.objects.of(project).filter(Exists(training))
    documents = documents.annotate(
        answered=Exists(training.filter(state=Unit.State.LABELLED)),
        parsed=Exists(StoredParse.objects.filter(document=OuterRef("pk"))),
    )
    chosen: list[int] = []
    size, unanalysed, whole = 0, 0, True
    for pk, length, parsed in documents.order_by("-answered", "pk").values_list("pk", "length", "parsed").iterator():
        if size >= INDEXED_CHARACTERS:
            return chosen, False
        if parsed or unanalysed + length <= UNANALYSED_CHARACTERS:
            chosen.append(pk)
            size, unanalysed = size + length, unanalysed + (0 if parsed else length)
        else:
            whole = False
    return chosen, whole


_resident: dict[tuple[int, datetime], Index] = {}  # the last used comes last


def index_of(project: Project) -> Index:
    """An index of a part of the corpus is made again now and then, to take in newly labelled documents."""
    key = (project.pk, project.created)
    index = _resident.pop(key, None)
    if index and (
        index.revision != project.revision or (not index.whole and time.monotonic() - index.made > POOL_SECONDS)
    ):
        index = None
    index = _resident[key] = index or Index(project)
    while sum(kept.characters for kept in _resident.values()) > INDEXED_CHARACTERS:
        del _resident[next(iter(_resident))]
    index.read_answers(project)
    return index
