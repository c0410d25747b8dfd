import csv
import io

import numpy as np
import pytest
from django.utils.http import urlsafe_base64_encode

from analysis.inside import sample
from analysis.inside.results import stored
from analysis.layers.colourings import colourings
from annotator.importing import import_records
from annotator.models import Job, ModelVersion, Unit
from annotator.scoring import Evaluation, evaluation
from annotator.snapshots import corpus_of
from annotator.tasks import TRAIN
from annotator.versions import version_in_use

PAGE, API = "/projects/inside/inside/layers/", "/api/projects/inside/inside/"


def trained(project, work, kind):
    TRAIN.enqueue(project, kind=kind, settings=project.model_settings.get(kind, {}))
    work()
    return version_in_use(project, kind)


def sample_of(project, version, *added):
    with corpus_of(project) as corpus:
        return sample.sample_of(corpus, version, added)


def test_one_button_trains_bert_and_shows_its_validation_texts(researcher, compute):
    assert "no download needed" in researcher.get(PAGE).text
    pk = compute()
    version, page = ModelVersion.objects.get(pk=pk), researcher.get(PAGE)
    assert page.context["version"] == version and len(page.context["figures"]) == 5
    assert page.context["figures"][0]["layout"]["shapes"][0]["x1"] == version.settings["frozen"] + 0.5

    data = researcher.get(f"{API}layers/{pk}/").json()
    assert data["units"] == evaluation(version).unit_ids.tolist()
    assert np.shape(data["points"]) == (3, len(data["units"]), 2)
    assert f"validation texts: {len(data['units'])}." in page.text
    assert {"genre", "year", "Document"} < {colouring["title"] for colouring in data["colourings"]}

    lasso = {"stamp": data["stamp"], "rows": urlsafe_base64_encode(bytes([0b10100000]))}
    listed = researcher.get(f"{PAGE}{pk}/texts/", lasso)
    assert [text["unit"].pk for text in listed.context["texts"]] == [data["units"][0], data["units"][2]]
    assert "&lt;b&gt;" in listed.text
    for wrong in {"stamp": "old"}, {"rows": "A"}:
        assert researcher.get(f"{PAGE}{pk}/texts/", lasso | wrong).status_code == 404

    Unit.objects.filter(pk=data["units"][0]).update(wanted=2, free=1)  # the reader may be its second annotator
    blind = researcher.get(f"{API}layers/{pk}/").json()
    assert (blind["withheld"], blind["units"], blind["rows"][0]) == (1, data["units"][1:], 1)
    assert researcher.get(f"{PAGE}{pk}/texts/", lasso).context["withheld"] == 1
    rows = list(csv.DictReader(io.StringIO(researcher.get(f"{PAGE}{pk}/csv/").content.decode("utf-8-sig"))))
    assert [int(row["unit"]) for row in rows] == blind["units"]
    assert float(rows[0]["y3"]) == blind["points"][2][0][1]
    assert {row["meta:genre"] for row in rows} == {"'=очерк", "статья"}


def test_added_texts_are_named_and_the_test_set_never_comes(project, work, monkeypatch):
    version = trained(project, work, "bert")
    own = len(evaluation(version).unit_ids)
    found = sample_of(project, version, "training", "unlabelled")
    assert found.about()["sources"] == {"validation": own, "training": 80 - own, "unlabelled": 6}
    assert set(Unit.objects.filter(pk__in=found.unit_ids).values_list("split", flat=True)) == {"train"}
    assert np.isnan(found.data.targets[found.sources == "unlabelled"]).all()

    monkeypatch.setattr(sample, "MOST_TEXTS", own + 4)
    cut = sample_of(project, version, "training", "unlabelled").about()
    assert (cut["sources"], cut["left_out"]) == ({"validation": own, "training": 2, "unlabelled": 2}, 82 - own)

    ModelVersion.objects.filter(pk=version.pk).update(scores={"method": "test"})
    version.refresh_from_db()
    assert sample_of(project, version).unit_ids.tolist() == evaluation(version).unit_ids.tolist()


def test_a_model_without_a_validation_cut_gets_newer_texts_once_there_are_enough(project, work):
    version = trained(project, work, "quick")
    assert sample_of(project, version).about()["sources"] == {"training": 80}
    later = [{"text": f"Снег тает {n}", "labels": [project.scheme.labels[0]], "split": "train"} for n in range(30)]
    import_records(project, later, "later")
    assert sample_of(project, version).about()["sources"] == {"held-out": 30}


def test_too_few_texts_are_said_to_be_too_few(researcher, compute, monkeypatch):
    monkeypatch.setattr(sample, "MOST_TEXTS", 3)
    pk = compute("step=layers")
    assert "too few labelled texts" in researcher.get(PAGE).text
    assert researcher.get(f"{API}layers/{pk}/").status_code == 404


def test_a_second_press_joins_the_job_and_a_cancelled_one_stores_nothing(project, researcher, work, monkeypatch):
    version = trained(project, work, "bert")
    first, second = (researcher.post(f"{API}?version={version.pk}&step=layers").json() for _ in range(2))
    assert first["id"] == second["id"] == researcher.get(PAGE).context["job"].pk

    def cancelled(layers, progress):
        Job.objects.filter(pk=first["id"]).update(cancel=True)
        return np.zeros(1)

    monkeypatch.setattr("analysis.layers.computing.maps", cancelled)
    work()
    assert researcher.get(first["url"]).json()["state"] == "cancelled"
    assert stored(version, "layers") is None


@pytest.mark.parametrize(("query", "status"), [("step=x", 400), ("add=test", 400), ("version=999", 404)])
def test_a_bad_request_starts_nothing(researcher, query, status):
    assert researcher.post(f"{API}?{query}").status_code == status
    assert not Job.objects.filter(task="look-inside").exists()


def test_texts_are_coloured_for_all_labels_or_for_one(project):
    targets = np.array([[1, 1], [1, 0], [0, 0], [np.nan, np.nan]])
    predicted = np.array([[1, 0], [0, 1], [0, 0], [1, 0]], dtype=bool)
    texts = Evaluation(np.arange(4), targets, predicted, predicted, np.arange(4))

    def titles(column):
        found = colourings(texts, list(project.labels), column, ["validation"] * 4, {})
        return [[colouring["classes"][n]["title"] for n in colouring["of"]] for colouring in found]

    first, second = (label.title for label in project.labels)
    answers, _, errors = titles(None)
    assert answers == ["Several labels", first, "(no label)", "No answer"]
    assert errors == ["A label missed", "The wrong label", "Predicted right", "No answer"]
    answers, _, errors = titles(1)
    assert answers == [second, "Without this label", "Without this label", "No answer"]
    assert errors == ["A label missed", "A label too many", "Predicted right", "No answer"]
