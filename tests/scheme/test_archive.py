import io
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
import pytest
from django.core.management import CommandError, call_command

from annotator.archive import reading
from annotator.models import Answer, Assignment, Document, Member, ModelVersion, Project, Unit
from annotator.scoring import evaluation


def command(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def study(fill, anna, boris, chief, ids, work):
    """A project with a history: corrections, a dispute, a split, a merge, a late label, a model and a deletion."""
    fill(10, labelled=True)
    fill(3, first=10)
    work()
    first, second, third = Unit.objects.filter(state="unseen").order_by("pk").values_list("pk", flat=True)[:3]
    anna.answer(first, "1.1", note="сомневаюсь")
    shown = {"labels": ["2.1"], "model": Project.objects.get().version_id}
    anna.answer(first, "2.1", spans=[{"start": 0, "end": 5, "label": "2.1"}], suggestion=shown, seconds=1.5)
    boris.answer(first, "1.2")
    chief.answer(second, "3.2")
    assert chief.post(f"units/{second}/split/", at=Unit.objects.get(pk=second).start + 8).status_code == 200
    chief.post(f"labels/{ids['1.2']}/retire/", into=ids["1.1"])
    chief.post("labels/", code="new")
    boris.answer(third, "new")
    chief.post("guidelines/", text=f"Пример:\n[[unit {third}]]")
    chief.post(f"trash/documents/{Document.objects.get(name='d12').pk}/")
    work()


@pytest.fixture
def file(study, tmp_path):
    command("archive", "actions", path := tmp_path / "study.klauza")
    return path


def rewritten(file, change):
    with ZipFile(file) as source:
        members = {name: source.read(name) for name in source.namelist()}
    change(members)
    with ZipFile(path := file.with_name("changed.klauza"), "w", ZIP_DEFLATED) as copy:
        for name, content in members.items():
            copy.writestr(name, content)
    return path


def replacing(name, old, new):
    def change(members):
        assert old in members[name]
        members[name] = members[name].replace(old, new, 1)

    return change


def history(slug):
    project = Project.objects.get(slug=slug)
    code = {label.pk: label.code for label in project.all_labels}
    born = dict(ModelVersion.objects.filter(project=project).values_list("pk", "created"))
    answers = [
        (a.unit.start, a.annotator, a.created, a.note, [code[pk] for pk in a.labels], code[a.newest_label])
        + ((born[a.suggestion["model"]],) if a.suggestion else ())
        for a in Answer.objects.filter(project=project).order_by("pk")
    ]
    units = Unit.objects.of(project).order_by("pk")
    place = {unit.pk: n for n, unit in enumerate(units)}
    states = [(u.state, u.disputed, u.retired, [place[pk] for pk in u.predecessors or ()]) for u in units]
    version = ModelVersion.objects.get(project=project, kind="quick", in_use=True)
    learnt = Answer.objects.filter(project=project, pk__lte=version.snapshot["last_answer"]).count()
    return answers, states, version.scores, learnt, [place[pk] for pk in evaluation(version).unit_ids]


def test_a_restored_project_exports_and_predicts_as_the_original(file, exported, tmp_path, work, admin_client):
    summary = orjson.loads(command("unarchive", file, "--as", "copy"))
    assert summary["documents"] == 12
    assert [exported("copy", format) for format in ("jsonl", "csv")] == [exported(), exported(format="csv")]
    assert history("copy") == history("actions")
    work()
    assert Project.objects.get(slug="copy").version.pk == ModelVersion.objects.latest("pk").pk
    (text := tmp_path / "new.txt").write_text("Ударение — это выделение слога.", encoding="utf-8")
    assert command("predict", "copy", text) == command("predict", "actions", text)
    original, copy = (admin_client.get(f"/api/projects/{slug}/guidelines/").json() for slug in ("actions", "copy"))
    assert "<figure" in copy["html"]
    assert copy["html"] == original["html"]


def test_restoring_gives_nobody_access_or_answers_unless_told(file, annotator):
    summary = orjson.loads(command("unarchive", file, "--as", "copy"))
    assert (summary["linked"], summary["namesakes"]) == ([], ["annotator", "manager", "researcher"])
    assert not Answer.objects.filter(project__slug="copy").exclude(user=None).exists()
    command("unarchive", file, "--as", "ours", "--same-people")
    assert Answer.objects.filter(project__slug="ours", user=annotator.user).count() == 2
    assert not Member.objects.exclude(project__slug="actions").exists()
    with pytest.raises(CommandError, match="already a project"):
        command("unarchive", file)


def test_assignments_come_back_with_the_accounts_that_are_linked(fill, chief, annotator, tmp_path):
    fill(2)
    chief.post("assignment/documents/", documents=[Document.objects.get(name="d1").pk], people=["annotator"])
    command("archive", "actions", file := tmp_path / "study.klauza")
    assert orjson.loads(command("unarchive", file, "--as", "copy"))["unassigned"] == ["annotator"]
    assert orjson.loads(command("unarchive", file, "--as", "ours", "--same-people"))["assigned"] == ["annotator"]
    restored = Assignment.objects.exclude(project__slug="actions")
    assert list(
        restored.values_list("project__slug", "document__project__slug", "document__name", "user", "unit_count")
    ) == [("ours", "ours", "d1", annotator.user.pk, 2)]


def test_a_parse_that_came_with_its_text_is_kept(project, exported, tmp_path):
    words = ["1 Стали сталь NOUN _ Case=Gen 2 nsubj _ _", "2 нет нет VERB _ _ 0 root _ _"]
    (treebank := tmp_path / "сталь.conllu").write_text("\n".join(words).replace(" ", "\t") + "\n", encoding="utf-8")
    command("import", "actions", treebank)
    command("archive", "actions", file := tmp_path / "study.klauza")
    command("unarchive", file, "--as", "copy")
    assert exported("copy", "conllu") == exported("actions", "conllu")
    with pytest.raises(CommandError, match=r"at parses\.jsonl"):
        command("unarchive", rewritten(file, replacing("parses.jsonl", b'-1,"root"', b'0,"root"')), "--as", "broken")


def test_the_pages_archive_and_restore(study, manager, researcher, outsider, work, exported, settings):
    manager.post("/projects/actions/archive/")
    work()
    assert "Download the archive" in manager.get("/projects/actions/archive/").text
    assert researcher.get("/api/projects/actions/archive/file/").status_code == 403
    content = io.BytesIO(b"".join(manager.get("/api/projects/actions/archive/file/").streaming_content))
    with ZipFile(content) as archive:
        assert not any(manager.user.password.encode() in archive.read(name) for name in archive.namelist())
    content.seek(0)
    page = researcher.post("/unarchive/", {"file": content, "same_people": "on"}).url
    work()
    assert "namesakes here: annotator, manager." in researcher.get(page).text
    assert outsider.get(page).status_code == 404
    assert list(Member.objects.filter(project__slug="actions-2").values_list("user", "role")) == [
        (researcher.user.pk, "manager")
    ]
    assert exported("actions-2") == exported()
    assert not any(settings.UPLOADS_FOLDER.iterdir())


def test_a_damaged_archive_is_refused_and_leaves_nothing(file, settings, monkeypatch):
    def traces():
        return Project.objects.count(), Unit.objects.count(), sorted(settings.MODELS_FOLDER.parent.glob("models/**/*"))

    before = traces()
    damages = [
        (replacing("klauza.json", b'"format":1', b'"format":2'), "newer Klauza"),
        (replacing("klauza.json", b'"driver":"quick"', b'"driver":"os.system"'), "at klauza.json"),
        (replacing("labels.jsonl", b'"colour":"#', b'"colour":";'), "at labels.jsonl"),
        (replacing("documents.jsonl", b'"text":"', b'"text":"\\u0000'), "at documents.jsonl:1"),
        (replacing("units.jsonl", b'"end":', b'"end":9'), "at units.jsonl:1"),
        (replacing("answers.jsonl", b'"labels":[', b'"labels":[77777'), "at answers.jsonl:1"),
        (replacing("answers.jsonl", b'"note":""', b'"note":5'), "at answers.jsonl:1"),
        (lambda members: members.update({"answers.jsonl": b""}), "at answers.jsonl"),
        (lambda members: members.pop("turns.jsonl"), "at turns.jsonl"),
        (lambda members: members.update({"models/1/../../outside.json": b"{}"}), "at models/"),
        (lambda members: members.pop("klauza.json"), "not a Klauza archive"),
        (lambda members: members.update({"padding": bytes(2**23)}), "unpacks to more"),
    ]
    monkeypatch.setattr(reading, "ALWAYS_UNPACKED", 0)
    monkeypatch.setattr(reading, "MOST_GROWTH", 20)
    for change, message in damages:
        with pytest.raises(CommandError, match=message):
            command("unarchive", rewritten(file, change), "--as", "copy")
    whole = file.read_bytes()
    for content in (whole[: len(whole) // 2], whole[:300] + bytes(200) + whole[500:]):
        file.write_bytes(content)
        with pytest.raises(CommandError, match="make the archive again"):
            command("unarchive", file, "--as", "copy")
    assert traces() == before


def test_a_model_that_names_a_folder_keeps_only_its_scores(file, tmp_path):
    folder = str(tmp_path / "encoder")

    def name_folder(members):
        for name in [name for name in members if name.endswith("/model.json")]:
            members[name] = orjson.dumps(orjson.loads(members[name]) | {"settings": {"encoder": folder}})
        settings = b'"model_settings":' + orjson.dumps({"bert": {"encoder": folder, "epochs": 2}})
        replacing("klauza.json", b'"model_settings":{}', settings)(members)

    summary = orjson.loads(command("unarchive", rewritten(file, name_folder), "--as", "copy"))
    assert summary["refused_encoders"] == [folder]
    assert Project.objects.get(slug="copy").model_settings == {"bert": {"epochs": 2}}
    assert all(v.pruned and not v.folder.exists() for v in ModelVersion.objects.filter(project__slug="copy"))


def test_what_a_killed_restoring_left_is_hidden_and_then_erased(file, admin_client):
    Project.objects.create(slug=".restoring-999", unit="text", multi=True, deleted=Project.objects.first().created)
    assert admin_client.get("/api/trash/").json() == {"projects": []}
    command("unarchive", file, "--as", "copy")
    assert not Project.objects.filter(slug=".restoring-999").exists()
