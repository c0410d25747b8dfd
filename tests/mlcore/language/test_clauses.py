"""A bar is a border. «+» opens a piece that goes on with the first clause of its sentence."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.language.analysers import analyse
from mlcore.language.clauses import split_units

CASES = """
Морфема — наименьшая значимая часть слова.
Фонема — это функциональная единица языка.
Стиль — это такая разновидность речи, которая отвечает сфере общения.
Термином называют слово, которое обозначает понятие и не зависит от контекста.
Слова, которые вошли в список, частотны.
Слова, вошедшие в список, частотны.
Слово, в основе которого лежит метафора, запоминается легче.
Те, кто вырос в деревне, окают.
Об этом писал Виноградов, | который ввёл сам термин.
Это отметил Виноградов, | изучавший язык Пушкина.
Частоту делят на N, | где N — число слов в тексте.
По мнению Виноградова, | слово имеет несколько значений.
Слово, | по мнению Виноградова, |+ имеет несколько значений.
По нашему мнению, правило устарело.
Известно, | что ударение подвижно.
Важно подчеркнуть, | что речь идёт о тенденции, а не о правиле.
Очевидно, | что ударение подвижно.
Ударение, очевидно, подвижно.
Это, кажется, верно.
Иначе говоря, значение выводится из контекста.
Слово узнают быстрее, | если оно частотно.
Слово, | если оно частотно, |+ узнают быстрее.
Если слово редкое, | то время реакции растёт.
Однако, если слово встречается редко, | время реакции, как правило, растёт.
Опыт повторили, | для того, чтобы исключить ошибку.
Мы проверили, | зависит ли ответ от возраста.
Как показал опыт, | ошибок стало меньше.
Во второй группе ошибок меньше, чем в первой.
Такие жанры, как статья и рецензия, изучены лучше.
Сравнив записи, | мы нашли различия.
Автор, | сравнив записи, |+ нашёл различия.
Мы записали речь | и расшифровали её.
Записаны и расшифрованы рассказы старожилов.
Пословицы и поговорки хранят опыт народа.
Мы изучили гласные, согласные и ударение.
Нужно записать речь | и сверить её с анкетой.
В опыте участвовали 40 студентов, | каждому предъявляли 120 слов.
Правило кажется простым, | но в говорах, как правило, его нарушают.
Форма, а не значение, определяет выбор.
Морфема — часть слова, | а слово — часть предложения.
Гласных насчитывают шесть; | о согласных спорят.
Вывод прост: | в говоре, как и прежде, окают.
Причин можно назвать две: | 1) контакт языков; | 2) школа.
Мы изучили три жанра: статью, рецензию и обзор.
Опыт удался | (его повторили через год с другой группой).
Опыт | (его повторили через год с другой группой) |+ дал тот же результат.
Этот признак (см. рис. 1) устойчив [3, с. 12].
Об этом писали Л. В. Щерба, А. А. Реформатский и др.
Звук редуцируется, | т. е. теряет своё качество.
Он заметил: | «Язык меняется медленно».
""".strip().split("\n")


def barred(text):
    units = split_units(text, analyse([text])[0], "clause")
    pieces = sorted((start, end, "+" * bool(n)) for unit in units for n, (start, end) in enumerate(unit))
    return " |".join(f"{mark} {text[start:end]}" for start, end, mark in pieces).strip()


def unbarred(case):
    return re.sub(r" \|\+?", "", case)


@pytest.mark.parametrize("case", CASES)
def test_clause_borders(case):
    assert barred(unbarred(case)) == case


def test_hard_wraps_move_no_border():
    for case in CASES:
        wrapped = re.sub(r" (?=[а-я])", "\r\n", unbarred(case))
        assert barred(wrapped).split() == case.split()


def test_an_interrupted_clause_is_one_unit_of_two_pieces():
    text = "Слово, если оно частотно, узнают быстрее. Это известно."
    parse = analyse([text])[0]
    assert split_units(text, parse, "clause") == [((0, 6), (26, 41)), ((7, 25),), ((42, 55),)]
    assert split_units(text, parse, "sentence") == [((0, 41),), ((42, 55),)]


WORDS = (
    'и а то что если который где как это мы слово знаем сравнив вошедшие читать согласно А 1 , , ; : — ( ) [ ] « » " .'
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=30))
def test_pieces_hold_every_token_once(words):
    text = " ".join(words)
    parse = analyse([text])[0]
    units = split_units(text, parse, "clause")
    assert units == sorted(units)
    tokens = [token for sentence in parse for token in sentence.tokens]
    pieces = sorted(piece for unit in units for piece in unit)
    assert [token for start, end in pieces for token in tokens if start <= token.start < end] == tokens
