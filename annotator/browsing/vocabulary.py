"""A project's word forms, numbered, each with all the lemmas that the dictionary allows it."""

import re
from functools import cached_property

import numpy as np

from annotator.models import Project
from annotator.models.search import Forms
from mlcore.language.dictionary import readings


def lemmas_of(form: str) -> list[str]:
    return sorted({reading.lemma for reading in readings(form)}) or [form]


class Vocabulary:
    """Kept as two long strings, for a regular expression runs through one faster than a loop runs through words."""

    def __init__(self, project: Project) -> None:
        stretches = list(Forms.objects.filter(project=project).order_by("first").values_list("forms", "lemmas"))
        self.form_text = "".join(forms for forms, _ in stretches)
        self.lemma_text = "".join(lemmas for _, lemmas in stretches)
        self.size = self.form_text.count(" ")

    @cached_property
    def forms(self) -> list[str]:
        return self.form_text.split()

    def matching(self, pattern: str, by_lemma: bool) -> list[int]:
        """The numbers of the forms that fit a folded word, in which a star stands for any letters."""
        if not by_lemma:
            return numbers_in(self.form_text, " ", pattern, -1)
        if "*" in pattern:
            return numbers_in(self.lemma_text, "\n", pattern)
        # «сталь» is a lemma and finds itself alone, while «стали» finds both «сталь» and «стать».
        lemmas = [pattern] if pattern in lemmas_of(pattern) else lemmas_of(pattern)
        return [number for lemma in lemmas for number in numbers_in(self.lemma_text, "\n", lemma)]

    def table(self, patterns: list[str], by_lemma: bool) -> np.ndarray:
        """For each form, whether it fits any of the patterns."""
        fits = np.full(self.size, "*" in patterns)
        if "*" not in patterns:
            for pattern in patterns:
                fits[self.matching(pattern, by_lemma)] = True
        return fits


def numbers_in(text: str, separator: str, pattern: str, number: int = 0) -> list[int]:
    """For each word of the text that fits, `number` plus the separators up to it."""
    core = r"\S*".join(map(re.escape, pattern.strip("*").split("*")))
    expression = ("" if pattern[0] == "*" else " ") + core + ("" if pattern[-1] == "*" else r"(?!\S)")
    numbers, counted = [], 0
    for match in re.finditer(expression, text):
        number += text.count(separator, counted, match.end())
        counted = match.end()
        numbers.append(number)
    return numbers


class Numbering(dict[str, int]):
    """Gives a form its number, and the next number to a form that is new."""

    def __init__(self, project: Project) -> None:
        super().__init__((form, number) for number, form in enumerate(Vocabulary(project).forms))
        self.project = project
        self.new: list[str] = []

    def __missing__(self, form: str) -> int:
        self.new.append(form)
        number = self[form] = len(self)
        return number

    def additions(self) -> list[Forms]:
        """The forms that are new since the last call, ready to be stored."""
        new, self.new = self.new, []
        forms = "".join(f" {form}" for form in new)
        lemmas = "".join(f" {' '.join(lemmas_of(form))}\n" for form in new)
        return [Forms(project=self.project, first=len(self) - len(new), forms=forms, lemmas=lemmas)] if new else []
