"""PDF with a text layer: PDFium gives the words and their places, and `pages` makes running text of them."""

import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double

import pypdfium2
from pypdfium2 import raw

from annotator.formats.pages import Line, Page, Word, lines_of, notes_apart, without_running_heads
from annotator.formats.plain import document
from annotator.formats.reflow import paragraphs
from annotator.formats.source import MAX_TEXT_LENGTH, Numbered, Source, too_long
from annotator.formats.zipped import damaged, locked
from mlcore.language import dictionary
from mlcore.problem import Problem

MAX_PAGES = 10_000
FEW_LETTERS = 40  # a page with a picture and no more than these is a scan
SAMPLE = 2000  # words by which a text layer is judged
PDFIUM = threading.Lock()  # it is not thread-safe

LINE_END_HYPHENS = "\x02\ufffe\xad"
RUN = re.compile(rf"\d+|\*+|[^\s\d*{LINE_END_HYPHENS}]+[{LINE_END_HYPHENS}]?|[{LINE_END_HYPHENS}]")
SPELT_OUT = str.maketrans(
    {"\x02": "-", "\ufffe": "-", "\0": "\ufffd", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
# Old Russian fonts put Windows-1251 letters in the places of Latin-1: «Ââåäåíèå».
MISPLACED = re.compile("[À-ÿ]{4}")
TO_CYRILLIC = {code: bytes([code]).decode("cp1251") for code in (0xA8, 0xB8, 0xB9, *range(0xC0, 0x100))}
LETTERS = re.compile(r"(?![\x80-\u02ff]+$)[^\W\d_]+")  # but not «ȼɜɟɞɟɧɢɟ», numbers of glyphs taken for letters
MARKS = ".,;:!?…()[]«»„“”\"'‘’-–—/%№*0123456789\u0301\xad"
NO_MARKS = str.maketrans(MARKS, " " * len(MARKS))


def read(source: Source) -> Numbered:
    with PDFIUM:
        pages = list(_pages(source))
    without_running_heads(pages)
    scans = [
        number
        for number, page in enumerate(pages, 1)
        if page.pictured and sum(len(line.text) for line in page.lines) <= FEW_LETTERS
    ]
    if 2 * len(scans) > len(pages) or not any(page.lines for page in pages):
        raise Problem(
            "{file} is a scan: its pages are pictures, with no text layer. Recognise the text (OCR) first.",
            file=source.name,
        )
    if _is_garbled([word for page in pages for line in page.lines for word in line.text.split()]):
        raise Problem(
            "The text layer of {file} is garbled: its fonts do not say which letters they draw. "
            "Recognise the text (OCR), or take the file that the PDF was made from.",
            file=source.name,
        )
    source.passed_over[:] = [f"{source.name}#page={number}" for number in scans]
    yield from document(source, paragraphs(*notes_apart(pages)))


def _pages(source: Source) -> Iterator[Page]:
    length = 0
    try:
        with closing(pypdfium2.PdfDocument(source.data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Problem("{file} has more than {limit} pages. Divide it.", file=source.name, limit=MAX_PAGES)
            for number in range(len(pdf)):
                with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                    if (length := length + layer.count_chars()) > MAX_TEXT_LENGTH:
                        raise source.within(too_long())
                    pictured = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=3))
                    yield Page(*_lines(layer, number), pictured)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (locked if is_locked else damaged)(source.name) from None


def _lines(layer: pypdfium2.PdfTextPage, page: int) -> tuple[list[Line], list[Line]]:
    """Those that run as most of the page does, and those that run across it, as stamps and watermarks do."""
    by_angle: dict[int, list[Word]] = {}
    for angle, word in _words(layer):
        by_angle.setdefault(angle, []).append(word)
    main, *others = [lines_of(words, page) for words in sorted(by_angle.values(), key=len, reverse=True)] or [[]]
    across = [line for lines in others for line in lines]
    for line in main + across:
        if MISPLACED.search(line.text):
            line.text = line.text.translate(TO_CYRILLIC)
    return main, across


def _words(layer: pypdfium2.PdfTextPage) -> Iterator[tuple[int, Word]]:
    """Each with its direction, and placed as if the page were turned to read it."""
    handle, matrix, box, x, y = layer.raw, raw.FS_MATRIX(), raw.FS_RECTF(), c_double(), c_double()
    text = "".join([chr(min(raw.FPDFText_GetUnicode(handle, n), 0x10FFFF)) for n in range(layer.count_chars())])
    for run in RUN.finditer(text):
        first = run.start()
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetLooseCharBox(handle, run.end() - 1, box)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        size = abs(raw.FPDFText_GetFontSize(handle, first) * (matrix.d * cos - matrix.c * sin))
        left, base = x.value * cos + y.value * sin, y.value * cos - x.value * sin
        right = max(box.left * cos, box.right * cos) + max(box.bottom * sin, box.top * sin)
        if math.isfinite(left + right + base + size):
            # Characters beyond the basic plane come as two halves.
            written = run[0].translate(SPELT_OUT).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            word = Word(written, left, right, base, round(size, 1) or 1, text[first - 1 : first].isspace())
            yield round(math.degrees(angle) / 15) % 24, word


def _is_garbled(words: list[str]) -> bool:
    """Whether most words are no words at all, hardly a Russian one is known, or Latin ones lack vowels."""
    parts = " ".join(words[:: len(words) // SAMPLE + 1]).translate(NO_MARKS).split()
    sample = [part for part in parts if len(part) > 2]  # not the signs of formulas
    sound = [w for w in sample if LETTERS.fullmatch(w) and (w[1:] == w[1:].lower() or w.isupper())]
    russian = [word for word in sound if len(word) > 3 and "а" <= word[-1].lower() <= "я"]
    known = Counter(map(dictionary.knows, russian))
    latin = "".join(word for word in sound if word.isascii()).lower()
    mute = len(latin) > 100 + len("".join(russian)) and 4 * sum(map(latin.count, "aeiouy")) < len(latin)
    return 2 * len(sound) < len(sample) or known[False] > 20 + 9 * known[True] or mute
