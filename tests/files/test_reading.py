import pytest

from annotator.formats.source import Reading
from mlcore.problem import Problem
from mlcore.records import given_units

LABELS = {"1.1": "1.1", "2.1": "2.1", "определение": "2.1"}
TABLE = 'Текст;Метка\r\nЛёд тает, значит, потеплело.;1.1\r\n"Он сказал: ""Иди""; она ушла.";2.1\r\n'
ROWS = [("Лёд тает, значит, потеплело.", ["1.1"]), ('Он сказал: "Иди"; она ушла.', ["2.1"])]


def marked(records):
    return [(record["text"], record.get("labels")) for record in records]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1251", "koi8-r", "cp866"])
def test_a_table_is_read_in_any_russian_encoding(read, encoding):
    assert marked(read(TABLE.encode(encoding), "t.csv")) == ROWS


@pytest.mark.parametrize(
    "table",
    [
        "sep=;\r\n" + TABLE,
        "Корпус, 2026 год;\r\n;\r\n" + TABLE + ";\r\n\r\n",
        TABLE.replace("\r\n", "\r"),
        "Тексты\r\n" + TABLE,
        f"```csv\r\n{TABLE}```\r\n",
        TABLE.replace("Метка", "1.1E+00;2.1E+00").replace(";1.1\r", ";1E+00;\r").replace(";2.1\r", ";0E+00;1E+00\r"),
        TABLE.replace("Текст;Метка", " TEXT ; label "),
        TABLE.replace("Метка", "действие"),
        TABLE.replace("1.1", "1,1").replace("2.1", "ОПРЕДЕЛЕНИЕ"),
        TABLE.replace("Метка", "1,1;2,1").replace(";1.1", ";1;").replace(";2.1", ";ЛОЖЬ;ИСТИНА"),
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(read, table):
    assert marked(read(table, "t.csv", labels=LABELS)) == ROWS


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r"])
def test_a_table_in_capitals_is_not_stored_in_the_wrong_encoding(read, encoding):
    table = "text;label\nМОРФЕМА ЕСТЬ ЧАСТЬ СЛОВА.;1.1\nОПЫТ УДАЛСЯ, КАК И ЖДАЛИ.;1.1\n".encode(encoding)
    with pytest.raises(Problem, match=f"may be in {encoding}"):
        read(table, "t.csv")
    assert read(table, "t.csv", reading=Reading(encoding=encoding))[0]["text"] == "МОРФЕМА ЕСТЬ ЧАСТЬ СЛОВА."


def test_prose_in_capitals_is_not_stored_in_the_wrong_encoding(read):
    with pytest.raises(Problem, match="may be in cp1251"):
        read("МОРФЕМА ЕСТЬ ЧАСТЬ СЛОВА. ОПЫТ УДАЛСЯ, КАК И ЖДАЛИ.".encode("cp1251"), "t.txt")


def test_the_missing_value_of_r_is_no_label(read):
    assert marked(read('"","text","label"\n"1","раз",NA\n', "t.csv", labels=LABELS)) == [("раз", None)]


def test_excels_unicode_text_is_a_table_and_prose_with_tabs_is_not(read):
    assert marked(read("метка\tтекст\r\nда\tИдёт снег.\r\n".encode("utf-16"), "t.txt")) == [("Идёт снег.", ["да"])]
    prose = "\tТекст\n\tПервый абзац, текст, слова.\tЕщё.\n"
    assert read(prose.replace("\n", "\r\n"), "Рассказ.txt") == [{"id": "Рассказ", "text": prose}]


def test_commas_do_not_divide_a_table_of_one_column(read):
    assert marked(read("текст\nРаз, два; три.\n", "t.csv")) == [("Раз, два; три.", None)]


@pytest.mark.parametrize("cell", ["1.1; 2.1", "1.1,2.1", "1.1 2.1", "['1.1', '2.1']", "1,1|Определение"])
def test_a_cell_may_list_labels(read, cell):
    assert read(f"text\tlabels\nТекст один.\t{cell}\n", "t.tsv", labels=LABELS)[0]["labels"] == ["1.1", "2.1"]


def test_empty_cells_are_unlabelled_and_zeros_say_that_none_applies(read):
    assert marked(read("text,a,b\nодин,,\nдва,0,0\nтри,,1\n", "t.csv")) == [("один", None), ("два", []), ("три", ["b"])]


def test_the_user_can_name_the_columns_of_a_table_without_a_header(read):
    table = "Иванов;Снег идёт, и всё бело.;да\nПетров;Дождь прошёл.;нет\n"
    first, _ = read(table, "t.csv", reading=Reading(header=0, roles=["group", "text", "labels"]))
    assert first == {"id": "t-1", "text": "Снег идёт, и всё бело.", "labels": ["да"], "meta": {"group": "Иванов"}}


def test_json_lines_break_at_line_feeds_only(read):
    assert marked(read('{"text": "раз\u2028два\x85три"}\r\n\n')) == [("раз\u2028два\x85три", None)]


@pytest.mark.parametrize("content", ['{"text": "а"}\r{"text": "б"}\r', '[{"text": "а"},\n{"text": "б"}]'])
def test_json_lines_may_have_old_line_ends_or_be_an_array(read, content):
    assert marked(read(content)) == [("а", None), ("б", None)]


def test_nulls_are_absent_and_foreign_keys_are_kept(read):
    [record] = read([{"id": 7, "text": "а", "Label": "x", "split": "dev", "clauses": None, "year": 1999}])
    assert record == {"id": "7", "text": "а", "labels": ["x"], "split": "train", "meta": {"year": 1999}}


def test_a_piece_with_no_first_start_continues_the_interrupted_clause(read):
    clauses = [{"start": 0, "end": 2}, {"start": 3, "end": 5}, {"start": 6, "end": 8, "continues": True}]
    [record] = read([{"text": "аа бб вв", "clauses": clauses}])
    assert [pieces for pieces, _ in given_units(record)] == [((0, 2), (6, 8)), ((3, 5),)]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"text": "а"', "not valid JSON"),
        ('{"text": "\\ud83d"}', "not valid JSON"),
        ('{"text": "а\\u0000"}', "NUL"),
        ('{"text": " "}', "no text"),
        ('"а"', "must be an object"),
        ('{"text": "а", "split": "later"}', "later"),
        ('{"text": "а", "labels": [{"a": 1}]}', "cannot be a label"),
        ('{"text": "а", "cats": ["x"]}', "another tool"),
        ('{"text": "а", "meta": ' + '{"a":' * 60 + "1" + "}" * 61, "nested"),
        ('{"text": "а", "answers": [{"annotator": "x"}]}', "skipped"),
        ('{"text": "аб", "clauses": [{"start": 0, "end": 3}]}', "0–3"),
        ('{"text": "аб", "clauses": [{"start": 0, "end": 2}, {"start": 1, "end": 2}]}', "overlap"),
        ('{"text": "аб", "clauses": [{"start": 0, "end": 2, "continues": true}]}', "no earlier clause"),
        ('{"text": "🙂 да но", "spans": [{"start": 3, "end": 5, "label": "x", "text": "да"}]}', "quotes “да”"),
    ],
)
@pytest.mark.parametrize("name", ["bad.jsonl", "bad.json"])
def test_a_bad_record_is_refused_with_its_line(read, name, line, said):
    with pytest.raises(Problem, match=f"{name}, line 3: .*{said}"):
        read('{"text": "а"}\n\n' + line, name)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("автор,год\nИванов,2020\n", "line 1: No column is headed"),
        ('text,label\n"две\nстроки",a\nраз, два,b\n', "line 4: “b” lies beyond"),
        ('text,label\n"Цитата" и слова,a\n', "line 2: A cell opens"),
        ("text;label\nраз;01.янв\n", "line 2: .*into a date"),
        ("text;02.01.2026\nраз;1\n", "line 1: .*into a date"),
        ("text;label\nраз;1,1\n", "line 2: “1,1” may be one label or two"),
        ("text,a,\nраз,1,0\n", "Column 3 .* no heading"),
        ("text,a\n" + "раз,1\n" * 9 + "два,2\n", "line 11: The column “a” holds “2”"),
        ("text,label\nраз,a\nИтого,1\n", "line 3: .*totals"),
        ("document,id,start,end,pieces,split,text\n1,a,0,9,,test,раз\n", "line 2: .*do not fit"),
        ("id,text,a\n1,раз,1\nTotal,,1\n", "line 3: .*totals"),
        ("text,label\n#ИМЯ?,a\n", "line 2: .*spreadsheet's error"),
        ("text;label\nраз;янв.10\n", "line 2: .*into a date"),
        ("text\n", "has no text"),
    ],
)
def test_a_table_that_cannot_be_read_surely_is_refused(read, table, said):
    with pytest.raises(Problem, match=said):
        read(table, "t.csv")


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (b"PK", "a.odt", "cannot read .odt"),
        (bytes(range(256)), "a.txt", "not a text"),
        ('[{"text": "а"},', "a.json", "cut"),
    ],
)
def test_a_file_of_another_kind_is_refused(read, content, name, said):
    with pytest.raises(Problem, match=said):
        read(content, name)


def test_utf8_with_one_broken_byte_is_not_taken_for_another_encoding(read):
    good = "Обычная строка текста.\n".encode()
    with pytest.raises(Problem, match="line 31"):
        read(good * 30 + b"\xd0 \n" + good, "t.txt")


@pytest.mark.parametrize("name", ["export", "export.txt"])
@pytest.mark.parametrize("content", ['{"text": "Раз."}\n{"text": "Два."}\n', '[\n{"text": "Раз."}, {"text": "Два."}]'])
def test_an_export_is_not_taken_for_prose_because_of_its_name(read, content, name):
    assert [record["text"] for record in read(content, name)] == ["Раз.", "Два."]
