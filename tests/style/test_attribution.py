import json
import random
import textwrap

import numpy as np
import pytest
from django.core.management import call_command

from annotator.importing import import_records
from annotator.models import StoredParse, Unit
from annotator.schemes import create_project
from mlcore.corpus import Scheme
from mlcore.model import STYLES, load, new_model
from mlcore.prediction import predict
from mlcore.records import dataset_from
from mlcore.style.models import FactorModel, HabitModel
from mlcore.style.reading import verdict
from tests.style.writing import MANNERS, records, text_in

SCHEME = Scheme(STYLES, False, "text")


@pytest.fixture
def klauza(capsys, tmp_path):
    def run(*arguments, given=None):
        file = tmp_path / "texts.jsonl"
        file.write_text("\n".join(map(json.dumps, given or [])))
        call_command(*arguments, *([str(file)] if given else []))
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def test_the_command_gives_parameters_and_styles_with_no_project(klauza):
    given = records(1)
    found = klauza("style", given=given)
    assert [[text["style"]] for text in found] == [record["labels"] for record in given]
    for text in found:
        assert sum(text["scores"].values()) == pytest.approx(1, abs=1e-3)
        assert sum(text["frequencies"].values()) == pytest.approx(1)
        assert text["chi2"] > text["chi2_corrected"] > 0 and min(text[x] for x in ("vowels", "c", "D", "RC")) > 0
    assert "style" not in klauza("style", "--parameters", given=given)[0]


@pytest.mark.parametrize("manner", MANNERS)
def test_hard_wraps_and_lost_line_breaks_leave_the_style(manner):
    text = text_in(manner)
    wrapped = "\n".join(textwrap.fill(line, 45) for line in text.split("\n"))
    assert verdict(wrapped)["style"] == verdict(" ".join(text.split()))["style"] == manner


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "too short"),
        ("Шёл дождь, и мы остались дома.", "too short"),
        ("Шёл дождь, и мы остались дома. " * 900, "too short"),
        ("The committee shall publish its findings within a month. " * 90, "not in modern Russian"),
        ("Вчора ввечері ми довго йшли вузькою стежкою до річки, розмовляючи про життя. " * 60, "not in modern Russian"),
        ("".join(random.Random(0).choices("абвгдеиклмнопрсту   ", k=9000)), "not in modern Russian"),
    ],
    ids=["empty", "a sentence", "a sentence repeated", "English", "Ukrainian", "random letters"],
)
def test_a_short_or_foreign_text_is_told_so_and_gets_no_style(text, said):
    found = verdict(text)
    assert said in str(found["warning"]) and found["style"] is None and max(found["scores"].values()) < 0.2


@pytest.mark.parametrize("kind", ["quick", "paper"])
def test_a_styles_project_trains_and_predicts_without_a_parse(db, klauza, kind):
    import_records(create_project("s", preset="styles"), records(5), "texts")
    [scores] = klauza("train", "s", "--model", kind)
    assert scores["method"] == "cross-validation" and scores["accuracy"] > 0.8
    fresh = records(1, first=9)
    predicted = klauza("predict", "s", "--model", kind, given=fresh)
    assert [text["labels"] for text in predicted] == [record["labels"] for record in fresh]
    assert not StoredParse.objects.exists()


def test_only_long_or_styled_texts_with_one_label_get_the_style_models():
    def chosen(scheme, length, kind="quick", templates=""):
        examples = dataset_from([{"text": "а" * length, "labels": []}], Scheme((), False, "text")).examples
        return new_model(kind, scheme, examples, {}, templates)

    authors = Scheme(("a", "b"), False, "text")
    assert type(chosen(SCHEME, 100)) is type(chosen(authors, 5000)) is HabitModel
    assert type(chosen(authors, 5000, "paper")) is FactorModel
    assert not chosen(authors, 900).stylistic and not chosen(authors, 5000, templates="template").stylistic
    assert not chosen(Scheme(("a", "b"), True, "text"), 5000).stylistic
    assert not chosen(Scheme(STYLES, False, "clause"), 5000).stylistic


@pytest.mark.parametrize("learner", [HabitModel, FactorModel])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 6])
def test_the_first_answers_make_a_modest_model_that_survives_saving(learner, count, tmp_path):
    given = [*records(2)[::-1][:count], *([{"text": "…", "labels": []}] if count == 3 else [])]
    model, tried = learner(SCHEME), [*records(1, first=5), {"text": " "}]
    model.fit(dataset_from(given, SCHEME))
    model.save(tmp_path)
    found = list(predict(model, tried))
    assert found == list(predict(load(tmp_path), tried))
    assert all(0 < score < 0.8 for text in found for score in text["scores"].values())
    assert {code for text in found for code in text["labels"]} <= {code for x in given for code in x["labels"]}


def test_held_out_scores_never_saw_their_group():
    given = [record | {"meta": {"group": record["labels"][0]}} for record in records(3)]
    data = dataset_from(given, SCHEME)
    held_out = HabitModel(SCHEME).fit(data)
    assert not (held_out.predicted & (data.targets == 1)).any()


def test_a_label_may_have_two_varieties_with_another_between_them():
    halves = [{"text": text_in("poetry", n, 1500) + text_in("administrative", n, 1500)} for n in range(7)]
    ends = [record | {"labels": ["ends"]} for record in records(4) if record["labels"] != ["fiction"]]
    scheme = Scheme(("ends", "middle"), False, "text")
    data = dataset_from(ends + [half | {"labels": ["middle"]} for half in halves], scheme)
    assert np.array_equal(HabitModel(scheme).fit(data).predicted, data.targets == 1)


def sides_by(project, *keys):
    sides = {}
    for meta, split in Unit.objects.of(project).values_list("document__meta", "split"):
        sides.setdefault(tuple(meta[key] for key in keys), set()).add(split)
    return sides


def works(authors, titles, label):
    return [
        {"id": f"{a}-{t}-{part}", "text": f"{a} {t} {part} " + "слово " * 400, "labels": [label(a)]}
        | {"meta": {"group": f"author {a}", "title": f"work {t}"}}
        for a in range(authors)
        for t in titles
        for part in range(2)
    ]


def test_an_author_stays_on_one_side_where_the_labels_are_styles(db):
    project = create_project("s", preset="styles")
    import_records(project, works(6, range(8), STYLES.__getitem__), "texts")
    assert {len(sides) for sides in sides_by(project, "group").values()} == {1}


@pytest.mark.parametrize("label", ["author {}", "A{}"])
def test_a_work_stays_on_one_side_where_the_labels_are_authors(db, label):
    project = create_project("a", unit="text", multi=False)
    import_records(project, works(20, [0], label.format), "first")
    assert set(map(frozenset, sides_by(project, "group").values())) == {frozenset({"train"})}
    import_records(project, works(20, [1, 2, 3], label.format), "second")
    assert {len(sides) for sides in sides_by(project, "group", "title").values()} == {1}
    assert {"train", "test"} in sides_by(project, "group").values()
