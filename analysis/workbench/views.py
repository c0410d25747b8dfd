"""The workbench's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.articles.networks import network_words
from analysis.articles.page import labels_json
from analysis.workbench.sets import described
from annotator.access import project_page
from annotator.models import Member
from mlcore.actions.syntax import RELATIONS, TAGS
from mlcore.language.roles import ROLES

FIELDS = [
    ("label: 2.1", gettext_lazy("The label that the template speaks for.")),
    ("match: …", gettext_lazy("The pattern. Several such lines are alternatives.")),
    ("with: …", gettext_lazy("Must also be somewhere in the sentence.")),
    ("unless: …", gettext_lazy("Must be nowhere in the sentence.")),
    ("strength: weak", gettext_lazy("How much a match says: weak, medium or strong.")),
    ("example: …", gettext_lazy("A sentence that must match.")),
    ("miss: …", gettext_lazy("A near miss, which must not match.")),
]
SIGNS = [
    ("гипотеза", gettext_lazy("A lemma in any form, or this form.")),
    ('"таким образом"', gettext_lazy("Exactly these forms.")),
    ("метод/подход", gettext_lazy("Either word.")),
    ("(то есть | иначе)", gettext_lazy("Either phrase.")),
    ("@name", gettext_lazy("Anything from a word list.")),
    ("*ость  гипотез*", gettext_lazy("A lemma's ending or beginning.")),
    ("~метод>0.6", gettext_lazy("A word at least this similar.")),
    ("[NOUN Nom !Plur]", gettext_lazy("Grammar, alone or right after a word.")),
    ("считать{agent: мы}", gettext_lazy("A dependent or a role; ^ leads to the head.")),
    ("_  же?", gettext_lazy("Any one word; a word that may be absent.")),
    ("..  ..3", gettext_lazy("A gap with no comma or dash; of up to three words.")),
    ("...", gettext_lazy("Any gap within the sentence.")),
    ("!не", gettext_lazy("This must not stand here.")),
    ("^  $", gettext_lazy("The start and the end of the sentence.")),
]


@project_page("researcher")
def workbench(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    words = {
        "lists": _("Word lists"),
        "foreign": _("Labels outside the scheme"),
        "unknownLabel": _("The scheme has no label {label}, so there are no answers to compare with."),
        "nothing": _("Nothing here matches the search."),
        "untitled": _("New template"),
        "untitledList": _("New word list"),
        "none": _("(no label)"),
        "right": _("Right match"),
        "wrong": _("Wrong match"),
        "missed": _("Missed unit"),
        "unlabelled": _("Not labelled yet"),
        "of": _("{part} of {whole}"),
        "example": {"passes": _("The example matches"), "fails": _("The example does not match")},
        "miss": {"passes": _("The near miss is rejected"), "fails": _("The near miss matches")},
        "noExample": _("Add “example:” and “miss:” lines, and they will be checked as you type."),
        "usedBy": _("Templates that use it:"),
        "unused": _("No template uses this list yet."),
        "allPass": _("Their examples and near misses all pass."),
        "searched": _("Training units searched: {searched}, of which labelled: {labelled}. Test units never count."),
        "partial": _("Only a part of the corpus was searched: {searched} of {units} training units."),
        "withheld": _("Left out, since you may have to label them blind: {withheld}."),
        "modelLabelled": _("Model-labelled: {model_labelled}."),
        "discard": _("Discard the changes that you have not saved?"),
        "delete": _("Delete “{name}” from the set?"),
        "reset": _("Discard all of this project's own templates and changes? Export the set first to keep them."),
        "import": _("Replace the whole set with {name}? Export the set first to keep it."),
        "offline": _("The server does not answer. Your text stays here; try again."),
    }
    data = {
        "api": reverse("api-templates", args=[project.slug]),
        "projectApi": reverse("api-project", args=[project.slug]),
        "project": project.get_absolute_url(),
        "labels": labels_json(project.labels),
        "set": described(project),
        "words": words,
    }
    names = [(_("Grammar"), TAGS), (_("Syntactic relations"), RELATIONS), (_("Semantic roles"), ROLES)]
    context = {
        "project": project,
        "data": data,
        "network": network_words(),
        "notation": [SIGNS, FIELDS],
        "names": names,
    }
    return render(request, "workbench/workbench.html", context)
