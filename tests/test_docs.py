"""The manual names only what exists, and leaves out no command or setting."""

import re
from functools import cache
from pathlib import Path
from symtable import symtable
from urllib.parse import unquote

import pytest
from django.core.management import get_commands, load_command_class
from markdown_it import MarkdownIt

from klauza.cli import COMMANDS

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = ["klauza", "annotator", "analysis", "mlcore", "benchmarks"]
FOLDERS = [*PACKAGES, "tests", "templates", "static", "docs", "docker", ".ci"]
SOURCES = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
OPTION = re.compile(r"--[\w-]+")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(file):
    return file.read_text(encoding="utf-8")


@cache
def blocks_of(page):
    return MarkdownIt().enable("table").parse(text_of(page))


def inlines_of(page):
    return [inline for block in blocks_of(page) for inline in block.children or ()]


def code_of(page):
    return [token.content for token in blocks_of(page) + inlines_of(page) if token.type in ("fence", "code_inline")]


def anchors_of(page):
    blocks = blocks_of(page)
    headings = [blocks[n + 1].content for n, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    addresses = [inline.attrs.get("href") or inline.attrs.get("src") for inline in inlines_of(page)]
    return [unquote(address) for address in addresses if address and "://" not in address]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def is_defined(dotted):
    """Read from the source, since importing some modules takes seconds."""
    module, _, name = dotted.rpartition(".")
    if source := source_of(module):
        scope = symtable(text_of(source), module, "exec")
        if name in {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_assigned()}:
            return True
    return source_of(dotted) is not None


def source_of(module):
    path = ROOT / module.replace(".", "/")
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.exists()), None)


@each_page
def test_links_and_anchors_resolve(page):
    assert [link for link in links_of(page) if not resolves(link, page)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(PAGES[0])}
    assert set(PAGES[1:]) - linked == set()


@each_page
def test_named_files_and_folders_exist(page):
    paths = re.findall(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, FOLDERS))})/[\w./-]*", "\n".join(code_of(page)))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_named_modules_functions_and_benchmarks_exist(page):
    code = "\n".join(code_of(page))
    names = re.findall(r"(?<![\w/.-])(?:annotator|analysis|mlcore|benchmarks)(?:\.\w+)+", code)
    for module, imported in re.findall(r"^from (\S+) import (.+)$", code, re.MULTILINE):
        names += [f"{module}.{name}" for name in imported.split(", ")]
    assert [name for name in names if not is_defined(name)] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_documented_with_its_options(name):
    [usage] = [code for code in code_of(ROOT / "docs/api.md") if code.startswith(f"{name} ")]
    if name != "changepassword":  # Django's own
        parser = load_command_class(get_commands()[name], name).create_parser("klauza", name)
        options = set(OPTION.findall(parser.format_usage())) - {"--traceback"}
        assert set(OPTION.findall(usage)) == options


def test_every_setting_is_documented():
    settings = {name for file in SOURCES for name in re.findall(r"KLAUZA_[A-Z0-9_]+", text_of(file))}
    assert settings - set(code_of(ROOT / "docs/deployment.md")) == set()


def test_the_source_names_only_pages_that_exist():
    named = {page for file in SOURCES for page in re.findall(r"docs/[\w.-]+\.md", text_of(file))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
