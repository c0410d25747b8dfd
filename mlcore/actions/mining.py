"""From a model's markers to draft templates.

Ablation names the lemmas that a label rests on. Each is tried alone and with its neighbours, and the patterns that
find most of what the templates so far miss become drafts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, zip_longest

import numpy as np
from scipy import sparse

from mlcore.actions.matching import TemplateSet
from mlcore.bert.markers import Survey, sentences_of
from mlcore.corpus import Dataset, Document, Example
from mlcore.language.parse import Sentence
from mlcore.model import Model, Progress, silent

CONTEXT = 200  # characters on each side of a unit that is ablated
MARKERS = 60  # a label
PATTERNS = 3000  # tried in all
FEWEST_UNITS = 3
DRAFTS = 12  # a label
LIFT = 0.25  # a draft's precision must cover this much of the way from the label's share of units to 1
DOUBT = 3  # wrong matches imagined for each pattern, so that a few lucky ones prove nothing
STRENGTHS = (("strong", 0.7), ("medium", 0.45), ("weak", 0.0))  # with the least precision of each
UNITS_AT_ONCE = 2000
LONGEST_EXAMPLE = 300
PLAIN = re.compile(r"[^\W\d_]{1,30}(?:-[^\W\d_]{1,30})?")  # a lemma that means itself in the notation


@dataclass
class Draft:
    label: int
    pattern: str
    right: np.ndarray  # the rows that it matches and that have the label
    wrong: np.ndarray
    new: int  # of the right ones, those that no template and no earlier draft matches
    recall: float
    text: str = ""

    @property
    def precision(self) -> float:
        return len(self.right) / (len(self.right) + len(self.wrong))


def mine(
    model: Model, data: Dataset, source: str = "", progress: Progress = silent, unquoted: Collection[int] = ()
) -> list[Draft]:
    """`data` is the training set and `source` the templates so far. The rows of `unquoted` give no `example:`."""
    templates, codes = TemplateSet(source), model.scheme.labels
    speaks = np.array([[t.label == code for code in codes] for t in templates.templates], dtype=bool)
    covered = templates.matrix(data.examples) @ speaks.reshape(-1, len(codes))
    missed = (data.targets == 1) & ~covered
    markers = _markers(model, data, missed, lambda done, /, **_: progress(0.8 * done))
    patterns = _candidates(data, missed, markers)
    matches = _matches(patterns, data.examples, lambda done, /, **_: progress(0.8 + 0.2 * done))
    drafts = [
        draft for label in range(len(codes)) for draft in _chosen(label, patterns, matches, data, covered[:, label])
    ]
    taken = {template.name for template in templates.templates}
    for draft in drafts:
        stem = "-".join(word.lower() for word in PLAIN.findall(draft.pattern))
        name = next(new for n in range(1, len(taken) + 2) if (new := f"{stem}-{n}" if n > 1 else stem) not in taken)
        taken.add(name)
        strength = next(strength for strength, least in STRENGTHS if draft.precision >= least)
        lines = [f"template {name}", f"label: {codes[draft.label]}", f"strength: {strength}", f"match: {draft.pattern}"]
        quotable = [data.examples[row] for row in draft.right.tolist() if row not in unquoted]
        draft.text = "\n  ".join([*lines, *(f"example: {text}" for text in _example(draft.pattern, quotable))])
    return drafts


def _markers(model: Model, data: Dataset, missed: np.ndarray, progress: Progress) -> list[set[str]]:
    """For each label, the frequent lemmas whose deletion lowers it most, in the units that templates miss."""
    random = np.random.default_rng(0)
    in_turn = zip_longest(*(random.permutation(np.flatnonzero(column)).tolist() for column in missed.T))
    rows = list(dict.fromkeys(row for turn in in_turn for row in turn if row is not None))
    markers = Survey(model, [data.examples[row] for row in rows], CONTEXT).find_markers(progress)
    chosen = []
    for label, own in enumerate(missed[rows].T):
        worth = {
            marker.lemma: marker.weight[1, label] * sum(own[row] for row, _ in marker.places)
            for marker in markers
            if PLAIN.fullmatch(marker.lemma)
        }
        chosen.append({lemma for lemma in sorted(worth, key=worth.__getitem__)[-MARKERS:] if worth[lemma] > 0})
    return chosen


def _candidates(data: Dataset, missed: np.ndarray, markers: list[set[str]]) -> list[str]:
    """The patterns around markers that most missed units show, an equal number for each label."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for row in np.flatnonzero(missed.any(axis=1)).tolist():
        example = data.examples[row]
        sentences = sentences_of(example)
        for label in np.flatnonzero(missed[row]).tolist():
            found = (pattern for sentence in sentences for pattern in _patterns(example, sentence, markers[label]))
            counts[label].update(dict.fromkeys(found, 1))
    share = PATTERNS // max(1, len(counts))
    common = {pattern for counted in counts.values() for pattern, n in counted.most_common(share) if n >= FEWEST_UNITS}
    return sorted(
        common, key=lambda pattern: (len(pattern.split()), "[" in pattern, pattern)
    )  # the simplest wins a tie


