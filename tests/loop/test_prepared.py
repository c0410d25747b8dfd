import pytest
from django.db import connection
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotator.models import Answer, Unit
from annotator.prepared import prepared, save
from annotator.transactions import writing


def some_units(wanted, unwanted, start, *, count):
    units = Unit.objects.filter(pk__in=wanted, start__gte=start, free__gt=0, split__in=["train", "test"])
    return units.exclude(pk__in=unwanted).order_by("-pk")[:count]


def fields(row):
    return {name: value for name, value in vars(row).items() if name != "_state"}


def test_a_prepared_query_gives_what_django_gives(fill):
    fill(3)
    ids, compiled = st.lists(st.sampled_from(list(Unit.objects.values_list("pk", flat=True)))), prepared(some_units)

    @settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
    @given(ids, ids, st.integers(0, 60), st.integers(1, 5))
    def agree(wanted, unwanted, start, count):
        found = (query(wanted, set(unwanted), start, count=count) for query in (compiled, some_units))
        ours, theirs = (list(map(fields, units)) for units in found)
        assert ours == theirs

    agree()


def test_a_saved_row_reads_back_whole(project, fill):
    fill(1)
    given = {"annotator": "100% '%s'", "labels": [1], "newest_label": 1, "suggestion": {"labels": []}, "seconds": 1.5}
    answer = Answer(project=project, unit=Unit.objects.first(), **given)
    save(answer)
    assert fields(Answer.objects.get()) == fields(answer)
    answer.note, answer.labels = "да", [2]
    save(answer, ["note"])
    assert Answer.objects.values_list("note", "labels").get() == ("да", [1])


def test_commits_wait_for_the_disk_again_after_one_that_did_not(transactional_db):
    def waits():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous" if connection.vendor == "sqlite" else "SHOW synchronous_commit")
            return cursor.fetchone()[0] in (2, "on")

    with pytest.raises(ZeroDivisionError), writing(durable=False):
        assert not waits()
        1 / 0  # noqa: B018
    with writing():
        assert waits()
