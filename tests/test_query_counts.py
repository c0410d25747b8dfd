"""No page, and no route that reads, makes more queries as a project grows."""

from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.tasks import COMPARE, FIND_SUSPECTS, MEASURE_STYLE
from annotator.access import new_token
from annotator.importing import import_records
from annotator.models import Assignment, Document, Member, Project, Proposal, Unit
from annotator.people.invitations import invite
from annotator.schemes import create_project
from annotator.tasks import TRAIN
from annotator.trash import documents, projects
from benchmarks.walk import addresses

WORDS = ["Морфема", "Корень", "Падеж", "Слог", "Термин", "Синоним", "Диалект", "Суффикс"]


def record(number, code):
    """Four clauses: one agreed on, one disputed, one adjudicated and one unseen."""
    parts = [f"{WORDS[(number + n) % 8]} — это единица номер {number}." for n in range(4)]
    anna, boris = {"annotator": "anna", "labels": [code]}, {"annotator": "boris", "labels": ["2.1"]}
    said = [[anna, anna | {"annotator": "boris"}], [anna, boris], [anna, boris, boris | {"adjudicated": True}], []]
    text = " ".join(parts)
    clauses = [
        {"start": text.index(part), "end": text.index(part) + len(part), "answers": answers}
        for part, answers in zip(parts, said, strict=True)
    ]
    return {"id": f"d{number}", "text": text, "split": "train" if number % 2 else "test", "clauses": clauses}


def grow(chief, numbers, work):
    """More of everything that a page lists."""
    project = chief.project
    import_records(project, [record(number, "1.1") for number in numbers], f"file {numbers[0]}")
    for number in numbers[::3]:
        user = Member.objects.create(
            project=project, user=User.objects.create_user(f"u{number}"), role="annotator"
        ).user
        document = Document.objects.get(name=f"d{number + 1}")
        unit = document.unit_set.order_by("start")[0]
        Assignment.objects.create(project=project, document=document, user=user, unit_count=4)
        Proposal.objects.create(project=project, unit=unit, user=user, split_at=unit.start + 3)
        documents.delete(chief, Document.objects.get(name=f"d{number + 2}").pk)
        invite(chief, "annotator", 1, 1)
        new_token(chief.user)
        create_project(f"other-{number}", preset="reasoning", owner=chief.user)
        projects.delete(create_project(f"deleted-{number}", preset="reasoning", owner=chief.user))
    examples = Unit.objects.live(project).filter(split="train", state="labelled")
    project.guidelines = "\n\n".join(f"[[unit {unit.pk}]]" for unit in examples)
    project.save(update_fields=["guidelines"])
    TRAIN.enqueue(project, chief.user, kind="quick", settings={})
    for task in (COMPARE, FIND_SUSPECTS, MEASURE_STYLE):
        task.enqueue(project, chief.user)
    work()


def query_counts(client):
    """The second request counts, for the first may measure something and keep it."""
    found = {}
    for name, address in addresses(Project.objects.get(slug="actions")).items():
        if "/export/N/" in name:  # a file is read a part at a time
            continue
        client.get(address)
        with CaptureQueriesContext(connection) as queries:
            reply = client.get(address)
        found[name] = (reply.status_code, len(queries))
    return found


def test_no_page_or_route_makes_more_queries_in_a_larger_project(manager, work):
    manager.raise_request_exception = False
    for name in ("anna", "boris"):
        Member.objects.create(project=manager.member.project, user=User.objects.create_user(name), role="annotator")
    grow(manager.member, range(6), work)
    before = query_counts(manager)
    grow(manager.member, range(6, 18), work)
    after = query_counts(manager)
    assert sum(status == 200 for status, _ in after.values()) > 90
    assert {name: (before[name], now) for name, now in after.items() if now[1] > before[name][1]} == {}
