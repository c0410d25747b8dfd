"""Scoring the pool, and writing the head of the queue from the scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef

from annotator.batches import batches
from annotator.jobs.running import Run
from annotator.models import Answer, Assignment, ModelVersion, Project, QueueEntry, Turn, Unit
from annotator.models.corpus import BLIND
from annotator.offers import Offer
from annotator.reference_lists import kept_out
from annotator.snapshots import Corpus, Snapshot, corpus_of
from annotator.suggestions import PoolScores, pool_scores
from annotator.versions import loaded
from mlcore.active.selection import choose
from mlcore.corpus import Example
from mlcore.evaluation.splits import TEST_SHARE
from mlcore.model import Model, load

HEAD = 60
HALF_DONE = 100  # units that wait for a second annotator, put before the head


def in_use(project: Project) -> dict[str, ModelVersion]:
    """By kind, the versions that know the project's present labels."""
    versions = ModelVersion.objects.filter(project=project, in_use=True)
    return {version.kind: version for version in versions if version.label_ids == [x.pk for x in project.labels]}


def drivers(project: Project, training: str = "") -> list[str]:
    """The kinds that can drive the queue, in order: the manager's choice, the quick model, bare templates."""
    trained = {training, *in_use(project)}
    return [kind for kind in (project.driver, "quick", "templates") if kind in trained]


def unscored(project: Project) -> ModelVersion | None:
    """The driving version, if it has yet to score the pool, or units have come since, or its scores are used up."""
    version = in_use(project).get(project.driver)
    pool = pool_scores(version)
    if version is None or pool is None:
        return version
    if version.kind == "quick":  # it scores afresh after every answer
        return None
    unseen = Unit.objects.live(project).filter(~BLIND, state=Unit.State.UNSEEN, wanted__gt=0)
    scored = np.isin(list(unseen.values_list("pk", flat=True)), pool.unit_ids)
    changed = version.snapshot.get("pool_revision") != project.revision
    return version if not scored.all() and (changed or scored.sum() < HEAD) else None


