import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from annotator.models import Answer, Assignment, Invitation, Member, Project, Unit
from tests.conftest import signed_in

NEWCOMER = {"username": "вера", "password": "длинный пароль"}
MEMBERS = "/projects/actions/members/"


def invitation(chief, **body):
    return urlsplit(chief.post("invitations/", **body).json()["link"]).path


def role_of(name):
    return Member.objects.filter(user__username=name).values_list("role", flat=True).first()


def test_a_newcomer_joins_by_the_link_on_the_page_and_it_is_used_up(manager, client):
    page = manager.post(MEMBERS, {"invite": 1, "role": "researcher", "people": 1, "days": 7}).text
    link = re.search(r'value="http://testserver(/join/.*?)"', page)[1]
    assert client.get(link).status_code == 200
    assert client.post(link, NEWCOMER, follow=True).request["PATH_INFO"] == "/projects/actions/"
    assert role_of("вера") == "researcher"
    assert Client().post(link, NEWCOMER | {"username": "other"}).status_code == 404
    assert not User.objects.filter(username="other").exists()


def test_an_existing_user_joins_only_by_pressing_the_button(chief, outsider):
    link = invitation(chief)
    outsider.get(link)
    assert role_of("outsider") is None
    outsider.post(link)
    assert role_of("outsider") == "annotator"


def test_a_newcomer_cannot_take_a_name_that_is_in_use(chief, outsider, client):
    link = invitation(chief)
    assert "is taken" in client.post(link, NEWCOMER | {"username": "outsider"}).text
    assert not client.login(**NEWCOMER | {"username": "outsider"})
    assert Invitation.objects.get().joined == 0


def test_a_link_never_lowers_a_role(chief, researcher):
    researcher.post(invitation(chief))
    assert (role_of("researcher"), Invitation.objects.get().joined) == ("researcher", 0)


@pytest.mark.parametrize("end", ["expiry", "revocation", "demotion", "trash"])
def test_an_invitation_ends(chief, manager, outsider, end):
    link = invitation(chief, role="manager", people=5)
    if end == "expiry":
        Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    elif end == "revocation":
        manager.delete(f"{chief.api}invitations/{Invitation.objects.get().pk}/")
    elif end == "demotion":
        Member.objects.update(role="researcher")
    else:
        Project.objects.update(deleted=timezone.now())
    assert (outsider.post(link).status_code, outsider.post(f"/api{link}").status_code) == (404, 404)


def test_a_script_joins_and_gets_a_token(chief, client):
    token = client.post(f"/api{invitation(chief)}", NEWCOMER).json()["token"]
    assert client.get(chief.api, headers={"Authorization": f"Token {token}"}).json()["role"] == "annotator"


def test_links_have_the_public_address(chief, settings):
    settings.PUBLIC_URL = "https://klauza.example.org"
    assert chief.post("invitations/").json()["link"].startswith("https://klauza.example.org/join/")


@pytest.mark.parametrize("way", ["page", "api", "command", "leaving"])
def test_removal_keeps_answers_and_frees_leases_and_documents(way, manager, chief, annotator, anna, boris, fill):
    fill(1)
    chief.post("assignment/documents/", matching={}, people=["annotator"])
    answered, held = (item["unit"] for item in anna.next(2))
    anna.answer(answered, "2.1")
    if way == "page":
        manager.post(MEMBERS, {"remove": annotator.user.pk})
    elif way == "api":
        manager.delete(f"{chief.api}members/{annotator.user.pk}/")
    elif way == "command":
        call_command("member", "actions", "annotator", "--remove")
    else:
        annotator.post("/account/", {"leave": "actions"})
    assert anna.post("queue/").status_code == 404
    assert (Answer.objects.get().user, Unit.objects.get(pk=answered).state) == (annotator.user, "labelled")
    assert ([item["unit"] for item in boris.next(2)], Assignment.objects.count()) == ([held], 0)
    people = manager.get(f"{chief.api}assignment/").json()["people"]
    assert [(p["role"], p["labelled"]) for p in people if p["username"] == "annotator"] == [(None, 1)]


def test_a_project_keeps_a_manager(project, chief, annotator):
    assert chief.post("members/", username="manager", role="annotator").status_code == 400
    assert chief.post("leave/").status_code == 400
    chief.post("members/", username="annotator", role="manager")
    assert chief.post("leave/").status_code == 204


def test_a_project_is_made_through_the_api(db):
    maker = signed_in("maker")

    def make(**body):
        return maker.post("/api/projects/", {"name": "Мои цели"} | body, content_type="application/json")

    made = make(unit="sentence", labels=[{"code": "a", "key": "q"}, {"code": "b"}]).json()
    assert (made["slug"], made["role"], [x["key"] for x in made["labels"]]) == ("moi-celi", "manager", ["q", "1"])
    assert len(make(preset="actions").json()["labels"]) == 9
    for bad in ({"labels": [{"code": "a"}, {"code": "A"}]}, {"name": ""}, {"preset": "none"}):
        assert make(**bad).status_code == 400
    assert Project.objects.count() == 2
