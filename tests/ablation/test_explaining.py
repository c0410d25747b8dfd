from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.bert import ablation, deletion
from mlcore.bert.ablation import Explanation, explain
from mlcore.bert.deletion import Ablation, without
from mlcore.corpus import Document, Example
from mlcore.evaluation.calibration import sigmoid
from mlcore.language.tokens import words
from mlcore.model import Model, model_class
from mlcore.prediction import predict
from mlcore.problem import Problem
from mlcore.records import dataset_from, scheme_from
from tests.ablation.stories import story
from tests.mlcore.bert.conftest import cache, tiny  # noqa: F401
from tests.mlcore.bert.tiny import REASONING, WORDS, texts, whole

TEXT = "Лёд тает, значит, «ветер» дует утром. Река течёт\nвечером"


def deleted(text, *pieces):
    for piece in reversed(pieces):
        before, after = text[: piece["start"]], text[piece["end"] :]
        text = before + after[1:] if after.startswith(" ") else before.removesuffix(" ") + after
    return text


@pytest.fixture(scope="module")
def quick():
    model = model_class("quick")(REASONING)
    model.fit(texts(40))
    return model


@pytest.fixture(scope="module")
def by_clause():
    records = [story(number) for number in range(10)]
    model = model_class("quick")(scheme_from(records))
    model.fit(dataset_from(records, model.scheme))
    return model


def assert_as_predicted(model, text, tolerance=2e-4):
    [found] = explain(model, [{"text": text}], "reasoning")
    assert [(word["start"], word["end"]) for word in found["words"]] == words(text)
    assert {len(combination["words"]) for combination in found["combinations"]} == {2, 3}
    changed = [deleted(text, word) for word in found["words"]]
    changed += [deleted(text, *combination["words"]) for combination in found["combinations"]]
    base, *after = (record["scores"]["reasoning"] for record in predict(model, [{"text": t} for t in [text, *changed]]))
    drops = [entry["drop"] for entry in found["words"] + found["combinations"]]
    assert found["probability"] == pytest.approx(base, abs=tolerance)
    assert drops == pytest.approx([base - score for score in after], abs=tolerance)
    assert max(drops) > 10 * tolerance
    return found


def test_drops_are_what_predict_gives_without_the_words(quick):
    found = assert_as_predicted(quick, TEXT)
    assert max(found["words"], key=lambda word: word["drop"])["text"] == "значит"


def test_bert_gives_what_predict_gives_across_windows(tiny, monkeypatch):  # noqa: F811
    monkeypatch.setenv("KLAUZA_BF16", "0")
    model = model_class("bert")(REASONING, {"encoder": tiny, "epochs": 1})
    model.fit(texts(60))
    text = " ".join(WORDS * 4 + ["значит"] + WORDS * 2)
    assert len(model.windows([whole(text)])) == 3
    assert_as_predicted(model, text)


def test_a_clause_is_explained_in_its_context_with_its_borders_kept(by_clause):
    record = story(50)
    [found] = explain(by_clause, [record], "cause")
    column = by_clause.scheme.labels.index("cause")
    assert len(found["words"]) == len(words(record["text"]))
    for word in found["words"]:
        text = deleted(record["text"], word)
        lost = len(record["text"]) - len(text)
        clauses = [
            {side: place - lost * (place > word["start"]) for side, place in clause.items() if side != "labels"}
            for clause in record["clauses"]
        ]
        [after] = predict(by_clause, [{"text": text, "clauses": clauses}])
        fall = found["clauses"][word["clause"]]["probability"] - after["clauses"][word["clause"]]["scores"]["cause"]
        assert word["drop"] == pytest.approx(fall, abs=2e-4)
    assert Explanation(Ablation(by_clause, whole("поскольку река видна."))).label == column


def test_a_unit_of_a_long_document_is_read_in_an_excerpt_unless_told_otherwise(by_clause, monkeypatch):
    text = " ".join(story(number)["text"] for number in range(30))
    start = text.index("поскольку", 2000)
    record = {"text": text, "clauses": [{"start": start, "end": text.index(".", start)}]}
    monkeypatch.setattr(ablation, "SEARCHED_UNITS", 0)
    [found] = explain(by_clause, [record], "cause")
    read = found["clauses"][0]["excerpt"]
    assert start - deletion.CONTEXT <= read["start"] < start and read["end"] - read["start"] < 700
    assert (found["words"][0]["start"], found["words"][0]["text"]) == (start, "поскольку")
    [found] = explain(by_clause, [record], "cause", bounded=False)
    [predicted] = predict(by_clause, [record])
    assert found["probability"] == pytest.approx(predicted["clauses"][0]["scores"]["cause"], abs=2e-4)


class Counter(Model):
    """«значит» gives one point, and so does either of «если» and «то»."""

    kind, needs_parse, scored = "counter", False, 0
    fit = save_weights = load_weights = None

    def score(self, examples):
        self.scored += len(examples)
        found = [set(example.text.split()) for example in examples]
        margins = np.array([("значит" in own) + 3 * bool({"если", "то"} & own) - 1 for own in found])
        return sigmoid(np.column_stack([margins, -margins]))


def test_the_search_finds_words_that_matter_only_together_without_trying_all_triples():
    model, text = Counter(REASONING), " ".join([*WORDS, "если", "значит", *WORDS[:3], "то"])
    [found] = explain(model, [{"text": text}], "reasoning")
    assert found["combinations"][0]["text"] == "если, значит, то"
    assert model.scored < len(list(combinations(text.split(), 3))) / 2


def test_a_long_text_is_divided_down_to_the_word_that_matters(monkeypatch):
    monkeypatch.setattr(ablation, "CHARACTERS", 0)
    model, text = Counter(REASONING), " ".join(WORDS * 70 + ["значит"] + WORDS * 30)
    [found] = explain(model, [{"text": text}], "reasoning")
    assert max(found["words"], key=lambda word: word["drop"])["text"] == "значит"
    parts = sorted(found["words"] + found["stretches"], key=lambda part: part["start"])
    assert " ".join(text[part["start"] : part["end"]] for part in parts) == text
    assert model.scored < 200


@pytest.mark.parametrize("text", ["", "…", "значит"])
def test_a_text_with_too_few_words_has_no_combinations(quick, by_clause, text):
    for model in (quick, by_clause):
        [found] = explain(model, [{"text": text}])
        assert (len(found["words"]), found["combinations"]) == (text.isalpha(), [])


def test_an_unknown_label_is_refused_with_the_known_ones(quick):
    with pytest.raises(Problem, match="reasoning, no-reasoning"):
        next(explain(quick, [{"text": TEXT}], "cause"))


@given(st.lists(st.sampled_from(["да", "😀ёж", "нет,", "«так»", " ", "\n"]), min_size=2, max_size=12), st.data())
def test_units_keep_their_other_characters_when_words_go(parts, data):
    cut = data.draw(st.integers(1, len(parts) - 1))
    first, text = " ".join(parts[:cut]), " ".join(parts)
    document = Document(text, [((0, len(first)),), ((len(first) + 1, len(text)),)])
    gone = [word for word in words(text) if data.draw(st.booleans())]
    after = without(Example(document, 0), gone).document
    assert after.text == deleted(text, *({"start": start, "end": end} for start, end in gone))
    for number, [(start, end)] in enumerate(document.units):
        left = "".join(text[n] for n in range(start, end) if not any(low <= n < high for low, high in gone))
        assert Example(after, number).text.replace(" ", "") == left.replace(" ", "")
