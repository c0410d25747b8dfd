"""CoNLL-U from stored parses, with the agreed labels."""

import json
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from annotator.formats.conllu import ESCAPES, KEPT, cleaned
from annotator.formats.flat import Layout
from annotator.formats.items import PLACE
from mlcore.language.parse import Token, load
from mlcore.records import PARSE, Record, given_units


def write(records: Iterable[Record], layout: Layout) -> Iterator[bytes]:
    for number, record in enumerate(records, 1):
        yield "".join(f"{line}\n" for line in _lines(record, number)).encode()


def _lines(record: Record, document: int) -> Iterator[str]:
    text, parse = record["text"], load(record[PARSE])
    gaps = iter(_gaps(text, [token for sentence in parse for token in sentence.tokens]))
    clauses, gap = Clauses(record), next(gaps)
    for number, sentence in enumerate(parse, 1):
        if number == 1:
            kept = {key: record[key] for key in ("id", "split", "meta") if key in record} | _agreed(record)
            yield f"# newdoc id = {_on_one_line(record['id']) or document}"
            legible = json.dumps(kept, ensure_ascii=False)
            yield f"# {PLACE} = {legible if legible == _on_one_line(legible) else json.dumps(kept)}"
        if number == 1 or "\n" in gap:
            yield "# newpar"
        rows, shown = [], []
        for index, token in enumerate(sentence.tokens, 1):
            written = text[token.start : token.end]
            form = _on_one_line(written if cleaned(written) == token.form and written.isprintable() else token.form)
            misc = clauses.of(token, number)
            if gap and number == index == 1:
                misc["SpacesBefore"] = _escaped(gap)
            gap = next(gaps)
            if not (spaced := any(map(str.isspace, gap))):
                misc["SpaceAfter"] = "No"
            if gap not in ("", " ") or (gap and token is parse[-1].tokens[-1]):
                misc["SpacesAfter"] = _escaped(gap)
            if form != written:
                misc["Written"] = _escaped(written)
            shown.append((form or "_") + " " * spaced)
            feats = sorted((f"{name}={value}" for name, value in token.feats.items()), key=str.lower)
            cells = [str(index), form, _on_one_line(token.lemma), token.pos, "_", "|".join(feats), str(token.head + 1)]
            cells += [token.rel, "_", "|".join(f"{name}={value}" for name, value in sorted(misc.items()))]
            rows.append("\t".join(cell or "_" for cell in cells))
        yield from (f"# sent_id = {document}-{number}", f"# text = {''.join(shown).rstrip()}", *rows, "")


class Clauses:
    """Says in MISC which unit a token belongs to, and at a unit's first token gives its labels."""

    def __init__(self, record: Record) -> None:
        self.units = given_units(record) if "clauses" in record else []
        self.pieces = sorted((*piece, number) for number, (unit, _) in enumerate(self.units) for piece in unit)
        self.sentence_of: dict[int, int] = {}  # where each unit was last met

    def of(self, token: Token, sentence: int) -> dict[str, str]:
        position = bisect_right(self.pieces, (token.end,)) - 1
        if position < 0 or self.pieces[position][1] <= token.start:
            return {}
        number = self.pieces[position][2]
        misc = {"Clause": str(number + 1)}
        if number not in self.sentence_of:
            agreed = _agreed(self.units[number][1])
            for key in agreed.keys() & {"labels", "unknown"}:
                misc[key.title()] = ",".join(map(_escaped, agreed[key])) or "_"
            misc |= {"ModelLabelled": "Yes"} if "model_labelled" in agreed else {}
        elif self.sentence_of[number] != sentence:
            misc["Continues"] = "Yes"
        self.sentence_of[number] = sentence
        return misc


def _agreed(entry: Record) -> Record:
    if "labels" not in entry or "ties" in entry:
        return {}
    by_model = {"model_labelled": True} if "scores" in entry else {}
    return {key: entry[key] for key in KEPT[KEPT.index("labels") :] if key in entry} | by_model


def _gaps(text: str, tokens: list[Token]) -> list[str]:
    ends, starts = [0, *(token.end for token in tokens)], [*(token.start for token in tokens), len(text)]
    return [text[end:start] for end, start in zip(ends, starts, strict=True)]


def _on_one_line(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).split())


def _escaped(value: str) -> str:
    """Also whatever NFC would change, since the file must be in NFC."""
    stable = unicodedata.is_normalized("NFC", "=" + value)

    def written(character: str) -> str:
        if character in ESCAPES:
            return "\\" + ESCAPES[character]
        plain = character.isprintable() and character not in ",_=" and (stable or character.isascii())
        return character if plain or ord(character) > 0xFFFF else f"\\u{ord(character):04X}"

    return "".join(map(written, value))
