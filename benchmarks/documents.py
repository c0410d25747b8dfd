"""Articles printed as a journal would, and read back: python -m benchmarks.documents DATA_FOLDER

Chromium prints each text of articles.jsonl with running heads, page numbers, hyphenation and a reference list. The
measure is the share of the clean text's clauses that come back word for word.
"""

import argparse
import html
import json
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pypdfium2
from playwright.sync_api import sync_playwright

from annotator import formats
from mlcore.language.cleaning import clean
from mlcore.language.references import reference_lists
from mlcore.language.tokens import sentences
from mlcore.records import documents_from

LAYOUTS = {
    "two columns": "main { columns: 2; column-gap: 6mm; text-align: justify } h1 { column-span: all }",
    "one column": "@page { size: A5 } body { text-align: justify }",
    "ragged, spaced": "body { font: 12pt/1.5 'DejaVu Sans' } p { text-indent: 0; margin-bottom: 8pt }",
}
STYLE = """
@page { size: A4; margin: 22mm 16mm; font: italic 8pt 'Liberation Serif'; @bottom-center { content: counter(page) } }
@page :left { @top-left { content: 'Н. П. Орлова' } }
@page :right { @top-right { content: 'Записки о языке. 2021. № 4' } }
body { font: 10pt/1.2 'Liberation Serif'; margin: 0 } p { margin: 0; text-indent: 6mm } h1 { font-size: 14pt }
h2 { font-size: 1em; margin: 1em 0 .5em; break-after: avoid } .entry { font-size: .9em }
"""
ENTRIES = [
    "Орлова Н. П. Очерки о порядке слов. Тверь: Слово, {year}. 214 с.",
    "Лунин А. Б. О частицах в речи рыбаков // Записки о языке. {year}. № 2. С. 14–29.",
    "Marsh T. Clause borders in letters // Notes on Grammar. {year}. Vol. 7. P. 101–118.",
]
VOWELS = "аеёиоуыэюя"
SYLLABLE = re.compile(f"(?<=[а-яё][{VOWELS}])([бвгджзй-нпрстф-щ]ь?)??(?=[бвгджзк-нпрстф-щ][{VOWELS}][а-яё])")


def paragraphs_of(text: str) -> list[str]:
    """The data is hard-wrapped, so a paragraph is taken to end at every fifth full stop that ends a line."""
    stops = [sentence.pieces[-1][1] for sentence in sentences(text)]
    cuts = [stop for stop in stops if text[stop - 1 : stop + 1] == ".\n"][::5]
    parts = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    return [line.strip() for part in parts for line in clean(part).text.split("\n") if line.strip()]


def page_of(paragraphs: list[str], layout: str) -> str:
    def hyphenated(paragraph: str) -> str:
        return SYLLABLE.sub("\\g<0>\xad", html.escape(paragraph))

    body = "".join(f"<p>{hyphenated(paragraph)}</p>" for paragraph in paragraphs)
    entries = "".join(
        f"<p class=entry>{n}. {hyphenated(ENTRIES[n % 3].format(year=1990 + n))}</p>" for n in range(1, 16)
    )
    return f"<!doctype html><style>{STYLE}{layout}</style><main><h1>Статья</h1>{body}<h2>Литература</h2>{entries}"


def clauses(text: str, left_out: Iterable[tuple[int, int]] = ()) -> Counter[str]:
    [document] = documents_from([{"text": text}], "clause")
    forms = {token.start: token.form for sentence in document.parse for token in sentence.tokens}
    lists = list(left_out)
    return Counter(
        " ".join(forms[at] for start, end in unit for at in range(start, end) if at in forms)
        for unit in document.units
        if not any(start <= unit[0][0] < end for start, end in lists)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--first", type=int, default=6, help="those before it served to develop the reader")
    parser.add_argument("--articles", type=int, default=12)
    options = parser.parse_args()
    texts = [json.loads(line)["text"] for line in (options.data / "articles.jsonl").read_bytes().splitlines()]
    articles = [paragraphs_of(text) for text in texts[options.first :][: options.articles]]
    truths = [clauses("\n\n".join(["Статья", *paragraphs])) for paragraphs in articles]
    total = sum(truth.total() for truth in truths)
    print(f"{len(articles)} articles, {total} clauses\nlayout | reader | clauses intact | stray units | ms a page")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, path = browser.new_page(), Path(folder, "article.pdf")
        for name, layout in LAYOUTS.items():
            sums: dict[str, list[float]] = {"Klauza": [0, 0, 0], "PDFium's text": [0, 0, 0]}
            pages = 0
            for paragraphs, truth in zip(articles, truths, strict=True):
                tab.set_content(page_of(paragraphs, layout))
                tab.pdf(path=path, prefer_css_page_size=True)
                pages += len(pdf := pypdfium2.PdfDocument(path.read_bytes()))
                for reader, figures in sums.items():
                    start = time.process_time()
                    if reader == "Klauza":
                        text = next(formats.read(path))["text"]
                    else:
                        text = "\n".join(page.get_textpage().get_text_range() for page in pdf)
                    figures[2] += time.process_time() - start
                    found = clauses(text, reference_lists(text) if reader == "Klauza" else ())
                    figures[0] += (found & truth).total()
                    figures[1] += (found - truth).total()
            for reader, (intact, stray, seconds) in sums.items():
                print(
                    f"{name} | {reader} | {intact / total:.1%} | {stray:.0f} | {1000 * seconds / pages:.0f}", flush=True
                )


if __name__ == "__main__":
    main()
