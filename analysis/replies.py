"""The shapes of the analyses' replies: see `annotator.api.replies`."""

from datetime import datetime
from typing import Annotated, Any, NotRequired, TypedDict

from annotator.api.replies import Codes, Job, Json, Scores, Span, Split


class Version(TypedDict):
    id: int
    kind: str
    created: datetime
    seconds: float
    automatic: bool
    in_use: bool
    pruned: Annotated[bool, "Its files are gone; its scores stay."]
    snapshot: Json
    settings: Json
    validation_f1: float | None
    seed: int
    libraries: Json
    bytes: int
    scores: Annotated[Json | None, "As `klauza train` prints them; null while there are too few answers."]
    report: NotRequired[Json | None]
    damage: NotRequired[str | None]


class Kind(TypedDict):
    model: str
    version: Annotated[int | None, "The one in use."]
    settings: Json
    job: Annotated[Job | None, "The training under way, or the last if it failed."]


class PredictionJob(Job):
    download: str


class ScoredUnit(TypedDict):
    unit: int
    text: str
    answer: Codes
    tied: Codes
    predicted: Scores
    missed: Scores


class Estimate(TypedDict):
    value: float | None
    interval: Annotated[list[float] | None, "95%, by the bootstrap."]


class Coefficients(TypedDict):
    alpha: Estimate
    fleiss: Estimate
    cohen: Estimate


class Pair(TypedDict):
    annotators: list[str]
    units: int
    cohen: Estimate


class Confusion(TypedDict):
    annotators: NotRequired[list[str]]
    labels: Annotated[list[str | None], "Null stands for no label."]
    units: int


class Measuring(TypedDict):
    current: Annotated[bool, "Whether it takes in every answer."]
    job: Job | None


class Agreement(Measuring):
    """The coefficients are absent until some unit has two independent answers."""

    measured: datetime
    units: int
    documents: int
    answers: int
    left_out: Json
    annotators: list[Json]
    resampled: NotRequired[str]
    sets: NotRequired[Coefficients]
    labels: NotRequired[dict[str, Coefficients]]
    pairs: NotRequired[list[Pair]]
    spans: NotRequired[Json]
    confusions: NotRequired[list[Confusion]]
    habits: NotRequired[list[Confusion]]


class Quote(Span):
    quote: str


class Voice(TypedDict):
    """One answer."""

    id: int
    annotator: str
    state: str
    source: str
    adjudicated: bool
    reason: str
    note: str
    seconds: float | None
    created: datetime
    labels: Codes
    retired: Codes
    spans: list[Quote]
    stands: NotRequired[bool]


class Answered(TypedDict):
    unit: int
    document: int
    start: int
    end: int
    text: str
    answers: list[Voice]


class Case(Answered):
    split: Split
    labels: Codes
    tied: Codes
    adjudication: Voice | None
    last: Annotated[int, "The id of its latest answer."]


class Stage(Answered):
    origin: str
    retired: bool
    proposals: list[Json]


class Block(TypedDict):
    kind: str
    name: str
    label: str | None
    text: str


class Templates(TypedDict):
    built_in: bool
    blocks: list[Block]
    saved: NotRequired[dict[str, str]]


class Style(TypedDict):
    vowels: int
    chi2: float | None
    chi2_corrected: float | None
    chi2_interval: list[float] | None
    c: float | None
    D: float | None
    RC: float | None
    frequencies: dict[str, float]
    style: str | None
    scores: Scores
    warning: str | None
    details: Any
    nearest: NotRequired[list[Json]]


TEMPLATES = {200: Templates, 409: {"detail": str, "current": str | None}}
