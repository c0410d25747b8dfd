"""Every string that a user can see has its Russian."""

import io
import re
from pathlib import Path

import polib
from babel.messages.extract import extract
from django.utils import translation
from django.utils.translation.template import templatize

ROOT = Path(__file__).parent.parent
CALLS = dict.fromkeys(["_", "gettext", "gettext_lazy", "gettext_noop", "Problem", "NotationProblem"])
CALLS |= {"ngettext": (1, 2), "pgettext": ((1, "c"), 2), "pgettext_lazy": ((1, "c"), 2)}


def messages():
    sources = [file for package in ("annotator", "analysis", "mlcore") for file in (ROOT / package).rglob("*.py")]
    for file in [*sources, *(ROOT / "templates").rglob("*.html")]:
        code = file.read_text(encoding="utf-8")
        if file.suffix == ".html":
            code = "\n".join(re.findall(r"(?:\w*gettext|\b_)\(u?['\"].*?['\"](?:, count)?\)", templatize(code)))
        for _, message, _, context in extract("python", io.BytesIO(code.encode()), CALLS):
            yield file.relative_to(ROOT), context, message if isinstance(message, str) else message[0]


def entries():
    return [entry for file in (ROOT / "klauza/locale/ru").glob("*.po") for entry in polib.pofile(str(file))]


def test_every_message_is_translated():
    known = {(entry.msgctxt, entry.msgid) for entry in entries() if entry.translated()}
    found = list(messages())
    assert len(found) > 300
    assert [(str(file), message) for file, context, message in found if (context, message) not in known] == []


def test_a_translation_keeps_its_placeholders():
    def placeholders(text):
        return set(re.findall(r"\{\w+[^}]*\}|%\(\w+\)s|%s", text))

    assert [e.msgid for e in entries() if e.msgstr and placeholders(e.msgid) != placeholders(e.msgstr)] == []


def test_a_message_has_one_translation():
    russian = {}
    assert [e.msgid for e in entries() if russian.setdefault((e.msgctxt, e.msgid), e.msgstr) != e.msgstr] == []


def test_the_catalogues_reach_django():
    with translation.override("ru"):
        assert translation.gettext("Defining a concept") == "Определение понятия"
