"""The shapes of replies, for the schema.

A shape is a type, a dict of shapes by key, a list of one shape, a media type for a file, or None for no content.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
Codes = Annotated[list[str], "Labels' codes."]
Ranges = Annotated[list[list[int]], "Each is [start, end] in the document."]
Scores = Annotated[dict[str, float], "A probability by label code."]
RoleName = Literal["annotator", "researcher", "manager"]
Split = Literal["train", "test"]
JobState = Literal["queued", "running", "done", "failed", "cancelled"]


class Refusal(TypedDict):
    """`detail` says what is wrong, or else each bad field has its messages."""

    detail: NotRequired[str]


class Label(TypedDict):
    code: str
    name: str
    key: Annotated[str, "Its key on the labelling screen."]
    colour: str
    criteria: str


class SchemeLabel(Label):
    id: int
    retired: bool
    merged_into: int | None


class Scheme(TypedDict):
    labels: list[SchemeLabel]


class Progress(TypedDict):
    units: int
    labelled: int
    skipped: int
    mine: int


class Project(TypedDict):
    slug: str
    name: str
    unit: Literal["clause", "sentence", "text"]
    multi: Annotated[bool, "Whether a unit may have several labels."]
    labels: list[Label]
    newest_label: Annotated[int | None, "For an answer that is given from this list of labels."]
    role: RoleName
    model: Annotated[int | None, "The version that makes suggestions."]
    progress: Progress


class Span(TypedDict):
    start: int
    end: int
    label: str


class Suggestion(TypedDict):
    labels: Codes
    model: Annotated[int | None, "The version; null for an imported suggestion."]
    scores: Scores
    words: Ranges
    spans: list[Span]


class OwnAnswer(TypedDict):
    key: str
    state: Literal["labelled", "skipped", "withdrawn"]
    labels: Codes
    spans: list[Span]
    note: str


class Title(TypedDict):
    id: int
    title: str


class Neighbour(TypedDict):
    unit: int
    pieces: Ranges
    sentence: Annotated[int, "Where its sentence starts."]
    labels: Annotated[Codes | None, "Null if it has none that you may see."]
    key: Annotated[str | None, "Of your answer."]


class Passage(TypedDict):
    start: int
    text: str


class Context(Passage):
    units: list[Neighbour]


class Item(Neighbour):
    """A unit as you may see it."""

    text: str
    words: Ranges
    document: Title
    blind: Annotated[bool, "It is labelled with no suggestion."]
    why: Annotated[str, "Why it is offered, in your language."]
    held: Annotated[bool, "It is leased to you."]
    recheck: bool
    suggestion: Suggestion | None
    answer: OwnAnswer | None
    previous: Annotated[Codes | None, "The labels before a split or merge."]
    context: NotRequired[Context]


class Items(TypedDict):
    items: list[Item]


class Window(Passage):
    document: Title
    items: list[Item]
    previous: Annotated[int | None, "`at` for the stretch before."]
    next: Annotated[int | None, "`at` for the stretch after."]
    next_document: int | None


class Stored(TypedDict):
    id: int
    key: str
    unit: int


class Recut(Items):
    retired: list[int]


class Work(TypedDict):
    id: int
    state: JobState
    progress: Annotated[float, "From 0 to 1."]
    result: Annotated[Json | None, "What it made, once it is done."]
    error: str | None
    finished: bool
    worker: Annotated[bool, "Whether a worker for it is alive."]
    url: Annotated[str, "Ask here until it is finished."]


class Job(Work):
    task: str
    title: str
    details: Json
    failed_encoder: str | None


class ArchiveJob(Job):
    file: str


class Restoration(Work):
    remarks: list[str]


class Member(TypedDict):
    id: int
    username: str
    role: RoleName


class Invitation(TypedDict):
    id: int
    role: RoleName
    people: int
    joined: int
    expires: datetime
    author: str
    link: NotRequired[Annotated[str, "Only when it is made."]]


class Joining(TypedDict):
    project: str
    name: str
    role: RoleName
    token: NotRequired[Annotated[str, "For a newcomer."]]


class Token(TypedDict):
    id: int
    prefix: str
    created: datetime
    token: NotRequired[Annotated[str, "Only when it is made."]]


class Workload(TypedDict):
    username: str
    role: RoleName | None
    labelled: int
    skipped: int
    last_answer: datetime | None
    held: int
    documents: int
    assigned: int
    done: int


class Plan(TypedDict):
    overlap: float
    overlap_test: bool
    overlap_size: int
    applying: bool
    complete: int
    waiting: int
    people: list[Workload]


class Counted(Title):
    units: int
    labelled: int


class AssignedDocument(Counted):
    assignees: list[str]


class ListedDocument(Counted):
    name: Annotated[str, "Its identifier in its file."]
    opening: str
    kept_out: Annotated[int, "Units of reference lists that are not in the queue."]


class NamedDocument(Title):
    name: str


class Guess(TypedDict):
    labels: Codes
    model: int | None
    confidence: float


class Line(TypedDict):
    """An occurrence in its context, or a whole unit."""

    unit: int
    document: NamedDocument
    start: int
    end: int
    left: str
    hit: str
    right: str
    text: str
    pieces: Ranges
    split: Split
    state: Literal["unseen", "skipped", "labelled"]
    labels: Codes | None
    tied: Codes
    disputed: bool
    model_labelled: bool
    blind: bool
    hidden: Annotated[bool, "Others' answers are withheld, for you may still label it blind."]
    complete: Annotated[bool, "It has all its answers."]
    shared: Annotated[bool, "Someone else has answered it."]
    answer: Json | None
    suggestion: Guess | None


class FormCount(TypedDict):
    form: str
    count: int


class Concordance(TypedDict):
    count: int
    units: int
    documents: int
    forms: list[FormCount]
    corpus: Annotated[dict[str, int], "`documents`, of which `indexed`, and `words`."]
    page: int
    pages: int
    results: list[Line]


class Labelled(TypedDict):
    labels: NotRequired[Codes]
    scores: NotRequired[Scores]
    spans: NotRequired[list[Span]]


class Clause(Labelled):
    start: int
    end: int
    continues: NotRequired[Annotated[Any, "Marks a later piece of an interrupted clause."]]


class Record(Labelled):
    """A document, as in JSON Lines. The labels are on its `clauses`, or on itself if it is one unit."""

    id: NotRequired[str]
    text: str
    meta: NotRequired[Json]
    clauses: NotRequired[list[Clause]]


class Preview(TypedDict):
    """How a file would be read. A table also has `columns`, their `roles` and `rows`; an archive has `members`."""

    name: str
    size: int
    error: Annotated[str | None, "The first problem."]
    format: NotRequired[str]
    encoding: NotRequired[str]
    texts: NotRequired[Annotated[list[str], "The first few."]]
    opening: NotRequired[str | None]
    labels: NotRequired[Codes]
    passed_over: NotRequired[list[Any]]


class Outlook(TypedDict):
    documents: int
    units: int
    labelled: int
    rows: int
    blind: Annotated[int, "Units that you could still label blind, and that the file speaks of."]
    model: NotRequired[Annotated[Json | None, "Of the predictions."]]
    formats: Annotated[dict[str, str], "Each format's address."]


RECUT = {200: Recut, 202: {"proposed": bool, "detail": str}}
STORED = {201: Stored, 200: Stored}
STARTED = {202: Job}
