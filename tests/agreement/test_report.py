import io
import re

import numpy as np
import orjson
import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import expect
from sklearn.metrics import f1_score

from analysis.report.scores import tables
from analysis.versions import saved
from annotator import scoring
from annotator.importing import import_records
from annotator.models import ModelVersion
from annotator.schemes import create_project
from tests.agreement.team import API, PAGES, post, said
from tests.server import eventually

NAME = "</script><i>Опыт"


@pytest.fixture
def project(db):
    return create_project("actions", name=NAME, preset="reasoning")


def labelled(number):
    label, word = ("no-reasoning", "вчера") if number % 3 else ("reasoning", "поэтому")
    answers = [said("анна", label), said("борис", label if number % 10 else "reasoning"), said("вера", label)]
    if number < 4:
        answers = [said("bert", label, model_labelled=True)]
    return {"text": f"Тайное слово {number}, {word} дождь.", "split": "train", "answers": answers}


@pytest.fixture
def version(project, researcher, work):
    import_records(project, map(labelled, range(30)), "texts")
    post(researcher, "train/")
    work()
    return ModelVersion.objects.get(in_use=True)


def prose(html):
    return " ".join(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", " ", html).split())


def test_a_report_has_the_data_agreement_scores_and_settings_of_its_version(project, researcher, version):
    import_records(project, map(labelled, range(30, 40)), "later")
    assert f"models/{version.pk}/report/" in researcher.get(f"{PAGES}models/{version.pk}/").text
    reply = researcher.get(f"{PAGES}models/{version.pk}/report/")
    assert reply["Content-Disposition"] == f'attachment; filename="actions-version-{version.pk}.html"'
    text, scores = prose(reply.text), version.scores
    low, high = scores["macro_f1_interval"]
    for fact in [
        "Training units 30",
        "Documents: 40; units: 40.",
        "gave independently (78)",
        "that a model gave, not a person: 4.",
        f"Macro-F1 {scores['macro_f1']:.3f} [{low:.3f}; {high:.3f}] {scores['baseline']['macro_f1']:.3f}",
        f"Random seed {version.seed}",
        f"numpy {np.__version__}",
    ]:
        assert fact in text
    assert NAME not in reply.text
    assert "Тайное" not in reply.text

    found, targets = tables(project, version, saved(version)), scoring.evaluation(version).targets
    assert [row["baseline"] for row in found["rows"]] == pytest.approx(
        [f1_score(x, np.ones(len(x))) for x in targets.T]
    )
    assert [baseline for *_, baseline in found["overall"][1:3]] == pytest.approx([targets.mean(axis=0).max()] * 2)

    (version.folder / "evaluation.npz").unlink()
    (version.folder / "model.json").unlink()
    ModelVersion.objects.update(pruned=True)
    assert "Согласие разметчиков" in researcher.get(f"{API}versions/{version.pk}/report/?language=ru").text


def test_the_command_says_when_there_is_no_model_and_an_annotator_gets_no_report(annotator):
    with pytest.raises(CommandError, match="There is no quick model yet"):
        call_command("report", "actions", stdout=io.StringIO())
    assert annotator.get(f"{PAGES}models/1/report/").status_code == 403


def test_the_commands_file_draws_its_figures_offline(page, server, tmp_path):
    texts, file = tmp_path / "texts.jsonl", tmp_path / "report.html"
    texts.write_bytes(b"\n".join(map(orjson.dumps, map(labelled, range(30)))))
    server.klauza("import", "reported", texts, "--preset", "reasoning")
    eventually(lambda: page.request.get("/api/projects/reported/versions/").json()["versions"])
    file.write_text(server.klauza("report", "reported", "--language", "ru"), encoding="utf-8")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.context.set_offline(True)
    page.goto(file.as_uri())
    expect(page.locator("figure:has(.main-svg)")).to_have_count(5)
    expect(page.locator("figure").first).to_contain_text("борис")
    assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [file.as_uri()]
