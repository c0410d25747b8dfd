"""The guidelines: Markdown, in which a line `[[unit 17]]` stands for an example from the corpus."""

import re
from collections.abc import Callable
from hashlib import blake2b

from django.db import transaction
from django.template.loader import get_template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from annotator.guidelines.examples import examples
from annotator.models import Member, Project
from mlcore.problem import Problem

LONGEST = 100_000  # characters
EXAMPLE = re.compile(r"\[\[unit ([0-9]{1,18})\]\]")


def _example_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    found = EXAMPLE.fullmatch(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip())
    if found and not silent:
        state.push("example", "", 0).meta["unit"] = int(found[1])
        state.line = line + 1
    return bool(found)


# Without raw HTML and images, nothing in the text can run or load.
MARKDOWN = MarkdownIt("js-default").disable("image")
MARKDOWN.block.ruler.before("lheading", "example", _example_line, {"alt": ["paragraph", "blockquote"]})


def rendered(member: Member, source: str) -> SafeString:
    """As this member may see it."""
    tokens = MARKDOWN.parse(source)
    marks = [token for token in tokens if token.type == "example"]
    found = examples(member, [token.meta["unit"] for token in marks])
    template = get_template("guidelines/example.html")
    for token in marks:
        token.type = "html_block"
        token.content = template.render({"example": found.get(token.meta["unit"])})
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # the page has the one first-level heading
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return mark_safe(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))


def edition(source: str) -> str:
    return blake2b(source.encode(), digest_size=8).hexdigest()


def save(project: Project, source: str, replaces: str = "") -> None:
    """`replaces` is the edition that the writer began from, so that two managers do not overwrite each other."""
    row = Project.objects.filter(pk=project.pk)
    with transaction.atomic():
        project.guidelines = row.select_for_update(no_key=True).values_list("guidelines", flat=True).get()
        if replaces and replaces != edition(project.guidelines):
            raise Problem("Someone has changed the guidelines meanwhile. Read their text, then save again.")
        project.guidelines = source.replace("\r\n", "\n")
        row.update(guidelines=project.guidelines)


def renumbered(source: str, new_id: Callable[[int], int]) -> str:
    return EXAMPLE.sub(lambda found: f"[[unit {new_id(int(found[1]))}]]", source)
