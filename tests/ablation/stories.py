"""Clauses whose labels rest on «поскольку» and «чтобы», among words that say nothing."""

import numpy as np

NOUNS = ["река", "дорога", "книга", "школа", "зима", "птица", "лампа", "песня", "трава", "лодка"]
VERBS = ["видна", "близка", "хороша", "слышна", "далека"]
OPENINGS = {"cause": "поскольку", "purpose": "чтобы", None: "и"}


def story(number, split="train"):
    random = np.random.default_rng(number)
    text, clauses = "", []
    for code in random.permutation(list(OPENINGS)):
        for part, labels in (
            (f"Вот {random.choice(NOUNS)} {number} {random.choice(VERBS)},", []),
            (f"{OPENINGS[code]} {random.choice(NOUNS)} {random.choice(VERBS)}.", [code] if code else []),
        ):
            clauses.append({"start": len(text), "end": len(text) + len(part), "labels": labels})
            text += part + " "
    return {"id": f"story {number}", "text": text.strip(), "split": split, "clauses": clauses}
