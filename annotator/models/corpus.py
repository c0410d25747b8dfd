"""Documents and their units. Neither a text nor a unit's extent ever changes."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Greatest
from django.db.models.lookups import LessThan

from annotator.models.projects import Project
from annotator.rows import fetch, id_list
from mlcore import corpus
from mlcore.batching import by_size


class Batch(models.Model):
    """One import. Its rows are invisible until one update publishes it."""

    project = models.ForeignKey(Project, models.CASCADE)
    name = models.CharField(max_length=255)
    published = models.BooleanField(default=False)
    document_count = models.IntegerField(default=0)
    unit_count = models.IntegerField(default=0)  # not retired
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Split(models.TextChoices):
    TRAIN = "train"
    TEST = "test"


BLIND = Q(split=Split.TEST) | Q(wanted__gt=1)  # Unit.blind, as a filter
LOTS = 1000


def unaided(project: Project) -> Q:
    """`Unit.unaided`, as a filter."""
    lot = Greatest("order", -1 - F("order")) % LOTS
    return ~BLIND & Q(LessThan(lot, round(project.hiding * LOTS)))


class Documents(models.QuerySet["Document"]):
    def of(self, project: Project) -> "Documents":
        return self.filter(project=project, batch__published=True)

    def portions(self, characters: int, most: int = 2000) -> Iterator[dict[int, int]]:
        """The documents' lengths by id, in the order of import, about so many characters at a time."""
        last = 0
        while lengths := fetch(self.filter(pk__gt=last).order_by("pk")[:most], "pk", "length"):
            yield from map(dict, by_size(lengths, itemgetter(1), characters))
            last = lengths[-1][0]


class Document(models.Model):
    project = models.ForeignKey(Project, models.CASCADE)
    batch = models.ForeignKey(Batch, models.CASCADE)
    name = models.TextField()  # the `id` of its record
    text = models.TextField()
    length = models.IntegerField()
    meta = models.JSONField(default=dict)
    split = models.CharField(max_length=5, choices=Split)
    fingerprint = models.BigIntegerField()  # equal for duplicates
    revision = models.IntegerField(default=0)  # grows with each split or merge

    objects = Documents.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return str(self.meta.get("title") or self.name)


class Deletion(models.Model):
    """Where a document in the trash came from. See annotator.trash.documents."""

    document = models.OneToOneField(Document, models.CASCADE)
    batch = models.ForeignKey(Batch, models.CASCADE)
    deleter = models.CharField(max_length=150)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.document_id} by {self.deleter}"


class StoredParse(models.Model):
    GIVEN = "given"  # as the analyser: the parse came in a file, and cannot be made again

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True)
    analyser = models.CharField(max_length=100)
    data = models.BinaryField()  # mlcore.language.parse.dump

    def __str__(self) -> str:
        return self.analyser


class Units(models.QuerySet["Unit"]):
    def of(self, project: Project | int) -> "Units":
        """Retired ones too."""
        return self.filter(project=project, batch__published=True)

    def among(self, project: Project, ids: Iterable[int]) -> "Units":
        """`of`, by id. Asked for a project's units with ten ids, SQLite would read through all the project's."""
        return self.filter(pk__in=id_list(ids), batch__project=project, batch__published=True)

    def live(self, project: Project) -> "Units":
        return self.of(project).filter(retired=False)


class Unit(models.Model):
    """What gets labelled: a clause, a sentence or a whole text."""

    class State(models.TextChoices):
        UNSEEN = "unseen"
        SKIPPED = "skipped"
        LABELLED = "labelled"  # with no labels, this says that none applies

    project = models.ForeignKey(Project, models.CASCADE, db_index=False, related_name="units")
    batch = models.ForeignKey(Batch, models.CASCADE, db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, db_index=False)
    start = models.IntegerField()
    end = models.IntegerField()  # of the last piece
    parts = models.JSONField(null=True)  # [[start, end], …] if another clause interrupts this one
    sentence = models.IntegerField(default=0)  # where its sentence starts
    split = models.CharField(max_length=5, choices=Split)
    group = models.BigIntegerField()  # units of a group share a split and a fold
    retired = models.BooleanField(default=False)
    predecessors = models.JSONField(null=True)  # ids of the units that it was cut from
    imported_suggestion = models.JSONField(null=True)  # {"labels": [id], "scores": {id: p}}

    order = models.IntegerField()  # random, fixed at import
    wanted = models.SmallIntegerField(default=1)  # annotators planned; none in a reference list
    free = models.SmallIntegerField(default=1)  # of those, places neither answered nor leased

    # Derived from the answers by annotator.consensus.
    state = models.CharField(max_length=8, choices=State, default=State.UNSEEN)
    labels = models.JSONField(null=True)  # label ids
    unknown = models.JSONField(null=True)  # ids of labels on which the answers tie
    newest_label = models.BigIntegerField(default=0)  # labels with greater ids came after every answer
    spans = models.JSONField(null=True)  # [[start, end, label id], …]
    model_labelled = models.BooleanField(default=False)
    disputed = models.BooleanField(default=False)  # people's answers differ in their labels, and nobody has adjudicated

    objects = Units.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["document", "start"], name="unit_in_document"),
            models.Index(fields=["project", "order"], condition=Q(free__gt=0), name="unit_open"),
            models.Index(fields=["project", "state"], name="unit_state"),
            models.Index(fields=["project", "id"], condition=Q(disputed=True), name="unit_disputed"),
            models.Index(fields=["project", "batch"], condition=Q(wanted=0), name="unit_kept_out"),
            models.Index(
                fields=["project", "state", "split", "batch", "retired"], condition=Q(split="test"), name="unit_tested"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.document_id}:{self.start}-{self.end}"

    @property
    def pieces(self) -> corpus.Unit:
        return pieces_of(self.start, self.end, self.parts)

    @property
    def blind(self) -> bool:
        """Labelled with no sight of suggestions or of other people's answers."""
        return self.split == Split.TEST or self.wanted > 1

    def unaided(self, project: Project) -> bool:
        """Chosen like any ordinary unit, but labelled with no suggestion, to see whether suggestions sway people.

        The lot is cast by `order`, which is random, passes to successors, and is only mirrored when a unit is sent.
        """
        return not self.blind and max(self.order, -1 - self.order) % LOTS < round(project.hiding * LOTS)


def pieces_of(start: int, end: int, parts: list[list[int]] | None) -> corpus.Unit:
    return tuple((s, e) for s, e in parts) if parts else ((start, end),)


def extent(pieces: corpus.Unit) -> dict[str, object]:
    """The fields of a unit with these pieces."""
    return {"start": pieces[0][0], "end": pieces[-1][1], "parts": [list(p) for p in pieces] if pieces[1:] else None}