def score_pool(run: Run, corpus: Corpus, model: Model, version: ModelVersion) -> None:
    """What this version has scored already is not scored again."""
    if earlier := pool_scores(version):
        corpus.pools.clear()  # draw on the documents that have work left now
    units = [unit for unit in corpus.pool(model.pool_characters, model.needs_parse) if unit not in corpus.blind]
    scores = np.zeros((len(units), len(version.label_ids)))
    fresh = np.arange(len(units))
    if earlier:
        _, rows, old_rows = np.intersect1d(units, earlier.unit_ids, return_indices=True)
        scores[rows], fresh = earlier.scores[old_rows], np.delete(fresh, rows)
    step = max(200, len(fresh) // 10)
    for start in range(0, len(fresh), step):
        run.progress(0.9 + 0.1 * start / len(fresh))
        rows = fresh[start : start + step]
        scores[rows] = model.score([corpus.known[units[row]] for row in rows])
    PoolScores(np.array(units, dtype=np.int64), scores, model.decide(scores), {}).save(version)
    version.snapshot["pool_revision"] = corpus.revision
    if version.pk:
        version.save(update_fields=["snapshot"])


def refresh(run: Run, corpus: Corpus, answers: Snapshot) -> None:
    """Let the driving model suggest, and rank what is left by its scores."""
    project = run.project
    # A manager may have changed these during a long training.
    project.refresh_from_db(fields=["driver", "strategy", "hunt"])
    versions = in_use(project)
    scored = ((versions[kind], pool) for kind in drivers(project) if (pool := pool_scores(versions.get(kind))))
    version, pool = next(scored, (None, None))
    if version is None or pool is None:
        return
    model = load(version.folder, weights=False)

    held = list(Turn.objects.filter(project=project, expires__isnull=False).values_list("unit", flat=True))
    seen = Unit.objects.filter(project=project, state__in=[Unit.State.LABELLED, Unit.State.SKIPPED])
    closed = np.isin(pool.unit_ids, [*held, *seen.values_list("pk", flat=True)])
    closed |= np.isin(pool.unit_ids, list(kept_out(project).values_list("pk", flat=True)))
    closed |= np.isin(pool.unit_ids, in_assigned_documents(project, pool.unit_ids.tolist()))
    found = corpus.examples(pool.unit_ids[~closed].tolist())
    examples = {unit: x for unit, x in found.items() if unit not in corpus.blind}  # it may have become blind since
    units = list(examples)
    scores = pool.scores[np.searchsorted(pool.unit_ids, units)]
    turn = Answer.objects.filter(project=project).count()  # reseeds the draw after every answer
    way = (project.strategy or "default", project.hunted)
    offers: list[Offer] = [
        (units[choice.row], choice.reason, None if choice.label is None else version.label_ids[choice.label])
        for choice in choose(model, list(examples.values()), scores, answers.data, HEAD, turn, *way)
    ]
    if version.kind in ("quick", "templates"):  # slower models work out their evidence when it is asked for
        explain(loaded(version.folder), pool, corpus.examples([*held, *(unit for unit, _, _ in offers)]))
        pool.save(version)

    head = with_blind_units(project, offers, turn)
    with transaction.atomic():
        Project.objects.filter(pk=project.pk).update(version=version)
        QueueEntry.objects.filter(project=project).delete()
        QueueEntry.objects.bulk_create(
            QueueEntry(project=project, unit_id=unit, reason=reason, reason_label=label) for unit, reason, label in head
        )


def in_assigned_documents(project: Project, unit_ids: list[int]) -> list[int]:
    """No model ranks these: they go to their assignees in the order of reading."""
    if not Assignment.objects.filter(project=project).exists():
        return []
    units = Unit.objects.filter(Exists(Assignment.objects.filter(document=OuterRef("document"))))
    return [pk for batch in batches(unit_ids) for pk in units.filter(pk__in=batch).values_list("pk", flat=True)]


def suggest(run: Run, units: list[int]) -> dict[int, Any]:
    """Suggestions with their words, also for units that the last scoring did not reach."""
    project, version = run.project, run.project.version
    if version is None:
        return {}
    model = loaded(version.folder)
    with corpus_of(project) as corpus:
        examples = corpus.examples(sorted(units))
        if not examples:
            return {}
        scores = model.score(list(examples.values()))
        pool = PoolScores(np.array(list(examples)), scores, model.decide(scores), {})
        explain(model, pool, examples)
    return {unit: pool.suggestion(project, version, unit) for unit in examples}


def explain(model: Model, pool: PoolScores, examples: dict[int, Example]) -> None:
    """Add the words and spans behind the predictions for those of the units that the pool has."""
    rows = np.flatnonzero(np.isin(pool.unit_ids, list(examples)))
    units = pool.unit_ids[rows].tolist()
    chosen, predicted = [examples[unit] for unit in units], pool.predicted[rows]
    if chosen:
        for unit, words, spans in zip(
            units, model.evidence(chosen, predicted), model.spans(chosen, predicted), strict=True
        ):
            pool.evidence[str(unit)] = {"words": whole_numbers(words), "spans": whole_numbers(spans)}


def whole_numbers(rows: Iterable[Iterable[int]]) -> list[list[int]]:
    return [[int(number) for number in row] for row in rows]


def with_blind_units(project: Project, offers: list[Offer], seed: int) -> list[Offer]:
    """Mix in test and overlap units in their fixed random order, which no model influences."""
    free = Unit.objects.of(project).filter(free__gt=0).values_list("pk", flat=True)
    half_done = free.filter(state=Unit.State.LABELLED)[:HALF_DONE]
    unseen = list(free.filter(BLIND, state=Unit.State.UNSEEN).order_by("order")[: 20 * HEAD])
    kept = set(in_assigned_documents(project, unseen))
    blind = [unit for unit in unseen if unit not in kept][:HEAD][::-1]
    share = min(0.9, TEST_SHARE + (1 - TEST_SHARE) * project.overlap)
    random = np.random.default_rng([seed, 1])
    head: list[Offer] = [(unit, "overlap", None) for unit in half_done]
    for offer in offers:
        while blind and random.random() < share:
            head.append((blind.pop(), "random", None))
        head.append(offer)
    return head
