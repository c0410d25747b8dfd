"""MyStem's lemmas and morphology, in Universal Dependencies terms, over another analyser's tokens and trees."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any

from pymystem3 import Mystem

from mlcore.language.dictionary import feats_from, normal
from mlcore.language.parse import Token
from mlcore.language.paths import configured_file
from mlcore.language.tokens import Analyser, Tokens
from mlcore.problem import Problem

# fmt: off
PARTS_OF_SPEECH = {
    "S": "NOUN", "A": "ADJ", "ANUM": "ADJ", "COM": "ADJ", "V": "VERB", "ADV": "ADV", "ADVPRO": "ADV", "APRO": "DET",
    "SPRO": "PRON", "NUM": "NUM", "PR": "ADP", "CONJ": "SCONJ", "PART": "PART", "INTJ": "INTJ",
}
GRAMMEMES = {
    "им": "Case=Nom", "род": "Case=Gen", "дат": "Case=Dat", "вин": "Case=Acc", "твор": "Case=Ins", "пр": "Case=Loc",
    "местн": "Case=Loc", "парт": "Case=Par", "зват": "Case=Voc", "ед": "Number=Sing", "мн": "Number=Plur",
    "муж": "Gender=Masc", "жен": "Gender=Fem", "сред": "Gender=Neut", "од": "Animacy=Anim", "неод": "Animacy=Inan",
    "сов": "Aspect=Perf", "несов": "Aspect=Imp", "наст": "Tense=Pres", "непрош": "Tense=Pres", "прош": "Tense=Past",
    "1-л": "Person=1", "2-л": "Person=2", "3-л": "Person=3", "изъяв": "Mood=Ind|VerbForm=Fin",
    "пов": "Mood=Imp|VerbForm=Fin", "инф": "VerbForm=Inf", "прич": "VerbForm=Part", "деепр": "VerbForm=Conv",
    "действ": "Voice=Act", "страд": "Voice=Pass", "кр": "Variant=Short", "срав": "Degree=Cmp", "прев": "Degree=Sup",
    "сокр": "Abbr=Yes",
}
# fmt: on
NAMES = frozenset({"имя", "фам", "отч", "гео"})
COORDINATORS = frozenset({"и", "а", "но", "или", "либо", "да", "ни", "зато", "однако"})
RELATIVE_PRONOUN = "который"


class MyStem:
    def __init__(self, syntax: Analyser) -> None:
        self.path = configured_file("KLAUZA_MYSTEM")
        self._probe()
        self.program = Mystem(mystem_bin=str(self.path))  # given a path, pymystem3 never downloads
        self.syntax = syntax

    def __call__(self, batch: Sequence[Tokens]) -> list[list[Token]]:
        analysed = self.syntax(batch)
        tokens = [token for sentence in analysed for token in sentence]
        line = " ".join(token.form for token in tokens)  # one line is one round trip
        answers = dict(_located(line, self.program.analyze(line)))
        position = 0
        for token in tokens:
            _retag(token, answers, position)
            position += len(token.form) + 1
        return analysed

    def _probe(self) -> None:
        """pymystem3 waits for ever on a program that exits or stays silent, so try it once with a time limit."""
        try:
            command = [str(self.path), "--format", "json", "-gi"]
            answer = subprocess.run(command, input="слово\n".encode(), capture_output=True, timeout=30, check=True)
            json.loads(answer.stdout.splitlines()[0])[0]["analysis"]
        except (OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError) as error:
            raise Problem(
                "KLAUZA_MYSTEM names {path}, which does not answer as MyStem does. Check that it runs here.",
                path=self.path,
            ) from error


def _located(line: str, items: list[dict[str, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """MyStem gives no offsets, so each word is sought forward from the last."""
    position = 0
    for item in items:
        if item.get("analysis") and (start := line.find(item["text"], position)) >= 0:
            position = start + len(item["text"])
            yield start, item


def _retag(token: Token, answers: dict[int, dict[str, Any]], start: int) -> None:
    """MyStem divides some hyphenated words. The last part then gives the grammar, and the others stay as written."""
    if not (item := answers.get(start)) or item["text"] != token.form:
        last_part = token.form.rpartition("-")[2]
        item = answers.get(start + len(token.form) - len(last_part))
        if not item or item["text"] != last_part or last_part in ("то", "ка", "таки", "либо", "нибудь"):
            return
    best = item["analysis"][0]
    token.lemma = normal(token.form.removesuffix(item["text"]) + best["lex"])
    token.pos, token.feats = universal(best["gr"], token)


def universal(grammar: str, token: Token) -> tuple[str, dict[str, str]]:
    """The tag for «S,муж,од=(вин,мн|род,мн)». Where MyStem leaves a choice, the token's present tag makes it."""
    lexical, _, inflections = grammar.partition("=")
    word_class, *constant = lexical.split(",")
    pos = PARTS_OF_SPEECH.get(word_class, "X")
    if pos == "NOUN" and NAMES.intersection(constant):
        pos = "PROPN"
    elif pos == "SCONJ" and token.lemma in COORDINATORS:
        pos = "CCONJ"
    elif token.lemma == RELATIVE_PRONOUN:
        pos = "PRON"
    elif token.pos == "AUX" and token.lemma in ("быть", "бы"):
        pos = "AUX"
    options = [_feats([*constant, *option.split(",")], pos, token) for option in inflections.strip("()").split("|")]
    return pos, max(options, key=lambda feats: len(feats.items() & token.feats.items()))


def _feats(grammemes: list[str], pos: str, token: Token) -> dict[str, str]:
    feats = dict(feats_from("|".join(GRAMMEMES[grammeme] for grammeme in grammemes if grammeme in GRAMMEMES)))
    is_future = "сов" in grammemes or (token.lemma == "быть" and token.form.lower().startswith("буд"))
    if is_future and "непрош" in grammemes and "изъяв" in grammemes:
        feats["Tense"] = "Fut"
    if "VerbForm" in feats:
        feats.setdefault("Voice", "Mid" if token.lemma.endswith(("ся", "сь")) else "Act")
    elif pos == "ADJ":
        feats.setdefault("Degree", "Pos")
    return feats_from("|".join(f"{name}={value}" for name, value in sorted(feats.items())))
