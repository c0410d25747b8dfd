"""The view of a text that analysers read, with the map back to the original.

The view has no invisible characters, stress marks or hyphenation, one kind of dash and one of hyphen, and single
spaces. A line break is left only where a heading or a paragraph ends.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

from mlcore.language import dictionary
from mlcore.language.lexicon import HEADINGS, NEVER_LAST
from mlcore.language.parse import Piece

CYRILLIC = "А-Яа-яЁё"
LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
HYPHENS = "\u2010\u2011\u2012\u2013\u2043\u2212\ufe63\uff0d"
DASHES = "—―\u2500\u2e3a\u2e3b\ufe31\ufe32\ufe58"
STRESSED = dict(zip("ѐѝЀЍáéóýÁÉÓàèò", "еиЕИаеоуАЕОаео", strict=True))  # Latin ones count inside a Russian word
PARTICLES = ("то", "либо", "нибудь", "таки")
USUAL_WIDTH = 70  # of a hard-wrapped line

ODD_SPACE = re.compile(r"\r\n?|[^\S \n]|[\x00-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff]")
INVISIBLE = re.compile(
    r"\xad(?: *\n *)?|[\u200b-\u200f\u202a-\u202e\u2060\ufeff]+|\\(?<=\d.)(?=\.)"
)  # and Markdown's «1\.»
MARKED = re.compile(r"[^\W\d_][\u0300-\u036f]+")
PRECOMPOSED = re.compile(f"[{''.join(STRESSED)}](?:(?<=[{CYRILLIC}].)|(?=[{CYRILLIC}])|(?<=[ѐѝЀЍ]))")
DASH = re.compile(f"[-{HYPHENS}{DASHES}]+")
HYPHENATION = re.compile(r"(?<=\w)(?:-(?: *\n *| )|\ufffe)(?=(\w{1,40}))")  # PDFium writes a line-end hyphen as U+FFFE
LINE_END = re.compile(r"(?<! ) *\n[ \n]*")
SPACES = re.compile("  +")
LOST_BREAK = re.compile(f"(?:\\]|\\b(?:{'|'.join(sorted(map(str.capitalize, HEADINGS)))})) (?=([А-ЯЁ][а-яё]*))")
FIRST_WORD = re.compile(r"\w{0,40}")
RUSSIAN_PAIR = re.compile(f"[{CYRILLIC}]{{2}}")
LAST_WORD = re.compile(r"\w*$")
NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.? +[А-ЯЁA-Z][а-яёa-zА-ЯЁ ]")
OPENING = re.compile(r"(?:[«\"„“]|— |#+ )?([А-ЯЁA-Z][\w-]*)")


class View:
    """A text after a series of replacements."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._steps: list[tuple[list[int], list[int]]] = []  # from each new position on, its shift to the old one

    def replace(self, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str]) -> None:
        positions, shifts = [0], [0]

        def record(match: re.Match[str]) -> str:
            new = rewrite(match)
            if lost := len(match[0]) - len(new):
                shifts.append(shifts[-1] + lost)
                positions.append(match.end() - shifts[-1])
            return new

        self.text = pattern.sub(record, self.text)
        if len(positions) > 1:
            self._steps.append((positions, shifts))

    def original(self, pieces: list[Piece]) -> list[Piece]:
        """Where these pieces of the view lie in the original. A word keeps the marks on its last letter."""
        for positions, shifts in reversed(self._steps):
            pieces = [
                (start + shifts[bisect_right(positions, start) - 1], end + shifts[bisect_right(positions, end) - 1])
                for start, end in pieces
            ]
        return pieces


def plain_letters(text: str) -> View:
    """The first steps of `clean`, which leave lines and dashes as they are."""
    view = View(text)
    view.replace(ODD_SPACE, _plain_space)
    view.replace(INVISIBLE, lambda match: "")
    view.replace(MARKED, _composed)
    view.replace(PRECOMPOSED, lambda match: STRESSED[match[0]])
    return view


def clean(text: str) -> View:
    view = plain_letters(text)
    view.replace(DASH, _dash_or_hyphen)
    view.replace(HYPHENATION, _hyphen_or_nothing)
    width = _wrap_width(view.text)
    view.replace(LINE_END, lambda match: "\n" if _ends_paragraph(match, width) else " ")
    view.replace(SPACES, lambda match: " ")
    view.replace(LOST_BREAK, _restored_break)
    return view


def _plain_space(match: re.Match[str]) -> str:
    return "\n" if match[0][0] in LINE_BREAKS else " "


def _composed(match: re.Match[str]) -> str:
    letter = match[0]
    if re.match(f"[{CYRILLIC}]", letter):
        letter = letter.replace("\u0301", "").replace("\u0300", "")
    return unicodedata.normalize("NFC", letter)[0]


