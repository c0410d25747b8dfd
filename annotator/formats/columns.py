"""What each column of a table holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from operator import itemgetter

from annotator.formats import flat
from annotator.formats.checking import checked_code
from annotator.formats.names import DECIMAL_COMMA, Number, code_of, folded, meaning, quoted, refuse_date, respelt
from mlcore.problem import Problem

PLACE = ["document", "start", "end", "pieces"]
SINGLE = ["text", "id", "split", "group", "title", flat.MODEL_LABELLED, *PLACE, *flat.OF_ANSWERS]
# "labels" names labels in its cells; "flag" is one label's column of 0 and 1, and "score" of its probabilities.
ROLES = [*SINGLE, "labels", "flag", "score", "meta", "skip"]
ANNOTATOR = {"annotator", "разметчик", "аннотатор"}

MOST_STRAYS = 3
FLAGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "1.00", "1,00", "true", "истина", "yes", "да", "+", "x", "х", "✓"], "1"),
    **dict.fromkeys(["0", "0.0", "0,0", "0.00", "0,00", "false", "ложь", "no", "нет", "-", "–", "—"], "0"),
    **dict.fromkeys([flat.TIE, "0,5"], flat.TIE),
    **dict.fromkeys(["na", "n/a", "nan", "null"], flat.UNKNOWN),
    **{f"{n}{zeros}e+00": n for n in "01" for zeros in ("", ".0", ",0", ".00", ",00")},
    "": "",
}


def is_ours(header: Sequence[str]) -> bool:
    """Whether Klauza wrote the table: then its cells are exact, and a column with no prefix is a label's."""
    return any(list(header[: len(start)]) == start for start in (flat.OF_TEXTS, flat.OF_CLAUSES))


def guessed_roles(header: Sequence[str], rows: Sequence[Sequence[str]], labels: Mapping[str, str]) -> list[str]:
    names = [folded(heading) for heading in header]
    own = {flat.MODEL_LABELLED}.union(*(group for group in (PLACE, flat.OF_ANSWERS) if set(group) <= set(names)))
    scored = {flat.SCORE + name.removeprefix(flat.LABEL) for name in names}
    roles: list[str] = []
    for heading, name in zip(header, names, strict=True):
        role = name if name in own else meaning(heading) or ""
        if name in own and is_ours(header) and role not in roles:
            pass
        elif role != "text" and code_of(heading.strip(), labels) and _holds_flags(rows, len(roles)):
            role = "flag"
        elif name in scored:
            role = "score"
        elif name.startswith((flat.META, flat.LABEL)):
            role = "meta" if name.startswith(flat.META) else "flag"
        elif not role and name.rstrip("0123456789").rstrip(" _") in ("label", "метка"):
            role = "labels"
        elif role in SINGLE and role in roles and not (role == "text" and name in ("text", "текст")):
            role = "meta"
        roles.append(role)
    if roles.count("text") > 1:  # "text" beats its synonyms
        main = [n for n, name in enumerate(names) if name in ("text", "текст")]
        roles = ["meta" if role == "text" and n not in main else role for n, role in enumerate(roles)]
    for n in [n for n, role in enumerate(roles) if not role]:
        values = {row[n].strip() for row in rows} - {""}
        if code_of(header[n].strip(), labels):
            roles[n] = "flag"
        elif "labels" in roles or not (values or (names[n] and is_ours(header))):
            roles[n] = "meta" if values else "skip"
        elif (n or names[n]) and _holds_flags(rows, n, strays=0.2):  # a first column with no heading numbers rows
            roles[n] = "flag"
        else:
            sample = list(islice(values, 1000))
            known = sum(bool(code_of(value, labels)) for value in sample)
            roles[n] = "labels" if 2 * known >= len(sample) else "meta"
    if {"labels", "flag"} & set(roles) and "annotator" not in roles:
        for n in [n for n, name in enumerate(names) if name in ANNOTATOR and roles[n] == "meta"][:1]:
            roles[n] = "annotator"
    return roles


def check_roles(header: Sequence[str], roles: Sequence[str]) -> None:
    if len(roles) != len(header):
        raise Problem("The table has {count} columns. Say what each of them holds.", count=len(header))
    if "text" not in roles:
        raise Problem(
            "No column is headed “text” or “текст”; the first row has: {found}. "
            "Add that heading, or choose the column on the import page.",
            found=", ".join(map(quoted, header[:8])),
        )
    for role in SINGLE:
        if roles.count(role) > 1:
            raise Problem("Several columns hold “{key}”. Keep one of them.", key=role)
    for number, (heading, role) in enumerate(zip(header, roles, strict=True), 1):
        if role == "flag" and not heading.strip():
            raise Problem("Column {number} holds 0 and 1 but has no heading. Head it with its label.", number=number)
    if 0 < len(set(PLACE) & set(roles)) < len(PLACE):
        raise Problem("The columns document, start, end and pieces go together. Use all of them or none.")
    if set(flat.OF_ANSWERS) & set(roles) and "annotator" not in roles:
        raise Problem("The details of an answer need a column of annotators. Choose one, or keep them as metadata.")


def flag_code(heading: str, labels: Mapping[str, str], prefix: str = flat.LABEL) -> str:
    name = checked_code(respelt(trimmed(heading), labels).removeprefix(prefix))
    if code := code_of(name, labels):
        return code
    refuse_date(name)
    return name.replace(",", ".") if DECIMAL_COMMA.fullmatch(name) and not heading.startswith(prefix) else name


def trimmed(cell: str) -> str:
    """A number stays one."""
    return cell if isinstance(cell, Number) else cell.strip().replace("\r\n", "\n")


def _holds_flags(rows: Sequence[Sequence[str]], column: int, strays: float = 0) -> bool:
    """A few stray values do not hide a label's column: they are refused by line when it is read."""
    counts = Counter(map(itemgetter(column), rows))
    others = list(islice((count for value, count in counts.items() if folded(value) not in FLAGS), MOST_STRAYS + 1))
    return len(others) <= MOST_STRAYS and sum(others) <= strays * (len(rows) - counts[""])
