import io

from django.core.management import call_command

from tests.models.conftest import add, cache, project, tiny, train  # noqa: F401


def test_a_restored_bert_predicts_as_the_original(add, train, tiny, tmp_path):  # noqa: F811
    add(40)
    train("bert", encoder=tiny, epochs=1)
    (text := tmp_path / "new.txt").write_text("Лёд тает, значит, потеплело.", encoding="utf-8")
    call_command("archive", "why", tmp_path / "why.klauza")
    call_command("unarchive", tmp_path / "why.klauza", "--as", "copy")
    original, copy = io.StringIO(), io.StringIO()
    call_command("predict", "why", text, "--model", "bert", stdout=original)
    call_command("predict", "copy", text, "--model", "bert", stdout=copy)
    assert '"scores"' in copy.getvalue()
    assert copy.getvalue() == original.getvalue()
