from annotator.models import Unit
from annotator.schemes import create_project

PAGE = "/projects/actions/guidelines/"


def test_annotators_read_what_only_managers_write(fill, anna, boris, chief, annotator):
    fill(1, labelled=True)
    [example] = chief.client.get(chief.api + "guidelines/examples/?label=2.1&words=МОРФЕМА").json()["examples"]
    assert [person.post("guidelines/", text="x").status_code for person in (anna, boris)] == [403, 403]
    annotator.post(PAGE + "?edit", {"text": "моё"})
    chief.post("guidelines/", text=f"# Правила\nНапример:\n{example['markdown']}")
    html = annotator.get(anna.api + "guidelines/").json()["html"]
    assert all(part in html for part in ("<h2>Правила</h2>", "Морфема — это единица", "<b>2.1</b>"))
    assert all(html in annotator.get(page).text for page in (PAGE, "/projects/actions/label/"))


def test_nothing_in_the_text_runs_or_loads(chief):
    source = "<script>1</script>\n\n![a](/a.png) [b](javascript:alert(1)) <img src=x>\n\n```\n[[unit 1]]\n```"
    html = chief.post("guidelines/preview/", text=source).json()["html"]
    assert not any(part in html for part in ("<script", "<img", 'href="javascript'))
    assert "[[unit 1]]" in html


def test_blind_deleted_and_foreign_units_are_never_examples(fill, chief):
    fill(1, labelled=True, split="test")
    fill(2, labelled=True, first=1)
    fill(1, labelled=True, first=3, to=create_project("other", preset="actions"))
    Unit.objects.filter(document__name="d1").update(wanted=2)
    chief.post(f"trash/documents/{Unit.objects.filter(document__name='d2').first().document_id}/")
    source = "\n".join(f"[[unit {unit.pk}]]" for unit in Unit.objects.all())
    html = chief.post("guidelines/", text=source).json()["html"]
    assert (html.count("is not shown"), "<figure" in html) == (8, False)
    assert chief.client.get(chief.api + "guidelines/examples/").json() == {"examples": []}


def test_a_manager_does_not_overwrite_another_unawares(chief, manager):
    began = chief.post("guidelines/", text="первое").json()["edition"]
    chief.post("guidelines/", text="второе", replaces=began)
    page = manager.post(PAGE + "?edit", {"text": "третье", "replaces": began}).text
    assert "meanwhile" in page
    assert "третье" in page
    assert manager.get(chief.api + "guidelines/").json()["text"] == "второе"
