import cmath
import statistics
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.decomposition._factor_analysis import _ortho_rotation

from mlcore.style import vowels
from mlcore.style.factors import factorise
from mlcore.style.vowels import VOWELS, Statistics, vowels_of
from tests.style.writing import text_in

SHARES = np.array([0.19, 0.2, 0.17, 0.25, 0.07, 0.04, 0.01, 0.02, 0.05])


def independent(size, texts):
    random = np.random.default_rng(size)
    return [Statistics(random.choice(9, size, p=SHARES).astype(np.uint8)).parameters() for _ in range(texts)]


def by_definition(found):
    shares, triples = Counter(found), Counter(zip(found, found[1:], found[2:], strict=False))
    expected = {t: (len(found) - 2) * np.prod([shares[v] / len(found) for v in t]) for t in product(shares, repeat=3)}
    return sum((triples[triple] - count) ** 2 / count for triple, count in expected.items())


@given(st.text("аЕёЁиОуыЭюЯйбzae \n😀\ud800"))
def test_vowels_are_found_in_any_case_and_yo_counts_as_ye(text):
    assert [VOWELS[n] for n in vowels_of(text)] == [x for x in text.lower().replace("ё", "е") if x in VOWELS]


def test_a_decomposed_short_i_is_no_vowel():
    assert vowels_of("мои\u0306 е\u0308ж").tolist() == [3, 1]


def test_the_parameters_follow_their_definitions():
    text = text_in("fiction", length=14_000) + "эхо, юг"
    found, measured = vowels_of(text).tolist(), Statistics.of(text)
    size, parameters = len(found), measured.parameters()
    assert parameters["chi2"] == pytest.approx(by_definition(found) * 50_000 / size)
    assert parameters["chi2"] - parameters["chi2_corrected"] == pytest.approx(704 * 50_000 / size)
    for length, count, deviation in measured.deviations:
        fragments = [by_definition(found[n * length :][: length + 2]) / length for n in range(count)]
        assert deviation == pytest.approx(statistics.stdev(fragments), rel=0.1)
    counts = Counter(found)
    points = np.cumsum([0, *(cmath.rect(size / counts[v], 2 * cmath.pi * v / 9) for v in found)])[::25]
    squares = [np.mean(abs(points[k:] - points[:-k]) ** 2) * (size - 1) / (size - 25 * k) for k in range(1, 41)]
    assert measured.walk.displacement == pytest.approx(squares)


@pytest.mark.parametrize("size", [1000, 5000, 30_000, 200_000])
def test_independent_vowels_have_a_corrected_chi2_near_zero_at_every_length(size):
    texts = independent(size, 60)
    chance = 704 * 50_000 / size
    assert np.mean([text["chi2"] for text in texts]) == pytest.approx(chance, rel=0.05)
    assert abs(np.mean([text["chi2_corrected"] for text in texts])) < 0.05 * chance
    assert np.mean([low < 0 < high for low, high in (text["chi2_interval"] for text in texts)]) > 0.85


@pytest.mark.parametrize(("size", "texts"), [(5000, 200), (1_000_000, 3)])
def test_independent_vowels_diffuse_at_the_closed_form(size, texts):
    assert np.mean([text["D"] for text in independent(size, texts)]) == pytest.approx((1 / SHARES).sum() / 4, rel=0.06)


def test_rc_tells_a_straight_walk_from_diffusion():
    assert independent(1_000_000, 1)[0]["RC"] < 10
    assert Statistics.of("".join(vowel * 20_000 for vowel in VOWELS)).parameters()["RC"] > 100


def test_reading_in_portions_changes_nothing(monkeypatch):
    text = text_in("poetry", length=120_000)
    whole = Statistics.of(text).parameters()
    monkeypatch.setattr(vowels, "AT_ONCE", 16_000)
    for name in ("vowels", "chi2", "c", "D", "RC"):
        assert Statistics.of(text).parameters()[name] == pytest.approx(whole[name], rel=1e-5)


@given(st.text(VOWELS, max_size=9), st.integers(0, 300))
def test_a_degenerate_text_gives_finite_parameters_or_none(run, times):
    found = Statistics.of(run * times).parameters()
    values = [found[name] for name in ("chi2", "chi2_corrected", "c", "D", "RC")]
    assert values == [None] * 5 if len(run) * times < 100 else np.isfinite(values).all()


def test_loadings_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    hidden = np.repeat(np.eye(5), 3, axis=1) + 0.25 * random.normal(size=(5, 15))
    table = (random.normal(size=(300, 5)) @ hidden + 0.4 * random.normal(size=(300, 15))) * random.uniform(1, 99, 15)
    components = PCA(5).fit((table - table.mean(axis=0)) / table.std(axis=0, ddof=1))
    loadings = components.components_.T * np.sqrt(components.explained_variance_)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    theirs = _ortho_rotation(loadings / lengths, tol=1e-14, max_iter=5000).T * lengths
    theirs = theirs[:, np.argsort(-(theirs**2).sum(axis=0))]
    ours = factorise(table)
    assert ours.loadings == pytest.approx(theirs * np.sign((theirs * ours.loadings).sum(axis=0)), abs=1e-4)
    assert ours.explained.sum() == pytest.approx(components.explained_variance_ratio_.sum())
    assert np.cov(ours.scores(table).T, ddof=0) == pytest.approx(np.eye(5), abs=1e-6)


def test_a_constant_or_missing_value_does_not_spoil_the_factors():
    table = np.random.default_rng(0).normal(size=(4, 6))
    table[:, 0], table[1, 2] = 7, np.nan
    factors = factorise(table)
    assert factors.loadings.shape == (6, 3)
    assert np.isfinite(factors.scores(table)).all() and factors.loadings[0] == pytest.approx(0)
