"""From a parser's scores to one tree. Taking each word's best head gives a tree only three times in four."""

import numpy as np


def best_tree(arcs: np.ndarray, roots: np.ndarray) -> list[int]:
    """Each token's head, -1 for the root, given finite scores `arcs[token, head]` and `roots[token]`.

    The root is the token that gains most by having no head. Cycles are then opened one at a time, each at the
    token that loses least by attaching to what already hangs from the root.
    """
    size = len(roots)
    arcs = np.where(np.eye(size, dtype=bool), -np.inf, arcs)
    best = arcs.max(axis=1)
    root = int((roots - best).argmax())
    heads: list[int] = arcs.argmax(axis=1).tolist()
    heads[root] = -1
    while True:
        attached, in_cycles = _walk(heads)
        if not in_cycles:
            return heads
        gains = arcs[in_cycles][:, attached] - best[in_cycles, None]
        token, head = divmod(int(gains.argmax()), len(attached))
        heads[in_cycles[token]] = attached[head]


def _walk(heads: list[int]) -> tuple[list[int], list[int]]:
    """The tokens that lead to the root, and those that lie on a cycle."""
    leads_to_root = {-1: True}
    in_cycles = []
    for token in range(len(heads)):
        path = []
        while token not in leads_to_root:
            leads_to_root[token] = False
            path.append(token)
            token = heads[token]
        if leads_to_root[token]:
            for step in path:
                leads_to_root[step] = True
        elif token in path:
            in_cycles += path[path.index(token) :]
    return [token for token in range(len(heads)) if leads_to_root[token]], in_cycles
