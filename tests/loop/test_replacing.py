from pathlib import Path

import pytest

from annotator.replacing import replacing


def test_a_failed_writer_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "pool").write_bytes(b"old")
    with pytest.raises(KeyError), replacing(path) as file:
        file.write(b"half")
        raise KeyError
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_it_waits_for_a_reader_that_holds_the_file(tmp_path, monkeypatch):
    refusals, replace = [PermissionError], Path.replace

    def as_on_windows(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with replacing(tmp_path / "pool") as file:
        file.write(b"new")
    assert not refusals and (tmp_path / "pool").read_bytes() == b"new"
