"""A unit as a network: syntaxemes joined by syntactic relations and semantic roles."""

from typing import Any

from mlcore.corpus import Example
from mlcore.language.parse import Sentence, Token
from mlcore.language.roles import predicates

BOUND = ("case", "aux", "cop", "fixed", "flat", "expl", "mark", "cc", "goeswith")
"""A word in one of these relations is part of its head's syntaxeme."""


def network(example: Example) -> dict[str, list[dict[str, Any]]]:
    """JSON for drawing: `syntaxemes` in the order of the text, and `edges` between their ids, from head to dependent.

    An edge's `kind` is "syntax" or "role". A syntaxeme is `outside` if it is an argument that another unit holds, as
    a shared subject is. A subject that only the verb's form implies is named in its predicate's `implied`.
    """
    found: dict[str, list[dict[str, Any]]] = {"syntaxemes": [], "edges": []}
    for sentence in example.document.parse:
        if any(start < sentence.end and sentence.start < end for start, end in example.pieces):
            _add_sentence(found, sentence, example)
    return found


def _add_sentence(found: dict[str, list[dict[str, Any]]], sentence: Sentence, example: Example) -> None:
    tokens = sentence.tokens
    words = [n for n, token in enumerate(tokens) if token.pos != "PUNCT"]
    inside = {n for n in words if any(start <= tokens[n].start < end for start, end in example.pieces)}
    owner = {n: _owner(tokens, n, inside) for n in inside}
    heads = set(owner.values())
    own_predicates = {p.token: p for p in predicates(tokens) if p.token in heads}
    edges = [(owner[tokens[n].head], n, "syntax", tokens[n].rel) for n in sorted(heads) if tokens[n].head in owner]
    edges += [(p.token, owner.get(n, n), "role", role) for p in own_predicates.values() for role, n in p.arguments]
    ids = {n: len(found["syntaxemes"]) + k for k, n in enumerate(sorted(heads | {edge[1] for edge in edges}))}
    for head, number in ids.items():
        members = [tokens[n] for n in sorted(inside) if owner[n] == head] or [tokens[head]]
        predicate = own_predicates.get(head)
        found["syntaxemes"].append(
            {
                "id": number,
                "start": members[0].start,
                "end": members[-1].end,
                "pieces": [[token.start, token.end] for token in members],
                "text": " ".join(token.form for token in members),
                "lemma": tokens[head].lemma,
                "pos": tokens[head].pos,
                "morphology": dict(tokens[head].feats),
                "predicate": predicate.kind if predicate else None,
                "implied": predicate.implied if predicate else "",
                "outside": head not in inside,
            }
        )
    found["edges"] += [
        {"from": ids[head], "to": ids[dependent], "kind": kind, "name": name}
        for head, dependent, kind, name in edges
        if head != dependent
    ]


def _owner(tokens: list[Token], index: int, inside: set[int]) -> int:
    while tokens[index].head in inside and (
        tokens[index].rel.partition(":")[0] in BOUND or tokens[index].pos == "PART"
    ):
        index = tokens[index].head
    return index
