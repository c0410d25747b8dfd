"""Routes for what the pages show and do."""

from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.inside.results import store
from annotator.models import Proposal, Unit

API = "/api/projects/actions/"


def test_documents_are_listed_with_their_progress(fill, annotator):
    fill(1, labelled=True)
    fill(1, first=1)
    listed = annotator.get(API + "documents/").json()["documents"]
    assert [(x["name"], x["units"], x["labelled"]) for x in listed] == [("d0", 2, 2), ("d1", 2, 0)]
    assert annotator.get(API + "documents/?page=2").json() == {"count": 2, "documents": []}


def test_a_manager_accepts_one_proposed_border_and_rejects_another(fill, anna, chief, manager, fits):
    fill(2, labelled=True)
    first, _, third, _ = Unit.objects.order_by("pk")
    fits(anna.post(f"units/{first.pk}/split/", at=10), 202)
    anna.post(f"units/{third.pk}/merge/")
    split, merge = fits(manager.get(API + "proposals/"))["proposals"]
    assert (split["before"], split["annotator"], merge["split_at"]) == ("Морфема — ", "annotator", None)
    fits(chief.post(f"proposals/{split['id']}/accept/"), 204)
    fits(chief.post(f"proposals/{merge['id']}/reject/"), 204)
    assert (list(Unit.objects.filter(retired=True)), Proposal.objects.count()) == ([first], 0)


def test_the_dashboards_counts(fill, researcher):
    fill(3, labelled=True)
    fill(1, first=3, split="test")
    counts = researcher.get(API + "counts/").json()
    assert (counts["stages"]["train"]["given"], counts["stages"]["test"]["unseen"]) == (6, 2)
    assert {"label": "2.1", "train": 3, "test": 0} in counts["labels"]


def test_a_cell_of_the_confusion_matrix_gives_its_units(study, researcher):
    route = f"{API}versions/{study.version_id}/units/"
    place = researcher.get(route).json()["labels"].index("2.1")
    units = researcher.get(route, {"true": place, "guessed": place}).json()["units"]
    assert units and all(x["answer"] == ["2.1"] and "2.1" in x["predicted"] and "единица" in x["text"] for x in units)


def test_an_article_shows_answers_to_researchers_only(fill, worker, researcher, annotator):
    fill(1, labelled=True)
    route = f"{API}documents/{Unit.objects.first().document_id}/article/?show=answers"
    assert [unit["labels"] for unit in researcher.get(route).json()["units"]] == [["2.1"], ["3.2"]]
    assert annotator.get(route).json()["source"] == "templates"


def test_markers_leave_out_units_that_the_reader_may_label_blind(study, boris, researcher, work, fits):
    boris.post(f"inside/?version={study.version_id}")
    work()

    def examples():
        found = fits(researcher.get(f"{API}inside/markers/{study.version_id}/"))
        return {example["unit"] for marker in found["markers"] for example in marker["examples"]}

    unit = min(examples())
    Unit.objects.filter(pk=unit).update(wanted=2, free=1)
    assert unit not in examples()


def test_layers_have_no_curves_when_there_were_too_few_texts(study, researcher, fits):
    route = f"{API}inside/layers/{study.version_id}/curves/"
    fits(researcher.get(route), 404)
    store(study.version, "layers", {"points": None, "curves": None})
    assert fits(researcher.get(route))["curves"] is None


def test_a_files_style_is_measured(outsider, worker, fits):
    file = SimpleUploadedFile("a.txt", "Морфема — это часть слова.".encode())
    assert fits(outsider.post("/api/style/", {"file": file}))["vowels"] == 8


def test_a_file_is_parsed_with_no_project(outsider, worker, fits):
    file = SimpleUploadedFile("a.txt", "Морфема — это часть слова.".encode("cp1251"))
    assert fits(outsider.post("/api/parse/", {"file": file}))["clauses"][0]["labels"] == ["2.1"]
    assert list(outsider.post("/api/parse/", {}).json()) == ["text"]
