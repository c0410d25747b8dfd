"""The training jobs, which are the same for every kind of model."""

import platform
import time
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version as installed
from io import BytesIO
from typing import Any

import numpy as np
from django.db.models import Max

from annotator import model_files, ranking
from annotator.jobs.running import Run
from annotator.models import Answer, ModelVersion, Project
from annotator.scoring import evaluate
from annotator.snapshots import Corpus, Snapshot, corpus_of
from annotator.tasks import RETRAIN_SLOW
from annotator.versions import damaged_versions, loaded, pause, prune, prune_automatic, put_in_use, version_in_use
from mlcore.evaluation.metrics import macro_f1
from mlcore.evaluation.splits import stable_hash
from mlcore.model import HeldOut, Model, new_model
from mlcore.problem import Problem

SEED = 0
LEARNT = "learnt.npy"  # the groups that a version with a validation set trained on
LIBRARIES = ["klauza", "numpy", "scipy", "scikit-learn", "torch", "slovnet", "pymorphy3"]


def retrain(run: Run) -> None:
    """After new answers or texts: a new quick model, a fresh head of the queue, and slower models when due."""
    project = run.project
    with corpus_of(project, recurring=True) as corpus:
        answers = corpus.labelled("train")
        if len(answers.data) and project.labels:
            fit(run, corpus, answers, "quick", {}, automatic=True)
        elif project.template_source and project.labels and project.batch_set.filter(published=True).exists():
            fit(run, corpus, answers, "templates", {}, automatic=True)
        rank(run, corpus, answers)
    if (due(project, answers) or ranking.unscored(project)) and not pause(project):
        RETRAIN_SLOW.enqueue_once(project)


def retrain_slow(run: Run) -> None:
    """A pause holds for a job that was already waiting, unless a person asked for it."""
    project = run.project
    paused = pause(project)
    if paused and not run.job.user_id:
        return
    with corpus_of(project) as corpus:
        answers = corpus.labelled("train")
        for kind in [] if paused else due(project, answers):
            run.progress(0, kind=kind)
            fit(run, corpus, answers, kind, project.model_settings.get(kind, {}), automatic=True)
        if version := ranking.unscored(project):
            run.progress(0.9, kind=None)
            ranking.score_pool(run, corpus, loaded(version.folder), version)
        rank(run, corpus, corpus.labelled("train"))


def rank(run: Run, corpus: Corpus, answers: Snapshot) -> None:
    """A damaged model loses its scores for the pool, and with them the queue, to the next in line."""
    for version in damaged_versions(run.project).values():
        (version.folder / model_files.POOL).unlink(missing_ok=True)
    ranking.refresh(run, corpus, answers)


def due(project: Project, answers: Snapshot) -> list[str]:
    """The slower kinds that the loop keeps up, where the answers or templates have moved on or files are damaged."""
    kinds, damaged = [], damaged_versions(project)
    for kind in sorted({project.driver, "bert"} - {"quick"}) if len(answers.data) else ():
        last = ModelVersion.objects.filter(project=project, kind=kind).order_by("-pk").first()
        if last is None:
            continue
        fresh = Answer.objects.filter(project=project, pk__gt=last.snapshot["last_answer"], unit__split="train")
        moved_on = last.snapshot["digest"] != answers.digest and fresh.count() >= last.snapshot["next_after"]
        edited = last.settings.get("templates") not in (None, digest(project.template_source))
        if moved_on or edited or kind in damaged or last.label_ids != [label.pk for label in project.labels]:
            kinds.append(kind)
    return kinds


def digest(templates: str) -> str:
    """A version's row names its templates by this. The text itself is in the version's folder."""
    return f"{stable_hash(templates):016x}"


def train(run: Run, kind: str, settings: dict[str, Any], shares: Sequence[float] = ()) -> dict[str, Any]:
    """Train at someone's request. With `shares`, only add points to the learning curve: see `trace_curve`."""
    project = run.project
    with corpus_of(project) as corpus:
        answers = corpus.labelled("train")
        if not len(answers.data) or not project.labels:
            raise Problem("There are no labelled units outside the test set. Label or import some first.")
        if shares:
            return trace_curve(run, corpus, answers, kind, settings, shares)
        version = fit(run, corpus, answers, kind, settings, automatic=False)
        rank(run, corpus, answers)
    about = {"model": kind, "version": version.pk, "in_use": version.in_use, "seconds": round(version.seconds, 2)}
    return about | (version.scores or {"method": None, "macro_f1": None})


