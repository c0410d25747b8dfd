"""The interface that all models share, and the list of models."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from mlcore.corpus import Dataset, Example, Scheme, Span
from mlcore.language.parse import Piece
from mlcore.problem import Problem

FORMAT = 1
MODELS = {
    "quick": "mlcore.active.quick.QuickModel",
    "paper": "mlcore.actions.paper.PaperModel",
    "templates": "mlcore.actions.parser.TemplateModel",
    "bert": "mlcore.bert.model.BertModel",
    "stacking": "mlcore.bert.stacking.StackingModel",
    "lstm": "mlcore.bert.lstm.LstmModel",
}
# What stands behind these two kinds where whole texts are told apart by their style: see `is_stylistic`.
STYLE_MODELS = {"quick": "mlcore.style.models.HabitModel", "paper": "mlcore.style.models.FactorModel"}
STYLES = ("poetry", "fiction", "scientific", "journalistic", "administrative", "religious")
LONG_TEXT = 2000  # characters

# What users may set for each kind: a list of choices, the range of a whole number, or any text.
OPTIONS: dict[str, dict[str, list[str] | range | type[str]]] = {
    "bert": {"encoder": str, "recipe": ["default", "paper"], "epochs": range(1, 101), "patience": range(1, 101)},
    "lstm": {"epochs": range(1, 101), "patience": range(1, 101)},
}


class Progress(Protocol):
    """Told the share done, and any JSON details to show live. It raises to cancel the work."""

    def __call__(self, done: float, /, **details: Any) -> None: ...


def silent(done: float, /, **details: Any) -> None:
    """Progress that nobody watches."""


@dataclass
class HeldOut:
    """Predictions for training examples, each made without seeing the example's group."""

    method: Literal["cross-validation", "validation"]
    rows: np.ndarray  # of the training set
    scores: np.ndarray
    predicted: np.ndarray


class Model(ABC):
    kind: ClassVar[str]
    uses_templates: ClassVar[bool] = False  # then settings["templates"] holds the project's set
    stylistic: ClassVar[bool] = False  # one of STYLE_MODELS
    needs_parse: ClassVar[bool] = True
    pool_characters: ClassVar[int] = 4_000_000  # how much of a pool it scores after each training
    retrain_share: ClassVar[float] = 0.0  # the loop retrains it once the answers have grown by this share

    def __init__(self, scheme: Scheme, settings: dict[str, Any] | None = None, seed: int = 0) -> None:
        self.scheme = scheme
        self.settings = dict(settings or {})  # JSON; `fit` fills in the defaults that it used
        self.seed = seed
        self.thresholds = np.full(len(scheme.labels), 0.5)
        self.report: dict[str, Any] = {}  # JSON for the model's page: search tables, curves

    @abstractmethod
    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        """Train and tune on `data` alone. Returns None when there are too few groups to hold any out."""

    @abstractmethod
    def score(self, examples: Sequence[Example]) -> np.ndarray:
        """Probabilities, examples × labels."""

    @abstractmethod
    def save_weights(self, folder: Path) -> None: ...

    @abstractmethod
    def load_weights(self, folder: Path) -> None: ...

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return decide(scores, self.thresholds, self.scheme.multi)

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        """For each example, the few words that speak most for its predicted labels."""
        return [[] for _ in examples]

    def spans(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Span]]:
        """For each example, the parts that carry each of its predicted labels."""
        return [[] for _ in examples]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.save_weights(folder)
        about = {
            "format": FORMAT,
            "kind": self.kind,
            "stylistic": self.stylistic,
            "scheme": asdict(self.scheme),
            "settings": self.settings,
            "seed": self.seed,
            "thresholds": self.thresholds.tolist(),
            "report": self.report,
        }
        (folder / "model.json").write_text(json.dumps(about, ensure_ascii=False), encoding="utf-8")


def decide(scores: np.ndarray, thresholds: np.ndarray, multi: bool) -> np.ndarray:
    """The labels that pass their thresholds; in a one-label scheme, only the one that passes by most."""
    margins = scores - thresholds
    predicted = margins >= 0
    if not multi and scores.size:
        predicted &= np.arange(scores.shape[1]) == margins.argmax(axis=1)[:, None]
    return predicted


def checked_settings(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    options = OPTIONS.get(kind, {})
    for name, value in settings.items():
        if name not in options:
            raise Problem("The {kind} model has no setting “{name}”.", kind=kind, name=name)
        allowed = options[name]
        if isinstance(allowed, range) and (type(value) is not int or value not in allowed):
            raise Problem(
                "“{name}” takes a whole number from {low} to {high}.", name=name, low=allowed[0], high=allowed[-1]
            )
        if isinstance(allowed, list) and value not in allowed:
            raise Problem("“{name}” takes one of: {choices}.", name=name, choices=", ".join(allowed))
        if allowed is str and not (isinstance(value, str) and value.isprintable() and value):
            raise Problem("“{name}” takes a line of text.", name=name)
    return settings


def model_class(kind: str, stylistic: bool = False) -> type[Model]:
    module, _, name = (MODELS | STYLE_MODELS if stylistic else MODELS)[kind].rpartition(".")
    return getattr(import_module(module), name)


def is_stylistic(scheme: Scheme, lengths: Sequence[int]) -> bool:
    """Whether whole texts take one label each, and either the labels are the six styles or most texts are long."""
    long = 2 * sum(length >= LONG_TEXT for length in lengths) > len(lengths)
    return scheme.unit == "text" and not scheme.multi and (long or set(scheme.labels) == set(STYLES))


def new_model(
    kind: str, scheme: Scheme, examples: Sequence[Example], settings: dict[str, Any], templates: str = "", seed: int = 0
) -> Model:
    """The model of this kind that suits the examples. Templates need the parse, so they rule out the style models."""
    lengths = [len(example.document.text) for example in examples]
    learner = model_class(kind, not templates.strip() and is_stylistic(scheme, lengths))
    return learner(scheme, settings | ({"templates": templates} if learner.uses_templates else {}), seed)


def load(folder: Path, weights: bool = True) -> Model:
    """Without its weights a model can only decide on scores that it gave before."""
    about = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    scheme = Scheme(**{**about["scheme"], "labels": tuple(about["scheme"]["labels"])})
    model = model_class(about["kind"], about.get("stylistic", False))(scheme, about["settings"], about["seed"])
    model.thresholds = np.array(about["thresholds"])
    model.report = about["report"]
    if weights:
        model.load_weights(folder)
    return model
