from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.translation import gettext
from rest_framework import authentication, exceptions

from annotator.access import token_digest
from annotator.prepared import prepared


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if not (users := _owners(token_digest(key))):
            raise exceptions.AuthenticationFailed(gettext("This token is not valid."))
        return users[0], None


@prepared
def _owners(digest: str) -> QuerySet[User]:
    return User.objects.filter(apitoken__digest=digest, is_active=True)
