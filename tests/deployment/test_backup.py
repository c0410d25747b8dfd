import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db import connection

from annotator import uploads
from annotator.backup import restoring, writing
from annotator.backup.layout import files_in, folders, place_of
from annotator.backup.presence import alone, present
from annotator.importing import import_records
from annotator.models import Document, Job, ModelVersion, Project, StoredParse, Unit
from annotator.schemes import create_project
from annotator.tasks import IMPORT
from annotator.versions import prune, put_in_use
from mlcore.problem import Problem

pytestmark = pytest.mark.django_db(transaction=True)


def move_home(settings, home):
    settings.MODELS_FOLDER, settings.UPLOADS_FOLDER = home / "models", home / "uploads"


def publish(project):
    version = ModelVersion(project=project, kind="quick", label_ids=[], settings={}, seed=0, libraries={}, snapshot={})
    version.seconds = 0.1
    version.folder.mkdir(parents=True)
    for name in ("model.json", "weights.npz"):
        (version.folder / name).write_text(f"{name} of {version.token}")
    put_in_use(version)
    return version


@pytest.fixture
def project(settings, tmp_path, monkeypatch):
    move_home(settings, tmp_path / "home")
    monkeypatch.setenv("KLAUZA_CACHE", str(tmp_path / "cache"))
    project = create_project("дождь", preset="reasoning")
    answers = [{"annotator": "vera", "labels": ["reasoning"]}, {"annotator": "oleg", "labels": ["no-reasoning"]}]
    record = {"text": "Идёт дождь,\tзначит, \\N 100% 🌧", "meta": {"год": 1.5, "пусто": None}, "answers": answers}
    import_records(project, [record], "texts")
    StoredParse.objects.update_or_create(document=Document.objects.get(), defaults={"data": bytes(range(256))})
    publish(project)
    return project


@pytest.fixture
def file(tmp_path):
    return tmp_path / "klauza.backup"


def everything():
    rows = {model: list(model._base_manager.order_by("pk").values()) for model in apps.get_models()}
    return rows, {name: place_of(name).read_bytes() for folder in folders() for name in files_in(folder)}


def rewritten(file, change):
    with ZipFile(file) as backup:
        members = {name: backup.read(name) for name in backup.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with ZipFile(file, "w") as backup:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            backup.writestr(name, content)


def test_a_restore_brings_back_every_row_and_file_and_nothing_later(project, file):
    erased = create_project("erased", preset="reasoning").pk
    Project.objects.filter(pk=erased).delete()
    before = everything()
    writing.write(file)
    publish(create_project("later", preset="reasoning"))
    prune(ModelVersion.objects.all())
    later = everything()

    with pytest.raises(Problem, match="--replace"):
        restoring.restore(file, replace=False)
    assert everything() == later
    restoring.restore(file, replace=True)
    assert everything() == before
    assert create_project("next", preset="reasoning").pk == erased + 1


def test_a_model_that_is_replaced_and_pruned_while_it_is_copied_gives_way_to_the_next(project, file, monkeypatch):
    first, copy = ModelVersion.objects.get(), shutil.copyfileobj

    def copy_as_a_worker_prunes(source, target):
        monkeypatch.setattr(shutil, "copyfileobj", copy)
        copy(source, target)
        publish(project)
        prune([first])

    monkeypatch.setattr(shutil, "copyfileobj", copy_as_a_worker_prunes)
    files = writing.write(file)["files"]
    second = ModelVersion.objects.get(in_use=True)
    assert second != first
    assert files == [f"models/{second.token.hex}/model.json", f"models/{second.token.hex}/weights.npz"]


def test_an_older_backup_is_migrated_and_its_waiting_import_runs_in_another_home(project, file, settings, tmp_path):
    upload = uploads.receive(project, [ContentFile("Поезд прибыл утром.".encode(), name="train.txt")])
    job = IMPORT.enqueue(project, files=uploads.files_of(project, upload, []), upload=upload)
    try:
        call_command("migrate", "annotator", "0003", verbosity=0)
        assert "disputed" not in writing.write(file)["tables"]["annotator_unit"]["columns"]
        shutil.rmtree(tmp_path / "home")
        move_home(settings, tmp_path / "other")
        restoring.restore(file, replace=True)
    except BaseException:
        call_command("migrate", verbosity=0)
        raise
    assert Unit.objects.get().disputed
    path = Path(Job.objects.get(pk=job.pk).params["files"][0]["path"])
    assert (path.is_relative_to(tmp_path / "other"), path.read_text("utf-8")) == (True, "Поезд прибыл утром.")


def flipped(file, ending):
    with ZipFile(file) as backup:
        member = next(member for member in backup.infolist() if member.filename.endswith(ending))
    content = bytearray(file.read_bytes())
    content[member.header_offset + len(member.FileHeader(zip64=True)) + member.compress_size // 2] ^= 0xFF
    file.write_bytes(content)


def leading_out(manifest, members):
    manifest["files"].append("models/../../outside")
    members["models/../../outside"] = b"text"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.unlink(), "Nothing was restored from .*klauza.backup"),
        (lambda file: file.write_bytes(file.read_bytes()[:-100]), "klauza.backup is damaged"),
        (lambda file: flipped(file, "weights.npz"), "klauza.backup is damaged.*weights.npz"),
        (lambda file: flipped(file, "annotator_answer.jsonl"), "klauza.backup is damaged.*annotator_answer"),
        (lambda file: rewritten(file, leading_out), "klauza.backup is damaged.*outside"),
        (lambda file: rewritten(file, lambda m, _: m["migrations"].append(["annotator", "9999_x"])), "newer Klauza"),
    ],
    ids=["missing", "cut short", "model", "table", "path", "newer"],
)
def test_a_bad_backup_is_named_and_changes_nothing(project, file, spoil, message):
    writing.write(file)
    spoil(file)
    publish(project)
    before = everything()
    with pytest.raises(Problem, match=message):
        restoring.restore(file, replace=True)
    assert everything() == before
    assert not restoring.ASIDE.exists()


def test_the_next_start_completes_a_restore_that_died_among_its_files(project, file, monkeypatch):
    before, move = everything(), shutil.move
    writing.write(file)
    old = ModelVersion.objects.get()
    publish(project)
    prune([old])

    def move_one(source, target):
        move(source, target)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "move", move_one)
        restoring.restore(file, replace=True)
    assert everything() != before
    with present():
        assert everything() == before


def test_a_damaged_sqlite_file_is_replaced_and_kept(project, file):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite is a file")
    before = everything()
    writing.write(file)
    connection.close()
    database = Path(connection.settings_dict["NAME"])
    for part in database.parent.glob(f"{database.name}*"):
        part.unlink()
    database.write_bytes(b"noise" * 1000)
    with alone():
        restoring.restore(file, replace=True)
    assert everything() == before
    assert [kept.read_bytes() for kept in database.parent.glob(f"damaged-*-{database.name}")] == [b"noise" * 1000]


def test_a_failed_backup_leaves_the_last_one(project, file, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    file.write_bytes(b"yesterday's")
    monkeypatch.setattr(shutil, "copyfileobj", full)
    with pytest.raises(CommandError, match="No space left"):
        call_command("backup", file)
    assert [found.read_bytes() for found in file.parent.glob("klauza.*")] == [b"yesterday's"]
    with pytest.raises(CommandError, match="among the data"):
        call_command("backup", folders()["models"] / "klauza.backup")
