"""A project's latest comparison: a job's result, and a file of the predictions behind it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from analysis.comparison.measures import MEASURES, estimate
from analysis.tasks import COMPARE
from annotator.models import Job, Label, Project
from annotator.scoring import Evaluation
from mlcore.evaluation.metrics import outcomes, summary

NEGATIVE = re.compile(r"(0|false|no|non|not|нет|не|без)(\b|_)", re.IGNORECASE)
FOLDER: Path = settings.MODELS_FOLDER / "comparisons"


@dataclass
class Comparison:
    """A `column` is a label's, or one past the last for all the labels together."""

    job: Job
    about: dict[str, Any]  # "models" are the compared versions' ids, by kind
    labels: list[Label]
    multi: bool
    arrays: dict[str, np.ndarray]

    @property
    def kinds(self) -> list[str]:
        return [model["model"] for model in self.about["models"]]

    @property
    def usual_column(self) -> int:
        """Of two labels that exclude each other, the positive one, as in the paper."""
        if self.multi or len(self.labels) != 2:
            return len(self.labels)
        return int(bool(NEGATIVE.match(self.labels[0].code)))

    def columns(self, column: int) -> list[int]:
        return [column] if column < len(self.labels) else list(range(column))

    def baselines(self, column: int) -> list[str]:
        """Every label at once is no answer in a scheme of one label a unit."""
        same = self.arrays["predicted commonest"][0, self.columns(column)].all()
        return ["commonest", "always"] if (self.multi or column < len(self.labels)) and not same else ["commonest"]

    def evaluation(self, kind: str) -> Evaluation:
        names = ("unit_ids", "targets", f"predicted {kind}", f"scores {kind}", "groups")
        return Evaluation(*(self.arrays[name] for name in names))

    def estimates(self, name: str, column: int, minus: str | None = None) -> dict[str, Any]:
        """Of a model or a baseline; with `minus`, of its paired difference from another."""
        drawn = self.arrays[f"drawn {name}"] - (self.arrays[f"drawn {minus}"] if minus else 0)
        return {measure: estimate(values[column]) for measure, values in zip(MEASURES, drawn, strict=True)}

    def widened(self, kind: str, column: int) -> dict[str, Any]:
        """A model's estimates. With no mistake every resample is perfect, so a share's interval takes in the
        dashboard's, which is no narrower than Wilson's, and an interval that still has no width is left out.
        """
        found, scored, columns = self.estimates(kind, column), self.evaluation(kind), self.columns(column)
        targets, predicted = scored.targets[:, columns], scored.predicted[:, columns]
        # Accuracy is the recall of a label that every answered unit has and every right prediction gives.
        answered = np.where(np.isnan(targets).all(axis=1), np.nan, 1)
        pair = (
            np.column_stack([answered, targets[:, 0]]),
            np.column_stack([_right(targets, predicted), predicted[:, 0]]),
        )
        rates = summary(*pair, pair[1], scored.groups, ["right", "label"], True)["labels"]
        least = {"accuracy": rates["right"]["recall_interval"]}
        if len(columns) == 1:
            least |= {name: rates["label"][f"{name}_interval"] for name in ("precision", "recall", "f1")}
        for name, cell in found.items():
            ends = [*(cell["interval"] or ()), *(least.get(name) or ())]
            cell["interval"] = [min(ends), max(ends)] if len(set(ends)) > 1 else None
        return found

    def differing(self, first: str, second: str, column: int) -> dict[str, np.ndarray]:
        """The rows on which two models' predictions differ, by which of them is right."""
        columns = self.columns(column)
        targets = self.arrays["targets"][:, columns]
        one, other = (self.arrays[f"predicted {kind}"][:, columns] for kind in (first, second))
        differ = ((one != other) & ~np.isnan(targets)).any(axis=1)
        right, also = _right(targets, one), _right(targets, other)
        sides = {"first": right, "second": also, "neither": ~right & ~also}
        return {side: np.flatnonzero(differ & rows) for side, rows in sides.items()}


def _right(targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return outcomes(targets, predicted)[1:].sum(axis=(0, 2)) == 0


def latest(project: Project) -> Comparison | None:
    job = Job.objects.filter(project=project, task=COMPARE.name, state=Job.State.DONE).order_by("-finished").first()
    if job is None or not job.result:
        return None
    try:
        with np.load(FOLDER / job.result["file"]) as file:
            arrays = dict(file)
    except FileNotFoundError:  # a newer one has just replaced it
        return None
    labels = {label.pk: label for label in project.all_labels}
    return Comparison(job, job.result, [labels[pk] for pk in job.result["label_ids"]], project.multi, arrays)
