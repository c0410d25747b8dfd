"""Users. There is no default account: the first visitor makes the administrator's."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac

from mlcore.problem import Problem


def needs_first_account() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def setup_code() -> str:
    """On a server that others can reach, this shows that the first visitor is whoever started it."""
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:24]


def user_named(name: str) -> User:
    """A new one has no password."""
    name = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError:
        raise Problem("“{name}” cannot name a user. Use letters, digits and @ . + - _ only.", name=name) from None
    return User.objects.filter(username=name).first() or User.objects.create_user(name)
