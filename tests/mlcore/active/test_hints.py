from dataclasses import replace

import numpy as np
import pytest

from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import builtin_parser
from mlcore.active.quick import QuickModel
from mlcore.corpus import Dataset, Document, examples_of
from mlcore.evaluation.metrics import macro_f1
from mlcore.model import load
from mlcore.records import documents_from

ARTICLE = """Клитика — это безударное слово при ударном соседе. По мнению Н. С. Трубецкого, долгота различает слова.
Необходимо отметить, что говор быстро меняется. Иными словами, ударение подвижно. Мы предположили, что гласные короче.
За окном шёл дождь. Итак, результаты опыта подтвердили нашу гипотезу."""


def templates(**words):
    return {"templates": "".join(f"template {label}\n  label: {label}\n  match: {w}\n" for label, w in words.items())}


def test_the_first_answers_keep_all_the_parsers_suggestions(tmp_path):
    parser, examples = builtin_parser(), examples_of(documents_from([{"text": ARTICLE}], "clause"))
    suggested = parser.decide(parser.score(examples))
    model = QuickModel(parser.scheme, {"templates": builtin_source()})
    model.fit(Dataset(examples[:2], suggested[:2].astype(float), np.zeros(2, dtype=int)))
    model.save(tmp_path)
    loaded = load(tmp_path)
    assert suggested.any(axis=0).sum() >= 6
    assert (loaded.decide(loaded.score(examples)) == suggested).all()
    assert loaded.evidence(examples[:1], suggested[:1]) == parser.evidence(examples[:1], suggested[:1])


@pytest.mark.parametrize("multi", [True, False])
def test_a_template_suggests_a_label_that_nobody_has_used(scheme, data, multi):
    model = QuickModel(replace(scheme, multi=multi), templates(unused="стол"))
    model.fit(data.take([row for row in range(40) if "стол" not in data.examples[row | 1].text]))
    examples = examples_of([Document(text, [((0, len(text)),)]) for text in ("Там стоял стол.", "Там шёл дождь.")])
    assert model.decide(model.score(examples))[:, 2].tolist() == [True, False]


def test_answers_overrule_a_wrong_template_and_widen_a_narrow_one(scheme, data):
    model = QuickModel(scheme, templates(cause="поскольку", purpose="стол", unused="чай"))
    model.fit(data.take(range(160)))
    assert macro_f1(data.targets[160:], model.decide(model.score(data.examples[160:]))) > 0.95


def test_an_edited_template_takes_effect(scheme, data):
    def suggested(word):
        model = QuickModel(scheme, templates(unused=word))
        model.fit(data.take([]))
        return [
            e.text for e, yes in zip(data.examples, model.decide(model.score(data.examples)), strict=True) if yes[2]
        ]

    assert "где стоял стол." in suggested("стол")
    assert "где стоял стол." not in suggested("чай")
