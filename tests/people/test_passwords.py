from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.models import F
from django.test import Client
from django.utils import timezone

from annotator.access import new_token
from annotator.accounts import new_user
from annotator.models import Guess, Member, PasswordReset, Project, Unit
from annotator.people import guessing
from annotator.schemes import create_project

OLD, NEW = "старый пароль", "совсем новый пароль"
TWICE = {"password": NEW, "again": NEW}


@pytest.fixture
def vera(project):
    user = new_user("vera", OLD, project)
    Member.objects.create(project=project, user=user, role="annotator")
    return user


def ask(client, user, slug="actions"):
    return client.post(f"/api/projects/{slug}/members/{user.pk}/reset/")


def link(client, user):
    return urlsplit(ask(client, user).json()["link"]).path


def sign_in(client, password=OLD, name="vera", **extra):
    return client.post("/sign-in/", {"username": name, "password": password}, **extra).status_code


def test_a_link_sets_a_password_once_and_ends_sessions_and_tokens(manager, vera):
    earlier, token = Client(), new_token(vera)
    first, path = link(manager, vera), link(manager, vera)
    assert sign_in(earlier) == 302
    assert Client().get(first).status_code == 404
    assert Client().post(path, {"password": "123", "again": "123"}).status_code == 200
    assert Client().post(path, TWICE).status_code == 302
    assert Client().post(path, TWICE).status_code == 404
    assert (sign_in(Client(), OLD), sign_in(Client(), NEW)) == (200, 302)
    assert earlier.get("/account/").status_code == 302
    assert Client().get("/api/account/", headers={"Authorization": f"Token {token}"}).status_code == 401


def test_a_user_from_the_command_gets_a_first_password_by_a_link(manager):
    call_command("member", "actions", "gleb")
    page = manager.post("/projects/actions/members/", {"reset": User.objects.get(username="gleb").pk})
    assert Client().post("/api" + urlsplit(page.context["link"]).path, {"password": NEW}).status_code == 204
    assert sign_in(Client(), NEW, "gleb") == 302


@pytest.mark.parametrize("still_a_member", [True, False])
def test_adding_someone_to_ones_own_project_gives_no_hold_on_their_account(outsider, vera, still_a_member):
    create_project("own", owner=outsider.user)
    if not still_a_member:
        Member.objects.filter(user=vera).delete()
    assert outsider.post("/api/projects/own/members/", {"username": "vera"}).status_code == 200
    assert ask(outsider, vera, "own").status_code == 400
    assert "link" not in outsider.post("/projects/own/members/", {"reset": vera.pk}).context


@pytest.mark.parametrize("tie", ["member", "member in the trash", "past work"])
def test_an_account_that_reaches_further_is_for_the_administrator(tie, manager, administrator_client, vera, fill):
    other = create_project("other", preset="actions", owner=vera)
    Member.objects.create(project=other, user=manager.user, role="researcher")
    if tie == "member in the trash":
        Project.objects.filter(pk=other.pk).update(deleted=timezone.now())
    if tie == "past work":
        fill(1, to=other)
        Unit.objects.first().turn_set.create(project=other, user=vera, state="answered")
        Member.objects.filter(project=other, user=vera).delete()
    assert (ask(manager, vera).status_code, ask(administrator_client, vera).status_code) == (400, 201)


def test_nobody_resets_the_administrator_or_themselves(project, manager, vera):
    User.objects.filter(pk=vera.pk).update(is_superuser=True)
    assert (ask(manager, vera).status_code, ask(manager, manager.user).status_code) == (400, 400)


@pytest.mark.parametrize("change", ["joined another", "author removed", "password changed", "a day passed"])
def test_a_link_that_was_kept_stops_working(change, manager, vera):
    path = link(manager, vera)
    if change == "joined another":
        create_project("other", owner=vera)
    elif change == "author removed":
        manager.member.delete()
    elif change == "password changed":
        vera.set_password("ещё один пароль")
        vera.save()
    else:
        PasswordReset.objects.update(expires=F("expires") - timedelta(days=1))
    assert Client().post(path, TWICE).status_code == 404


def test_guessing_is_stopped_for_a_while_even_if_the_guess_is_right(vera, client):
    assert [sign_in(client, "wrong") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in(client) == 429
    Guess.objects.update(created=F("created") - guessing.WINDOW)
    assert sign_in(client) == 302


def test_a_name_that_does_not_exist_is_limited_alike(db, client):
    assert [sign_in(client, name="nobody") for _ in range(6)] == [200] * 5 + [429]


def test_a_stranger_locks_out_neither_a_known_browser_nor_the_team(project, vera):
    own, stranger = Client(), Client()
    new_user("gleb", OLD, project)
    sign_in(own)
    own.post("/sign-out/")
    tries = [sign_in(stranger, "wrong", REMOTE_ADDR=f"10.0.0.{n // 5}") for n in range(35)]
    assert tries == [200] * 30 + [429] * 5
    assert (sign_in(own), sign_in(Client(), name="gleb")) == (302, 302)


def test_one_address_cannot_try_every_account_but_a_proxy_is_not_taken_for_one(vera, client, monkeypatch):
    monkeypatch.setattr(guessing, "FROM_ONE_ADDRESS", 3)
    for address, last in (("9.9.9.9", 429), ("127.0.0.1", 200)):
        assert [sign_in(client, name=f"user{n}", REMOTE_ADDR=address) for n in range(4)] == [200] * 3 + [last]


@pytest.mark.django_db(transaction=True)
def test_parallel_guesses_gain_nothing(vera):
    def try_once(_):
        status = sign_in(Client(), "wrong")
        connection.close()
        return status

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(try_once, range(16)))
    assert set(statuses) <= {200, 429}
    assert statuses.count(200) <= 5


def test_a_password_is_changed_with_the_old_one_and_guessing_that_is_limited(vera, client):
    sign_in(client)
    assert client.post("/account/", {"action": "password", "old": OLD} | TWICE).status_code == 302
    assert client.post("/api/account/password/", {"old": NEW, "password": OLD}).status_code == 204
    tries = [client.post("/api/account/password/", {"old": "wrong", "password": NEW}).status_code for _ in range(6)]
    assert tries == [400] * 5 + [429]
    assert client.post("/account/", {"action": "password", "old": OLD} | TWICE).status_code == 429


def test_the_language_follows_the_account_to_another_browser(vera, client):
    sign_in(client)
    client.post("/language/", {"language": "ru"})
    another = Client(headers={"Accept-Language": "en"})
    sign_in(another)
    assert '<html lang="ru">' in another.get("/account/").text
    assert another.post("/api/account/", {"language": "en"}).json()["language"] == "en"


def test_tokens_are_made_listed_and_revoked_by_their_owner_alone(annotator, outsider):
    made = annotator.post("/api/account/tokens/").json()
    script = Client(headers={"Authorization": f"Token {made['token']}"})
    assert made["token"] not in script.get("/api/account/tokens/").text
    assert outsider.delete(f"/api/account/tokens/{made['id']}/").status_code == 404
    assert script.delete(f"/api/account/tokens/{made['id']}/").status_code == 204
    assert script.get("/api/account/").status_code == 401
