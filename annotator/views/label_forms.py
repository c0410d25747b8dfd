"""The table in which a manager writes a project's labels."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.labels.editing import edit_labels, written
from annotator.models import Label, Project
from annotator.schemes import COLOUR, COLOURS, LABEL_KEYS, MAX_LABELS

CYRILLIC_KEYS = str.maketrans("йцукеншщзвапролдми", "qwertyiopdfghjklvb")


class LabelForm(forms.Form):
    id = forms.IntegerField(required=False, widget=forms.HiddenInput)
    code = forms.CharField(label=_("Code"), max_length=100)
    name = forms.CharField(label=_("Name"), max_length=200, required=False)
    key = forms.CharField(label=_("Key"), max_length=1, required=False)
    colour = forms.RegexField(COLOUR, label=_("Colour"), required=False, widget=forms.ColorInput)
    criteria = forms.CharField(label=_("Criteria"), max_length=5000, required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = field.label or ""

    def has_changed(self) -> bool:
        """A new row in which only the colour is set is empty."""
        return bool(set(self.changed_data) - {"colour"})

    def clean_key(self) -> str:
        key = self.cleaned_data["key"].lower().translate(CYRILLIC_KEYS)
        if key and key not in LABEL_KEYS:
            keys = " ".join(LABEL_KEYS)
            raise forms.ValidationError(gettext("The labelling screen needs this key. Use one of: %s") % keys)
        return key


class BaseLabelTable(forms.BaseFormSet):
    def save(self, project: Project) -> None:
        edit_labels(project, [form.cleaned_data for form in self.forms if form.cleaned_data])


def label_table(data: Any, labels: list[Label], empty_rows: int) -> BaseLabelTable:
    factory = forms.formset_factory(LabelForm, BaseLabelTable, extra=empty_rows, max_num=MAX_LABELS, validate_max=True)
    table: Any = factory(data, initial=[written(label) for label in labels], prefix="labels")
    for position, form in enumerate(table.forms):
        form.initial.setdefault("colour", COLOURS[position % len(COLOURS)])
    table.colours = COLOURS
    return table
