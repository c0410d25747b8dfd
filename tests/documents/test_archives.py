import struct
import unicodedata
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import formats
from annotator.formats import zipped as archives
from annotator.management.base import records_in
from mlcore.problem import Problem
from tests.documents.making import column, docx, paragraph, pdf, zipped


def declaring(archive, size):
    """Every entry claims this size."""
    head, *entries = archive.split(b"PK\x01\x02")
    return b"PK\x01\x02".join([head, *(entry[:20] + struct.pack("<I", size) + entry[24:] for entry in entries)])


def test_an_archive_is_read_in_order_and_its_junk_is_reported(load):
    files = {
        "глава 10.txt": "Десятая.".encode("cp1251"),
        "глава 2.docx": docx(paragraph("Вторая.")),
        "ещё/inner.zip": zipped({"часть/глава 2.md": "# Третья"}),
        "__MACOSX/._глава 10.txt": b"\0\5",
        "~$глава 2.docx": b"\0",
        "карта.png": b"\x89PNG",
        "пусто.txt": b"",
        "ещё/": b"",
    }
    project = load(zipped(files), "a.zip")
    assert list(project.document_set.order_by("pk").values_list("name", "text")) == [
        ("глава 2", "Вторая."),
        ("глава 10", "Десятая."),
        ("часть/глава 2", "Третья"),
    ]
    assert project.summary["passed_over"] == 4
    assert "a.zip/карта.png" in project.summary["passed_over_names"]


@pytest.mark.parametrize("name", ["Мой ёж".encode("cp866"), unicodedata.normalize("NFD", "Мой ёж").encode()])
def test_names_from_windows_and_macos_are_read(read, name):
    stand_in = b"x" * len(name)
    [record] = read(zipped({f"{stand_in.decode()}.txt": "Текст."}).replace(stand_in, name), "a.zip")
    assert record["id"] == "Мой ёж"


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "Текст."})


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (nested(4), "a.zip", "nested"),
        (declaring(zipped({f"{n}.txt": "x" for n in range(3)}), 400 << 20), "a.zip", "unpacks to more than 1024 MB"),
        (declaring(zipped({"a.txt": "x"}), 600 << 20), "a.zip", "a.zip/a.txt is larger than 500 MB"),
        (declaring(zipped({"a.txt": "x" * 10**6}), 10), "a.zip", "a.zip/a.txt is damaged"),
        (declaring(docx(paragraph("Текст.")), 300 << 20), "a.docx", "larger than 200 MB"),
        (declaring(docx(paragraph("Текст.")), 10), "a.docx", "damaged"),
        (zipped({"a.txt": "x"}, zipfile.ZIP_BZIP2), "a.zip", "unusual method"),
        (zipped({"a.txt": "Текст.", "b.doc": "x"}), "a.zip", "a.zip/b.doc: .* save it as .docx"),
        (zipped({"a.png": "x"}), "a.zip", "no files that Klauza can read"),
    ],
    ids=range(9),
)
def test_an_archive_past_a_limit_is_refused(read, content, name, said):
    with pytest.raises(Problem, match=said):
        read(content, name)


def test_an_archive_at_the_limits_is_read(read, monkeypatch):
    assert read(nested(3), "a.zip")
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    assert read(zipped({"a.txt": "a", "b.txt": "b"}), "a.zip")
    with pytest.raises(Problem, match="more than 2 files"):
        read(zipped({"a.txt": "a", "b.txt": "b", "c.txt": "c"}), "a.zip")


WHOLE = {"a.zip": nested(2), "a.docx": docx(paragraph("Текст.")), "a.pdf": pdf(column(["Первая стро-", "ка."]))}


@settings(max_examples=60)
@given(name=st.sampled_from(list(WHOLE)), changes=st.dictionaries(st.integers(1, 700), st.integers(0, 255), max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(write, name, changes):
    data = bytearray(WHOLE[name])
    for back, byte in changes.items():
        data[-back % len(data)] = byte
    with suppress(Problem):
        assert all(record["text"] for record in formats.read(write(bytes(data), name)))


def test_commands_name_the_files_that_they_pass_over(tmp_path, capsys):
    (path := tmp_path / "texts.zip").write_bytes(zipped({"глава.txt": "Первая.", "карта.png": b"\x89PNG"}))
    assert [record["text"] for record in records_in([path])] == ["Первая."]
    assert capsys.readouterr() == ("", "Passed over: texts.zip/карта.png\n")
