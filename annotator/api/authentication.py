from django.contrib.auth.models import User
from django.utils.translation import gettext
from rest_framework import authentication, exceptions

from annotator.access import token_digest


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        try:
            return User.objects.get(apitoken__digest=token_digest(key), is_active=True), None
        except User.DoesNotExist:
            raise exceptions.AuthenticationFailed(gettext("This token is not valid.")) from None
