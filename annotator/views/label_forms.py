"""The table in which a manager writes a project's labels."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.models import Label, Project
from annotator.schemes import COLOURS, LABEL_KEYS, MAX_LABELS, add_labels

CYRILLIC_KEYS = str.maketrans("йцукеншщзвапролдми", "qwertyiopdfghjklvb")


class LabelForm(forms.Form):
    id = forms.IntegerField(required=False, widget=forms.HiddenInput)
    code = forms.CharField(label=_("Code"), max_length=100)
    name = forms.CharField(label=_("Name"), max_length=200, required=False)
    key = forms.CharField(label=_("Key"), max_length=1, required=False)
    colour = forms.RegexField(r"^#[0-9a-fA-F]{6}$", label=_("Colour"), required=False, widget=forms.ColorInput)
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
    @property
    def rows(self) -> list[dict[str, Any]]:
        return [form.cleaned_data for form in self.forms if form.cleaned_data]

    def clean(self) -> None:
        if any(self.errors):
            return
        for field in ("code", "key"):
            values = [row[field].casefold() for row in self.rows if row[field]]
            if repeated := next((value for value in values if values.count(value) > 1), None):
                raise forms.ValidationError(
                    gettext("Two labels share “%s”. Give each its own code and key.") % repeated
                )

    def save(self, project: Project) -> None:
        """Rows with an id change their label, which keeps its answers. The others add one."""
        known = {label.pk: label for label in project.labels}
        edited = [(known[row["id"]], row) for row in self.rows if row["id"] in known]
        for label, _row in edited:  # codes may be swapped, and each is unique
            Label.objects.filter(pk=label.pk).update(code=f"\t{label.pk}")
        for label, row in edited:
            if (row["name"], row["criteria"].replace("\r\n", "\n")) != (label.title, label.guidance):
                label.name, label.criteria, label.translated = row["name"] or row["code"], row["criteria"], False
            label.code, label.key, label.colour = row["code"], row["key"], row["colour"] or label.colour
            label.save()
        fields = ("code", "name", "key", "colour", "criteria")
        add_labels(project, (Label(**{f: row[f] for f in fields}) for row in self.rows if row["id"] not in known))


def label_table(data: Any, labels: list[Label], empty_rows: int) -> BaseLabelTable:
    factory = forms.formset_factory(LabelForm, BaseLabelTable, extra=empty_rows, max_num=MAX_LABELS, validate_max=True)
    initial = [
        {"id": x.pk, "code": x.code, "name": x.title, "key": x.key, "colour": x.colour, "criteria": x.guidance}
        for x in labels
    ]
    table: Any = factory(data, initial=initial, prefix="labels")
    for position, form in enumerate(table.forms):
        form.initial.setdefault("colour", COLOURS[position % len(COLOURS)])
    table.colours = COLOURS
    return table
