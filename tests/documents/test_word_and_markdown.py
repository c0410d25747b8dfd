import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from mlcore.problem import Problem
from tests.documents.making import column, docx, paragraph, pdf, run, zipped

MARKDOWN = """---
title: "О частицах"
---
# Введение {#start}

Мы **показали**, что [частица](http://example.org/a_b "ссылка") стоит[^1] после `глагола` &mdash; <sic> <b>всегда</b>.
![карта](map.png)

    Абзац с красной строкой.

1. первый пункт
2. *Он пошёл же

> Цитата<!-- убрать -->.

| Форма | Число |
|---|---|
| ж | 3 |

```python
print("hello")
```

<div>Подпись<br>автора</div>

[^1]: Сноска.
"""


def test_markdown_gives_the_words_without_the_markup(read):
    [record] = read(MARKDOWN.replace("\n", " \r\n").encode("utf-16"), "a.md")
    assert record["meta"] == {"title": "О частицах"}
    assert record["text"].split("\n\n") == [
        *("Введение", "Мы показали, что частица стоит после глагола — <sic> всегда.", "Абзац с красной строкой."),
        *("первый пункт", "*Он пошёл же", "Цитата.", "Форма", "Число", "ж", "3", "Подпись\nавтора", "Сноска."),
    ]


def test_markdown_nested_past_the_limit_is_refused_rather_than_cut(read):
    with pytest.raises(Problem, match="line 3: Lists or quotations"):
        read("Текст.\n\n" + ">" * 200 + " глубоко", "a.md")


def test_word_reads_as_if_all_changes_were_accepted(paragraphs):
    note = '<w:r><w:footnoteReference w:id="{}"/></w:r>'.format
    box = f"<w:txbxContent>{paragraph('Врезка.')}</w:txbxContent>"
    boxes = f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"  # noqa: E501
    body = [
        paragraph(
            "Мы ", f"<w:ins>{run('уже ')}</w:ins>", f"<w:del>{run('не ')}{note(3)}</w:del>", "знаем", note(2), "."
        ),
        paragraph(f"<w:moveFrom>{run('Вот ')}</w:moveFrom>", f"<w:hyperlink>{run('Сайт')}</w:hyperlink>", boxes, "."),
        paragraph("<w:pPr><w:tabs><w:tab/></w:tabs><w:rPr><w:del/></w:rPr></w:pPr>", "Кто"),
        paragraph("<w:r><w:noBreakHyphen/><w:instrText>PAGE</w:instrText></w:r>", "то пришёл."),
        paragraph("<w:r><w:rPr><w:vanish/></w:rPr><w:t>Скрыто</w:t></w:r>"),
        f"<w:tbl><w:tr><w:tc>{paragraph('Форма')}</w:tc><w:tc>{paragraph('Число')}</w:tc></w:tr></w:tbl>",
    ]
    notes = "".join(f'<w:footnote w:id="{n}">{paragraph(f" Сноска {n}.")}</w:footnote>' for n in (2, 3))
    expected = ["Мы уже знаем.", "Сайт.", "Кто\u2011то пришёл.", "Форма", "Число", "Врезка.", "Сноска 2."]
    assert paragraphs(docx("".join(body), notes), "a.docx") == expected


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (b"\xd0\xcf\x11\xe0", "a.doc", "save it as .docx"),
        (b"{\\rtf1}", "a.RTF", "save it as .docx"),
        (zipped({"content.xml": "x"}), "a.odt", "save it as .docx"),
        (b"\xd0\xcf\x11\xe0", "a.docx", "password"),
        (b"text", "a.docx", "damaged"),
        (docx("<w:p>"), "a.docx", "damaged"),
        (docx("<w:p>" * 5000 + "</w:p>" * 5000), "a.docx", "damaged"),
        (zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "a.docx", "damaged"),
        (docx(paragraph(" ")), "a.docx", "no text"),
    ],
    ids=range(9),
)
def test_a_document_that_cannot_be_read_names_the_remedy(read, content, name, said):
    with pytest.raises(Problem, match=said):
        read(content, name)


SENTENCE = "Мы полагаем, что рыбаки говорят иначе."
FILES = {
    "a.md": f"**{SENTENCE[:11]}**{SENTENCE[11:]}".encode(),
    "a.docx": docx(paragraph(SENTENCE)),
    "a.pdf": pdf(column([SENTENCE])),
    "a.zip": zipped({"b.docx": docx(paragraph(SENTENCE)), ".DS_Store": "x"}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_new_project_labels_a_documents_clauses(load, name):
    project = load(FILES[name], name)
    assert (project.unit, project.summary["units"], project.document_set.get().text) == ("clause", 2, SENTENCE)


@pytest.mark.parametrize("name", FILES)
def test_the_page_that_parses_a_file_takes_the_same_ones(researcher, worker, name):
    reply = researcher.post("/parse/", {"file": SimpleUploadedFile(name, FILES[name])})
    assert reply.context["text"] == SENTENCE
