import json

import pytest

HUGE = 10**30
PROJECT = "/api/projects/actions/"
FIELDS = {
    f"{PROJECT}members/": {"username": "new", "password": "длинный пароль", "role": "annotator"},
    f"{PROJECT}invitations/": {"role": "annotator", "people": 1, "days": 1},
    f"{PROJECT}assignment/": {"overlap": 0.5, "overlap_test": True, "overlap_size": 2},
    f"{PROJECT}assignment/documents/": {"documents": [], "matching": {}, "people": [], "divide": False},
    "/api/projects/": {"name": "x", "unit": "text", "labels": []},
    "/api/account/": {"language": "ru"},
}


@pytest.mark.parametrize("bad", [10**400, "\0", "\ud800", [HUGE], ["\ud800"], {"search": "\0"}], ids=range(6))
def test_a_bad_value_in_any_field_is_refused(manager, bad):
    for route, body in FIELDS.items():
        for field in body:
            status = manager.post(route, json.dumps(body | {field: bad}), content_type="application/json").status_code
            assert status == 400 or (field in ("name", "username", "password") and status < 500), (route, field)


def test_an_id_that_no_database_holds_is_not_found(manager):
    for route in (f"{PROJECT}members/", f"{PROJECT}invitations/", "/api/account/tokens/"):
        assert manager.delete(f"{route}{HUGE}/").status_code == 404
    assert manager.post(f"{PROJECT}members/{HUGE}/reset/").status_code == 404
    assert manager.post("/account/", {"revoke": HUGE, "leave": "\0"}).status_code == 302
    assert manager.post("/projects/actions/members/", {"remove": HUGE, "reset": "²"}).status_code == 200
    assert manager.get("/projects/actions/assignment/", {"search": "(", "page": HUGE}).status_code == 200
