"""A project's table of parameters, as its latest measurement left it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from analysis.learning.stored import finished
from analysis.tasks import MEASURE_STYLE
from annotator.batches import batches
from annotator.blindness import hidden_from
from annotator.models import Document, Job, Label, Member, Unit
from annotator.progress import document_total
from mlcore.style.factors import Factors, factorise
from mlcore.style.vowels import VOWELS

COLUMNS = ["vowels", "year", "chi2", "chi2_corrected", "c", "D", "RC", *VOWELS]
LOGARITHMS = ["c", "D"]  # one drawn-out «э-э-э» can raise c a hundredfold, and so make a factor of its own
FEWEST_TEXTS = 10  # for factors
MOST_ANALYSED = 50_000  # texts; factors of a larger corpus come from an even sample
NEAREST = 10


class Text(NamedTuple):
    row: int
    pk: int
    name: str
    title: str
    labels: list[Label]  # of a whole text, unless the reader may still label it blind


def table_file(job: Job) -> Path:
    return settings.MODELS_FOLDER / "styles" / f"{job.project_id}-{job.pk}.npz"


def column_title(name: str) -> str:
    return {"vowels": "N", "year": _("Year"), "chi2": "χ²", "chi2_corrected": _("χ² corr.")}.get(name, name)


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


@dataclass
class Corpus:
    member: Member
    ids: np.ndarray  # of the documents, ascending
    table: np.ndarray  # documents × COLUMNS, NaN where unknown

    @classmethod
    def measured(cls, member: Member) -> "Corpus | None":
        job = finished(member.project, MEASURE_STYLE).first()
        if job is None:
            return None
        try:
            with np.load(table_file(job)) as file:
                return cls(member, file["ids"], file["table"])
        except FileNotFoundError:
            return None

    @property
    def stale(self) -> bool:
        project = self.member.project
        newer = Document.objects.of(project).filter(pk__gt=self.ids.max(initial=0))
        return document_total(project) != len(self.ids) or newer.exists()

    @property
    def long_enough(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.table[:, COLUMNS.index("D")]))

    @property
    def names(self) -> list[str]:
        """The parameters of the factor analysis. The year is one if at least half the texts have it."""
        dated = ~np.isnan(self.table[self.long_enough, COLUMNS.index("year")])
        return [name for name in COLUMNS if name != "chi2" and (name != "year" or 2 * dated.sum() >= len(dated))]

    def values(self, rows: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """As they are analysed."""
        values = self.table[np.ix_(rows, np.array([COLUMNS.index(name) for name in names]))]
        tailed = np.isin(names, LOGARITHMS)
        values[:, tailed] = np.log1p(values[:, tailed])
        return values

    def factors(self, count: int) -> Factors | None:
        """None while the texts are too few, or all alike."""
        if len(rows := self.long_enough) < FEWEST_TEXTS:
            return None
        factors = factorise(self.values(evenly(rows, MOST_ANALYSED), self.names), count)
        return factors if factors.loadings.shape[1] > 1 else None

    def nearest(self, pk: int) -> list[tuple[Text, float]]:
        """By the root mean square difference of standardised parameters, N and the year aside."""
        rows = self.long_enough
        own = np.flatnonzero(self.ids[rows] == pk)
        if not own.size:
            return []
        values = self.values(rows, COLUMNS[COLUMNS.index("chi2_corrected") :])
        distances = np.sqrt((((values - values[own]) / (values.std(axis=0) + 1e-12)) ** 2).mean(axis=1))
        closest = [place for place in np.argsort(distances, kind="stable")[: NEAREST + 1] if place != own[0]][:NEAREST]
        distance_of = dict(zip(rows[closest].tolist(), distances[closest].tolist(), strict=True))
        return [(text, distance_of[text.row]) for text in self.texts(rows[closest])]

    def texts(self, rows: np.ndarray) -> Iterator[Text]:
        """Documents that have been deleted since are left out."""
        project = self.member.project
        by_code = {label.code: label for label in project.labels}
        for batch in batches(rows.tolist()):
            ids = self.ids[batch].tolist()
            documents = Document.objects.of(project).only("name", "meta").in_bulk(ids)
            units = Unit.objects.filter(document__in=ids if project.unit == "text" else [], retired=False)
            answers = list(units.filter(state=Unit.State.LABELLED).values_list("pk", "document", "labels"))
            hidden = hidden_from(self.member, [unit for unit, _document, _labels in answers])
            codes = {document: project.coded(labels or []) for unit, document, labels in answers if unit not in hidden}
            for row, pk in zip(batch, ids, strict=True):
                if document := documents.get(pk):
                    yield Text(row, pk, document.name, document.title, [by_code[code] for code in codes.get(pk, ())])

    def cells(self, row: int) -> dict[str, Any]:
        return {
            name: None if np.isnan(value) else int(value) if name in ("vowels", "year") else value
            for name, value in zip(COLUMNS, self.table[row].tolist(), strict=True)
        }

    def records(self, rows: np.ndarray, factors: Factors | None) -> Iterator[dict[str, Any]]:
        """Flat rows for export."""
        scores = factors.scores(self.values(np.arange(len(self.ids)), self.names)) if factors else None
        for text in self.texts(rows):
            cells = self.cells(text.row)
            placed = enumerate(scores[text.row].tolist() if scores is not None else [], 1)
            yield (
                {"id": text.name, "document": text.pk, "title": text.title}
                | {"labels": " ".join(label.code for label in text.labels)}
                | cells
                | {f"F{n}": None if cells["D"] is None else score for n, score in placed}
            )
