import subprocess
import sys
import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.language.tokens import LONGEST_SENTENCE, sentences, words

PLAIN = "Новый подход — это всё-таки шаг вперёд. Его развивает Л. В. Щерба в работах 1920-1930 годов."


def forms(text):
    return [sentence.forms for sentence in sentences(text)]


@pytest.mark.parametrize(
    "case",
    [
        "Так писал Л. В. Щерба. |Позже спор утих.",
        "Звук слабеет, т. е. Теряет силу.",
        "Это видно на рис. 1 и в табл. 2. |Там же дана шкала.",
        "Об этом писали [3, с. 12; 4. С. 7]. |Спорят и теперь.",
        "Термин ввёл акад. Виноградов.",
        "Есть падеж, число и т. д. |Все они изменяются.",
        "Введение\n|Язык меняется.",
        "Введение\n|М. М. Бахтин писал о жанрах.",
        "Введение |Язык меняется.",
        "Введение в языкознание читают год.",
        "Первый абзац без точки\n\n|второй абзац",
        "Выводы из опыта\n|2. Методика работы\n|Мы записали речь.",
        "Об этом уже много лет назад подробно и убедительно писал в своей книге\nВиноградов, и с ним согласны.",
        "Об этом писал\nВиноградов.",
        "Это сказано у\nВиноградова.",
        "Эта строка напечатана через два интервала и потому прервана\n\nпустой строкой.",
        "1\\. Язык меняется.",
        "Признаки таковы:\n|• долгота\n|• сила",
    ],
)
def test_sentence_borders(case):
    text = case.replace("|", "")
    found = [text[sentence.pieces[0][0] : sentence.pieces[-1][1]] for sentence in sentences(text)]
    assert found == [part.strip() for part in case.split("|")]


@pytest.mark.parametrize(
    "text",
    [
        unicodedata.normalize("NFD", PLAIN),
        PLAIN.replace("о", "о\u0301"),
        PLAIN.replace("подход", "подхóд"),
        PLAIN.replace("подход", "под\xadход"),
        PLAIN.replace("подход", "под\xad\nход"),
        PLAIN.replace("подход", "под-\r\nход"),
        PLAIN.replace("подход", "под\ufffeход"),
        PLAIN.replace("развивает", "разви- вает"),
        PLAIN.replace("всё-", "всё-\n"),
        PLAIN.replace("-", "\ufffe"),
        PLAIN.replace(" ", "\xa0"),
        PLAIN.replace("-", "\u2011"),
        PLAIN.replace("-", "–"),
        PLAIN.replace(" — ", "—"),
        *(PLAIN.replace("—", dash) for dash in ("-", "--", "–", "−", "―")),
        "\ufeff" + PLAIN,
        *(textwrap.fill(PLAIN, width).replace("\n", "\r\n") for width in range(20, 90, 6)),
    ],
)
def test_typography_changes_no_token(text):
    assert forms(text) == forms(PLAIN)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("лексико-\nсемантический", ["лексико-семантический"]),
        ("синтак-\nсема", ["синтаксема"]),
        ("Санкт-\nПетербург", ["Санкт-Петербург"]),
        ("одно-\nи двусложные", ["одно-", "и", "двусложные"]),
    ],
)
def test_a_line_end_hyphen_stays_only_if_the_word_has_it(text, expected):
    assert forms(text) == [expected]


def test_words_keep_their_marks_and_leave_out_punctuation():
    text = "😀 «Окно\u0301», сло-\r\nво — 3,5!"
    assert [text[start:end] for start, end in words(text)] == ["Окно\u0301", "сло-\r\nво", "3,5"]


AWKWARD = st.text(st.sampled_from([*"аеиОя bé1.,-–—«(] \n\r\t\0\xa0\xad\u0301\u0306\u0308\u200b\u2028\ufffe😀\\"]))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(AWKWARD | st.text())
def test_tokens_are_in_order_and_lose_no_letter(text):
    pieces = [piece for sentence in sentences(text) for piece in sentence.pieces]
    offsets = [offset for piece in pieces for offset in piece]
    assert offsets == sorted(offsets)
    assert all(0 <= start < end <= len(text) for start, end in pieces)
    covered = "".join(text[start:end] for start, end in pieces)
    assert list(filter(str.isalnum, covered)) == list(filter(str.isalnum, text))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(AWKWARD)
def test_each_form_has_the_letters_at_its_offsets(text):
    def letters(part):
        return [letter for letter in unicodedata.normalize("NFD", part).replace("e", "е") if letter.isalnum()]

    for sentence in sentences(text):
        for form, (start, end) in zip(*sentence, strict=True):
            assert letters(form) == letters(text[start:end])


def test_a_text_with_no_full_stop_is_cut_at_commas():
    found = forms("слово за слово идёт без конца, " * 500)
    assert max(map(len, found)) <= LONGEST_SENTENCE
    assert {sentence[-1] for sentence in found} == {","}


def test_words_need_no_analyser():
    code = "import sys, mlcore.language.tokens as t; t.words('Раз, два.'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"slovnet", "natasha", "pymorphy3", "numpy"} & set(loaded)
