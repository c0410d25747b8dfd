"""Markdown: the words that a reader of the rendered page sees, a paragraph for each block."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from annotator.formats.plain import document, with_plain_newlines
from annotator.formats.source import MAX_NESTING, MAX_TEXT_LENGTH, Numbered, Source, too_long
from mlcore.problem import Problem

FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:)(?:.*\n){1,200}?(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
TITLE = re.compile(r"^title: *[\"']?(.{0,500}?)[\"']?[ \t]*$", re.MULTILINE)
NOTE = re.compile(r"^ {0,3}\[\^[^\]\s]{1,40}\]:[ \t]*", re.MULTILINE)
NOTE_MARK = re.compile(r"\[\^[^\]\s]{1,40}\]|\A\[[ xX]\] | \{#[\w-]+\}\Z")  # and a task's box, a heading's anchor
# Any other word in angle brackets is the author's: «<sic>», «<NP>».
TAGS = (
    "a|abbr|b|big|blockquote|br|center|cite|code|col|colgroup|dd|del|details|div|dl|dt|em|figcaption|figure|font|"
    "h[1-6]|hr|i|img|ins|kbd|li|mark|ol|p|pre|q|s|section|small|span|strong|sub|summary|sup|table|tbody|td|tfoot|th|"
    "thead|tr|u|ul"
)
TAG = re.compile(rf"</?(?:{TAGS})(?:[\s/][^<>]*)?>", re.IGNORECASE)
BREAKING_TAG = re.compile(r"<br ?/?>|</(?:p|div|li|t[dh]|h[1-6]|summary)>", re.IGNORECASE)
UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)


def read(source: Source) -> Numbered:
    text = with_plain_newlines(source.text)
    if len(text) > MAX_TEXT_LENGTH:
        raise source.at(1, too_long())
    front = FRONT_MATTER.match(text)
    title = front and TITLE.search(front[0])
    if front:
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # People indent the first line of a paragraph, and mean no code by it.
    parser = MarkdownIt("js-default", {"html": True}).disable("code")
    yield from document(source, _blocks(source, parser.parse(NOTE.sub("\n", text))), title[1] if title else "")


def _blocks(source: Source, tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if token.level > MAX_NESTING and token.map:
            problem = Problem("Lists or quotations are nested too deeply here. Flatten them.")
            raise source.at(token.map[0] + 1, problem)
        if token.type == "inline":
            yield NOTE_MARK.sub("", "".join(map(_words, token.children or ())))
        elif token.type == "html_block":
            yield _without_tags(token.content)
        elif token.type == "fence" and _is_russian(token.content):  # an example, not a program
            yield token.content


def _words(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "html_inline":
        return _without_tags(token.content)
    return token.content if token.type in ("text", "code_inline") else ""


def _without_tags(markup: str) -> str:
    return html.unescape(TAG.sub("", BREAKING_TAG.sub("\n", UNSEEN.sub("", markup))))


def _is_russian(text: str) -> bool:
    return 2 * sum("а" <= letter <= "я" for letter in text.lower()) > sum(map(str.isalpha, text))