def trace_curve(
    run: Run, corpus: Corpus, answers: Snapshot, kind: str, settings: dict[str, Any], shares: Sequence[float]
) -> dict[str, Any]:
    """Versions from growing parts of the answers, group after group. They keep only their scores."""
    order = np.argsort(answers.data.groups, kind="stable")
    versions = []
    for share in shares:
        rows = np.sort(order[: max(1, round(share * len(order)))])
        part = Snapshot(
            answers.data.take(rows), *(x[rows] for x in (answers.unit_ids, answers.model_labelled, answers.tied))
        )
        versions.append(fit(run, corpus, part, kind, settings, automatic=True, trial=True))
    return {"model": kind, "versions": [version.pk for version in versions]}


def fit(
    run: Run,
    corpus: Corpus,
    answers: Snapshot,
    kind: str,
    settings: dict[str, Any],
    automatic: bool,
    trial: bool = False,
) -> ModelVersion:
    project, began = run.project, time.monotonic()
    last_answer = Answer.objects.filter(project=project).aggregate(last=Max("pk"))["last"] or 0
    model = new_model(kind, project.scheme, answers.data.examples, settings, project.template_source, SEED)
    held_out = model.fit(answers.data, lambda done, /, **details: run.progress(0.9 * done, **details))
    run.progress(0.9, stage="scoring", seconds_left=None)
    test = corpus.labelled("test")
    version = ModelVersion(
        project=project,
        kind=kind,
        label_ids=[label.pk for label in project.labels],
        settings=model.settings | ({"templates": digest(project.template_source)} if model.uses_templates else {}),
        seed=SEED,
        libraries=libraries(),
        snapshot={
            "last_answer": last_answer,
            "digest": answers.digest,
            "train": len(answers.data),
            "test": len(test.data),
            "next_after": int(model.retrain_share * len(answers.data)),
            "asked": settings,
        },
        validation_f1=known_f1(answers.data.targets[held_out.rows], held_out.predicted) if held_out else None,
        seconds=time.monotonic() - began,
        automatic=automatic,
    )
    with model_files.drafting(version, run.job):
        model.save(version.folder)
        model_files.seal(version.folder)
        version.scores = evaluate(version, model, held_out, answers, test)
        better = not trial and replaces(version, held_out, answers)
        if better and leads(project, kind):
            ranking.score_pool(run, corpus, model, version)
        run.check()
    with run.holding():
        if better:
            put_in_use(version)
        else:
            version.save()
    model_files.sweep()
    prune([version] if trial else [])
    prune_automatic(project, kind)
    return version


def leads(project: Project, kind: str) -> bool:
    """Whether a new version of this kind will drive the queue."""
    passed_over = damaged_versions(project).keys() - {kind}
    return kind in [driver for driver in ranking.drivers(project, training=kind) if driver not in passed_over][:1]


def replaces(version: ModelVersion, held_out: HeldOut | None, answers: Snapshot) -> bool:
    """A model with a validation set must do as well as the version in use, on the part that neither learnt from.

    One that does worse has both scores and its rival's number in its snapshot, under "beaten_by".
    """
    if not (held_out and held_out.method == "validation"):
        return True
    data = answers.data
    np.save(learnt := BytesIO(), np.unique(np.delete(data.groups, held_out.rows)))
    (version.folder / LEARNT).write_bytes(learnt.getvalue())  # NumPy's own writing hides why it failed
    current = version_in_use(version.project, version.kind)
    if not (current and current.label_ids == version.label_ids) or model_files.damage(current):
        return True
    try:
        learnt_by_rival = np.load(current.folder / LEARNT)
        rival: Model = loaded(current.folder)
    except Exception:  # it had no validation set, or what it has cannot be read
        return True
    fair = ~np.isin(data.groups[held_out.rows], learnt_by_rival)  # few groups move the cut
    shared = data.take(held_out.rows[fair])
    own = known_f1(shared.targets, held_out.predicted[fair]) or 0
    to_beat = known_f1(shared.targets, rival.decide(rival.score(shared.examples))) or 0
    if own < to_beat:
        version.snapshot["beaten_by"] = {"version": current.pk, "its_f1": to_beat, "own_f1": own}
    return own >= to_beat


def known_f1(targets: np.ndarray, predicted: np.ndarray) -> float | None:
    score = macro_f1(targets, predicted)
    return None if np.isnan(score) else float(score)


@cache
def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: installed(name) for name in LIBRARIES}
