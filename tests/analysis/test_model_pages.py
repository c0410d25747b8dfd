import json

from analysis.kinds import KINDS
from annotator.models import ModelVersion
from annotator.schemes import create_project
from annotator.tasks import TRAIN
from annotator.versions import prune
from mlcore.model import MODELS

PAGES, API = "/projects/actions/", "/api/projects/actions/"


def test_every_kind_of_model_has_a_title():
    assert set(MODELS) <= set(KINDS)


def test_scores_are_for_researchers_of_the_project(researcher, annotator, outsider, version):
    own = [f"{PAGES}models/{version.pk}/", f"{PAGES}models/{version.pk}/texts/?true=2&guessed=2"]
    own.append(f"{API}versions/{version.pk}/")
    shared = [f"{PAGES}dashboard/", f"{PAGES}dashboard/texts/", f"{PAGES}models/", f"{API}scores/", f"{API}versions/"]
    for url in own + shared:
        assert [client.get(url).status_code for client in (researcher, annotator, outsider)] == [200, 403, 404], url
    ModelVersion.objects.update(project=create_project("other", preset="actions"))
    assert {researcher.get(url).status_code for url in own} == {404}


def test_only_a_manager_is_offered_the_choice_of_driver(manager, researcher, version):
    assert "Let it drive the queue" in manager.get(f"{PAGES}models/").text
    assert "Let it drive the queue" not in researcher.get(f"{PAGES}models/").text


def test_the_page_follows_a_training_begun_elsewhere(researcher, project, version):
    job = TRAIN.enqueue(project, kind="quick", settings={})
    assert f'data-job="{API}jobs/{job.pk}/"' in researcher.get(f"{PAGES}models/").text


def test_a_version_shows_its_search_best_first(researcher, version):
    path = version.folder / "model.json"
    about = json.loads(path.read_text(encoding="utf-8"))
    about["report"]["search"] = [
        {"classifier": "tree", "depth": 3, "macro_f1": 0.25, "chosen": False},
        {"classifier": "svm", "C": 0.1, "macro_f1": 0.5, "chosen": True},
    ]
    path.write_text(json.dumps(about), encoding="utf-8")
    (version.folder / "checksums.json").unlink()
    page = researcher.get(f"{PAGES}models/{version.pk}/").text
    assert page.index('class="chosen"><td>svm</td><td></td><td>0.1</td>') < page.index("<td>tree</td><td>3</td>")
    assert version.snapshot["digest"] in page


def test_a_pruned_version_keeps_its_scores(researcher, version, train):
    train()
    prune([version])
    page = researcher.get(f"{PAGES}models/{version.pk}/")
    assert [figure["name"] for figure in page.context["quality"]] == ["scores"]
    assert "no longer kept" in researcher.get(f"{PAGES}models/{version.pk}/texts/?true=2&guessed=2").text


def test_the_api_gives_scores_and_pages_through_versions(researcher, add, train):
    assert researcher.get(f"{API}scores/").json()["version"] is None
    add(range(6))
    version = train()
    assert researcher.get(f"{API}scores/?model=quick").json()["scores"] == version.scores
    newer = train()
    assert [found["id"] for found in researcher.get(f"{API}versions/?limit=1").json()["versions"]] == [newer.pk]
    older = researcher.get(f"{API}versions/?before={newer.pk}").json()["versions"]
    assert older[0]["id"] < newer.pk
    assert researcher.get(f"{API}versions/?limit=0").status_code == 400
