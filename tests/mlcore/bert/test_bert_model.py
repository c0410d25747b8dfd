import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.bert import encoders
from mlcore.bert.model import FILE, BertModel, validation_rows
from mlcore.bert.network import Encoder, load_encoder
from mlcore.bert.windows import in_packs
from mlcore.corpus import Dataset, Document, Example, Scheme
from mlcore.evaluation.metrics import macro_f1
from mlcore.evaluation.splits import in_validation
from mlcore.model import load
from tests.mlcore.bert.tiny import REASONING, WORDS, texts, whole


def trained(tiny, data, scheme=REASONING, **settings):
    model = BertModel(scheme, {"encoder": tiny, "epochs": 1, "tuned_share": 0.6} | settings)
    return model, model.fit(data)


def f1(model, data):
    return macro_f1(data.targets, model.decide(model.score(data.examples)))


@pytest.mark.parametrize("settings", [{}, {"recipe": "paper", "learning_rate": 0.01, "epochs": 8, "patience": 8}])
def test_it_learns_and_loads_back(tiny, tmp_path, settings):
    data, test = texts(160), texts(60, seed=1)
    model, held_out = trained(tiny, data, **settings)
    assert f1(model, test) > 0.9
    assert (
        held_out.method == "validation"
        and held_out.rows.tolist() == np.flatnonzero(in_validation(data.groups)).tolist()
    )
    model.save(tmp_path)
    again = load(tmp_path)
    assert np.array_equal(again.score(test.examples), model.score(test.examples))
    assert np.allclose(again.score(test.examples).sum(axis=1), 1, atol=1e-5)
    assert {".".join(name.split(".")[:3]) for name in again.weights if "head" not in name} == {
        "encoder.layer.1",
        "encoder.layer.2",
    }
    assert again.classifier.frozen.encoder is model.classifier.frozen.encoder
    assert again.score([]).shape == (0, 2)


def test_it_stops_early_and_keeps_the_best_epoch(tiny):
    data = texts(120)
    held = in_validation(data.groups)
    data.targets[held] = 1 - data.targets[held]  # the more it learns, the worse it validates
    model, held_out = trained(tiny, data, recipe="paper", learning_rate=0.01, epochs=30)
    curve = model.report["curve"]
    best = min(curve, key=lambda point: point["validation_loss"])
    assert model.report["best_epoch"] == best["epoch"] == len(curve) - 2 < 20
    scores = model.score(data.take(held_out.rows).examples)
    assert np.allclose(scores, held_out.scores, atol=1e-3)
    assert -np.log(scores[data.targets[held] == 1]).mean() == pytest.approx(best["validation_loss"], abs=2e-3)


def test_validation_answers_do_not_move_the_weights(tiny):
    data = texts(80)
    flipped = replace(data, targets=np.where(in_validation(data.groups)[:, None], 1 - data.targets, data.targets))
    first, second = (trained(tiny, each, recipe="paper")[0].weights for each in (data, flipped))
    assert all((first[name] == second[name]).all() for name in first)


def test_several_labels_with_unknown_answers(tiny):
    def marked(seed):
        data = texts(200, seed)
        return replace(
            data, targets=np.array([[w in e.text for w in ("значит", "снег", "нет")] for e in data.examples], float)
        )

    data = marked(0)
    data.targets[np.flatnonzero(data.targets[:, 1])[::2], 1] = np.nan
    data.targets[:, 2] = np.nan
    model, _ = trained(tiny, data, Scheme(("so", "snow", "new"), multi=True, unit="text"))
    assert f1(model, marked(1)) > 0.85
    assert not model.decide(model.score(data.examples))[:, 2].any()


def test_a_clause_is_read_with_its_neighbours(tiny):
    def clauses(seed):
        data = texts(160, seed)
        firsts = [("значит" if yes else "утром") for yes in data.targets[:, 0]]
        documents = [
            Document(f"{first} , лёд тает", [((0, len(first)),), ((len(first) + 3, len(first) + 11),)])
            for first in firsts
        ]
        return replace(data, examples=[Example(document, 1) for document in documents])

    model, _ = trained(tiny, clauses(0), replace(REASONING, unit="clause"))
    assert {example.text for example in clauses(1).examples} == {"лёд тает"}
    assert f1(model, clauses(1)) == 1


