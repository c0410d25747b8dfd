"""Ready-made label schemes. Their names and criteria are shown in the reader's language."""

from typing import NamedTuple

from django.utils.translation import gettext_noop as _


class PresetLabel(NamedTuple):
    code: str
    name: str
    colour: str
    criteria: str


class Preset(NamedTuple):
    name: str
    summary: str
    unit: str
    multi: bool
    labels: list[PresetLabel]


ACTIONS = [
    PresetLabel(
        "1.1",
        _("Presenting existing theories"),
        "#3b7dd8",
        _(
            "The author retells what other scholars or schools think, found or studied, also where the retelling "
            "goes on unmarked. A reference number after the author's own claim is not enough."
        ),
    ),
    PresetLabel(
        "1.2",
        _("Assessing existing knowledge"),
        "#8a5cd6",
        _(
            "The author judges earlier work or the state of the field: praises, objects, agrees, or points to a gap "
            "or a dispute. A judgement of the thing studied does not count."
        ),
    ),
    PresetLabel(
        "2.1",
        _("Defining a concept"),
        "#2e9e5b",
        _(
            "A term is given its meaning, or its class and what sets it apart; the definition may be anyone's. "
            "A single property, a value judgement or an expanded abbreviation does not count."
        ),
    ),
    PresetLabel(
        "2.2",
        _("Emphasising a thought"),
        "#14a3b1",
        _(
            "The author says outright that a claim matters or asks the reader to note it. "
            "Calling the thing studied important in passing does not count."
        ),
    ),
    PresetLabel(
        "2.3",
        _("Explaining, clarifying"),
        "#8a9a1b",
        _(
            "The author puts their previous thought in other words, narrows it or leads into an illustration. "
            "A new claim does not count, and an explanation of the data is 3.3."
        ),
    ),
    PresetLabel(
        "3.1",
        _("Stating a hypothesis"),
        "#d4a017",
        _(
            "The author makes an assumption or prediction that can be tested. "
            "The aim of the study does not count, and another's hypothesis is 1.1."
        ),
    ),
    PresetLabel(
        "3.2",
        _("Describing the method"),
        "#e2762b",
        _("The material, participants, instruments or procedure of this study. Other people's methods are 1.1."),
    ),
    PresetLabel(
        "3.3",
        _("Analysing data"),
        "#d6453d",
        _(
            "This study's observations, measurements or examples are reported, compared or interpreted. "
            "The examples themselves and general claims do not count."
        ),
    ),
    PresetLabel(
        "3.4",
        _("Concluding on the hypothesis"),
        "#c94f9b",
        _(
            "The results are said to support or refute an assumption, or the study's conclusion is drawn from them. "
            "A passing inference within an argument does not count."
        ),
    ),
]

REASONING = [
    PresetLabel(
        "reasoning",
        _("Reasoning"),
        "#e2762b",
        _("The text argues: it gives causes, draws an inference, explains or interprets."),
    ),
    PresetLabel(
        "no-reasoning",
        _("No reasoning"),
        "#3b7dd8",
        _("The text only tells, describes or lists. Doubtful cases belong here too."),
    ),
]

STYLES = [
    PresetLabel("poetry", _("Poetry"), "#8a5cd6", _("Verse of any kind.")),
    PresetLabel("fiction", _("Fiction"), "#3b7dd8", _("Novels, stories and other literary prose.")),
    PresetLabel("scientific", _("Scientific"), "#2e9e5b", _("Research articles, monographs and textbooks.")),
    PresetLabel("journalistic", _("Journalistic"), "#d4a017", _("News, reports, essays and opinion pieces.")),
    PresetLabel("administrative", _("Administrative"), "#d6453d", _("Laws, contracts and official papers.")),
    PresetLabel("religious", _("Religious"), "#14a3b1", _("Scripture, sermons and devotional writing.")),
]

PRESETS = {
    "actions": Preset(
        _("Cognitive actions"),
        _("Nine actions in the clauses of scientific prose, several to a clause."),
        "clause",
        True,
        ACTIONS,
    ),
    "reasoning": Preset(_("Reasoning in texts"), _("Whether a whole text reasons or not."), "text", False, REASONING),
    "styles": Preset(_("Functional styles"), _("One of six styles for a whole text."), "text", False, STYLES),
}
