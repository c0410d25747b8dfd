"""What the pages about people ask for. The API takes the same fields."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.models import Role
from annotator.overlap import MOST_ANNOTATORS
from annotator.people import invitations

LENGTH_RULE = _("At least 8 characters.")


def username_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    return forms.CharField(label=_("User name"), max_length=150, validators=[User.username_validator], widget=widget)


def password_field(label: Any, help_text: Any = LENGTH_RULE, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    rules = [validate_password]
    return forms.CharField(label=label, help_text=help_text, strip=False, validators=rules, widget=widget, **options)


class NewAccountForm(forms.Form):
    username = username_field()
    password = password_field(_("Password"))


class NewPasswordForm(forms.Form):
    password = password_field(_("New password"))
    again = forms.CharField(label=_("The new password again"), strip=False, widget=password.widget)

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError(gettext("The two passwords differ."))


class ChangePasswordForm(NewPasswordForm):
    old = forms.CharField(
        label=_("Present password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    field_order = ["old"]


class MemberForm(forms.Form):
    username = username_field()
    password = password_field(_("First password"), _("Only for someone with no account yet."), required=False)
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)


class InvitationForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)
    people = forms.IntegerField(
        label=_("For how many people"), min_value=1, max_value=invitations.MOST_PEOPLE, initial=1
    )
    days = forms.IntegerField(
        label=_("For how many days"), min_value=1, max_value=invitations.MOST_DAYS, initial=invitations.DAYS
    )


class PlanForm(forms.Form):
    overlap = forms.FloatField(
        label=_("Share of units, %"), min_value=0, max_value=100, widget=forms.NumberInput({"step": "0.1"})
    )
    overlap_size = forms.IntegerField(label=_("To how many people"), min_value=2, max_value=MOST_ANNOTATORS)
    overlap_test = forms.BooleanField(label=_("And the whole test set"), required=False)

    def clean_overlap(self) -> float:
        return self.cleaned_data["overlap"] / 100


class DocumentFilter(forms.Form):
    search = forms.CharField(max_length=200, required=False)
    assignee = forms.CharField(max_length=150, required=False)
    unassigned = forms.BooleanField(required=False)
