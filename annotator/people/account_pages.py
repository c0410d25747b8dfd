"""The first account, signing in, the links that let people in, and a user's own page."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext
from django.views import i18n
from django.views.decorators.cache import never_cache

from annotator.access import new_token
from annotator.accounts import choose_language, language_of, needs_first_account, setup_code, user_named
from annotator.models import ApiToken, Member
from annotator.people import invitations, membership, passwords
from annotator.people.forms import ChangePasswordForm, NewAccountForm, NewPasswordForm
from annotator.people.guessing import TooManyGuesses, guess, know_browser, sign_in_limits
from annotator.problems import shown
from mlcore.problem import Problem


def welcome(response: HttpResponse, user: User) -> HttpResponse:
    """Tell the browser of someone who has just signed in their language, and that it is theirs."""
    know_browser(response, user)
    if language := language_of(user):
        response.set_cookie(settings.LANGUAGE_COOKIE_NAME, language, max_age=settings.LANGUAGE_COOKIE_AGE)
    return response


def first_account(request: HttpRequest) -> HttpResponse:
    if not needs_first_account():
        return redirect("projects")
    if settings.PUBLIC_URL and not constant_time_compare(request.GET.get("code", ""), setup_code()):
        raise PermissionDenied(gettext("To make the first account, open the address that `klauza serve` printed."))
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            if not needs_first_account():
                return redirect("projects")
            user = user_named(form.cleaned_data["username"])
            user.set_password(form.cleaned_data["password"])
            user.is_superuser = True
            user.save()
        login(request, user)
        return welcome(redirect("projects"), user)
    return render(request, "accounts/first.html", {"form": form})


class SignInForm(AuthenticationForm):
    wait = 0  # seconds, after too many wrong passwords

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        try:
            with guess(sign_in_limits(self.request, self.cleaned_data["username"])):
                return super().clean()
        except TooManyGuesses as refusal:
            self.wait = refusal.seconds
            raise ValidationError(shown(refusal.problem)) from None


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("first-account") if needs_first_account() else super().get(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        return welcome(super().form_valid(form), form.get_user())

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.wait:
            response.status_code, response.headers["Retry-After"] = 429, form.wait
        return response


def set_language(request: HttpRequest) -> HttpResponse:
    language = request.POST.get("language", "")
    if isinstance(request.user, User) and language in dict(settings.LANGUAGES):
        choose_language(request.user, language)
    return i18n.set_language(request)


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    action, status = request.POST.get("action"), 200
    form = ChangePasswordForm(request.POST if action == "password" else None)
    if form.is_valid():
        try:
            passwords.change_password(user, form.cleaned_data["old"], form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            messages.success(request, gettext("Your password is changed."))
            return welcome(redirect("account"), user)
        except Problem as problem:
            form.add_error("old", shown(problem))
        except TooManyGuesses as refusal:
            form.add_error("old", shown(refusal.problem))
            status = 429
    tokens = ApiToken.objects.filter(user=user).order_by("pk")
    if (revoked := request.POST.get("revoke", "")).isdecimal():
        tokens.filter(pk=revoked[:20]).delete()
        return redirect("account")
    roles = Member.objects.filter(user=user, project__deleted=None).select_related("project").order_by("project__name")
    if left := next((role.project for role in roles if role.project.slug == request.POST.get("leave")), None):
        try:
            membership.leave(left, user)
        except Problem as problem:
            messages.error(request, shown(problem))
        return redirect("account")
    context = {"form": form, "tokens": tokens, "token": new_token(user) if action == "token" else None, "roles": roles}
    return render(request, "accounts/account.html", context, status=status)


def dead_link(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/dead_link.html", status=404)


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link changes nothing, for messengers open links to preview them."""
    user, form = request.user, NewAccountForm(request.POST or None)
    try:
        invitation = invitations.open_invitation(secret)
        if isinstance(user, User):
            if request.method == "POST":
                return redirect(invitations.join(invitation, user).project)
        elif form.is_valid():
            member = invitations.join_as_newcomer(invitation, **form.cleaned_data)
            login(request, member.user)
            return welcome(redirect(member.project), member.user)
    except Http404:
        return dead_link(request)
    except Problem as problem:
        form.add_error("username", shown(problem))
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


@never_cache
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    form = NewPasswordForm(request.POST or None)
    try:
        link = passwords.open_reset(secret)
        if form.is_valid():
            login(request, user := passwords.use_reset(link, form.cleaned_data["password"]))
            messages.success(request, gettext("Your password is changed."))
            return welcome(redirect("projects"), user)
    except Http404:
        return dead_link(request)
    return render(request, "accounts/reset.html", {"form": form, "name": link.user.username})
