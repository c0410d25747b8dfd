"""Labelling replayed on answers that are already known, to measure what a strategy saves against random selection."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlcore.active.selection import choose
from mlcore.active.strategies import RUNS
from mlcore.active.verdicts import folds_or_passages
from mlcore.corpus import Dataset, Scheme
from mlcore.evaluation.metrics import RESAMPLES, macro_f1, mean_average_precision
from mlcore.evaluation.splits import in_test
from mlcore.model import Model, Progress, new_model, silent
from mlcore.problem import Problem
from mlcore.records import Record, dataset_from, entries, scheme_from

BUDGET = 1000  # labels, or a quarter of a smaller pool
ROUNDS = 40  # of choosing and retraining within the budget
POINTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)  # of a curve, in budgets
FURTHER = (1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10)  # for random selection, while the pool lasts
SMALLEST_POOL = 20
MEASURES = ("macro_f1", "mean_average_precision", "positives")


class Point(NamedTuple):
    rows: list[int]  # of the pool, in the order chosen
    macro_f1: float
    mean_average_precision: float
    positives: int  # chosen units that have the hunted label, or else any


class Trial(NamedTuple):
    pool: Dataset
    test: Dataset
    scheme: Scheme
    names: list[tuple[str, int]]  # of the pool's units: the document's id and the unit's start


def trial_from(records: Sequence[Record]) -> Trial:
    """Tests on the units marked "test", or else the groups that a project holds out; if all or none are, a fifth."""
    scheme = scheme_from(records)
    data = dataset_from(records, scheme)
    units = [(record, entry) for record in records for entry in entries(record) if "labels" in entry]
    held = np.array([entry.get("split", record.get("split")) == "test" for record, entry in units], dtype=bool)
    if not held.any():
        held = np.array([in_test(group) for group in data.groups], dtype=bool)
        if held.all() or not held.any():
            held = folds_or_passages(data.groups, 5) == 0
    pool = np.flatnonzero(~held)
    names = [(units[row][0]["id"], units[row][1].get("start", 0)) for row in pool]
    return Trial(data.take(pool), data.take(np.flatnonzero(held)), scheme, names)


def simulate(
    pool: Dataset,
    test: Dataset,
    scheme: Scheme,
    settings: dict[str, Any],
    strategy: str = "default",
    hunt: int | None = None,
    runs: int = RUNS,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Learning curves of the quick model with these `settings`, and the saving, as JSON.

    `selected` holds the first run's choices as rows of `pool`. Run n has seed n on both sides.
    """
    if len(pool) < SMALLEST_POOL:
        raise Problem(
            "A simulation needs {least} labelled units outside the test set, and there are {count}. Label more.",
            least=SMALLEST_POOL,
            count=len(pool),
        )
    if not (test.targets == 1).any():
        raise Problem("No unit of the test set has a label. Label more, or mark some documents as “test”.")
    budget = min(BUDGET, len(pool) // 4)
    sizes = {"strategy": _sizes(POINTS, budget, pool), "random": _sizes(POINTS + FURTHER, budget, pool)}
    points: dict[str, list[list[Point]]] = {side: [[] for _ in range(runs)] for side in sizes}
    done, total = 0, runs * sum(map(len, sizes.values()))
    for seed in range(runs):
        for side, way in (("strategy", (strategy, hunt)), ("random", ("random", None))):
            learner = new_model("quick", scheme, pool.examples, settings, settings.get("templates", ""))
            for model, rows in replay(pool, learner, sizes[side], seed, *way):
                scores = model.score(test.examples)
                given = pool.targets[rows] == 1
                points[side][seed].append(
                    Point(
                        rows,
                        macro_f1(test.targets, model.decide(scores)),
                        mean_average_precision(test.targets, scores),
                        int((given.any(axis=1) if hunt is None else given[:, hunt]).sum()),
                    )
                )
                done += 1
                progress(done / total)
    curves = {side: _curve(sizes[side], points[side]) for side in sizes}
    return {
        "strategy": strategy,
        "hunt": None if hunt is None else scheme.labels[hunt],
        "runs": runs,
        "pool": len(pool),
        "test": len(test),
        "budget": budget,
        **_saving(curves, budget),
        "curves": curves,
        "selected": points["strategy"][0][-1].rows,
    }


def replay(
    pool: Dataset, model: Model, sizes: Sequence[int], seed: int, strategy: str, hunt: int | None = None
) -> Iterator[tuple[Model, list[int]]]:
    """The model and the rows that it has learnt from, at each number of labels. It sees no other row's answer."""
    blind = strategy == "random" and hunt is None  # then nothing between the sizes needs a model
    batch = len(pool) if blind else -(-sizes[-1] // ROUNDS)
    rows: list[int] = []
    labelled = pool.take(rows)
    model.fit(labelled)
    for size in sizes:
        while len(rows) < size:
            left = np.delete(np.arange(len(pool)), rows)
            examples = [pool.examples[row] for row in left]
            scores = np.zeros((len(left), len(model.scheme.labels))) if blind else model.score(examples)
            choices = choose(model, examples, scores, labelled, min(batch, size - len(rows)), seed, strategy, hunt)
            rows = rows + [int(left[choice.row]) for choice in choices]
            labelled = pool.take(sorted(rows))
            model.fit(labelled)
        yield model, rows


def labels_needed(sizes: Sequence[int], curve: np.ndarray, goal: float) -> float | None:
    """Where a curve first reaches the goal, on a straight line between its points; None if it never does."""
    reached = np.flatnonzero(curve >= goal)
    if not reached.size:
        return None
    step = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(goal, curve[step], sizes[step]))


def _sizes(shares: Sequence[float], budget: int, pool: Dataset) -> list[int]:
    return sorted({min(max(round(share * budget), 1), len(pool)) for share in shares})


def _curve(sizes: list[int], runs: list[list[Point]]) -> dict[str, Any]:
    """A band runs from the worst run to the best."""
    curve: dict[str, Any] = {"labels": sizes}
    for measure in MEASURES:
        values = np.array([[getattr(point, measure) for point in run] for run in runs])
        parts = {"mean": values.mean(axis=0), "low": values.min(axis=0), "high": values.max(axis=0), "runs": values}
        curve[measure] = {name: part.tolist() for name, part in parts.items()}
    return curve


def _saving(curves: dict[str, dict[str, Any]], budget: int) -> dict[str, Any]:
    """From the mean curves. The interval resamples the pairs of runs, so it says nothing of other test sets."""
    ours, theirs = (np.array(curves[side]["macro_f1"]["runs"]) for side in ("strategy", "random"))
    sizes = curves["random"]["labels"]

    def needed(runs: np.ndarray) -> float | None:
        return labels_needed(sizes, theirs[runs].mean(axis=0), ours[runs].mean(axis=0)[-1])

    labels = needed(np.arange(len(ours)))
    drawn = [needed(runs) or sizes[-1] for runs in np.random.default_rng(0).choice(len(ours), (RESAMPLES, len(ours)))]
    return {
        "macro_f1": curves["strategy"]["macro_f1"]["mean"][-1],
        "random_labels": labels or sizes[-1],
        "saving": (labels or sizes[-1]) / budget,
        "saving_is_lower_bound": labels is None,
        "saving_interval": (np.quantile(drawn, [0.025, 0.975]) / budget).tolist() if len(ours) > 1 else None,
    }
