import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.problem import Problem
from tests.documents.making import CP1251, PICTURE, at, column, pdf

PROSE = (
    "Мы записали речь рыбаков, которые живут на северном берегу озера, и сравнили её с записями прошлого века. "
    "Оказалось, что старшие жители сохраняют частицу после глагола, тогда как младшие почти не знают её. "
    "Если говорящий обращается к чужому человеку, он выбирает книжную форму, хотя дома произносит иначе. "
    "Такое различие нельзя объяснить одной школой, поскольку оно заметно и у тех, кто учился совсем недолго. "
    "Остаётся проверить, повторяется ли эта картина в соседних деревнях, куда дорогу провели гораздо позже."
)
LINES = textwrap.wrap(PROSE, 40)


@settings(max_examples=25)
@given(width=st.integers(28, 44), height=st.integers(3, 7), columns=st.integers(1, 2), first=st.integers(1, 998))
def test_heads_page_numbers_and_columns_leave_the_text_whole(paragraphs, width, height, columns, first):
    lines = textwrap.wrap(PROSE, width)
    blocks = [lines[n : n + height] for n in range(0, len(lines), height)]
    pages = []
    for n in range(0, len(blocks), columns):
        number = first + len(pages)
        page = [at(50, 750, f"Записки о языке, 2021. С. {number}", 8), at(290, 40, f"– {number} –")]
        for place, block in enumerate(blocks[n : n + columns]):
            page += column(block, 50 + 250 * place)
        pages.append(page)
    if len(pages) > 1:
        assert " ".join(paragraphs(pdf(*pages), "a.pdf")) == PROSE


def test_columns_drawn_row_by_row_are_read_one_after_the_other(paragraphs):
    rows = zip(column(LINES[:7]), column(LINES[7:14], 270), strict=True)
    assert paragraphs(pdf([part for row in rows for part in row]), "a.pdf") == [" ".join(LINES[:14])]


def test_a_hyphen_at_a_line_end_stays_only_if_the_word_has_it(paragraphs):
    first = ["Мы ждали от жителей какого-", "то ответа про их лексико-", "семантические ряды, но сло-"]
    second = ["во нашлось лишь в Санкт-", "Петербурге, на листах 10–", "12, где есть и квазислово-", "форма."]
    assert paragraphs(pdf(column(first), column(second)), "a.pdf") == [
        "Мы ждали от жителей какого-то ответа про их лексико-семантические ряды, но слово нашлось лишь в "
        "Санкт-Петербурге, на листах 10–12, где есть и квазисловоформа."
    ]


def test_footnotes_follow_the_text_and_leave_no_marks(paragraphs):
    mark = at(50 + 5 * len(LINES[0]), 704, "1", 6)
    note = [
        at(50, 603, "1", 5),
        *column(["Записи хранятся в архиве, где их", "может послушать всякий, кто"], 55, 600, 8),
    ]
    head, *rest = column(LINES[:6])
    file = pdf([head, mark, *rest, *note], [*column(LINES[6:]), *column(["об этом попросит."], y=560, size=8)])
    assert paragraphs(file, "a.pdf") == [
        PROSE,
        "Записи хранятся в архиве, где их может послушать всякий, кто об этом попросит.",
    ]


def test_a_caption_and_a_stamp_do_not_cut_a_sentence(paragraphs):
    stamp = at(20, 300, "Скачано из библиотеки", turned=True)
    second = [at(50, 700, "Рис. 1. Карта озера"), *column(LINES[2:], y=670), stamp]
    assert paragraphs(pdf([*column(LINES[:2]), stamp], second), "a.pdf") == [PROSE, "Рис. 1. Карта озера"]


def test_headings_stay_even_if_every_page_opens_with_one(paragraphs):
    pages = [[at(50, 740, f"Глава {n + 1}", 14), *column(LINES[4 * n : 4 * n + 4])] for n in range(3)]
    assert {"Глава 1", "Глава 2", "Глава 3"} < set(paragraphs(pdf(*pages), "a.pdf"))


def test_a_head_in_larger_type_and_a_number_close_under_the_text_go_too(paragraphs):
    pages = [
        [at(50, 730, "Записки о языке", 12), *column(LINES[5 * n : 5 * n + 5]), at(50, 638, str(n + 7), 12)]
        for n in range(3)
    ]
    assert paragraphs(pdf(*pages), "a.pdf") == [PROSE]


def test_an_old_font_with_cyrillic_in_latin_places_is_put_right(paragraphs):
    assert paragraphs(pdf(column(LINES), letters={code: chr(code) for code in CP1251}), "a.pdf") == [PROSE]


def test_scanned_pages_among_others_are_reported(load):
    summary = load(pdf(column(LINES[:6]), [PICTURE], column(LINES[6:])), "a.pdf").summary
    assert summary["passed_over_names"] == ["a.pdf#page=2"]


LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >> /ID [<00> <00>]"


@pytest.mark.parametrize(
    ("file", "said"),
    [
        (pdf([PICTURE], [PICTURE]), "is a scan"),
        (pdf(column(LINES), [PICTURE, at(50, 20, "Библиотека")], [PICTURE]), "is a scan"),
        (pdf(column(LINES), trailer=LOCK), "password"),
        (pdf(column(LINES))[:300], "damaged"),
        (b"", "damaged"),
        (pdf(column(LINES), letters=CP1251 | {code: chr(code - 0xA0) for code in range(0xC1, 0x100)}), "garbled"),
        (pdf(column(LINES), letters=CP1251 | {code: CP1251[code - 1] for code in range(0xE1, 0x100)}), "garbled"),
    ],
    ids=["scan", "scan with a cover", "locked", "cut short", "empty", "signs for letters", "shifted letters"],
)
def test_a_pdf_that_cannot_be_read_says_why(read, file, said):
    with pytest.raises(Problem, match=said):
        read(file, "a.pdf")
