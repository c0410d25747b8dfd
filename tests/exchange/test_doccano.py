import io
import json
import zipfile

import pytest
from openpyxl import Workbook

from annotator import formats
from annotator.formats.source import Source
from annotator.previewing import previews
from mlcore.problem import Problem

TEXT = "🚲 Раз дорога сухая, поедем."
UNSEEN = {"id": 2, "text": "Сюда никто не дошёл.", "label": [], "Comments": []}


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def packed(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def said(record):
    return {answer.get("annotator"): answer.get("labels") for answer in record.get("answers", ())}


def row(label, **more):
    return {"id": 1, "text": TEXT, "label": label, "Comments": [], **more}


def test_the_files_of_an_archive_become_one_set_of_texts_with_several_annotators(read):
    files = {
        "vera.jsonl": lines(row([[3, 6, "причина"]], Comments=["союз?"], source="дневник"), UNSEEN),
        "gleb.jsonl": lines(row([[3, 19, "условие"]], source="дневник"), UNSEEN),
    }
    first, unseen = read(packed(files), "export.zip")
    assert said(first) == {"gleb": ["условие"], "vera": ["причина"]}
    assert [TEXT[s["start"] : s["end"]] for a in first["answers"] for s in a["spans"]] == ["Раз дорога сухая", "Раз"]
    assert first["answers"][1]["note"] == "союз?" and first["meta"] == {"source": "дневник"}
    assert unseen == {"id": "2", "text": UNSEEN["text"]}


def test_unpacked_files_are_joined_too_and_other_files_are_left_alone(write):
    names = {"vera.jsonl": lines(row(["а"])), "own.jsonl": lines({"text": TEXT}), "all.jsonl": lines(row(["б", "б"]))}
    own, joined = formats.sources(*(Source(write(content, name)) for name, content in names.items()))
    assert formats.format_of(own) == "jsonl"
    assert [said(record) for _, record in formats.numbered(joined)] == [{"vera": ["а"], None: ["б"]}]


def test_a_table_divides_labels_at_the_hash_and_an_ordinary_table_is_not_doccanos(read):
    [record] = read('id,text,label,Comments\n1,"Раз,\r\nдва",а#б,\n', "vera.csv")
    assert (record["text"], said(record)) == ("Раз,\r\nдва", {"vera": ["а", "б"]})
    assert read("id,text,label,Comments\n1,Раз,а; б,\n", "vera.csv")[0]["labels"] == ["а", "б"]


@pytest.mark.parametrize("span", [[1, 6, "а"], [3, 29, "а"], [-1, 2, "а"], ["3", 6, "а"]])
def test_a_span_outside_the_text_or_inside_a_character_is_refused_in_its_own_file(read, span):
    with pytest.raises(Problem, match=r"vera\.jsonl, line 2: The span .* UTF-16"):
        read(packed({"gleb.jsonl": lines(UNSEEN), "vera.jsonl": lines(UNSEEN, row([span]))}), "export.zip")


def test_fasttext_is_refused_rather_than_read_as_prose(read):
    with pytest.raises(Problem, match="fastText"):
        read("__label__а Раз.\n", "vera.txt")


def test_our_own_metadata_may_have_doccanos_keys(read):
    record = {"id": "1", "text": TEXT, "meta": {"entities": [[0, 1, "а"]], "Comments": []}, "labels": []}
    assert read([record]) == [record]


@pytest.mark.django_db
def test_answers_survive_doccano_unless_their_labels_were_changed_there(load, exported, read):
    by_model = {"annotator": "model", "labels": ["а"], "model_labelled": True}
    project = load(
        [
            {"text": "Не тронут.", "answers": [by_model, {"annotator": "lev", "skipped": True}]},
            {"text": "Исправлен.", "answers": [by_model]},
            {"text": "Пустой.", "answers": [{"annotator": "lev", "labels": []}]},
        ]
    )
    sent = [json.loads(line) | {"Comments": []} for line in exported(project, "doccano").splitlines()]
    assert [line["cats"] for line in sent] == [["а"], ["а"], []]
    files = {
        "admin.jsonl": lines(sent[0], sent[1] | {"cats": ["б"]}, sent[2]),
        "vera.jsonl": lines(sent[0] | {"cats": ["б"]}, sent[1] | {"cats": []}, sent[2]),
    }
    back = read(packed(files), "export.zip")
    assert list(map(said, back)) == [{"model": ["а"], "lev": None, "vera": ["б"]}, {"admin": ["б"]}, {"lev": []}]
    assert back[0]["answers"][0]["model_labelled"]


@pytest.mark.django_db
def test_a_clause_is_shown_in_context_and_its_document_is_rebuilt_without_the_missing_ones(load, exported, read):
    clauses = [{"start": 0, "end": 4}, {"start": 5, "end": 17}, {"start": 18, "end": 24, "continues": True}]
    project = load([{"text": "Сад, где мы жили, зарос.", "clauses": clauses}])
    outer, inner = (json.loads(line) for line in exported(project, "doccano").splitlines())
    assert (inner["text"], inner["context"]) == ("где мы жили,", "Сад, ⟦где мы жили,⟧ зарос.")
    assert read([outer])[0]["text"] == "Сад,\nзарос."
    for broken, message in (([outer | {"text": "Сад"}], "no longer fits"), ([outer, outer], "comes twice")):
        with pytest.raises(Problem, match=message):
            read(broken)


def test_the_preview_shows_an_archive_as_one_export(project, write):
    path = write(packed({"vera.jsonl": lines(row(["1.1"])), "gleb.jsonl": lines(row(["2.1"]))}), "export.zip")
    [shown] = previews(project, [{"path": path, "name": "export.zip", "reading": {}}])
    assert [(m["format"], m["error"], m["labels"]) for m in shown["members"]] == [("doccano", None, ["1.1", "2.1"])]


def workbook(*rows):
    book = Workbook()
    for cells in rows:
        book.active.append(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_table_is_recognised_whatever_the_case_of_its_headings(read):
    [record] = read("ID,TEXT,LABEL,COMMENTS\n1,Раз,а#б,союз?\n", "vera.csv")
    assert (said(record), record["answers"][0]["note"]) == ({"vera": ["а", "б"]}, "союз?")


def test_tables_saved_again_as_workbooks_are_joined_and_previewed(project, read, write):
    header = ["id", "text", "label", "Comments"]
    files = {"vera.xlsx": workbook(header, [1, "Раз", "1.1#2.1"]), "gleb.xlsx": workbook(header, [1, "Раз", 2.1])}
    [record] = read(packed(files), "export.zip")
    assert (record["id"], said(record)) == ("1", {"gleb": ["2.1"], "vera": ["1.1", "2.1"]})
    [shown] = previews(project, [{"path": write(packed(files), "export.zip"), "name": "export.zip", "reading": {}}])
    assert [(m["format"], m["error"], m["labels"]) for m in shown["members"]] == [("doccano", None, ["1.1", "2.1"])]


def test_a_code_that_a_spreadsheet_made_a_date_is_refused(read):
    with pytest.raises(Problem, match=r"line 3: .* turned into a date"):
        read("id,text,label,Comments\n1,Раз,а#б,\n2,Два,01.янв,\n", "vera.csv")


def test_an_ordinary_table_with_comments_keeps_its_lists_of_labels(tmp_path):
    (file := tmp_path / "table.csv").write_text(
        'id,text,label,comments\n1,Снег шёл.,"время, цель",\n', encoding="utf-8"
    )
    assert [sorted(record["labels"]) for record in formats.read(file)] == [["время", "цель"]]
