"""Each measure beside an independent implementation."""

from itertools import combinations

import krippendorff
import numpy as np
import pytest
from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import masi_distance
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa

from mlcore.evaluation import agreement as measures
from mlcore.evaluation.agreement import UNKNOWN, Bootstrap, Ratings, agreement
from mlcore.evaluation.agreement_details import NOTHING, Differences, span_agreement


def answers(seed, units=60, people=3, labels=4, noise=0.15):
    """Units × people × labels."""
    random = np.random.default_rng(seed)
    truth = random.random((units, 1, labels)) < np.linspace(0.45, 0.1, labels)
    return (truth ^ (random.random((units, people, labels)) < noise)).astype(np.int8)


def ratings_of(marks, present=None, documents=None):
    present = np.ones(marks.shape[:2], bool) if present is None else present
    return Ratings(*np.nonzero(present), marks[present], np.arange(len(marks)) // 3 if documents is None else documents)


def measured(*given, **named):
    ratings = ratings_of(*given, **named)
    return agreement(ratings, Bootstrap(ratings.documents))


def with_gaps(marks, seed):
    return np.random.default_rng(seed).random(marks.shape[:2]) < 0.65


def their_masi(one, other):
    """nltk divides by zero on two empty sets. Its older versions round the weights to 0.67 and 0.33."""
    return masi_distance(one, other) if one or other else 0


def task(marks, present=None):
    cells = np.argwhere(np.ones(marks.shape[:2]) if present is None else present).tolist()
    sets = [(f"p{person}", unit, frozenset(np.flatnonzero(marks[unit, person]).tolist())) for unit, person in cells]
    return AnnotationTask(sets, their_masi)


@pytest.mark.parametrize("seed", range(3))
def test_two_peoples_kappa_and_positive_agreement_are_sklearns(seed):
    marks = answers(seed, people=2)
    for column, found in enumerate(measured(marks)["labels"]):
        one, other = marks[:, :, column].T
        assert found["cohen"]["value"] == pytest.approx(cohen_kappa_score(one, other))
        assert found["positive"]["value"] == pytest.approx(f1_score(one, other))
        assert found["observed"]["value"] == pytest.approx(np.mean(one == other))
        assert found["prevalence"] == pytest.approx(marks[:, :, column].mean())


def test_fleiss_is_statsmodels_and_cohen_of_many_is_nltks():
    marks = answers(1, people=4)
    for column, found in enumerate(measured(marks)["labels"]):
        assert found["fleiss"]["value"] == pytest.approx(fleiss_kappa(aggregate_raters(marks[:, :, column])[0]))
        assert found["cohen"]["value"] == pytest.approx(task(marks[:, :, [column]]).multi_kappa())


def test_one_label_a_unit_gives_the_nominal_coefficients():
    random = np.random.default_rng(2)
    chosen = np.where(random.random((80, 3)) < 0.7, random.integers(4, size=(80, 1)), random.integers(4, size=(80, 3)))
    found = measured(np.eye(4, 3, dtype=np.int8)[chosen])  # the fourth choice is that no label applies
    assert found["sets"]["fleiss"]["value"] == pytest.approx(fleiss_kappa(aggregate_raters(chosen)[0]))
    assert found["sets"]["alpha"]["value"] == pytest.approx(
        krippendorff.alpha(chosen.T, level_of_measurement="nominal")
    )
    assert len(found["pairs"]) == 3
    for pair in found["pairs"]:
        assert pair["cohen"]["value"] == pytest.approx(cohen_kappa_score(*chosen[:, pair["annotators"]].T))


@pytest.mark.parametrize("seed", range(3))
def test_alpha_with_missing_answers_and_a_late_label_is_krippendorffs(seed):
    marks = answers(seed, people=5)
    marks[:, :, 3][~with_gaps(marks, seed + 10)] = UNKNOWN
    present = with_gaps(marks, seed)
    for column, found in enumerate(measured(marks, present)["labels"]):
        values = np.where(present & (marks[:, :, column] != UNKNOWN), marks[:, :, column], np.nan)
        assert found["alpha"]["value"] == pytest.approx(krippendorff.alpha(values.T, level_of_measurement="nominal"))
        assert found["units"] == ((~np.isnan(values)).sum(axis=1) > 1).sum()


def test_with_missing_answers_fleiss_weighs_units_equally_and_each_pair_has_its_own_units():
    marks = answers(4, people=4, labels=1)
    present = with_gaps(marks, 4)
    found = measured(marks, present)
    units = [unit[there, 0] for unit, there in zip(marks, present, strict=True) if there.sum() > 1]
    observed = np.mean([np.mean([a == b for a, b in combinations(unit, 2)]) for unit in units])
    prevalence = np.mean([unit.mean() for unit in units])
    chance = prevalence**2 + (1 - prevalence) ** 2
    assert found["labels"][0]["fleiss"]["value"] == pytest.approx((observed - chance) / (1 - chance))
    for pair in found["pairs"]:
        both = present[:, pair["annotators"]].all(axis=1)
        assert pair["units"] == both.sum()
        assert pair["cohen"]["value"] == pytest.approx(cohen_kappa_score(*marks[both, :, 0][:, pair["annotators"]].T))


def test_label_sets_are_nltks_with_masi(monkeypatch):
    assert their_masi({1, 2}, {1}) == pytest.approx(1 - 1 / 2 * 2 / 3, abs=1e-9), "this nltk rounds MASI's weights"
    monkeypatch.setattr(measures, "BLOCK", 3)
    marks = answers(5)
    present = with_gaps(marks, 5)
    assert measured(marks, present)["sets"]["alpha"]["value"] == pytest.approx(task(marks, present).alpha())

    found, theirs, size = measured(marks), task(marks), 60 * 3
    assert found["sets"]["fleiss"]["value"] == pytest.approx(1 - (1 - theirs.alpha()) * size / (size - 1))
    for pair in found["pairs"]:
        people = [f"p{person}" for person in pair["annotators"]]
        assert pair["cohen"]["value"] == pytest.approx(theirs.weighted_kappa_pairwise(*people))


def test_a_label_that_one_answer_lacked_is_left_out_of_its_units_sets():
    marks = answers(6)
    late, without = marks.copy(), marks.copy()
    late[:30, 0, 3], without[:30, :, 3] = UNKNOWN, 0
    assert measured(late)["sets"] == measured(without)["sets"] != measured(marks)["sets"]


def test_a_rare_label_shows_its_prevalence_and_a_second_measure_beside_kappa():
    marks = np.zeros((200, 2, 1), np.int8)
    marks[:3, 0] = marks[3:6, 1] = 1
    found = measured(marks)["labels"][0]
    assert (found["observed"]["value"], found["prevalence"], found["positive"]["value"]) == (0.97, 0.015, 0)
    assert found["cohen"]["value"] < 0


def test_what_is_undefined_is_none_and_perfect_agreement_has_no_interval():
    marks = answers(7, noise=0)
    marks[:, :, 1], marks[:, :, 2], marks[:, 1:, 3] = 0, 1, UNKNOWN
    perfect, never, always, alone = measured(marks)["labels"]
    for name in ("cohen", "fleiss", "alpha"):
        assert perfect[name] == {"value": 1, "interval": None}
        assert never[name] == always[name] == alone[name] == {"value": None, "interval": None}
    assert (never["positive"]["value"], alone["prevalence"], alone["units"]) == (None, None, 0)


def test_intervals_match_the_asymptotic_one_and_do_not_shrink_when_a_document_repeats_itself():
    marks = answers(8, units=1000, people=2, labels=1)
    theirs = cohens_kappa(np.histogram2d(*marks[:, :, 0].T, bins=2)[0])
    expected = pytest.approx([theirs.kappa_low, theirs.kappa_upp], abs=0.012)
    assert measured(marks, documents=np.arange(1000))["sets"]["cohen"]["interval"] == expected
    repeated = measured(marks.repeat(9, axis=0), documents=np.arange(9000) // 9)
    assert (repeated["resampled"], repeated["sets"]["cohen"]["interval"]) == ("documents", expected)
    assert measured(marks, documents=np.arange(1000) % 2)["resampled"] == "units"


def test_span_agreement_is_sklearns_f1_over_spans_and_over_characters():
    random = np.random.default_rng(9)
    spans = [{0: [tuple(sorted(random.choice(6, 2, replace=False))) for _ in range(2)]} for _ in range(80)]
    ratings = ratings_of(np.ones((42, 2, 1), np.int8))
    found = span_agreement(ratings, Bootstrap(ratings.documents), [*spans, {0: [(0, 1)]}, {}, {}, {}])

    def f1(flags):
        return pytest.approx(f1_score(*(np.ravel([flags(answer[0]) for answer in spans[n::2]]) for n in (0, 1))))

    assert found["exact"]["value"] == f1(lambda marked: [span in marked for span in combinations(range(6), 2)])
    assert found["overlap"]["value"] == f1(lambda marked: [any(a <= n < b for a, b in marked) for n in range(6)])
    assert (found["cases"], found["one_sided"]) == (40, 1)


def test_differences_pair_what_only_one_gave_with_what_only_the_other_gave():
    marks = np.array([[[1, 0, 1], [0, 1, 1]], [[0, 1, 0], [1, 0, 0]], [[1, 0, 1], [1, 0, 0]], [[1, 0, 0], [1, 0, 0]]])
    found = Differences.of(ratings_of(marks))
    assert found.between_labels() == [((0, 1), 2), ((NOTHING, 2), 1)]
    assert dict(found.between_people(5)) == {(0, 1, 0, 1): 1, (0, 1, 1, 0): 1, (0, 1, 2, NOTHING): 1}
    assert [found.units(*asked).tolist() for asked in [([0, 1], []), ([0, 1], [1, 0]), ([], [2])]] == [
        [0, 1, 2],
        [1],
        [2],
    ]
