"""The job that puts all of a project's models on the same answers."""

import uuid
from functools import reduce

import numpy as np
from django.db.models import Max

from analysis.comparison.measures import measured, samples, trivial
from analysis.comparison.stored import FOLDER
from annotator import scoring
from annotator.jobs.running import Run
from annotator.models import Answer, ModelVersion
from annotator.problems import stored
from annotator.snapshots import Snapshot, corpus_of
from annotator.versions import loaded
from mlcore.evaluation.metrics import FEWEST_GROUPS
from mlcore.model import MODELS
from mlcore.problem import Problem

FEWEST_HELD_OUT = 20
UNITS_AT_ONCE = 200

Predictions = dict[str, tuple[np.ndarray, np.ndarray]]  # by kind: what was predicted, and the scores


def compare(run: Run) -> None:
    project = run.project
    label_ids = [label.pk for label in project.labels]
    last_answer = Answer.objects.filter(project=project).aggregate(last=Max("pk"))["last"] or 0
    with corpus_of(project) as corpus:
        train, test = corpus.labelled("train"), corpus.labelled("test")
        found = {version.kind: version for version in ModelVersion.objects.filter(project=project, in_use=True)}
        versions = [found[kind] for kind in MODELS if kind in found and found[kind].label_ids == label_ids]
        if not versions:
            raise Problem("There is no model for the present labels yet. Train one first.")
        outdated = Problem("It was trained before the labels changed. Train it again.")
        left_out = {kind: outdated for kind, version in found.items() if version not in versions}
        unseen = scoring.unseen_rows(train, test)
        if len(unseen) >= scoring.MIN_TEST_ANSWERS:
            side, rows, predictions = test, unseen, on_test(run, versions, test, unseen, left_out)
        else:
            side, (rows, predictions) = train, on_held_out(versions, train, len(unseen), left_out)

    targets, groups = side.data.targets[rows], side.data.groups[rows]
    arrays = {"unit_ids": side.unit_ids[rows], "targets": targets, "groups": groups}
    baselines = {name: (predicted, predicted.astype(float)) for name, predicted in trivial(targets).items()}
    for name, (predicted, scores) in (predictions | baselines).items():
        run.progress(0.9)
        drawn = np.concatenate([measured(targets, predicted, scores, weights) for weights in samples(groups)], axis=2)
        arrays |= {f"predicted {name}": predicted, f"scores {name}": scores, f"drawn {name}": drawn}
    FOLDER.mkdir(parents=True, exist_ok=True)
    older = list(FOLDER.glob(f"{project.pk}-*.npz"))
    np.savez(path := FOLDER / f"{project.pk}-{uuid.uuid4().hex}.npz", allow_pickle=False, **arrays)
    with run.publishing() as result:
        result |= {
            "file": path.name,
            "label_ids": label_ids,
            "last_answer": last_answer,
            "models": [
                {"model": v.kind, "version": v.pk, "train": v.snapshot["train"]}
                for v in versions
                if v.kind in predictions
            ],
            "left_out": {kind: stored(why) for kind, why in left_out.items()},
            "in_use": sorted(version.pk for version in found.values()),
            "method": "test" if side is test else "held-out",
            "n": len(rows),
            "resampled": "groups" if len(np.unique(groups)) >= FEWEST_GROUPS else "units",
            "masked": int(np.isnan(targets).any(axis=1).sum()),
        } | scoring.provenance(train, test, unseen, on_test=side is test)
    for file in older:
        file.unlink(missing_ok=True)


def on_test(
    run: Run, versions: list[ModelVersion], test: Snapshot, rows: np.ndarray, left_out: dict[str, Problem]
) -> Predictions:
    examples, predictions = test.data.take(rows).examples, {}
    for number, version in enumerate(versions):
        try:
            model = loaded(version.folder)
        except Problem as problem:
            left_out[version.kind] = problem
            continue
        parts = []
        for start in range(0, len(examples), UNITS_AT_ONCE):
            run.progress(0.9 * (number + start / len(examples)) / len(versions))
            parts.append(model.score(examples[start : start + UNITS_AT_ONCE]))
        scores = np.vstack(parts)
        predictions[version.kind] = (model.decide(scores), scores)
    if not predictions:
        raise left_out[versions[0].kind]
    return predictions


def on_held_out(
    versions: list[ModelVersion], train: Snapshot, test_answers: int, left_out: dict[str, Problem]
) -> tuple[np.ndarray, Predictions]:
    """The training units that every model predicted without having learnt from their group, and those predictions."""
    evaluations = {}
    for version in versions:
        if version.scores and version.scores["method"] != "test" and (found := scoring.evaluation(version)):
            evaluations[version.kind] = found
        else:
            left_out[version.kind] = Problem("It has no predictions for held-out answers. Train it again.")
    shared = reduce(np.intersect1d, [found.unit_ids for found in evaluations.values()], np.sort(train.unit_ids))
    if not evaluations or len(shared) < FEWEST_HELD_OUT:
        raise Problem(
            "Too few answers to compare models. Label {wanted} more units of the test set, or label more documents "
            "and train each model again: they share {shared} held-out answers, and need {fewest}.",
            wanted=scoring.MIN_TEST_ANSWERS - test_answers,
            shared=len(shared) if evaluations else 0,
            fewest=FEWEST_HELD_OUT,
        )

    def rows_in(unit_ids: np.ndarray) -> np.ndarray:
        return np.intersect1d(unit_ids, shared, return_indices=True)[1]

    rows = {kind: rows_in(found.unit_ids) for kind, found in evaluations.items()}
    return rows_in(train.unit_ids), {k: (e.predicted[rows[k]], e.scores[rows[k]]) for k, e in evaluations.items()}