def _dash_or_hyphen(match: re.Match[str]) -> str:
    text, start, end = match.string, match.start(), match.end()
    before, after = text[start - 1 : start], text[end : end + 1]
    if before.isdigit() and after.isdigit():
        return "-"
    if match[0] in "-\u2010\u2011\ufe63\uff0d":
        opens = after.isalpha() and (before in ",!?…" or (before == "\n" and after.isupper()))  # «-Да,-сказал он»
        return "-" if (before.isalnum() or after.isalnum()) and not opens else "—"
    # Typists use the other dashes for one another, so only the words around tell what is meant.
    if RUSSIAN_PAIR.match(before + after):
        left, right = _last_word(text, start), FIRST_WORD.findall(text[end : end + 40])[0]
        return "-" if dictionary.knows(f"{left}-{right}") or dictionary.is_compound(left, right) else "—"
    is_minus = after.isdigit() and before in " ("
    return "-" if is_minus or (before.isalnum() and after.isalnum()) else "—"


def _last_word(text: str, end: int) -> str:
    return LAST_WORD.findall(text[max(0, end - 40) : end])[0]


def _hyphen_or_nothing(match: re.Match[str]) -> str:
    left, right = _last_word(match.string, match.start()), match[1]
    if match[0] == "- ":  # a wrap that an earlier conversion turned into a space, or else a hanging hyphen
        return "" if right.islower() and dictionary.knows(left + right) and not dictionary.knows(right) else "- "
    return hyphen_between(left, right)


def hyphen_between(left: str, right: str) -> str:
    """«сло-/во» loses its hyphen, «какого-/то» keeps it, «одно-/и двухсложный» stays two words."""
    if not (left + right).isalpha() or (right[0].isupper() and not left.isupper()):
        return "-"
    if dictionary.knows(f"{left}-{right}"):
        return "-"
    if dictionary.knows(left + right):
        return ""
    if right in ("и", "или"):
        return "- "
    return "-" if _are_two_words(left, right) else ""


def _are_two_words(left: str, right: str) -> bool:
    """Of halves that the dictionary lacks together: «лексико-семантический», «героем-писателем», «больно-то»."""
    if dictionary.is_compound(left, right):
        return True
    is_stem = len(left) < 5 or left[-1] in "оеи"
    return dictionary.knows(left) and (
        right in PARTICLES or (not is_stem and len(right) > 4 and dictionary.knows(right))
    )


def _restored_break(match: re.Match[str]) -> str:
    """After a heading or a reference in brackets, an ordinary word with a capital opens a sentence."""
    word = match[1]
    opens = dictionary.is_common(word) or (word in NEVER_LAST and match.string.startswith(" ", match.end(1)))
    return match[0][:-1] + "\n" if opens else match[0]


def _wrap_width(text: str) -> int | None:
    """The usual length of the lines that plainly break in the middle of a sentence, if there are any."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    wrapped = [len(line) for line, after in pairwise(lines) if after[0].islower()]
    # The lower quartile, since a converter that joins hyphenated words leaves many lines of double length.
    return sorted(wrapped)[len(wrapped) // 4] if wrapped else None


def _ends_paragraph(match: re.Match[str], width: int | None) -> bool:
    """Tell the end of a heading, a list item or a paragraph from a hard wrap."""
    text = match.string
    line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
    after = text[match.end() : match.end() + 40]
    if not line or not after or after[0] in "•▪●\uf0b7":
        return True
    unfinished = line[-1] in ",—-([«" or _last_word(line, len(line)) in NEVER_LAST
    if match[0].count("\n") > 1:
        return not (after[0].islower() and (unfinished or (line[-1].isalpha() and len(line) > USUAL_WIDTH / 2)))
    opening = OPENING.match(after)
    if unfinished or line[-1] in ".!?…" or not (opening or NUMBERED.match(after)):
        return False  # after a full stop the sentence rules decide, as they would at a space
    room_left = len(line) + len(after.split(None, 1)[0]) < 0.8 * min(width or USUAL_WIDTH, 100)
    if width and not room_left and (line[0].islower() or ". " in line[5:]):
        return False  # a full line of running text
    if opening and opening.start(1) == 0 and line[-1] != ":" and dictionary.is_common(opening[1]):
        return True
    if opening and line[-1].isalpha() and any(map(dictionary.is_finite_verb, line.split()[-5:])):
        return False  # headings seldom have verbs, so a name has been carried over
    return room_left or (width is None and len(line) > 2 * USUAL_WIDTH)


def folded(text: str) -> str:
    """For comparing: without differences of case, ё, white space and composition."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("ё", "е").split())
