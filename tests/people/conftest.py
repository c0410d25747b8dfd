import pytest
from django.contrib.auth.models import User

from tests.loop.conftest import anna, boris, chief, fill, labeller  # noqa: F401


@pytest.fixture
def administrator_client(client, db):
    client.user = User.objects.create_superuser("admin")
    client.force_login(client.user)
    return client
