"""A manager adds members and sets their roles."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.access import project_page
from annotator.accounts import user_named
from annotator.models import Member, Role
from annotator.views.accounts import password_field, username_field


class MemberForm(forms.Form):
    username = username_field()
    password = password_field(_("First password"), required=False, help_text=_("Only for someone with no account yet."))
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not self.errors:
            given["username"] = User.normalize_username(given["username"])
            known = User.objects.filter(username=given["username"]).exists()
            if known and given["password"]:
                self.add_error("password", gettext("This user has an account already. Leave the password empty."))
            elif not known and not given["password"]:
                self.add_error("password", gettext("There is no such user yet. Give them a first password."))
        return given


@project_page(Role.MANAGER)
def members(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    listed = Member.objects.filter(project=project).select_related("user").order_by("user__username")
    if "remove" in request.POST:
        listed.exclude(user=member.user).filter(user__username=request.POST["remove"].replace("\0", "")).delete()
        return redirect("members", project.slug)
    form = MemberForm(request.POST or None)
    if form.is_valid():
        given = form.cleaned_data
        if given["username"] == member.user.username:
            messages.error(request, gettext("Only another manager can change your role."))
            return redirect("members", project.slug)
        with transaction.atomic():
            user = user_named(given["username"])
            if given["password"]:
                user.set_password(given["password"])
                user.save()
            Member.objects.update_or_create(project=project, user=user, defaults={"role": given["role"]})
        return redirect("members", project.slug)
    return render(request, "annotator/members.html", {"form": form, "members": listed, "roles": Role.choices})
