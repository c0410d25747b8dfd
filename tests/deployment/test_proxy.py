"""Behind a proxy that ends HTTPS."""

from contextlib import closing

import pytest
from django.test import RequestFactory

from annotator.management.commands.serve import web_server
from annotator.people.guessing import FROM_ONE_PLACE
from mlcore.problem import Problem
from tests.server import Server

PROXY, STRANGER = "192.0.2.1", "192.0.2.2"


def test_djangos_deployment_check_is_clean(tmp_path):
    server = Server(tmp_path, KLAUZA_URL="https://klauza.example.org")
    del server.env["DJANGO_ALLOW_ASYNC_UNSAFE"]  # which the tests' settings add
    assert "no issues (0 silenced)" in server.klauza("check", "--deploy", "--fail-level", "WARNING")


def wrong_password(server, peer, forwarded):
    """The status of a sign-in, handed to the server's application as if it came from `peer`."""
    csrf, statuses = "a" * 32, []
    request = RequestFactory().post(
        "/sign-in/",
        {"username": "vera", "password": "wrong", "csrfmiddlewaretoken": csrf},
        headers={"X-Forwarded-For": forwarded, "Cookie": f"csrftoken={csrf}"},
        REMOTE_ADDR=peer,
    )
    server.application(request.environ, lambda status, _: statuses.append(int(status[:3]))).close()
    return statuses[0]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("trusted", "peer", "another_client"), [(PROXY, PROXY, 200), (PROXY, STRANGER, 429), (None, PROXY, 429)]
)
def test_the_sign_in_limit_believes_the_trusted_proxy_alone(trusted, peer, another_client):
    with closing(web_server("127.0.0.1", 0, trusted)) as server:
        server.task_dispatcher.shutdown()
        # The proxy puts the address that it sees after whatever the client sent.
        tries = [wrong_password(server, peer, f"203.0.113.{n}, 198.51.100.1") for n in range(FROM_ONE_PLACE + 1)]
        assert tries == [200] * FROM_ONE_PLACE + [429]
        assert wrong_password(server, peer, "198.51.100.2") == another_client


def test_a_busy_port_is_refused():
    with closing(web_server("127.0.0.1", 0, None)) as server:
        server.task_dispatcher.shutdown()
        with pytest.raises(Problem, match="Choose another with --port"):
            web_server("127.0.0.1", int(server.effective_port), None)
