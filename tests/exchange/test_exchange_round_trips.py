"""What is written for another tool comes back the same, whatever the characters."""

import unicodedata
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from annotator.formats import WRITERS
from annotator.formats.checking import checked
from annotator.formats.flat import Layout
from mlcore.language import parse
from mlcore.language.dictionary import normal
from mlcore.language.tokens import sentences
from mlcore.records import clause_entries, given_units

seeded = settings(
    derandomize=True, max_examples=40, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
AWKWARD = [
    "😀",
    "𝑥",
    "👩\u200d🔬",
    "о\u0301",
    "и\u0306",
    "\r\n",
    "\n",
    "\u2028",
    "\x85",
    "\xa0",
    "\xad",
    "\t",
    " ",
    "  ",
]
AWKWARD += ["кот", "Дом", "сло-\nво", ". ", ",", "#", "|", "\\", "\\n", '"', "=", "_", "\ufeff"]
scraps = st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join)
words = st.tuples(scraps, st.sampled_from(["я", "𝑥", "лес"]), scraps).map("".join)
codes = st.lists(st.sampled_from(["1.1", "Цель, итог", "a|b", "_"]), unique=True, max_size=2).map(sorted)


@st.composite
def answers(draw, pieces):
    found = []
    for name in draw(st.lists(st.sampled_from(["Вера", "7", "a@example.org"]), unique=True, max_size=3)):
        answer = {"annotator": name, "time": datetime(2026, 3, 1, tzinfo=UTC).isoformat()}
        if draw(st.integers(0, 4)) == 0:
            found.append(answer | {"skipped": True})
            continue
        labels, inside = draw(codes), st.sampled_from([n for start, end in pieces for n in range(start, end)])
        edges = [sorted((draw(inside), draw(inside))) for _ in labels]
        spans = [{"start": a, "end": b + 1, "label": label} for (a, b), label in zip(edges, labels, strict=True)]
        flags = {key: draw(st.booleans()) for key in ("model_labelled", "adjudicated")}
        found.append(answer | flags | {"labels": labels, "spans": spans, "note": draw(scraps), "seconds": 1.5})
    agreed = next((answer for answer in found if "labels" in answer), {})
    return {"answers": found} | {key: agreed[key] for key in ("labels", "spans") if key in agreed}


@st.composite
def documents(draw):
    meta = draw(
        st.dictionaries(st.sampled_from(["title", "text", "класс", "year"]), st.one_of(scraps, st.integers(0, 9)))
    )
    record = {"id": draw(words), "split": "train", "meta": meta}
    if draw(st.booleans()):
        text = draw(words)
        return checked(record | {"text": text} | draw(answers([(0, len(text))])))
    text, units = "", {}
    for owner in draw(st.lists(st.integers(0, 2), min_size=1, max_size=4)):
        text += draw(scraps)
        units.setdefault(owner, []).append((len(text), len(text := text + draw(words))))
    clauses = clause_entries((tuple(pieces), draw(answers(pieces))) for pieces in units.values())
    return checked(record | {"text": text + draw(scraps), "clauses": clauses})


def answered(record):
    units = given_units(record) if "clauses" in record else [((), record)]
    return (
        [record[key] for key in ("id", "text", "split")],
        record.get("meta"),
        [(p, e.get("answers")) for p, e in units],
    )


@pytest.mark.parametrize("tool", ["doccano", "label-studio"])
@seeded
@given(records=st.lists(documents(), min_size=1, max_size=3))
def test_texts_clauses_and_answers_come_back_from_a_tool(read, tool, records):
    back = read(b"".join(WRITERS[tool].write(records, Layout())), "export")
    assert sorted(map(answered, back), key=repr_sorted) == sorted(map(answered, records), key=repr_sorted)


def repr_sorted(found):
    head, meta, units = found
    return repr((head, sorted((meta or {}).items()), units))


def chain_parse(text):
    """The real tokens, each hanging from the one before."""
    found = []
    for forms, pieces in sentences(text):
        tokens = [
            parse.Token(*piece, form, normal(form), "NOUN", {"Case": "Nom"}, n - 1, "nmod" if n else "root")
            for n, (form, piece) in enumerate(zip(forms, pieces, strict=True))
        ]
        found.append(parse.Sentence(tokens[0].start, tokens[-1].end, tokens))
    return found


@seeded
@given(text=st.lists(words, min_size=1, max_size=5).map(" ".join), data=st.data())
def test_a_text_its_parse_and_its_clauses_come_back_from_conllu(read, text, data):
    parsed, units, last = chain_parse(text), {}, None
    for token in (token for sentence in parsed for token in sentence.tokens):
        pieces = units.setdefault(owner := data.draw(st.integers(0, 2)), [])
        pieces.append((pieces.pop()[0] if owner == last else token.start, token.end))
        last = owner
    clauses = clause_entries((tuple(pieces), {"labels": data.draw(codes)}) for pieces in units.values())
    record = {"id": data.draw(words), "text": text, "split": "test", "clauses": clauses, "parse": parse.dump(parsed)}
    written = b"".join(WRITERS["conllu"].write([record], Layout())).decode()
    [back] = read(written, "export.conllu")
    assert parse.load(back.pop("parse")) == parsed
    assert back | {"parse": record["parse"]} == record
    assert unicodedata.is_normalized("NFC", written) and written.splitlines() == written.split("\n")[:-1]
