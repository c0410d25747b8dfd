from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.answering import save_answer
from annotator.models import Document, QueueEntry, Turn, Unit
from annotator.overlap import replan
from annotator.people.assigning import assign
from annotator.queue import lease_next
from tests.conftest import signed_in


def expire():
    Turn.objects.filter(state="held").update(expires=timezone.now() - timedelta(seconds=1))


def test_the_head_comes_first_then_the_order_fixed_at_import(project, anna, fill):
    fill(3)
    order = list(Unit.objects.order_by("order").values_list("pk", flat=True))
    QueueEntry.objects.bulk_create(QueueEntry(project=project, unit_id=order[n], reason="diverse") for n in (5, 2))
    assert [item["unit"] for item in anna.next(6)] == [order[n] for n in (5, 2, 0, 1, 3, 4)]


def test_a_lost_reply_loses_no_unit(anna, fill):
    fill(2)
    first = anna.next()[0]["unit"]
    assert anna.next()[0]["unit"] == first
    assert anna.next(have=[first])[0]["unit"] != first


def test_an_expired_lease_goes_to_another_and_the_late_answer_is_kept(anna, boris, fill):
    fill(1)
    held = [item["unit"] for item in anna.next(2)]
    assert boris.next() == []
    expire()
    assert [item["unit"] for item in boris.next(2)] == held
    assert anna.answer(held[0], "2.1").status_code == 201


def test_a_skipped_unit_goes_to_others_only(anna, boris, fill):
    fill(1)
    for item in anna.next(2):
        anna.answer(item["unit"], state="skipped")
    assert (len(anna.next(2)), len(boris.next(2))) == (0, 2)


def test_reading_leases_like_the_queue(anna, boris, fill):
    fill(1)
    first, second = Unit.objects.order_by("start").values_list("pk", flat=True)
    assert anna.item(first)["held"]
    assert not boris.item(first)["held"]
    assert [item["unit"] for item in boris.next(2)] == [second]


def test_an_unpublished_import_is_not_offered(project, anna, fill):
    fill(1)
    project.batch_set.update(published=False)
    assert anna.next() == []


def test_a_unit_for_two_goes_to_its_second_annotator_next_with_no_worker(project, anna, boris, fill):
    project.overlap = 1
    project.save()
    fill(5)
    *_, before_last, last = Unit.objects.order_by("order").values_list("pk", flat=True)
    QueueEntry.objects.create(project=project, unit_id=before_last, reason="diverse")
    anna.answer(last, "2.1")
    assert [item["unit"] for item in boris.next(2)] == [last, before_last]


def test_the_queue_makes_no_more_queries_for_more_units(anna, fill):
    made = []
    for first, count in ((0, 2), (2, 100)):
        fill(count, first=first)
        with CaptureQueriesContext(connection) as queries:
            [item] = anna.next()
        anna.answer(item["unit"], "2.1")
        made.append(len(queries))
    assert made[0] == made[1]


def test_no_unit_gets_more_people_than_planned_nor_anyone_twice(project, annotator, researcher, manager, fill):
    project.overlap = 0.5
    fill(3)
    members = [client.member for client in (annotator, researcher, manager)]
    moves = st.tuples(st.integers(0, 2), st.sampled_from(["take", "labelled", "skipped", "expire", "plan", "assign"]))

    @settings(max_examples=40)
    @given(st.lists(moves, max_size=25))
    def check(steps):
        with transaction.atomic():
            done = set()
            for number, (who, move) in enumerate(steps):
                units = [] if move == "expire" else lease_next(members[who], 2)
                assert not {(who, unit) for unit in units} & done
                if move == "expire":
                    expire()
                elif move == "plan":
                    replan(project, who / 2, False, 2 + number % 2)
                elif move == "assign":
                    assign(project, Document.objects.filter(name=f"d{number % 3}"), [m.user for m in members[:who]])
                elif move != "take" and units:
                    save_answer(members[who], units[0], str(number), state=move)
                    done.add((who, units[0]))
            for unit in Unit.objects.all():
                taken = unit.answer_set.filter(state="labelled").count() + unit.turn_set.filter(state="held").count()
                assert taken + unit.free == unit.wanted
            transaction.set_rollback(True)

    check()


@pytest.mark.django_db(transaction=True)
def test_eight_people_at_once_share_out_every_unit_exactly(project, fill):
    project.overlap, project.overlap_size = 0.4, 3
    fill(30)
    members = [signed_in(f"user{n}", project, "annotator").member for n in range(8)]
    assign(project, Document.objects.filter(name__endswith="1"), [member.user for member in members[:2]])

    def label_all(member):
        done = []
        while units := lease_next(member, 1):
            save_answer(member, units[0], str(units[0]), ["2.1"])
            done += units
        connection.close()
        return done

    with ThreadPoolExecutor(8) as pool:
        shares = list(pool.map(label_all, members))
    assert all(len(set(units)) == len(units) for units in shares)
    assert Counter(unit for units in shares for unit in units) == dict(Unit.objects.values_list("pk", "wanted"))
