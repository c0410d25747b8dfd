import pytest
from django.contrib.auth.models import User

from annotator.access import new_token
from annotator.accounts import setup_code
from annotator.models import ApiToken, Member, Project, Unit

ACCOUNT = {"username": "вера", "password": "длинный пароль"}


def table(*rows, known=0):
    cells = {f"labels-{n}-{name}": value for n, row in enumerate(rows) for name, value in row.items()}
    return cells | {"labels-TOTAL_FORMS": len(rows), "labels-INITIAL_FORMS": known}


def test_the_first_visitor_makes_the_only_administrator(client, db):
    assert client.get("/", follow=True).request["PATH_INFO"] == "/first-account/"
    client.post("/first-account/", ACCOUNT)
    client.post("/first-account/", ACCOUNT | {"username": "other"})
    assert list(User.objects.values_list("username", "is_superuser")) == [("вера", True)]


def test_on_a_public_server_the_first_account_needs_the_printed_code(client, db, settings):
    settings.PUBLIC_URL = "http://testserver"
    assert client.post("/first-account/", ACCOUNT).status_code == 403
    assert client.post(f"/first-account/?code={setup_code()}", ACCOUNT).status_code == 302


def test_a_project_from_a_preset(outsider):
    outsider.post("/new/", {"name": "Мои статьи", "preset": "reasoning"})
    project = Project.objects.get(slug="moi-stati", member__user=outsider.user, member__role="manager")
    assert (project.unit, project.multi, [x.key for x in project.labels]) == ("text", False, ["1", "2"])


def test_a_project_with_its_own_labels(outsider):
    rows = [{"code": "a", "name": "Цель", "key": "Й", "colour": "#112233", "criteria": "Зачем"}, {"code": "b"}]
    outsider.post("/new/", {"name": "x", "unit": "sentence", "multi": "on"} | table(*rows, {"colour": "#000000"}))
    project = Project.objects.get()
    assert (project.unit, project.multi) == ("sentence", True)
    assert [(x.code, x.name, x.key) for x in project.labels] == [("a", "Цель", "q"), ("b", "b", "1")]


@pytest.mark.parametrize("rows", [[{"code": "a"}, {"code": "A"}], [{"code": "a", "key": "s"}], [{"name": "no code"}]])
def test_a_bad_scheme_makes_no_project(outsider, rows):
    assert outsider.post("/new/", {"name": "x"} | table(*rows)).status_code == 200
    assert not Project.objects.exists()


def test_a_renamed_label_keeps_its_answers(project, manager, chief, fill):
    fill(1, labelled=True)
    rows = [{"id": x.pk, "code": x.code.replace("2.1", "def"), "name": x.name} for x in project.labels]
    manager.post("/projects/actions/settings/", {"name": "Статьи", "overlap": 0} | table(*rows, known=9))
    assert chief.item(Unit.objects.get(start=0).pk)["labels"] == ["def"]


def test_a_manager_adds_a_member_but_cannot_set_an_existing_password(manager, outsider, client):
    manager.post("/projects/actions/members/", ACCOUNT | {"role": "researcher"})
    assert client.login(**ACCOUNT)
    assert Member.objects.get(user__username="вера").role == "researcher"
    manager.post("/projects/actions/members/", ACCOUNT | {"username": "outsider", "role": "annotator"})
    assert not client.login(**ACCOUNT | {"username": "outsider"})


def test_a_token_works_until_it_is_revoked(annotator, client):
    headers = {"Authorization": f"Token {new_token(annotator.user)}"}
    assert client.get("/api/projects/actions/", headers=headers).json()["role"] == "annotator"
    annotator.post("/account/", {"revoke": ApiToken.objects.get().pk})
    assert client.get("/api/projects/actions/", headers=headers).status_code == 401
