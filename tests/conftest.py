import shutil

import pytest
from django.contrib.auth.models import User
from django.test import Client
from hypothesis import HealthCheck, settings

from annotator.jobs.running import perform
from annotator.models import Job, Member
from annotator.schemes import create_project
from tests.server import ADMIN, PASSWORD, Server

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture
def project(db):
    return create_project("actions", preset="actions")


def signed_in(name, project=None, role=None):
    client = Client()
    client.user = User.objects.create_user(name)
    client.force_login(client.user)
    if project:
        client.member = Member.objects.create(project=project, user=client.user, role=role or name)
    return client


@pytest.fixture
def manager(project):
    return signed_in("manager", project)


@pytest.fixture
def researcher(project):
    return signed_in("researcher", project)


@pytest.fixture
def annotator(project):
    return signed_in("annotator", project)


@pytest.fixture
def outsider(db):
    return signed_in("outsider")


@pytest.fixture
def work(db):
    """Performs the jobs that wait, and those that they ask for."""

    def perform_all():
        while job := Job.objects.filter(state="queued").order_by("pk").first():
            perform(job.pk)

    return perform_all


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("home"), "--demo")
    running.start()
    yield running
    running.stop()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("the browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="session")
def administrator(browser, server):
    """The cookies of the first account."""
    context = browser.new_context()
    page = context.new_page()
    page.goto(server.url)
    page.fill("[name=username]", ADMIN)
    page.fill("[name=password]", PASSWORD)
    page.click("main [type=submit]")
    page.wait_for_url(server.url + "/")
    state = context.storage_state()
    context.close()
    return state


@pytest.fixture
def page(browser, server, administrator):
    """Fails the test if a script on the page throws."""
    size = {"width": 1280, "height": 800}
    context = browser.new_context(storage_state=administrator, base_url=server.url, locale="ru", viewport=size)
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert not errors


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`-m database` picks the tests that are worth running again on another database."""
    for item in items:
        if "db" in item.fixturenames or item.get_closest_marker("django_db"):
            item.add_marker("database")
