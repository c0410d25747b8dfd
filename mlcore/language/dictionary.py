"""What pymorphy3's dictionary says of a word, in Universal Dependencies terms."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

# fmt: off
PARTS_OF_SPEECH = {
    "NOUN": "NOUN", "ADJF": "ADJ", "ADJS": "ADJ", "COMP": "ADJ", "VERB": "VERB", "INFN": "VERB", "PRTF": "VERB",
    "PRTS": "VERB", "GRND": "VERB", "NUMR": "NUM", "ADVB": "ADV", "NPRO": "PRON", "PRED": "ADV", "PREP": "ADP",
    "CONJ": "CCONJ", "PRCL": "PART", "INTJ": "INTJ",
}
GRAMMEMES = {
    "nomn": "Case=Nom", "gent": "Case=Gen", "gen2": "Case=Gen", "datv": "Case=Dat", "accs": "Case=Acc",
    "acc2": "Case=Acc", "ablt": "Case=Ins", "loct": "Case=Loc", "loc2": "Case=Loc", "voct": "Case=Voc",
    "sing": "Number=Sing", "plur": "Number=Plur", "masc": "Gender=Masc", "femn": "Gender=Fem", "neut": "Gender=Neut",
    "anim": "Animacy=Anim", "inan": "Animacy=Inan", "perf": "Aspect=Perf", "impf": "Aspect=Imp",
    "1per": "Person=1", "2per": "Person=2", "3per": "Person=3", "past": "Tense=Past", "pres": "Tense=Pres",
    "futr": "Tense=Fut", "indc": "Mood=Ind", "impr": "Mood=Imp", "actv": "Voice=Act", "pssv": "Voice=Pass",
    "VERB": "VerbForm=Fin", "INFN": "VerbForm=Inf", "GRND": "VerbForm=Conv", "PRTF": "VerbForm=Part",
    "PRTS": "VerbForm=Part|Variant=Short", "ADJS": "Variant=Short", "COMP": "Degree=Cmp",
}
# fmt: on
NAMES = frozenset({"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"})
SAME_WORD_CLASS = {"PROPN": "NOUN", "AUX": "VERB", "SCONJ": "CCONJ"}


Grammar = tuple[str, frozenset[tuple[str, str]]]
"""A part of speech and its features."""


class Reading(NamedTuple):
    lemma: str
    pos: str
    feats: frozenset[tuple[str, str]]
    probability: float


@cache
def _morphology() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer(result_type=None)


def normal(word: str) -> str:
    """A word as lemmas are written."""
    return word.lower().replace("ё", "е")


@cache
def feats_from(written: str) -> dict[str, str]:
    """The shared dictionary for «Case=Nom|Number=Sing»."""
    return dict(pair.split("=", 1) for pair in written.split("|") if "=" in pair)


@cache
def _universal(grammemes: frozenset[str]) -> Grammar:
    pos = next((PARTS_OF_SPEECH[grammeme] for grammeme in grammemes if grammeme in PARTS_OF_SPEECH), "X")
    if "Apro" in grammemes:
        pos = "DET"
    elif pos == "NOUN" and grammemes & NAMES:
        pos = "PROPN"
    written = "|".join(GRAMMEMES[grammeme] for grammeme in sorted(grammemes) if grammeme in GRAMMEMES)
    return pos, frozenset(feats_from(written).items())


@lru_cache(maxsize=50_000)
def readings(word: str) -> tuple[Reading, ...]:
    """Of a lower-case word, likeliest first. They are guessed for a Russian word that the dictionary lacks."""
    if not "а" <= word[-1] <= "ё" or len(word) > 40:
        return ()
    return tuple(
        Reading(normal(lemma), *_universal(tag.grammemes), score)
        for _, tag, lemma, score, _ in _morphology().parse(word)
    )


def lemma_of(word: str, pos: str, feats: dict[str, str]) -> str:
    """The lemma of the reading nearest to the tag that the word has in its sentence."""
    options = readings(word.lower())
    if len(options) < 2:
        return options[0].lemma if options else normal(word)
    word_class = SAME_WORD_CLASS.get(pos, pos)

    def nearness(reading: Reading) -> float:
        same_class = SAME_WORD_CLASS.get(reading.pos, reading.pos) == word_class
        return 3 * same_class + (reading.pos == pos) + len(reading.feats & feats.items()) + 2 * reading.probability

    return max(options, key=nearness).lemma


def open_class_readings(word: str) -> frozenset[Grammar]:
    """All the grammar that a dictionary noun, adjective or verb can have. Empty for any other word."""
    options = readings(word.lower())
    if len(word) < 3 or any(r.pos not in ("NOUN", "PROPN", "ADJ", "VERB") for r in options) or not knows(word):
        return frozenset()
    return frozenset((reading.pos, reading.feats) for reading in options)


def allows(grammar: Grammar, pos: str, feats: dict[str, str]) -> bool:
    """Whether a tag agrees with a reading, given that UD and the dictionary draw some classes differently."""
    own_pos, own = grammar[0], dict(grammar[1])
    if own_pos == "ADJ" and pos == "ADV":
        return "Case" not in own and own.get("Gender", "Neut") == "Neut" and own.get("Number") != "Plur"
    if own.get("VerbForm") == "Part" and pos == "ADJ":
        own_pos, own["VerbForm"] = "ADJ", feats.get("VerbForm", "")
    same_class = pos in {"PROPN": ("PROPN", "NOUN"), "VERB": ("VERB", "AUX"), "ADJ": ("ADJ", "NOUN")}.get(
        own_pos, (own_pos,)
    )
    return (
        same_class
        and all(own.get(name, "") == feats.get(name, "") for name in ("VerbForm", "Variant", "Case"))
        and all(own[name] == feats.get(name, own[name]) for name in ("Number", "Gender", "Person") if name in own)
    )


def knows(word: str) -> bool:
    return _morphology().word_is_known(word.lower())


def is_compound(left: str, right: str) -> bool:
    """Whether two halves make an adjective such as «лексико-семантический»."""
    if len(left) < 4 or len(right) < 6 or left[-1] not in "оеОЕ" or not knows(right):
        return False
    is_adjective = any(reading.pos == "ADJ" for reading in readings(right.lower()))
    return is_adjective and any(knows(left[:-1] + ending) for ending in ("ый", "ий", "ой", "а"))


def is_finite_verb(word: str) -> bool:
    return any(("VerbForm", "Fin") in reading.feats for reading in readings(word.lower())[:1])


def is_common(word: str) -> bool:
    """Whether a capitalised word is no name, so that its capital most likely opens a sentence."""
    return len(word) > 1 and word.istitle() and knows(word) and all(r.pos != "PROPN" for r in readings(word.lower()))
