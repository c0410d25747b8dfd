import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.actions.notation import NotationProblem, blocks, builtin_source, read_templates

SET = """\
# Words for scholars
list учёный: лингвист,
  историк

# Who thinks what
template мнение
  label: чужое мнение
  group: источник
  strength: medium
  match: по мнению
    ..2 @учёный
  example: По мнению историков, дата условна.
  miss: По мнению жителей, дата условна.

template вывод
  label: 3.4
  match: таким образом
"""


def test_a_template_keeps_what_was_written():
    opinion, conclusion = read_templates(SET)
    assert (opinion.name, opinion.label, opinion.group) == ("мнение", "чужое мнение", "источник")
    assert opinion.examples == ("По мнению историков, дата условна.",)
    assert opinion.near_misses == ("По мнению жителей, дата условна.",)
    assert opinion.source.startswith("# Who thinks what\ntemplate мнение")
    assert (conclusion.group, conclusion.strength, conclusion.line) == ("вывод", "strong", 15)


def test_a_block_is_replaced_without_touching_the_others():
    words, opinion, conclusion = blocks(SET)
    assert (words.kind, words.name, words.text) == ("list", "учёный", SET.split("\n\n")[0])
    edited = blocks(opinion.replaced(SET, "template иное\n  label: 1.1\n  match: согласно\n"))
    assert [block.name for block in edited] == ["учёный", "иное", "вывод"]
    assert (edited[0].text, edited[2].text) == (words.text, conclusion.text)


def test_a_set_saved_on_windows_reads_the_same():
    saved = read_templates("\ufeff" + SET.replace("\n", "\r\n"))
    assert [(t.name, t.label, t.examples) for t in saved] == [
        (t.name, t.label, t.examples) for t in read_templates(SET)
    ]


@pytest.mark.parametrize(
    ("pattern", "column", "words"),
    [
        ("слово[Noun]", 16, "NOUN"),
        ("слово{subj: _}", 16, "nsubj"),
        ("слово{obj метод}", 20, "colon"),
        ("по (мнению | словам", 13, "not closed"),
        ("по мнению)", 19, "cannot stand"),
        ("по/", 13, "missing"),
        ("@учёные", 10, "учёный"),
        ("по ..99 мнению", 13, "gap"),
        ("~метод>7", 10, "between 0 and 1"),
        ("*сло*", 10, "one star"),
        ("(по мнению)[Dat]", 10, "single words"),
        ("... слово?", 10, "without any word"),
        ('по "мнению', 13, "cannot stand"),
        ("(" * 50 + "а" + ")" * 50, 22, "too deeply"),
    ],
)
def test_a_mistake_in_a_pattern_is_pointed_to(pattern, column, words):
    with pytest.raises(NotationProblem, match=words) as caught:
        read_templates(f"list учёный: лингвист\ntemplate т\n  label: 1\n  match: {pattern}\n")
    assert (caught.value.line, caught.value.column) == (4, column)


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("match: слово", 1, "Begin a block"),
        ("template а\n  label: 1\nmatch: слово", 3, "indent"),
        ("template а\n  match: слово", 1, "label"),
        ("template а\n  label: 1\n  mach: слово", 3, "begins with"),
        ("template а\n  label: 1\n  label: 2\n  match: слово", 3, "one value"),
        ("template а\n  label: 1\n  strength: big\n  match: слово", 3, "weak"),
        ("list а: б\nlist а: в", 2, "taken"),
        ("list а: @б\nlist б: @а", 2, "itself"),
        ("list а0: а б\n" + "".join(f"list а{n + 1}: @а{n} @а{n}\n" for n in range(40)), 10, "too large"),
        ("list а0: а\n" + "".join(f"list а{n + 1}: @а{n} б\n" for n in range(900)), 13, "too deeply"),
    ],
)
def test_a_mistake_in_a_set_is_pointed_to(source, line, words):
    with pytest.raises(NotationProblem, match=words) as caught:
        read_templates(source)
    assert caught.value.line == line


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, len(SET)), st.integers(0, 5), st.text('аб []{}()/|!?^$"~*@.,:>_#1\n', max_size=6))
def test_any_edit_is_read_or_refused_at_a_real_place(start, length, typed):
    source = SET[:start] + typed + SET[start + length :]
    try:
        assert all(template.source in source for template in read_templates(source))
    except NotationProblem as problem:
        assert 1 <= problem.column <= len(source.split("\n")[problem.line - 1]) + 1


def test_the_built_in_set_is_all_in_blocks():
    found = blocks(builtin_source())
    assert len(read_templates("\n\n".join(block.text for block in found))) == sum(b.kind == "template" for b in found)


def test_the_notation_loads_no_heavy_library():
    code = "import sys, mlcore.actions.notation as n; n.read_templates(n.builtin_source()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "gensim", "pymorphy3", "sklearn"} & set(loaded)
