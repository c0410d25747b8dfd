from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.actions import classifiers, paper, pointer
from mlcore.actions.notation import builtin_source
from mlcore.actions.paper import PaperModel
from mlcore.actions.parser import builtin_parser
from mlcore.corpus import Dataset, Document, Scheme, Span, examples_of
from mlcore.model import load
from mlcore.prediction import predict
from mlcore.problem import Problem

BOTH = "Поскольку погас свет, лектор открыл дверь, чтобы позвать сторожа."
LABELS = np.array([[True, True, False]])


@pytest.fixture(scope="module", autouse=True)
def small():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paper, "FAMILIES", {"svm": classifiers.FAMILIES["svm"]})
        patch.setattr(pointer, "LEAST_STEPS", 60)
        yield


@pytest.fixture(scope="module")
def sentences(data):
    """The same texts with a sentence for a unit, so that a label belongs to only part of it."""
    documents = [
        Document(d.text, [((d.units[n][0][0], d.units[n + 1][0][1]),) for n in range(0, 20, 2)], known_parse=d.parse)
        for d in dict.fromkeys(example.document for example in data.examples)
    ]
    return Dataset(examples_of(documents), data.targets[1::2], data.groups[1::2])


@pytest.fixture(scope="module")
def model(scheme, sentences):
    model = PaperModel(scheme)
    model.fit(sentences)
    return model


def parts(model, text, labels):
    (spans,) = model.spans(examples_of([Document(text, [((0, len(text)),)])]), labels)
    return [(text[start:end], label) for start, end, label in spans]


def test_labels_alone_teach_it_to_divide_a_sentence(model):
    assert parts(model, BOTH, LABELS) == [("Поскольку погас свет", 0), ("чтобы позвать сторожа", 1)]
    assert parts(model, BOTH, ~LABELS & LABELS) == []


def test_marked_spans_correct_it(scheme, sentences):
    marked = {
        example: [Span(example.pieces[0][0], example.pieces[0][0] + example.text.index(","), int(labels.argmax()))]
        for example, labels in zip(sentences.examples, sentences.targets, strict=True)
        if labels.any()
    }
    model = PaperModel(scheme)
    model.fit(replace(sentences, spans=marked))
    found = parts(model, "Лектор открыл дверь, чтобы позвать сторожа.", np.array([[False, True, False]]))
    assert found == [("Лектор открыл дверь", 1)]


def test_it_also_learns_from_units_that_the_classifiers_label(model, sentences, monkeypatch):
    taught = []
    monkeypatch.setattr(pointer, "train", lambda lessons, *_: taught.extend(lessons) or model.pointer)
    model.fit_pointer(sentences.take(range(0, 120, 2)))
    assert np.sum([lesson.targets for lesson in taught], axis=0).tolist() == sentences.targets.sum(axis=0).tolist()


def test_a_saved_model_exports_its_spans(model, tmp_path):
    model.save(tmp_path)
    text = "Лектор открыл дверь, чтобы найти дорогу."
    (record,) = predict(load(tmp_path), [{"text": text, "clauses": [{"start": 0, "end": len(text)}]}])
    assert record["clauses"][0]["spans"] == [{"start": 21, "end": 39, "label": "purpose"}]


def test_other_word_vectors_are_refused(model, monkeypatch):
    monkeypatch.setitem(model.pointer, "probe", -model.pointer["probe"])
    with pytest.raises(Problem, match="other word vectors"):
        parts(model, BOTH, LABELS)


def test_whole_texts_are_not_divided():
    examples = examples_of([Document(text, [((0, len(text)),)]) for text in ("Кот спит.", "Пёс бежит.")])
    model = PaperModel(Scheme(("yes", "no"), multi=False, unit="text"))
    model.fit(Dataset(examples, np.eye(2), np.arange(2)))
    assert model.spans(examples, np.eye(2, dtype=bool)) == [[], []]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(0, 70), min_size=4, max_size=12, unique=True).map(sorted))
def test_spans_stay_within_a_units_pieces(model, cuts):
    text = "😀 Он ушёл, потому что устал.   \n\n… Мы остались, чтобы ждать — и ждали."
    pieces = list(zip(cuts[::2], cuts[1::2], strict=False))
    examples = examples_of([Document(text, [(pieces[0], pieces[-1]), *((piece,) for piece in pieces[1:-1])])])
    for example, spans in zip(examples, model.spans(examples, LABELS.repeat(len(examples), axis=0)), strict=True):
        assert all(any(left <= start < end <= right for left, right in example.pieces) for start, end, _ in spans)
        assert {span.label for span in spans} == ({0, 1} if example.text.strip() else set())


def test_actions_share_out_the_whole_unit(data):
    model = PaperModel(builtin_parser().scheme, {"templates": builtin_source()})
    model.fit(Dataset(data.examples[:2], np.zeros((2, 9)), data.groups[:2]))
    text = "Иными словами, по мнению Трубецкого, ударение подвижно."
    survey, restating = np.eye(9, dtype=bool)[[0, 4], None]
    assert parts(model, text, restating) == [(text[:-1], 4)]
    found = parts(model, text, survey | restating)
    assert ("Иными словами", 4) in found
    assert any("по мнению Трубецкого" in part for part, label in found if label == 0)
    assert " ".join(part for part, _ in found).replace(",", "") == text[:-1].replace(",", "")
