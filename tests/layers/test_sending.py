import pytest

from annotator.models import Answer, QueueEntry, Unit


@pytest.fixture
def unit(project):
    return lambda n: Unit.objects.get(document__name=f"t{n}").pk


def post(client, route, **body):
    return client.post(f"/api/projects/inside/{route}", body, "application/json").json()


def upcoming(client, count, **body):
    return [item["unit"] for item in post(client, "queue/", count=count, **body)["items"]]


def test_sent_texts_stay_at_the_head_across_retrains_until_answered(project, researcher, annotator, unit, work):
    sent = {unit(82), unit(85)}
    for _ in range(2):
        assert post(researcher, "queue/send/", units=[*sent]) == {"queued": 2, "rechecks": 0}
    post(researcher, "answers/", unit=unit(80), labels=[])
    work()
    assert QueueEntry.objects.filter(unit__in=sent).count() == 2
    items = post(annotator, "queue/", count=10)["items"]
    assert {item["unit"] for item in items[:2]} == sent and len(items) == 5
    assert items[0]["why"] == "Chosen by a researcher"
    for item in items[:2]:
        post(annotator, "answers/", unit=item["unit"], labels=[])
    assert not sent & set(upcoming(researcher, 10))


def test_labelled_texts_come_to_the_sender_alone_until_rechecked(project, researcher, annotator, unit):
    code = project.scheme.labels[0]
    post(researcher, "answers/", unit=unit(80), labels=[code])
    sent = {unit(0), unit(80)}
    assert post(researcher, "queue/send/", units=[*sent]) == {"queued": 0, "rechecks": 2}
    assert Unit.objects.get(pk=unit(80)).labels
    assert not sent & set(upcoming(annotator, 2))
    items = post(researcher, "queue/", count=2)["items"]
    assert {item["unit"] for item in items if item["recheck"]} == sent
    assert not sent & set(upcoming(researcher, 1, have=[*sent]))
    for pk in sent:
        post(researcher, "answers/", unit=pk, labels=[code])
    assert not sent & set(upcoming(researcher, 10))
    assert Answer.objects.filter(reason="recheck").count() == 2


def test_blind_texts_cannot_be_sent(researcher, unit):
    Unit.objects.filter(pk=unit(81)).update(wanted=2, free=2)
    assert post(researcher, "queue/send/", units=[unit(81), unit(90), 10**9]) == {"queued": 0, "rechecks": 0}
    assert not Unit.objects.filter(order__lt=0).exists()
