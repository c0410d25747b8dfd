"""What workers compute for these pages. All of it trains the quick model, in the long lane."""

from typing import Any

import numpy as np
import orjson

from analysis.comparison.measures import MEASURES, estimate, measured, samples
from analysis.learning import review, shares
from annotator.jobs.running import Run
from annotator.model_files import remove_earlier
from annotator.models import Project
from annotator.scoring import MIN_TEST_ANSWERS, provenance, unseen_rows
from annotator.snapshots import corpus_of
from mlcore.active import simulation
from mlcore.active.review import doubts, second_opinions, twins
from mlcore.corpus import Dataset
from mlcore.evaluation.splits import folds
from mlcore.model import Model, decide, new_model
from mlcore.problem import Problem

FOLDS = 4
SHARES = (0.25, 0.5, 1)
LONGEST_LIST = 500
FEWEST_TO_REVIEW = 20


def quick_model(project: Project, data: Dataset) -> Model:
    return new_model("quick", project.scheme, data.examples, {}, project.template_source)


def simulate(run: Run, strategy: str, hunt: str, runs: int) -> dict[str, Any]:
    """Scored on the test set, or while that is too small, on some groups of the training answers."""
    project, codes = run.project, run.project.scheme.labels
    if hunt and hunt not in codes:
        raise Problem("There is no label “{code}”. The labels are: {known}.", code=hunt, known=", ".join(codes))
    with corpus_of(project) as corpus:
        train, test = corpus.labelled("train"), corpus.labelled("test")
        unseen = unseen_rows(train, test)
        on_test = len(unseen) >= MIN_TEST_ANSWERS
        if not on_test and len(np.unique(train.data.groups)) < 2:
            raise Problem("A simulation needs labelled units in several documents. Label more.")
        fold_of = folds(train.data.groups, FOLDS)
        held = (fold_of == fold_of.max(initial=0)) & (not on_test)
        pool = train.data.take(np.flatnonzero(~held))
        scored = test.data.take(unseen) if on_test else train.data.take(np.flatnonzero(held))
        settings, column = {"templates": project.template_source}, codes.index(hunt) if hunt else None
        report = simulation.simulate(pool, scored, project.scheme, settings, strategy, column, runs, run.progress)
    return report | {
        "selected": train.unit_ids[~held][report["selected"]].tolist(),
        "method": "test" if on_test else "held-out",
        "n": len(scored),
        "masked": int(np.isnan(scored.targets).any(axis=1).sum()),
        "picked": shares.picked(project),
        **provenance(train, test, unseen, on_test),
    }


def measure_gains(run: Run, answers: int) -> dict[str, Any] | None:
    """Each label's F1 on held-out groups after learning from nested random shares of the other training answers.

    `answers` is how many the dashboard had counted when it asked.
    """
    project = run.project
    with corpus_of(project) as corpus:
        train = corpus.labelled("train")
        data = train.data
        if len(np.unique(data.groups)) < 2 or not project.labels:
            return None
        outputs = held_out_by_share(run, data)
    f1 = MEASURES.index("f1")
    drawn = [
        np.hstack([measured(data.targets, predicted, predicted * 1.0, weights)[f1] for weights in samples(data.groups)])
        for predicted in outputs
    ]
    return {
        "n": len(data),
        "groups": len(np.unique(data.groups)),
        "model_labelled": int(train.model_labelled.sum()),
        "labels": {
            str(label.pk): {
                "examples": int((data.targets[:, column] == 1).sum()),
                "f1": [estimate(at_share[column])["value"] for at_share in drawn],
                "gain": estimate(drawn[-1][column] - drawn[-2][column]),
            }
            for column, label in enumerate(project.labels)
        },
    }


def held_out_by_share(run: Run, data: Dataset) -> np.ndarray:
    """Predictions: shares × examples × labels."""
    fold_of, random = folds(data.groups, FOLDS), np.random.default_rng(0)
    predicted = np.zeros((len(SHARES), *data.targets.shape), dtype=bool)
    model = quick_model(run.project, data)
    for fold in np.unique(fold_of):
        held, rest = np.flatnonzero(fold_of == fold), random.permutation(np.flatnonzero(fold_of != fold))
        for step, share in enumerate(SHARES):
            run.progress(float(fold + step / len(SHARES)) / FOLDS)
            model.fit(data.take(np.sort(rest[: max(1, round(share * len(rest)))])))
            predicted[step, held] = model.decide(model.score([data.examples[row] for row in held]))
    return predicted


def find_suspects(run: Run) -> None:
    """The findings go to a file: any researcher can read a job's result, and they may speak of blind units."""
    project = run.project
    with corpus_of(project) as corpus:
        train = corpus.labelled("train")
        data = train.data
        enough = len(data) >= FEWEST_TO_REVIEW and project.labels
        scores = second_opinions(quick_model(project, data), data, run.progress) if enough else None
    if scores is None:
        raise Problem("A review needs {least} labelled units outside the test set. Label more.", least=FEWEST_TO_REVIEW)
    ids, units = np.array([label.pk for label in project.labels]), train.unit_ids.tolist()
    predicted = decide(scores, np.full(len(ids), 0.5), project.multi)
    doubt = doubts(data.targets, scores)
    settled = set(review.settled(project).values_list("pk", flat=True))
    order = [row for row in np.argsort(-doubt, kind="stable").tolist() if units[row] not in settled]
    twin_of = {twin.row: twin for twin in twins([example.text for example in data.examples], data.targets)}

    def finding(row: int) -> review.Finding:
        shown = predicted[row] | (data.targets[row] == 1)
        return {
            "unit": units[row],
            "given": ids[data.targets[row] == 1].tolist(),
            "predicted": ids[predicted[row]].tolist(),
            "scores": list(zip(ids[shown].tolist(), scores[row, shown].round(3).tolist(), strict=True)),
            "twin": units[twin_of[row].other] if row in twin_of else None,
        }

    lists = {"disputed": [row for row in order if doubt[row] > 0.5], "twins": [row for row in order if row in twin_of]}
    path = review.findings_file(run.job)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(orjson.dumps({name: list(map(finding, rows[:LONGEST_LIST])) for name, rows in lists.items()}))
    with run.publishing() as result:
        result["n"] = len(data)
    remove_earlier(path)
