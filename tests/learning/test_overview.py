import pytest
from scipy.stats import binomtest

from analysis.learning.gains import verdict
from analysis.learning.sway import difference
from annotator.blindness import hidden_from
from annotator.models import Answer, Job, Project, Unit
from annotator.queue import send
from annotator.tasks import RETRAIN
from tests.learning.conftest import get, post


def test_gains_are_measured_off_the_loop_and_only_when_answers_have_grown(add, researcher, work):
    add(range(60))
    add(range(60, 70), split="test")
    assert "data-due" in researcher.get("/projects/actions/dashboard/").text
    assert researcher.get("/projects/actions/dashboard/gains/").context["gains"]["job"].lane == "long"
    work()
    gains = get(researcher, "learning/")["gains"]
    assert gains["n"] == 60
    assert {code: row["examples"] for code, row in gains["labels"].items()} == {"reasoning": 15, "no-reasoning": 45}
    assert gains["labels"]["reasoning"]["verdict"] == "few"
    assert gains["labels"]["no-reasoning"]["f1"][-1] > 0.9
    add(range(70, 73))
    assert len(researcher.get("/projects/actions/dashboard/gains/").context["gains"]["rows"]) == 2
    get(researcher, "learning/")
    assert Job.objects.filter(task="measure-gains").count() == 1


@pytest.mark.parametrize(
    ("f1", "interval", "said"),
    [
        (0.6, [0.01, 0.1], "helping"),
        (0.6, [-0.02, 0.02], "level"),
        (0.6, [-0.02, 0.1], "unclear"),
        (0, [0, 0], "unlearnt"),
    ],
)
def test_a_verdict_follows_the_interval(f1, interval, said):
    label = {"examples": 140, "f1": [f1], "gain": {"interval": interval}}
    assert (verdict(label, groups=9), verdict(label, groups=3)) == (said, "few")
    assert verdict(label | {"examples": 40}, groups=9) == said.replace("level", "unclear")


def test_shares_come_from_random_answers_and_whole_imports_never_from_picks(add, researcher):
    add(range(8))
    add(range(8, 12), answers=[{"annotator": "Вера", "labels": ["reasoning"], "reason": "uncertain"}])
    units = add(range(12, 32), labelled=False)
    for n, unit in enumerate(units):
        post(researcher, "answers/", unit=unit, labels=["reasoning" if n < 2 or n >= 10 else "no-reasoning"])
    Answer.objects.filter(unit__in=units[:10]).update(reason="random")
    Answer.objects.filter(unit__in=units[10:]).update(reason="likely")
    shares = get(researcher, "learning/")["shares"]
    assert {name: (x["n"], x["labels"]["reasoning"]["share"]) for name, x in shares.items()} == {
        "random": (10, 0.2),
        "imported": (8, 0.25),
    }
    low, high = shares["random"]["labels"]["reasoning"]["interval"]
    wilson = binomtest(2, 10).proportion_ci(method="wilson")
    assert low <= wilson.low + 1e-4 and wilson.high - 1e-4 <= high < 0.6
    lead = researcher.get("/projects/actions/dashboard/").context["shares"]["leads"][0]
    assert [text["unit"].pk for text in researcher.get(lead["texts"]).context["texts"]] == units[:2]


@pytest.fixture
def halves(add, project, work, monkeypatch):
    """Units that come with their suggestion, and units that come without."""
    add(range(16))
    units = add(range(16, 76), labelled=False)
    Project.objects.update(unaided_share=0.5)
    RETRAIN.enqueue_once(project)
    work()
    project.refresh_from_db()
    assert not project.hiding
    monkeypatch.setattr("annotator.models.projects.HIDE_AFTER", 16)
    hidden = [unit.pk for unit in Unit.objects.filter(pk__in=units) if unit.unaided(project)]
    assert 20 < len(hidden) < 40
    return [unit for unit in units if unit not in hidden], hidden


def test_a_hidden_suggestion_reaches_no_route(halves, researcher):
    shown, hidden = halves
    researcher.member.project.refresh_from_db()
    send(researcher.member, hidden[:5])
    assert hidden_from(researcher.member, shown + hidden) == set(hidden)
    items = post(researcher, "queue/", count=100).json()["items"]
    items += post(researcher, "leases/", units=hidden).json()["items"]
    items += get(researcher, f"documents/{Unit.objects.get(pk=hidden[0]).document_id}/")["items"]
    assert {item["unit"] for item in items if item["suggestion"] is None} == set(hidden)
    assert len({(item["why"], item["blind"]) for item in items if item["unit"] in hidden}) == 1
    assert not any(post(researcher, "suggestions/", units=hidden).json()["suggestions"].values())


def test_answers_are_compared_with_the_model_shown_against_hidden(halves, researcher):
    shown, hidden = halves
    seen = {item["unit"]: item["suggestion"] for item in post(researcher, "leases/", units=shown).json()["items"]}
    for unit in [hidden[0], *shown, *hidden[1:]]:
        labels = seen[unit]["labels"] if unit in seen else ["reasoning"]
        post(researcher, "answers/", unit=unit, labels=labels, suggestion=seen.get(unit))
    post(researcher, "answers/", unit=shown[0], labels=[])  # a correction
    assert set(Answer.objects.filter(withheld__isnull=False).values_list("unit", flat=True)) == set(hidden)
    sway = get(researcher, "learning/")["suggestions"]
    assert sway["accepted"]["share"] == pytest.approx(1 - 1 / len(shown))
    assert sway["hidden"]["n"] == len(hidden)
    assert sway["hidden"]["share"] < 0.5
    assert sway["difference"]["verdict"] == "more"
    assert 'class="notice warning"' in researcher.get("/projects/actions/dashboard/").text


def test_a_difference_within_chance_is_not_called_a_sway():
    found = difference({"share": 0.8, "interval": [0.77, 0.83]}, {"share": 0.76, "interval": [0.72, 0.8]})
    assert (found["verdict"], found["interval"]) == ("unclear", pytest.approx([-0.01, 0.09]))
