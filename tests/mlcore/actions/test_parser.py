import subprocess
import sys

import numpy as np
import pytest

from mlcore.actions.context import context_features, context_names
from mlcore.actions.matching import TemplateSet
from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import ACTIONS, TemplateModel, builtin_parser, fitted_weights
from mlcore.corpus import Document, Example, Scheme, examples_of
from mlcore.records import documents_from

TEMPLATES = TemplateSet(builtin_source()).templates
FILLER = "Река течёт на север. Берега её заросли ивой. Весной вода поднимается высоко. " * 7


def units(text, unit="sentence"):
    return examples_of(documents_from([{"text": text}], unit))


def labels(model, examples):
    return [" ".join(np.array(model.scheme.labels)[row]) for row in model.decide(model.score(examples))]


def test_every_template_matches_its_examples_and_not_its_near_misses():
    cases = [(n, text, text in t.examples) for n, t in enumerate(TEMPLATES) for text in t.examples + t.near_misses]
    examples = examples_of(documents_from([{"text": text} for _, text, _ in cases], "text"))
    matrix = TemplateSet(builtin_source()).matrix(examples)
    wrong = [
        (TEMPLATES[n].name, text) for (n, text, wanted), row in zip(cases, matrix, strict=True) if row[n] != wanted
    ]
    assert wrong == []


def test_the_templates_are_many_distinct_and_for_all_actions():
    patterns = {t.source.partition("match:")[2].partition("example:")[0] for t in TEMPLATES}
    assert len(patterns) == len(TEMPLATES) > 100
    assert all(t.examples and t.near_misses for t in TEMPLATES)
    assert {t.label for t in TEMPLATES} == set(ACTIONS)


def test_the_weights_name_only_features_that_exist():
    features = builtin_parser().features(units("Слово.")[0].document)
    assert {name for weights in fitted_weights().values() for name in weights} <= set(features)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("По мнению казанских лингвистов, звук и буква несоизмеримы.", "1.1"),
        ("Эта теория, впрочем, не учитывает интонации.", "1.2"),
        ("Под нормой Л. И. Ершова понимает принятый в обществе выбор форм.", "1.1 2.1"),
        ("Аллофон — это вариант фонемы в данной позиции.", "2.1"),
        ("Аллофоны суть позиционные звуковые варианты.", "2.1"),
        ("Необходимо подчеркнуть, что выборка мала.", "2.2"),
        ("Иначе говоря, порядок слов свободен.", "2.3"),
        ("Мы ожидали, что длинные слова читаются дольше.", "3.1"),
        ("В опросе приняли участие 25 учителей.", "3.2"),
        ("Доля ошибок в первой группе оказалась вдвое ниже.", "3.3"),
        ("Эти результаты опровергают исходное предположение.", "3.4"),
        ("Река течёт на север.", ""),
    ],
)
def test_a_sentence_on_its_own_gets_its_action(text, expected):
    assert labels(builtin_parser(), units(text)) == [expected]


def test_an_action_covers_its_sentence_and_its_markers_are_shown():
    text = "По мнению Седова, говор исчезает."
    parser, clauses = builtin_parser(), units(text, "clause")
    scores = parser.score(clauses)
    assert labels(parser, clauses) == ["1.1", "1.1"]
    assert scores[0, 0] > scores[1, 0]
    evidence = parser.evidence(clauses, parser.decide(scores))
    assert [[text[start:end] for start, end in pieces] for pieces in evidence] == [["По", "мнению"], []]


def test_a_retold_theory_runs_on_unmarked():
    told = "В работах Н. А. Седова описан этот говор [2]. По мнению исследователя, он возник поздно [3]. "
    plain = "Переселенцы принесли его с юга. "
    after = "Как отмечает Н. А. Седов, следы этого видны в лексике [4]. "
    assert labels(builtin_parser(), units(FILLER + told * 3 + plain + after * 2 + FILLER))[27] == "1.1"
    assert labels(builtin_parser(), units(FILLER + plain + FILLER))[21] == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Мы предположили, что ива растёт быстрее ольхи.", "3.1"),
        ("Наши наблюдения подтверждают исходную гипотезу.", "3.4"),
        ("Этот вопрос до сих пор изучен слабо.", "1.2"),
        ("Под поймой понимают затопляемую часть долины.", "2.1"),
    ],
)
def test_context_does_not_outweigh_a_plain_marker(text, expected):
    assert expected in labels(builtin_parser(), units(f"{FILLER}{text} {FILLER}"))[21]


@pytest.mark.parametrize("repeats", [2, 5, 11])
def test_plain_exposition_gets_no_action_however_short(repeats):
    assert not any(labels(builtin_parser(), units(FILLER[: len(FILLER) // 7] * repeats)))


def test_a_heading_holds_until_the_next():
    examples = units("Введение\n\nТема нова.\n\nМатериалы и методы\n\nПроб было пять.\n\nВыводы\n\nСорт хорош.")
    features = dict(zip(context_names(), context_features(examples).T, strict=True))
    assert (features["section method"] > 0).tolist() == [False, False, True, True, False, False]
    assert features["past"].tolist() == [0, 0, 0, 1, 0, 0]


def test_a_new_template_counts_at_once_in_a_long_text():
    source = builtin_source() + "\ntemplate ива\n  label: 3.1\n  strength: medium\n  match: ива\n"
    model = TemplateModel(builtin_parser().scheme, {"templates": source})
    assert labels(model, units(FILLER * 2))[:3] == ["", "3.1", ""]


def test_any_scheme_works_and_a_label_without_templates_is_never_given():
    source = "template а\n  label: вода\n  match: вода/река\ntemplate б\n  label: 3.4\n  match: снег\n"
    model = TemplateModel(Scheme(("3.4", "вода", "лес"), multi=False, unit="sentence"), {"templates": source})
    examples = units(FILLER * 2 + "Таким образом, река полноводна.")
    assert labels(model, examples) == ["вода", "", "вода"] * 14 + ["вода"]
    assert not model.score(examples)[:, 2].any()


def test_nothing_to_score_is_no_error():
    assert builtin_parser().score([]).shape == (0, 9)
    assert not builtin_parser().score([Example(Document(" ", [((0, 1),)]), 0)]).any()
    assert not TemplateModel(builtin_parser().scheme, {"templates": ""}).score(units("Слово.")).any()


def test_a_saved_parser_keeps_its_weights(tmp_path):
    saved, loaded = builtin_parser(), builtin_parser()
    saved.weights = {action: {"base": 1.0} for action in ACTIONS}
    saved.save(tmp_path)
    loaded.load_weights(tmp_path)
    assert loaded.decide(loaded.score(units(FILLER * 2))).all()


def test_a_plain_definition_loads_no_word_vectors():
    code = (
        "import sys; from mlcore.actions.parser import *; from mlcore.corpus import *;"
        "builtin_parser().score([Example(Document('Слог — это часть слова.', [((0, 23),)]), 0)]); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"gensim", "sklearn"} & set(loaded)
