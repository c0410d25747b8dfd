"""The labelling screen, in its two modes. The page only sets the scene: static/js/label does the work."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import pgettext

from annotator.access import project_page
from annotator.guidelines.text import rendered
from annotator.jobs.tasks import live_lanes
from annotator.models import Document, Member, Role
from annotator.progress import counts
from annotator.schemes import newest_label
from annotator.tasks import RETRAIN


@project_page(Role.ANNOTATOR)
def label(request: HttpRequest, member: Member) -> HttpResponse:
    return screen(request, member, None)


@project_page(Role.ANNOTATOR)
def read(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return screen(request, member, get_object_or_404(Document.objects.of(member.project).defer("text"), pk=pk))


def screen(request: HttpRequest, member: Member, document: Document | None) -> HttpResponse:
    project, progress = member.project, counts(member)
    context: dict[str, Any] = {"project": project, "document": document, "progress": progress}
    if not progress["units"] or not project.labels:
        return render(request, "annotator/label_empty.html", context)
    context["guidelines"] = rendered(member, project.guidelines)
    context["no_worker"] = RETRAIN.lane not in live_lanes()
    context["setup"] = {
        "api": f"/api{project.get_absolute_url()}",
        "pages": project.get_absolute_url(),
        # The date tells apart two installations that took turns at one address.
        "store": f"klauza/{member.user.pk}/{project.pk}/{project.created.timestamp():.0f}/",
        "document": document and document.pk,
        "unit": project.unit,
        "multi": project.multi,
        "mine": progress["mine"],
        "labels": [{"code": x.code, "name": x.title, "key": x.key, "colour": x.colour} for x in project.labels],
        "newestLabel": newest_label(project),
        "phrases": phrases(),
    }
    return render(request, "annotator/label.html", context)


def phrases() -> dict[str, str]:
    """What the scripts say, by the names that they use."""
    return {
        "saved": pgettext("labelling", "Saved"),
        "unsaved": pgettext("labelling", "Unsaved: {count}"),
        "allSaved": pgettext("labelling", "The server has all your answers."),
        "none": pgettext("labelling", "None applies"),
        "skipped": pgettext("labelling", "Skipped"),
        "withdrawn": pgettext("labelling", "No answer"),
        "suggestion": pgettext("labelling", "The model suggests"),
        "imported": pgettext("labelling", "Imported suggestion"),
        "previous": pgettext("labelling", "Before the split or merge"),
        "blind": pgettext("labelling", "This one is labelled blind, with no suggestion"),
        "noSuggestion": pgettext("labelling", "No suggestion yet: the model learns from your first answers"),
        "nothingToAccept": pgettext("labelling", "There is no suggestion to accept here."),
        "nothingTicked": pgettext("labelling", "Tick a label, or press 0 if none applies."),
        "nothingToUndo": pgettext("labelling", "Nothing to undo. Press ← to correct an earlier answer."),
        "nothingEarlier": pgettext("labelling", "There is nothing earlier."),
        "answerFirst": pgettext("labelling", "Answer this one, or press S to skip it."),
        "undone": pgettext("labelling", "The answer is undone."),
        "youAnswered": pgettext("labelling", "You have answered this one. Correct it, or press → to go on."),
        "youAnsweredNone": pgettext("labelling", "You answered that none applies. Correct it, or press → to go on."),
        "youSkipped": pgettext("labelling", "You skipped this one."),
        "changed": pgettext("labelling", "Press Enter to save the correction."),
        "taken": pgettext("labelling", "Others have this one. You may still add your answer."),
        "wholeSentence": pgettext("labelling", "The answer will go to the whole sentence. Clauses in it: {count}."),
        "marking": pgettext(
            "labelling",
            "← → choose a word, with Shift several; a label's key marks them, Backspace clears, Esc leaves.",
        ),
        "spanNeedsLabel": pgettext("labelling", "Choose a label for these words, or press Esc."),
        "splitting": pgettext("labelling", "← → choose the first word of the second part; Enter splits, Esc leaves."),
        "merging": pgettext("labelling", "Enter merges this unit with the next, Esc leaves."),
        "tooFewWords": pgettext("labelling", "There are too few words here."),
        "wasSplit": pgettext("labelling", "Split in two. Earlier answers are kept."),
        "wasMerged": pgettext("labelling", "Merged. Earlier answers are kept."),
        "ignoredKeys": pgettext("labelling", "Keys pressed while there was no text on screen were ignored."),
        "needsServer": pgettext("labelling", "This needs the server. Try again when it is back."),
        "storageFull": pgettext(
            "labelling", "The browser's storage is full, so this answer was not taken. Let the others be sent first."
        ),
        "thisAnswer": pgettext("labelling", "This answer:"),
        "otherAnswer": pgettext("labelling", "Saved meanwhile in another window:"),
        "keepThis": pgettext("labelling", "Keep this answer"),
        "keepOther": pgettext("labelling", "Keep the other"),
        "tryAgain": pgettext("labelling", "Send again"),
        "discard": pgettext("labelling", "Discard"),
    }