def _patterns(example: Example, sentence: Sentence, markers: set[str]) -> Iterator[str]:
    """A marker alone, in runs of up to three words, before a verb form, and with a later marker."""
    tokens = sentence.tokens
    inside = [any(start <= token.start < end for start, end in example.pieces) for token in tokens]
    signs = [
        token.lemma if own and (PLAIN.fullmatch(token.lemma) or token.lemma in (",", "—", ":")) else None
        for token, own in zip(tokens, inside, strict=True)
    ]
    marked = [n for n, sign in enumerate(signs) if sign in markers]
    padded = [None, "^", *signs, None, None]
    for n in marked:
        for start, length in ((0, 1), (-1, 2), (0, 2), (-2, 3), (-1, 3), (0, 3)):
            run = padded[n + 2 + start : n + 2 + start + length]
            if all(run):
                yield " ".join(map(str, run))
        if n + 1 < len(tokens) and inside[n + 1] and (form := tokens[n + 1].feats.get("VerbForm")) in ("Inf", "Fin"):
            yield f"{signs[n]} [{form}]"
    for first, second in combinations(marked, 2):
        if second - first > 1:
            yield f"{signs[first]} ... {signs[second]}"


def _as_set(patterns: Sequence[str]) -> TemplateSet:
    return TemplateSet("".join(f"template {n}\n label: -\n match: {pattern}\n" for n, pattern in enumerate(patterns)))


def _matches(patterns: list[str], examples: Sequence[Example], progress: Progress) -> sparse.csc_array:
    """Units × patterns, by the matcher that the accepted templates will meet."""
    templates, parts = _as_set(patterns), [sparse.csc_array((0, len(patterns)), dtype=bool)]
    for start in range(0, len(examples), UNITS_AT_ONCE):
        progress(start / len(examples))
        parts.append(sparse.csc_array(templates.matrix(examples[start : start + UNITS_AT_ONCE], use="mining")))
    return sparse.vstack(parts, format="csc").astype(np.float32)


def _chosen(
    label: int,
    patterns: list[str],
    matches: sparse.csc_array,
    data: Dataset,
    covered: np.ndarray,
) -> Iterator[Draft]:
    """Again and again, the pattern that gains most on the units that nothing matches yet."""
    yes, no = data.targets[:, label] == 1, data.targets[:, label] == 0
    if not (patterns and yes.any() and no.any()):
        return
    least = LIFT + (1 - LIFT) * yes.sum() / (yes | no).sum()
    open_units = ~covered
    usable = (yes @ matches) >= least * ((yes | no) @ matches)
    spread, found = _is_spread(data, np.flatnonzero(yes)), 0
    while found < DRAFTS:
        right, wrong = (yes & open_units) @ matches, (no & open_units) @ matches
        gains = np.where(usable & (right >= FEWEST_UNITS), right - least * (right + wrong + DOUBT), 0)
        if gains[best := int(gains.argmax())] <= 0:
            return
        usable[best] = False
        rows = np.sort(matches.indices[matches.indptr[best] : matches.indptr[best + 1]])
        hits = rows[yes[rows]]
        if _is_spread(data, hits) or not spread:  # one document's topic is no marker
            yield Draft(label, patterns[best], hits, rows[no[rows]], int(right[best]), float(len(hits) / yes.sum()))
            open_units[rows] = False
            found += 1


def _is_spread(data: Dataset, rows: np.ndarray) -> bool:
    return len({data.examples[row].document for row in rows}) > 1 and len(np.unique(data.groups[rows])) > 1


def _example(pattern: str, examples: list[Example]) -> list[str]:
    """The shortest full sentence of the first few units that matches by itself, if there is one."""
    texts = {" ".join(e.document.text[s.start : s.end].split()) for e in examples[:10] for s in sentences_of(e)}
    texts = {text for text in texts if len(text) <= LONGEST_EXAMPLE}
    template = _as_set([pattern])
    ordered = sorted(texts, key=lambda text: (len(text) < 30, len(text), text))
    return next(([text] for text in ordered if template.matches(Document(text, []), "mining")), [])
