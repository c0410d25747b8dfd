"""Word documents, as they read with every tracked change accepted. Notes and text boxes follow the main text."""

import re
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import ZipFile

from annotator.formats.plain import document
from annotator.formats.source import Numbered, Source, too_large
from annotator.formats.zipped import COMPOUND_FILE, damaged, opened, unpacked
from mlcore.problem import Problem

LARGEST_PART = 200  # megabytes of XML
DEEPEST = 200  # elements
BODY = re.compile(r"word/document\d*\.xml")
NOTES = ("word/footnotes.xml", "word/endnotes.xml")
CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011", "softHyphen": "\xad"}
# Struck out, moved away, the second copy of a text box, a reading aid above a word, and settings.
UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
OFF = {"0", "false", "off"}


def read(source: Source) -> Numbered:
    if source.data.startswith((COMPOUND_FILE, b"{\\rtf")):
        raise Problem(
            "{file} has a password, or is in an older format than its name says. "
            "Open it in Word and save it as .docx without a password.",
            file=source.name,
        )
    archive = opened(source)
    names = archive.namelist()
    if not (body := next(filter(BODY.fullmatch, names), None)):
        raise damaged(source.name)
    parts = [body, *(name for name in NOTES if name in names)]
    reader = Reader(source, archive)
    yield from document(source, (paragraph for part in parts for paragraph in reader.paragraphs(part)))


class Reader:
    def __init__(self, source: Source, archive: ZipFile) -> None:
        self.source, self.archive = source, archive
        self.boxes: list[str] = []
        self.cited: set[tuple[str, str | None]] = set()  # a note whose mark was struck out goes with it

    def paragraphs(self, part: str) -> Iterator[str]:
        carried = ""
        for paragraph in self._outer_paragraphs(part):
            carried += "".join(self._words(paragraph))
            if all(paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{change}") is None for change in ("del", "moveFrom")):
                yield carried
                carried = ""
        yield from (carried, *self.boxes)
        self.boxes.clear()

    def _outer_paragraphs(self, part: str) -> Iterator[Element]:
        """Those of table cells too. Each is freed once it is read."""
        entry, name = self.archive.getinfo(part), self.source.name
        if entry.file_size > LARGEST_PART << 20:
            raise too_large(f"{name}/{part}", LARGEST_PART)
        xml = unpacked(self.archive, entry, name)
        if b"<!DOCTYPE" in xml:  # Word writes none, and its entities could expand
            raise damaged(name)
        path: list[Element] = []
        inside, wanted = 0, True
        try:
            for event, element in iterparse(BytesIO(xml), ("start", "end")):
                tag = _tag(element)
                if event == "start":
                    path.append(element)
                    inside += tag == "p"
                    if len(path) > DEEPEST:
                        raise damaged(name)
                    if tag in ("footnote", "endnote"):
                        wanted = (f"{tag}Reference", _attribute(element, "id")) in self.cited
                    continue
                path.pop()
                inside -= tag == "p"
                if not inside and path:
                    if tag == "p" and wanted and UNSEEN.isdisjoint(map(_tag, path)):
                        yield element
                    path[-1].remove(element)
        except (ParseError, LookupError, ValueError):
            raise damaged(name) from None

    def _words(self, parent: Element) -> Iterator[str]:
        own_mark = False  # the next text is a note's mark, such as an asterisk
        for element in parent:
            tag = _tag(element)
            if tag == "t":
                yield "" if own_mark else element.text or ""
            elif tag in CHARACTERS:
                yield CHARACTERS[tag]
            elif tag in ("footnoteReference", "endnoteReference"):
                self.cited.add((tag, _attribute(element, "id")))
                own_mark = (_attribute(element, "customMarkFollows") or "0") not in OFF
            elif tag == "p":
                self.boxes.append("".join(self._words(element)))
            elif tag not in UNSEEN and not (tag == "r" and _is_hidden(element)):
                yield from self._words(element)


def _is_hidden(run: Element) -> bool:
    vanish = run.find("{*}rPr/{*}vanish")
    return vanish is not None and _attribute(vanish, "val") not in OFF


def _tag(element: Element) -> str:
    """Without the namespace, which differs in Word's strict format."""
    return element.tag.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str | None:
    return element.get(element.tag.removesuffix(_tag(element)) + name)
