import html
import io
import re
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook, load_workbook
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from annotator.formats import xlsx
from annotator.formats.source import Reading
from mlcore.problem import Problem

LABELS = {"1.1": "1.1", "2.10": "2.10", "3": "3"}
HEADER = ["Текст", "Метка"]


def workbook(*sheets, merged=(), hidden=(), change=None):
    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Лист{number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(saved := io.BytesIO())
    if change is None:
        return saved.getvalue()
    with ZipFile(saved) as old, ZipFile(changed := io.BytesIO(), "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, re.sub(*change, old.read(name).decode()) if "sheet1" in name else old.read(name))
    return changed.getvalue()


@pytest.fixture
def marked(read):
    return lambda content, name="t.xlsx", **options: [
        (record["text"], record.get("labels")) for record in read(content, name, **options)
    ]


def test_the_table_is_found_below_a_title_among_other_sheets(marked):
    table = [["Тексты"], [], [None, *HEADER], [None, "Снег идёт.", "да"], [], [None, 1812, None]]
    content = workbook([["Как заполнять"]], [HEADER, ["Черновик", "нет"]], table, hidden=[2])
    assert marked(content) == [("Снег идёт.", ["да"]), ("1812", None)]


def test_sheets_with_one_header_are_one_table_and_a_fault_names_its_sheet(marked):
    assert marked(workbook([HEADER, ["раз", "а"]], [HEADER, ["два", "б"]])) == [("раз", ["а"]), ("два", ["б"])]
    with pytest.raises(Problem, match=r"line 2 \(Лист2\): There is no text"):
        marked(workbook([HEADER, ["раз", "а"]], [HEADER, [None, "б"]]))
    with pytest.raises(Problem, match="“Лист1” and “Лист2” both hold texts"):
        marked(workbook([HEADER, ["раз", "а"]], [["текст", "год"], ["два", 1999]]))


def test_one_sheet_can_be_chosen(marked):
    content = workbook([HEADER, ["раз", "а"]], [["текст"], ["два"]], hidden=[2])
    assert marked(content, reading=Reading(sheet="Лист2")) == [("два", None)]
    with pytest.raises(Problem, match="Its sheets are: Лист1, Лист2"):
        marked(content, reading=Reading(sheet="Лист3"))


def test_numbers_are_read_as_the_codes_that_were_typed(marked):
    content = workbook([HEADER, ["раз", 1.1], ["два", 2.1], ["три", 3.0]])
    assert marked(content, labels=LABELS) == [("раз", ["1.1"]), ("два", ["2.10"]), ("три", ["3"])]
    content = workbook([["текст", 1.1, 2.1], ["раз", True, False], ["два", 0, 1]])
    assert marked(content, labels=LABELS) == [("раз", ["1.1"]), ("два", ["2.10"])]


@pytest.mark.parametrize("table", ["text;{}\nраз;1\n", "text;label\nраз;{}\n"])
@pytest.mark.parametrize("number", ["1,1", "1.1E+00", "1,10E+00"])
def test_a_code_that_csv_has_as_a_number_is_read_unless_two_codes_fit(marked, table, number):
    assert marked(table.format(number), "t.csv", labels=LABELS) == [("раз", ["1.1"])]
    with pytest.raises(Problem, match=r"may be 1\.1 or 1\.10"):
        marked(table.format(number), "t.csv", labels=LABELS | {"1.10": "1.10"})


def test_merged_cells_speak_for_the_rows_beside_them(read):
    rows = [["Текст", "Группа", "Метки", None], [None, None, "а", "б"], ["раз", "Иванов", 1, 0], ["два", None, 0, 1]]
    records = read(workbook(rows, merged=["A1:A2", "B1:B2", "C1:D1", "B3:B4"]), "t.xlsx")
    assert [(r["text"], r["meta"]["group"], r["labels"]) for r in records] == [
        ("раз", "Иванов", ["а"]),
        ("два", "Иванов", ["б"]),
    ]


def test_a_wrong_stored_size_loses_no_rows(marked):
    content = workbook([HEADER, ["раз", "а"], ["два", "б"]], change=('ref="A1:B3"', 'ref="A1"'))
    assert marked(content) == [("раз", ["а"]), ("два", ["б"])]


def test_escapes_and_stored_results_of_formulas_are_read(marked):
    rows = [HEADER, ["раз_x000D_\nдва _xD83D__xDE42_", "=1+2"]]
    assert marked(workbook(rows, change=(r"</f><v ?(/>|></v>)", "</f><v>3</v>"))) == [("раз\nдва 🙂", ["3"])]


def test_shared_strings_are_read_as_excel_writes_them(marked):
    content = io.BytesIO()
    pointer = ('t="inlineStr"><is><t>раз</t></is>', 't="s"><v>0</v>')
    override = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    runs = "<r><t>два_x000D_\n</t></r><r><rPr><b/></rPr><t>_x005F_x000D_</t></r>"
    with ZipFile(io.BytesIO(workbook([HEADER, ["раз"]]))) as old, ZipFile(content, "w") as new:
        new.writestr("xl/strings.xml", f'<sst xmlns="{SHEET_MAIN_NS}"><si>{runs}</si></sst>')
        for name in old.namelist():
            xml = html.unescape(old.read(name).decode()) if "sheet1" in name else old.read(name).decode()
            new.writestr(name, xml.replace(*pointer).replace("</Types>", override))
    assert marked(content.getvalue()) == [("два\n_x000D_", None)]


def test_a_column_of_formulas_can_be_left_out(marked):
    content = workbook([["текст", "длина"], ["раз", "=LEN(A2)"]])
    assert marked(content, reading=Reading(roles=["", "skip"])) == [("раз", None)]


@pytest.mark.parametrize(
    ("rows", "merged", "said"),
    [
        ([HEADER, ["раз", datetime(2026, 1, 1)]], [], "line 2: .*into a date"),
        ([["текст", datetime(2026, 1, 2)], ["раз", 1]], [], "line 1: .*into a date"),
        ([HEADER, ["раз", 1.1], ["два", 1.11]], [], r"line 3: .*may be 1\.1 or 1\.10"),
        ([["текст", 1.1, 1.1], ["раз", 1, 0]], [], "line 1: Two columns are headed “1.1”"),
        ([["текст", "а"], ["раз", "=B3"]], [], "line 2: The formula =B3 has never been calculated"),
        ([HEADER, ["#NAME?", "а"]], [], "line 2: “#NAME.” is a spreadsheet's error"),
        ([HEADER, ["раз", "а"], [None, "б"]], ["A2:A3"], "line 3: .*merged"),
        ([["текст", "а", "б"], ["раз", 1, None], ["два", 0, 1]], ["B2:C2"], "line 2: .*“б” is merged"),
        ([HEADER, ["раз_x0000_", "а"]], [], "line 2: .*NUL"),
        ([HEADER, ["раз_xD83D_", "а"]], [], "line 2: .*surrogate"),
        ([["фраза"], ["раз"]], [], "No column is headed"),
        ([], [], "has no text"),
    ],
)
def test_a_sheet_that_cannot_be_read_surely_is_refused(marked, rows, merged, said):
    with pytest.raises(Problem, match=said):
        marked(workbook(rows, merged=merged))


def test_what_is_not_a_whole_workbook_is_refused_with_a_remedy(marked):
    whole = workbook([HEADER, ["раз", "а"]])
    for content in whole[:-200], b"text,label", workbook([HEADER], change=("</row>", "")):
        with pytest.raises(Problem, match="damaged"):
            marked(content)
    for content, name in (b"\xd0\xcf\x11\xe0", "t.xlsx"), (b"\xd0\xcf\x11\xe0", "t.xls"), (whole, "t.ods"):
        with pytest.raises(Problem, match=r"\.xlsx"):
            marked(content, name)


def test_a_workbook_that_unpacks_too_large_is_refused(marked):
    content = bytearray(workbook([HEADER, ["раз", "а"]]))
    size = content.index(b"PK\x01\x02") + 24
    content[size : size + 4] = (2**31).to_bytes(4, "little")
    with pytest.raises(Problem, match="unpacks to more than"):
        marked(bytes(content))


def test_a_workbook_is_previewed(manager):
    content = workbook([["Заметки"]], [["Корпус"], ["текст", "действие"], ["Опыт удался.", 3.3]])
    reply = manager.post("/api/projects/actions/import/preview/", {"files": SimpleUploadedFile("t.xlsx", content)})
    [seen] = reply.json()["files"]
    assert (seen["sheets"], seen["header"], seen["roles"]) == (["Лист2"], 2, ["text", "labels"])
    assert (seen["error"], seen["labels"]) == (None, ["3.3"])


def test_an_export_keeps_codes_and_formulas_as_text_and_marks_as_numbers(load, exported):
    project = load([{"id": "007", "text": "=1+1", "split": "test", "labels": ["1.10"]}, {"text": "#N/A", "labels": []}])
    header, first, second = load_workbook(io.BytesIO(exported(project, "xlsx"))).active.rows
    assert [cell.value for cell in (*header, *first)] == ["id", "split", "text", "1.10", "007", "test", "=1+1", 1]
    assert {cell.data_type for cell in (header[3], first[0], first[2], second[2])} == {"s"}


def test_what_a_cell_or_a_sheet_cannot_hold_goes_on_in_the_next(load, exported, read, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    texts = ["я" * 32_767, "🙂\x01 " * 20_000, "_x000D_\r\n\uffff", "слово " * 20_000, "пять"]
    content = exported(load([{"text": text, "meta": {"копия": text}} for text in texts]), "xlsx")
    book = load_workbook(io.BytesIO(content))
    assert [sheet.max_row for sheet in book] == [3, 3, 2]
    assert (
        max(len(cell.encode("utf-16-le")) for sheet in book for row in sheet.values for cell in row if cell) == 65_534
    )
    assert [(record["text"], record["meta"]["копия"]) for record in read(content, "t.xlsx")] == [(t, t) for t in texts]