def test_the_end_of_a_long_text_counts_in_training_and_scoring(tiny):
    data = texts(120)
    data.examples = [whole("ветер дует " * 40 + example.text + " " + example.text) for example in data.examples]
    model, _ = trained(tiny, data)
    so, plain = model.text_log_odds(["ветер дует " * 60 + end for end in ("значит значит", "утром утром")])[:, 0]
    assert so > plain and f1(model, data) > 0.8


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from([*WORDS, "[SEP]", "\n", "\xad"]), max_size=90), max_size=6), st.integers(0, 8))
def test_windows_hold_every_token_once(tiny, words, context):
    reader, examples = load_encoder(tiny).reader, [whole(" ".join(text)) for text in words]
    windows = reader.windows(examples, 32, context)
    for owner, example in enumerate(examples):
        own, [ids] = [window for window in windows if window.owner == owner], reader.tokens([example.text])
        assert [n for window in own for n in window.ids[window.own]] == (ids or [reader.separator])
        assert reader.separator not in ids
        assert sum(window.share for window in own) == pytest.approx(1) and max(len(w.ids) for w in own) <= 32
    assert sorted(id(window) for pack in in_packs(windows, 50) for window in pack) == sorted(map(id, windows))


def test_evidence_is_the_marker(tiny):
    model, _ = trained(tiny, texts(200))
    text = "снег, лёд тает, идёт ве\xadтер зна́чит дует река"
    example = Example(Document(text, [((0, 4), (16, len(text)))]), 0)
    found, none = model.evidence([example, example], np.array([[True, False], [False, False]]))
    assert "зна́чит" in [text[start:end] for start, end in found] and none == []


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_handful_of_answers_gives_a_model(tiny, count):
    data = texts(count)
    model, held_out = trained(tiny, replace(data, groups=np.zeros(count, int)))
    assert held_out is None and np.isfinite(model.score(data.examples)).all()
    json.dumps(model.report, allow_nan=False)


@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_few_groups_still_leave_some_on_both_sides(count):
    for first in range(0, 80, count):
        groups = np.repeat(np.arange(first, first + count), 5)
        held = validation_rows(groups)
        assert 0 < held.mean() <= 0.6 and not set(groups[held]) & set(groups[~held])


def test_progress_carries_the_curves_and_can_cancel(tiny):
    told = []
    model = BertModel(REASONING, {"encoder": tiny, "epochs": 2, "patience": 5})
    model.fit(texts(80), lambda done, **details: told.append((done, details)))
    shares, last = [done for done, _ in told], told[-1][1]
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    assert {details["stage"] for _, details in told} == {"loading", "encoding", "probe", "training", "validation"}
    assert last["curve"] == model.report["curve"] and len(last["curve"]) == 3 and len(last["steps"]) > 4
    json.dumps(told, allow_nan=False)

    def cancel(done, **details):
        if details.get("steps"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(texts(80), cancel)


def test_retraining_and_scoring_reuse_the_frozen_layers(tiny, monkeypatch):
    data = texts(40)
    cold = trained(tiny, data)[0].score(data.examples)
    monkeypatch.delattr(Encoder, "embed")
    assert np.array_equal(trained(tiny, data)[0].score(data.examples), cold)


def test_the_cache_is_bounded_and_survives_damage(tiny, cache, monkeypatch):
    monkeypatch.setenv("KLAUZA_CACHE_GB", "0.00002")
    data = texts(200)
    model, _ = trained(tiny, data.take(range(20)))
    scores = model.score(data.examples)
    files = list(cache.glob("frozen-layers/*/*"))
    assert 15_000 < sum(file.stat().st_size for file in files) <= 20_000
    for file in files:
        file.write_bytes(file.read_bytes()[:-7])
    assert np.allclose(model.score(data.examples), scores, atol=1e-3)


def test_typed_texts_are_not_stored(tiny, cache):
    model, _ = trained(tiny, texts(8))
    before = set(cache.glob("frozen-layers/*/*"))
    log_odds = model.text_log_odds(["если утром снег , значит лёд", ""])
    assert set(cache.glob("frozen-layers/*/*")) == before
    assert np.allclose(model.log_odds([whole("если утром снег , значит лёд"), whole("")], keep=True), log_odds)


def test_damaged_weights_are_a_value_error(tiny, tmp_path):
    trained(tiny, texts(8))[0].save(tmp_path)
    (tmp_path / FILE).write_bytes(b"nothing")
    with pytest.raises(ValueError, match="header"):
        load(tmp_path)


def test_the_small_real_encoder_learns_from_a_few_dozen_texts():
    facts = ["на улице похолодало", "поезд опоздал", "цены выросли", "свет погас", "река разлилась", "урок отменили"]
    pairs = [(first.capitalize(), second) for first in facts for second in facts if first != second]
    joints = [", поэтому ", ". Вчера ", ", следовательно, ", ". В среду "]
    examples = [whole(f"{a}{joints[(2 * n + side) % 4]}{b}.") for n, (a, b) in enumerate(pairs) for side in (0, 1)]
    data = Dataset(examples, np.tile(np.eye(2), (len(pairs), 1)), np.arange(len(examples)) // 2)
    model = BertModel(REASONING, {"encoder": encoders.SMALL, "epochs": 1})
    model.fit(data.take(range(40)))
    assert f1(model, data.take(range(40, 60))) >= 0.9
    assert len(model.settings["revision"]) == 40 and encoders.download_size(encoders.SMALL) == 0
