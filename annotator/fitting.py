"""Fitting imported records to a project: to its unit, and to its labels."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from django.conf import settings
from django.utils import translation

from annotator.formats.checking import MARKS
from annotator.formats.names import code_of, folded, refuse_date
from annotator.formats.source import Source
from annotator.models import Label, Project
from annotator.schemes import add_labels, forget_labels
from mlcore.problem import Problem
from mlcore.records import Record, entries

LONGEST_LABELLED_ROW = 3000  # characters; a longer text is no clause or sentence
SAYING = {"labels", "answers", "scores"}


def spellings(labels: Iterable[Label]) -> dict[str, str]:
    """The code for each way to write a label: see `names.code_of`. Codes go before names."""
    labels = list(labels)
    spelt: dict[str, str] = {}
    for language, _ in settings.LANGUAGES:
        with translation.override(language):
            for label in labels:
                spelt |= {folded(name): label.code for name in (label.title, f"{label.code} {label.title}")}
    return spelt | {folded(label.code): label.code for label in labels} | {label.code: label.code for label in labels}


def fitted(record: Record, unit: str) -> Record:
    """The record with its labels where a project of this unit keeps them."""
    whole = not SAYING.isdisjoint(record)
    if "clauses" not in record and (unit == "text" or not whole):
        return record
    marked = [entry for entry in entries(record) if not SAYING.isdisjoint(entry)] if "clauses" in record else []
    if whole and marked:
        raise Problem("Both the whole text and its clauses have labels. Keep one or the other.")
    bare = {key: value for key, value in record.items() if key not in MARKS and key != "clauses"}
    marks = {key: value for key, value in (marked[0] if marked else record).items() if key in MARKS}
    if unit == "text":
        if marked and len(entries(record)) > 1:
            raise Problem("The labels are on clauses, but this project labels whole texts. Import into a new project.")
        return bare | marks
    if not whole:
        return record
    if len(record["text"]) > LONGEST_LABELLED_ROW or len(record.get("clauses", ())) > 1:
        raise Problem(
            "The labels are on a whole text of {length} characters, but this project labels its parts. "
            "Remove the labels, or import into a new project.",
            length=len(record["text"]),
        )
    return bare | {"clauses": [{"start": 0, "end": len(record["text"]), **marks}]}


def answers_in(entry: Record) -> Sequence[Record]:
    """Bare labels are one answer, unless scores show them to be a prediction."""
    return entry.get("answers") or ([entry] if "labels" in entry and "scores" not in entry else ())


def marks_in(record: Record) -> Iterator[Record]:
    """The record's answers and predictions."""
    for entry in entries(record) + record.get("retired", []):
        yield from answers_in(entry)
        if "scores" in entry:
            yield {"scores": entry["scores"], "suggested": entry.get("labels", ())}


class Labels:
    """The labels that a file names. A project with none takes them, hidden until the import is published."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.spelt = spellings(project.labels)
        self.either = () if project.multi else project.scheme.labels  # of two, a 0 for one says the other
        self.codes: dict[str, str] = {}  # by name in the file
        self.unknown: Counter[str] = Counter()
        self.checked: set[tuple[str, ...]] = set()
        self.ids: dict[str, int] = {}  # by name in the file
        self.created: list[Label] = []

    def fit(self, record: Record, at: Callable[[int, Problem], Problem], line: int, columns: Sequence[str]) -> Record:
        """The record as the project can take it. `at` puts a problem in its place; `columns` are a table's labels."""
        try:
            if len(columns) == 1 and record.get("labels") == [] and len(self.either) == 2:
                record["labels"] = [code for code in self.either if code != columns[0]]
            record = fitted(record, self.project.unit)
            self._check(record)
        except Problem as problem:
            raise at(line, problem) from None
        return record

    def declare(self, source: Source) -> None:
        try:
            self._note(source.declared)
        except Problem as problem:
            raise source.at(source.header_line, problem) from None

    def _note(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.codes:
                self.codes[name] = self._code(name)

    def _check(self, record: Record) -> None:
        for marks in marks_in(record):
            if (names := tuple(marks.get("labels", ()))) not in self.checked:
                self._note(names)
                if not self.project.multi and len({self.codes[name] for name in names}) > 1:
                    raise Problem(
                        "This project takes one label a unit, and here are several: {labels}. Keep one of them.",
                        labels=", ".join(names),
                    )
                self.checked.add(names)
            for key in ("scores", "suggested", "unknown"):
                if key in marks:
                    self._note(marks[key])
            if "unknown" in marks:
                self.unknown.update(marks["unknown"])

    def store(self) -> None:
        """Labels that came later, and so are unknown in more answers, get the greater ids."""
        project = self.project
        if not project.labels:
            fresh = set(self.codes) - {label.code for label in project.all_labels}
            codes = sorted(fresh, key=lambda code: (self.unknown[code], code))
            self.created = [Label(code=code, retired=True) for code in codes]
            add_labels(project, self.created)
        ids = {label.code: label.pk for label in project.all_labels}
        self.ids = {name: ids[code] for name, code in self.codes.items()}

    def publish(self) -> None:
        if not self.project.labels:
            Label.objects.filter(pk__in=self.ids.values()).update(retired=False, merged_into=None)
            forget_labels(self.project)

    def discard(self) -> None:
        Label.objects.filter(pk__in=[label.pk for label in self.created if label.pk], retired=True).delete()
        forget_labels(self.project)

    def _code(self, name: str) -> str:
        if not self.spelt:
            return name
        if code := code_of(name, self.spelt):
            return code
        refuse_date(name)
        raise Problem(
            "The project has no label “{value}”. Correct it, or add it in the settings. The labels are: {known}.",
            value=name,
            known=", ".join(label.code for label in self.project.labels[:40]),
        )
