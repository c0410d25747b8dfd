"""A project's set of templates, changed a block at a time, so that people who edit different blocks never collide."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction

from annotator.models import Project
from annotator.tasks import RETRAIN
from mlcore.actions.notation import Block, NotationProblem, blocks, read_templates
from mlcore.actions.syntax import WORD
from mlcore.problem import Problem

LABEL = re.compile(r"^[ \t]+label:[ \t]*(.*?)[ \t]*$", re.MULTILINE)
MENTION = re.compile(rf"@({WORD})")


class Overtaken(Problem):
    """Someone else changed the block. `current` is its text now, or None if it is gone."""

    def __init__(self, current: str | None) -> None:
        super().__init__("Someone else has changed or deleted this since you opened it. Choose which version to keep.")
        self.current = current


def label_of(block: Block) -> str | None:
    return found[1] if (found := LABEL.search(block.text)) else None


def described(project: Project) -> dict[str, Any]:
    listed = [
        {"kind": block.kind, "name": block.name, "label": label_of(block), "text": block.text}
        for block in blocks(project.template_source)
    ]
    return {"built_in": project.templates is None and bool(listed), "blocks": listed}


def only_block(text: str) -> Block:
    """The one template or word list that an editor holds."""
    found = blocks(text)
    read_templates(text[: found[0].start] if found else text)  # objects to anything but comments before the heading
    if len(found) != 1:
        mistake = Problem("Write one template or one word list here.")
        raise NotationProblem(found[1].line if found else 1, 1, mistake)
    return found[0]


def lists_in(text: str, lists: dict[str, str]) -> dict[str, str]:
    """Those of the lists, by name, that the text mentions, also through one another."""
    found: dict[str, str] = {}
    waiting = MENTION.findall(text)
    while waiting:
        if (name := waiting.pop()) in lists and name not in found:
            found[name] = lists[name]
            waiting += MENTION.findall(lists[name])
    return found


def lists_of(found: Iterable[Block]) -> dict[str, str]:
    return {block.name: block.text for block in found if block.kind == "list"}


def with_its_lists(text: str, lists: dict[str, str]) -> str:
    """The smallest set in which these templates can be read."""
    return "\n\n".join([*lists_in(text, lists).values(), text])


def check(text: str, others: Iterable[Block]) -> None:
    """Read the text after these blocks. A mistake in it is placed by its own lines; one elsewhere names its block."""
    before = "".join(f"{block.text}\n\n" for block in others)
    try:
        read_templates(before + text)
    except NotationProblem as problem:
        if (line := problem.line - before.count("\n")) > 0:
            raise NotationProblem(line, problem.column, problem.mistake, problem.length) from None
        broken = [block for block in blocks(before) if block.line <= problem.line][-1]
        raise Problem("This would break “{name}”. {mistake}", name=broken.name, mistake=problem.mistake) from None


def beside(source: str, was: str | None) -> list[Block]:
    """The set without the block that is being edited."""
    edited = only_block(was)[:2] if was else None
    return [block for block in blocks(source) if block[:2] != edited]


def trial(source: str, text: str, was: str | None) -> dict[str, Any]:
    """What the worker needs to try a draft: a small set, the template in it to search for, and those to check.

    A word list is searched for as a template of its own, under the label that most of its users have.
    """
    block, others = only_block(text), beside(source, was)
    check(text, [other for other in others if other.kind == "list" or other.name == block.name])
    lists = lists_of([*others, block])
    if block.kind == "template":
        return {"source": with_its_lists(block.text, lists), "label": label_of(block), "is_list": False}
    users = [other for other in others if other.kind == "template" and block.name in lists_in(other.text, lists)]
    check(text, [*(other for other in others if other.kind == "list"), *users])
    labels = [label_of(user) for user in users]
    name = free_name(block.name, users)
    texts = [*(user.text for user in users), f"template {name}\n  label: -\n  match: @{block.name}"]
    label = max(labels, key=labels.count, default=None)
    return {"source": with_its_lists("\n\n".join(texts), lists), "label": label, "is_list": True}


def free_name(name: str, found: Iterable[Block]) -> str:
    taken = {block.name for block in found}
    return next(new for n in range(1, len(taken) + 2) if (new := f"{name}-{n}" if n > 1 else name) not in taken)


def save_block(project: Project, text: str, was: str | None) -> Block:
    """Put the text in the place of the block that was `was` when it was opened, or add it."""
    block = only_block(text)

    def changed(source: str) -> str:
        old = current(source, *only_block(was)[:2], was) if was else None
        check(text, beside(source, was))
        return old.replaced(source, text) if old else f"{source.rstrip()}\n\n{text.strip()}\n".lstrip()

    _change(project, changed)
    return block


def delete_block(project: Project, kind: str, name: str, was: str | None) -> None:
    def changed(source: str) -> str:
        old = current(source, kind, name, was)
        check("", beside(source, old.text))
        return source[: old.start] + source[old.end :].lstrip("\n")

    _change(project, changed)


def replace_set(project: Project, source: str | None) -> None:
    """None goes back to the preset's set."""
    read_templates(source or "")
    _change(project, lambda _: source)


def current(source: str, kind: str, name: str, was: str | None) -> Block:
    block = next((block for block in blocks(source) if block[:2] == (kind, name)), None)
    if block is None or (was and only_block(was).text != block.text):
        raise Overtaken(block.text if block else None)
    return block


def _change(project: Project, changed: Callable[[str], str | None]) -> None:
    with transaction.atomic():
        latest = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        project.templates = changed(latest.template_source)
        project.save(update_fields=["templates"])
    RETRAIN.enqueue_once(project)
