"""Typography changes no analysis, and every offset still points at the same letters."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.actions.parser import builtin_parser
from mlcore.active.quick import QuickModel
from mlcore.bert.stacking import tokens_of
from mlcore.corpus import Scheme
from mlcore.language.analysers import analyse
from mlcore.prediction import predict
from mlcore.records import dataset_from

TEXTS = [
    "Введение\nНазовём клаузой отрезок, в котором есть своё сказуемое. Клауза — это, по Н. П. Орловой, её единица.",
    "Мы, однако, полагаем — и это всё-таки важно, — что такой подход (см. табл. 2, с. 10—12) ещё не даёт ответа.",
    "— Пойдёшь домой? — спросил Йошка.\n— Нет, — ответил я, — потому что идёт дождь, т. е. дорогу размыло.",
    "В XIX—XX вв. пару «город—деревня» изучали мало [3. С. 5]; следовательно, её новый разбор —\nнаша задача.",
]
DASHES = ["—", "–", "―", "−", "‒", "--", "\u2e3a", "\ufe58"]


def ways(text, n):
    """How the character may be typed."""
    letter, around = text[n], text[n - 1 : n + 2 : 2]
    if letter == " ":
        return [" ", "\xa0", "\u202f", "\u2009", "\u2007"]
    if letter == "—":
        return DASHES if around.strip() else [*DASHES, "-", "\u2011"]
    if letter == "-":
        return ["-", "\u2010", "\u2011", "–"]
    if not "а" <= letter.lower() <= "ё":
        return [letter]
    stresses = ["", "\u0301", "\u0300"] if letter.lower() in "аеёиоуыэюя" else [""]
    hyphens = ["", "\xad"] if text[n + 1 : n + 2].isalpha() else [""]
    return [a + b + c for a in (letter, unicodedata.normalize("NFD", letter)) for b in stresses for c in hyphens]


@st.composite
def retyped(draw):
    """A text, the same typed otherwise, and the new place of each offset."""
    text, random = draw(st.sampled_from(TEXTS)), draw(st.randoms(use_true_random=True))
    parts = [random.choice(ways(text, n)) for n in range(len(text))]
    return text, "".join(parts), [len("".join(parts[:n])) for n in range(len(text) + 1)]


def moved(value, places):
    if isinstance(value, list):
        return [moved(item, places) for item in value]
    if isinstance(value, dict):
        offsets = ("start", "end", "first_start")
        return {k: places[v] if k in offsets else moved(v, places) for k, v in value.items() if k != "text"}
    return value


@settings(max_examples=40)
@given(retyped())
def test_words_tags_and_trees_are_the_same(case):
    text, other, places = case
    plain, found = analyse([text])[0], analyse([other])[0]
    for sentence in plain:
        for part in (sentence, *sentence.tokens):
            part.start, part.end = places[part.start], places[part.end]
    assert found == plain
    assert tokens_of(other) == tokens_of(text)


@pytest.fixture(scope="module", params=["parser", "clause", "text"])
def model(request):
    if request.param == "parser":
        return builtin_parser()
    scheme = Scheme(("cause", "aim"), multi=False, unit=request.param)
    records = []
    for who in ("Мой брат", "Её сосед", "Новый учитель", "Йошка", "Рыбак — наш гость —"):
        for label, end in (("cause", "потому что идёт дождь"), ("aim", "чтобы найти ответ")):
            text = f"{who} пошёл домой, {end}."
            clauses = [{"start": 0, "end": len(text), "labels": [label]}]
            records.append({"text": text, "clauses": clauses})
    model = QuickModel(scheme)
    model.fit(dataset_from(records, scheme))
    return model


@settings(max_examples=25)
@given(retyped())
def test_clauses_labels_scores_and_spans_are_the_same(model, case):
    text, other, places = case
    [plain], [found] = predict(model, [{"text": text}]), predict(model, [{"text": other}])
    assert moved(found, range(len(other) + 1)) == moved(plain, places)
