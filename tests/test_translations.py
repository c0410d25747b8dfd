"""Every string that a user can see has its Russian."""

import ast
import io
import re
from collections import Counter
from functools import cache
from pathlib import Path

import polib
from babel.messages.extract import extract
from django.utils import translation
from django.utils.translation.template import templatize

ROOT = Path(__file__).parent.parent
CALLS = dict.fromkeys(["_", "gettext", "gettext_lazy", "gettext_noop", "Problem", "NotationProblem", "Outage"])
CALLS |= {"ngettext": (1, 2), "pgettext": ((1, "c"), 2), "pgettext_lazy": ((1, "c"), 2)}
SOURCES = [file for package in ("annotator", "analysis", "mlcore", "klauza") for file in (ROOT / package).rglob("*.py")]


@cache
def messages():
    return list(extracted())


def extracted():
    for file in [*SOURCES, *(ROOT / "templates").rglob("*.html")]:
        code = file.read_text(encoding="utf-8")
        if file.suffix == ".html":
            code = "\n".join(re.findall(r"(?:\w*gettext|\b_)\(u?['\"].*?['\"](?:, count)?\)", templatize(code)))
        for _, message, _, context in extract("python", io.BytesIO(code.encode()), CALLS):
            yield file.relative_to(ROOT), context, message if isinstance(message, str) else message[0]


@cache
def entries():
    return [entry for file in (ROOT / "klauza/locale/ru").glob("*.po") for entry in polib.pofile(str(file))]


def test_every_message_is_translated():
    known = {(entry.msgctxt, entry.msgid) for entry in entries() if entry.translated()}
    found = messages()
    assert len(found) > 300
    assert [(str(file), message) for file, context, message in found if (context, message) not in known] == []


def test_every_translation_is_used():
    """A message that is translated far from where it is written is still a string somewhere in the source."""
    nodes = (node for file in SOURCES for node in ast.walk(ast.parse(file.read_bytes())))
    used = {(None, node.value) for node in nodes if isinstance(node, ast.Constant)}
    used |= {(context, message) for _, context, message in messages()}
    assert [entry.msgid for entry in entries() if (entry.msgctxt, entry.msgid) not in used] == []


def test_a_translation_keeps_its_placeholders():
    def placeholders(text):
        return set(re.findall(r"\{\w+[^}]*\}|%\(\w+\)s|%s", text))

    forms = [(e.msgid, russian) for e in entries() for russian in e.msgstr_plural.values() or [e.msgstr]]
    assert [english for english, russian in forms if placeholders(english) != placeholders(russian)] == []


def test_a_plural_has_all_three_forms():
    assert {len(entry.msgstr_plural) for entry in entries() if entry.msgid_plural} == {3}


def test_a_message_is_translated_once():
    times = Counter((entry.msgctxt, entry.msgid) for entry in entries())
    assert [message for message, count in times.items() if count > 1] == []


def test_the_catalogues_reach_django():
    with translation.override("ru"):
        assert translation.gettext("Defining a concept") == "Определение понятия"
