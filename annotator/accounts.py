"""Users. There is no default account: the first visitor makes the administrator's."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.crypto import salted_hmac

from annotator.models import Account, Project
from mlcore.problem import Problem


def needs_first_account() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def setup_code() -> str:
    """On a server that others can reach, this shows that the first visitor is whoever started it."""
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:24]


def user_named(name: str, origin: Project | None = None) -> User:
    """A new one has no password."""
    return User.objects.filter(username=User.normalize_username(name)).first() or new_user(name, None, origin)


def new_user(name: str, password: str | None, origin: Project | None) -> User:
    name = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError:
        raise Problem("“{name}” cannot name a user. Use letters, digits and @ . + - _ only.", name=name) from None
    user = User(username=name, password=make_password(password))
    try:
        with transaction.atomic():
            user.save()
            Account.objects.create(user=user, origin=origin)
    except IntegrityError:
        raise Problem("The name “{name}” is taken. Choose another, or sign in if it is yours.", name=name) from None
    return user


def language_of(user: User) -> str:
    return Account.objects.filter(user=user).values_list("language", flat=True).first() or ""


def choose_language(user: User, language: str) -> None:
    Account.objects.update_or_create(user=user, defaults={"language": language})
