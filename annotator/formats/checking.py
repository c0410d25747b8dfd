"""Whatever a file holds, into a record that the rest of Klauza can trust."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import orjson

from annotator.formats.names import folded, meaning, quoted
from annotator.formats.source import MAX_NESTING, MAX_TEXT_LENGTH, too_long
from mlcore.corpus import Unit
from mlcore.problem import Problem
from mlcore.records import PARSE, Record, clause_entries, retired_units

SPLITS = {
    **dict.fromkeys(["train", "training", "dev", "val", "valid", "validation", "обучение", "обучающая"], "train"),
    **dict.fromkeys(["test", "testing", "тест", "тестовая"], "test"),
}
MARKS = {"labels", "spans", "scores", "answers", "model_labelled", "ties", "unknown"}
KEYS = {"id", "text", "split", "meta", "clauses", "retired", *MARKS}
OTHER_TOOLS_MARKS = {"cats", "entities", "annotations", "completions"}
LONGEST_CODE = 100
LONGEST_NAME = 150


def checked(raw: Any) -> Record:
    """A null is the same as no key. Keys that are not ours go to `meta`."""
    if not isinstance(raw, dict):
        raise Problem("A record must be an object with “text”, not {value}.", value=_shown(raw))
    if isinstance(raw.get(PARSE), bytes):  # only a reader can give bytes: in a user's JSON the key is metadata
        return checked({key: value for key, value in raw.items() if key != PARSE}) | {PARSE: raw[PARSE]}
    if not raw.keys() <= KEYS:
        raw = _with_our_keys(raw)
    text = raw.get("text")
    if not isinstance(text, str) or not text or text.isspace():
        if text is None or isinstance(text, str):
            raise Problem("There is no text here. Fill in “text” or remove the record.")
        raise wrong("text", text, Problem("a string"))
    if len(text) > MAX_TEXT_LENGTH:
        raise too_long()
    record: Record = {}
    if raw.get("id") is not None:
        record["id"] = _name("id", raw["id"])
    record["text"] = text
    if raw.get("split"):
        record["split"] = _split(raw["split"])
    if raw.get("meta"):
        record["meta"] = _object("meta", raw["meta"])
        _check_depth(record["meta"], MAX_NESTING)
    if raw.get("clauses") is not None:
        record["clauses"] = _clauses(objects_in("clauses", raw["clauses"]), text)
    if raw.get("retired"):
        record["retired"] = [_retired(entry, text) for entry in objects_in("retired", raw["retired"])]
    if not MARKS.isdisjoint(raw):
        record |= _marks(raw, text, 0, len(text))
    return record


def too_deep() -> Problem:
    return Problem("The record is nested more than {limit} levels deep. Flatten it.", limit=MAX_NESTING)


def _with_our_keys(raw: Record) -> Record:
    ours = {key: value for key, value in raw.items() if key in KEYS}
    meta = {}
    for key, value in raw.items():
        if key in KEYS or value is None:
            continue
        if key in OTHER_TOOLS_MARKS and value:
            raise Problem(
                "“{key}” holds another tool's labels. Choose the format doccano or label-studio, "
                "or give them as “labels” and “spans”.",
                key=key,
            )
        role = meaning(key) or folded(key)
        if role in KEYS and role not in ours:
            ours[role] = value
        else:
            meta[role if role in ("group", "title") else key] = value
    return ours | {"meta": meta | _object("meta", ours.get("meta") or {})}


def _clauses(clauses: list[Record], text: str) -> list[Record]:
    placed = sorted(((_piece(clause, text, 0, len(text)), clause) for clause in clauses), key=lambda pair: pair[0])
    for (before, _), (after, _) in pairwise(placed):
        if after[0] < before[1]:
            raise Problem(
                "The clauses {first} and {second} overlap. Correct their offsets.",
                first=_range(*before),
                second=_range(*after),
            )
    units: dict[int, tuple[Unit, Record]] = {}
    owners: list[int] = []  # for each piece so far, where its clause starts
    for piece, clause in placed:
        first = piece[0]
        if clause.get("continues"):
            first = _continued(clause, owners)
            pieces, entry = units[first]
            if not entry.keys() & {"labels", "answers"}:
                entry = {key: value for key, value in clause.items() if key in MARKS} | entry
            elif clause.get("labels") and set(_codes(clause["labels"])) - set(_codes(entry.get("labels") or [])):
                raise Problem(
                    "The piece {piece} has labels that the start of its clause lacks. Give them there.",
                    piece=_range(*piece),
                )
            units[first] = ((*pieces, piece), entry)
        else:
            units[first] = ((piece,), clause)
        owners.append(first)
    return clause_entries((pieces, _unit(entry, text, pieces)) for pieces, entry in units.values())


def _continued(clause: Record, owners: list[int]) -> int:
    """Unless it says otherwise, a piece goes on with the clause that the one before it interrupted."""
    first: Any = clause.get("first_start")
    if first is None and owners:
        return next((owner for owner in reversed(owners) if owner != owners[-1]), owners[-1])
    if not any(first == owner for owner in reversed(owners)):
        raise Problem(
            "The piece at {start} continues no earlier clause. Correct “first_start” or remove “continues”.",
            start=clause["start"],
        )
    return int(first)


def _retired(raw: Record, text: str) -> Record:
    """Retired units overlap one another, so each lists its own pieces."""
    entry: Record = dict(zip(("start", "end"), _piece(raw, text, 0, len(text)), strict=True))
    if pieces := raw.get("pieces"):
        if not isinstance(pieces, list) or not all(isinstance(piece, list) and len(piece) == 2 for piece in pieces):
            raise wrong("pieces", pieces, Problem("a list of [start, end]"))
        entry["pieces"] = sorted(
            list(_piece({"start": start, "end": end}, text, entry["start"], entry["end"])) for start, end in pieces
        )
    [(pieces, _)] = retired_units({"retired": [entry]})
    return entry | _unit(raw, text, pieces)


def _unit(raw: Record, text: str, pieces: Unit) -> Record:
    if "label" in raw:
        raw = {"labels": raw["label"]} | raw
    split = {"split": _split(raw["split"])} if raw.get("split") else {}
    return split | _marks(raw, text, pieces[0][0], pieces[-1][1])


def _marks(raw: Record, text: str, start: int, end: int) -> Record:
    marks = _verdict(raw, text, start, end)
    if raw.get("scores") is not None:
        scores = _object("scores", raw["scores"])
        marks["scores"] = {checked_code(code): _number("scores", score, 1) for code, score in scores.items()}
    if raw.get("answers"):
        marks["answers"] = [_answer(answer, text, start, end) for answer in objects_in("answers", raw["answers"])]
    return marks


def _verdict(raw: Record, text: str, start: int, end: int) -> Record:
    verdict: Record = {}
    if raw.get("labels") is not None:
        verdict["labels"] = _codes(raw["labels"])
    if raw.get("spans"):
        verdict["spans"] = spans = [_span(span, text, start, end) for span in objects_in("spans", raw["spans"])]
        labels = verdict.setdefault("labels", _codes([span["label"] for span in spans]))
        for span in spans:
            if span["label"] not in labels:
                raise Problem(
                    "The span {span} has the label “{value}”, which is not among its unit's labels. Add it there.",
                    span=_range(span["start"], span["end"]),
                    value=span["label"],
                )
    if raw.get("unknown"):
        verdict["unknown"] = _codes(raw["unknown"])
    if raw.get("model_labelled") is not None and _flag("model_labelled", raw["model_labelled"]):
        verdict["model_labelled"] = True
    return verdict


def _answer(raw: Record, text: str, start: int, end: int) -> Record:
    answer = _verdict(raw, text, start, end)
    for key in ("skipped", "adjudicated"):
        if raw.get(key) is not None and _flag(key, raw[key]):
            answer[key] = True
    if bool(answer.get("labels")) if "skipped" in answer else "labels" not in answer:
        raise Problem("An answer needs either “labels” or “skipped”: true, and this is {value}.", value=_shown(raw))
    if "skipped" in answer:
        answer.pop("labels", None)
    if raw.get("annotator") not in (None, ""):
        answer["annotator"] = _name("annotator", raw["annotator"], LONGEST_NAME)
    if raw.get("note"):
        answer["note"] = _name("note", raw["note"])
    if raw.get("reason"):
        answer["reason"] = _name("reason", raw["reason"], 20)
    if raw.get("suggested") is not None:
        answer["suggested"] = _codes(raw["suggested"])
    if raw.get("seconds") is not None:
        answer["seconds"] = _number("seconds", raw["seconds"], 10**9)
    if raw.get("time") is not None:
        answer["time"] = _time(raw["time"])
    return answer


def _span(raw: Record, text: str, start: int, end: int) -> Record:
    start, end = _piece(raw, text, start, end)
    return {"start": start, "end": end, "label": checked_code(raw.get("label"))}


def _piece(raw: Record, text: str, least: int, most: int) -> tuple[int, int]:
    start, end, quote = raw.get("start"), raw.get("end"), raw.get("text")
    start, end = (int(n) if type(n) is float and n.is_integer() else n for n in (start, end))  # pandas writes 26.0
    if type(start) is not int or type(end) is not int or not least <= start < end <= most:
        raise Problem(
            "The offsets {offsets} must be whole numbers within {bounds}, the start before the end.",
            offsets=_range(_shown(start), _shown(end)),
            bounds=_range(least, most),
        )
    if "label" in raw and isinstance(quote, str) and folded(quote) != folded(text[start:end]):
        raise Problem(
            "The span {span} quotes “{quote}”, but the text there is “{found}”. Offsets count code points from 0.",
            span=_range(start, end),
            quote=quoted(quote),
            found=quoted(text[start:end]),
        )
    return start, end


def _codes(value: Any) -> list[str]:
    return list(dict.fromkeys(map(checked_code, value))) if isinstance(value, list) else [checked_code(value)]


def checked_code(value: Any) -> str:
    code = value.strip() if isinstance(value, str) else str(value) if type(value) in (int, float) else ""
    if not 0 < len(code) <= LONGEST_CODE:
        raise Problem(
            "{value} cannot be a label. Give a name of up to {limit} characters.",
            value=_shown(value),
            limit=LONGEST_CODE,
        )
    return code


def _split(value: Any) -> str:
    if split := isinstance(value, str) and SPLITS.get(folded(value)):
        return split
    raise wrong("split", value, Problem("train, dev, validation or test"))


def _time(value: Any) -> datetime:
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        raise wrong("time", value, Problem("a time such as 2026-03-01T12:30:00Z")) from None


def _name(key: str, value: Any, longest: int = MAX_TEXT_LENGTH) -> str:
    if type(value) not in (str, int, float) or len(name := str(value)) > longest:
        raise wrong(key, value, Problem("a string of up to {limit} characters", limit=longest))
    return name


def _number(key: str, value: Any, most: int) -> float:
    if type(value) not in (int, float) or not 0 <= value <= most:
        raise wrong(key, value, Problem("a number from 0 to {limit}", limit=most))
    return float(value)


def _flag(key: str, value: Any) -> bool:
    if value not in (True, False):
        raise wrong(key, value, Problem("true or false"))
    return bool(value)


def _object(key: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise wrong(key, value, Problem("an object"))
    return value


def objects_in(key: str, value: Any) -> list[Record]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise wrong(key, value, Problem("a list of objects"))
    return value


def _check_depth(value: dict[str, Any] | list[Any], levels: int) -> None:
    if not levels:
        raise too_deep()
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            _check_depth(inner, levels - 1)


def wrong(key: str, value: Any, expected: Problem) -> Problem:
    return Problem("“{key}” must be {expected}, not {value}.", key=key, expected=expected, value=_shown(value))


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        _check_depth(value, MAX_NESTING)
    return quoted(orjson.dumps(value).decode())


def _range(start: object, end: object) -> str:
    return f"{start}–{end}"
