"""The first account, signing in, and a user's own page."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.access import new_token
from annotator.accounts import needs_first_account, setup_code, user_named
from annotator.models import ApiToken


def username_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    return forms.CharField(label=_("User name"), max_length=150, validators=[User.username_validator], widget=widget)


def password_field(label: Any, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, validators=[validate_password], widget=widget, **options)


class FirstAccountForm(forms.Form):
    username = username_field()
    password = password_field(_("Password"), help_text=_("At least 8 characters."))


def first_account(request: HttpRequest) -> HttpResponse:
    if not needs_first_account():
        return redirect("projects")
    if settings.PUBLIC_URL and not constant_time_compare(request.GET.get("code", ""), setup_code()):
        raise PermissionDenied(gettext("To make the first account, open the address that `klauza serve` printed."))
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            if not needs_first_account():
                return redirect("projects")
            user = user_named(form.cleaned_data["username"])
            user.set_password(form.cleaned_data["password"])
            user.is_superuser = True
            user.save()
        login(request, user)
        return redirect("projects")
    return render(request, "accounts/first.html", {"form": form})


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("first-account") if needs_first_account() else super().get(request, *args, **kwargs)


@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    action = request.POST.get("action")
    form = PasswordChangeForm(user, request.POST if action == "password" else None)
    form.fields["new_password1"].help_text = gettext("At least 8 characters.")
    form.fields["new_password2"].help_text = ""
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, gettext("Your password is changed."))
        return redirect("account")
    tokens = ApiToken.objects.filter(user=user).order_by("pk")
    if (revoked := request.POST.get("revoke", "")).isdecimal():
        tokens.filter(pk=revoked).delete()
        return redirect("account")
    token = new_token(user) if action == "token" else None
    return render(request, "accounts/account.html", {"form": form, "tokens": tokens, "token": token})
