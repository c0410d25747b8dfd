"""What the cells of a table's row say."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from annotator.formats import flat
from annotator.formats.columns import FLAGS, PLACE, SINGLE, flag_code, is_ours, trimmed
from annotator.formats.names import DECIMAL_COMMA, Number, code_of, either_code, folded, quoted, refuse_date, respelt
from mlcore.problem import Problem
from mlcore.records import Record

NONE_APPLIES = {"[]", "-", "–", "—"}
BETWEEN_LABELS = re.compile(r"[;|\n]")
BETWEEN_CODES = re.compile(r"(?<=\d)\s+(?=\d+[.,]\d)|,")
ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
ERRORS |= {"#ИМЯ?", "#ЗНАЧ!", "#ССЫЛКА!", "#Н/Д", "#ДЕЛ/0!", "#ЧИСЛО!", "#ПУСТО!"}


class RowReader:
    def __init__(self, header: Sequence[str], roles: Sequence[str], labels: Mapping[str, str]) -> None:
        self.exact = is_ours(header)
        self.labels = labels
        self.spelt: dict[str, str] = {}  # new labels as first written, so that «Да» and «да» are one
        self.column = {role: n for n, role in enumerate(roles) if role in SINGLE}
        self.fields = [(n, role) for role, n in self.column.items() if role in ("id", "text", "split")]
        self.lists = [n for n, role in enumerate(roles) if role == "labels"]
        self.flags = [(n, flag_code(header[n], labels)) for n, role in enumerate(roles) if role == "flag"]
        codes = [code for _, code in self.flags]
        if twice := next((code for n, code in enumerate(codes) if code in codes[:n]), None):
            raise Problem(
                "Two columns are headed “{value}”. If one was a code such as 1.10, format the heading as text and "
                "type it again.",
                value=twice,
            )
        self.scores = [(n, flag_code(header[n], labels, flat.SCORE)) for n, role in enumerate(roles) if role == "score"]
        self.answered: Counter[tuple[tuple[str, ...], ...]] = Counter()
        self.numbers: set[str] = set()  # new labels that came as numbers
        self.meta: list[tuple[int, str]] = []
        for n, role in enumerate(roles):
            if role in ("meta", "group", "title"):
                heading = header[n] if self.exact else header[n].strip() or str(n + 1)
                key = heading.removeprefix(flat.META) if role == "meta" else role
                self.meta.append((n, f"{key} {n + 1}" if any(key == other for _, other in self.meta) else key))
        self.marking = [*self.lists, *(n for n, _ in self.flags)]
        self.marks = lru_cache(maxsize=None, typed=True)(self._marks)

    def read(self, cells: list[str]) -> tuple[Record, Record]:
        """The row's document, and what it says about labels."""
        if not self.exact:
            cells = list(map(trimmed, cells))
            _refuse_error(cells[self.column["text"]])
        record: Record = {role: str(cells[n]) for n, role in self.fields if cells[n] or role == "text"}
        if meta := {key: str(cells[n]) for n, key in self.meta if cells[n]}:
            record["meta"] = meta
        by_model = cells[self.column[flat.MODEL_LABELLED]] if flat.MODEL_LABELLED in self.column else ""
        marks = self.marks(by_model, *[cells[n] for n in self.marking]).copy()
        if scores := {code: _number(cells[n], flat.SCORE + code) for n, code in self.scores if cells[n]}:
            marks["scores"] = scores
        elif "annotator" in self.column:
            marks = self._signed(marks, {role: cells[n] for role, n in self.column.items() if cells[n]})
        return record, marks

    def unit(self, cells: list[str]) -> tuple[str | int, ...]:
        """What the rows of one unit's answers have in common. Whoever answers a text twice answers two copies of it."""
        place, voice = (
            tuple(cells[self.column[role]].strip() for role in roles if role in self.column)
            for roles in (("unit", "id", "split", "text", *PLACE), ("annotator", "adjudicated"))
        )
        self.answered[place, voice] += 1
        return (*place, self.answered[place, voice])

    def _signed(self, marks: Record, cells: Mapping[str, str]) -> Record:
        flags = {key: True for key in ("skipped", "adjudicated") if _flag(cells.get(key, ""), key) == flat.YES}
        if not marks and "skipped" not in flags:
            return {}
        if "answers" in marks:
            raise Problem("One annotator's answer cannot be a tie. Write 1 or 0.")
        answer = marks | flags | {"annotator": str(cells.get("annotator", ""))}
        answer |= {key: str(cells[key]) for key in ("time", "note") if key in cells}
        if "seconds" in cells:
            answer["seconds"] = _number(cells["seconds"], "seconds")
        return {"answers": [answer]}

    def _marks(self, by_model: str, *cells: str) -> Record:
        named = [cell for cell in cells[: len(self.lists)] if cell.strip() and not self._missing(cell)]
        flags = [
            (code, _flag(cell, code)) for (_, code), cell in zip(self.flags, cells[len(self.lists) :], strict=True)
        ]
        if not named and all(flag in ("", flat.UNKNOWN) for _, flag in flags):
            return {}
        ayes, ties, unknown = ([code for code, flag in flags if flag == kind] for kind in ("1", flat.TIE, flat.UNKNOWN))
        labels = [code for cell in named for code in self._named(trimmed(cell))] + ayes
        answer = {"labels": labels, "unknown": unknown, "model_labelled": _flag(by_model, flat.MODEL_LABELLED) == "1"}
        # A tie is two answers that differ. Dealing the tied labels out keeps each fit for a one-label project.
        return {"answers": [answer | {"labels": labels + ties[n::2]} for n in (0, 1)]} if ties else answer

    def _missing(self, cell: str) -> bool:
        """How R and pandas write an empty cell. A project that takes its labels from the file may mean it as one."""
        return cell in ("NA", "NaN", "nan") and bool(self.labels) and not code_of(cell, self.labels)

    def _named(self, cell: str) -> list[str]:
        if isinstance(cell, Number) and not self.labels:
            self._note_number(cell)
        if code := code_of(cell := respelt(cell, self.labels), self.labels):
            return [code]
        _refuse_error(cell)
        if cell in NONE_APPLIES:
            return []
        codes = []
        for part in BETWEEN_LABELS.split(cell[1:-1] if cell[0] + cell[-1] == "[]" else cell):
            part = respelt(part.strip(), self.labels)
            if DECIMAL_COMMA.fullmatch(part) and not self.labels:
                raise Problem(
                    "“{value}” may be one label or two. Write a code with a full stop, or put “; ” between labels.",
                    value=part,
                )
            for name in [part] if code_of(part, self.labels) else BETWEEN_CODES.split(part):
                if name := name.strip().strip("'\""):
                    codes.append(code_of(name, self.labels) or self._new(name))
        return codes

    def _note_number(self, cell: str) -> None:
        """In a scheme that reaches 1.9 or 1.11, the number 1.1 may have been typed as 1.10."""
        self.numbers.add(cell)
        whole = cell.partition(".")[0]
        if whole != "0" and f"{whole}.1" in self.numbers and self.numbers & {f"{whole}.9", f"{whole}.11"}:
            raise either_code(f"{whole}.1", f"{whole}.1", f"{whole}.10")

    def _new(self, name: str) -> str:
        refuse_date(name)
        return self.spelt.setdefault(folded(name), name)


def _flag(cell: str, heading: str) -> str:
    if folded(cell) not in FLAGS:
        raise Problem("The column “{key}” holds “{value}”. Write 1 or 0 there.", key=heading, value=quoted(cell))
    return FLAGS[folded(cell)]


def _number(cell: str, heading: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise Problem(
            "The column “{key}” holds “{value}”. Write a number there.", key=heading, value=quoted(cell)
        ) from None


def _refuse_error(cell: str) -> None:
    if cell in ERRORS:
        raise Problem(
            "“{value}” is a spreadsheet's error, which a text that starts with “-” or “=” may cause. "
            "Format the cell as text and type it again.",
            value=cell,
        )
