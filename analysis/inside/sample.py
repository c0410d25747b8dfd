"""The texts that a version's analyses use. The test set is never among them. For workers."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from annotator import scoring
from annotator.models import Answer, ModelVersion, Unit
from annotator.models.corpus import BLIND
from annotator.snapshots import Corpus, Snapshot
from mlcore.corpus import Dataset
from mlcore.problem import Problem

WITH_VALIDATION = ("bert", "lstm")
FEWEST_HELD_OUT = 30
MOST_TEXTS = 5000


@dataclass
class Sample:
    data: Dataset  # columns are the version's labels; an unlabelled text has NaN throughout
    unit_ids: np.ndarray
    sources: np.ndarray  # of each text: "validation", "held-out", "training" or "unlabelled"
    model_labelled: np.ndarray
    left_out: int  # texts beyond MOST_TEXTS

    @property
    def own(self) -> np.ndarray:
        """Which rows are the default texts, and not added ones."""
        return self.sources == self.sources[0]

    def about(self) -> dict[str, object]:
        """Stored with each result. `analysis.inside.results.small_print` puts it in words."""
        sources = self.sources.tolist()
        return {
            "sources": {source: sources.count(source) for source in dict.fromkeys(sources)},
            "model_labelled": int(self.model_labelled.sum()),
            "left_out": self.left_out,
        }


def sample_of(corpus: Corpus, version: ModelVersion, added: Collection[str] = ()) -> Sample:
    """The validation texts; failing those, texts labelled since the training; failing those, the training texts.

    `added` may name "training" and "unlabelled" texts, which follow the others and share what room is left.
    """
    answers = corpus.labelled("train")
    if not len(answers.data):
        raise Problem("There are no labelled units outside the test set. Label or import some first.")
    source, own, trained = _default_rows(version, answers)
    unseen = Unit.objects.live(corpus.project).filter(~BLIND, state=Unit.State.UNSEEN).order_by("order")
    spare = np.flatnonzero(trained & ~own & ("training" in added))
    unlabelled = unseen.count() if "unlabelled" in added else 0

    rows = _at_most(np.flatnonzero(own), MOST_TEXTS)
    room = MOST_TEXTS - len(rows)
    training = _at_most(spare, max(room // 2, room - unlabelled))
    groups = dict(unseen.values_list("pk", "group")[: min(unlabelled, room - len(training))])
    fresh = corpus.examples(groups)

    labelled = np.concatenate([rows, training])
    data = answers.data.take(labelled)
    targets = np.full((len(data) + len(fresh), len(version.label_ids)), np.nan)
    present = [label.pk for label in corpus.project.labels]
    for column, label in enumerate(version.label_ids):
        if label in present:
            targets[: len(data), column] = data.targets[:, present.index(label)]
    return Sample(
        replace(
            data,
            examples=[*data.examples, *fresh.values()],
            targets=targets,
            groups=np.array([*data.groups, *(groups[unit] for unit in fresh)], dtype=np.int64),
            spans=data.spans if present == version.label_ids else {},
        ),
        np.array([*answers.unit_ids[labelled], *fresh], dtype=np.int64),
        np.repeat([source, "training", "unlabelled"], [len(rows), len(training), len(fresh)]),
        np.array([*answers.model_labelled[labelled], *[False] * len(fresh)]),
        int(own.sum()) + len(spare) + unlabelled - len(targets),
    )


def _default_rows(version: ModelVersion, answers: Snapshot) -> tuple[str, np.ndarray, np.ndarray]:
    """Their name and mask, and the mask of the rows that had a label when the version was trained."""
    groups = answers.data.groups
    then = Answer.objects.filter(
        project=version.project_id, pk__lte=version.snapshot["last_answer"], state=Answer.State.LABELLED
    )
    earlier = np.isin(answers.unit_ids, list(then.values_list("unit", flat=True)))
    if version.kind in WITH_VALIDATION and version.validation_f1 is not None and earlier.any():
        from mlcore.bert.model import validation_rows

        scored = scoring.evaluation(version) if (version.scores or {}).get("method") == "validation" else None
        held = np.isin(groups, scored.groups if scored else groups[earlier][validation_rows(groups[earlier])])
        if held.any():
            return "validation", held, earlier
    if (~earlier).sum() >= FEWEST_HELD_OUT or not earlier.any():
        return "held-out", ~earlier, earlier
    return "training", earlier, earlier


def _at_most(rows: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:count])
