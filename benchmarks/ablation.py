"""Ablation on BERT-base beside plain transformers and Captum: `python -m benchmarks.ablation DATA_FOLDER [PART…]`.

The parts are words, triples, beam and markers. With `--model FOLDER` the classifier, which is trained on
reasoning.jsonl, is kept between runs. The part "words" needs `pip install captum`.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.data import Corpus, load_corpus
from mlcore.bert import encoders
from mlcore.bert.ablation import Explanation
from mlcore.bert.deletion import Ablation, Struck
from mlcore.bert.markers import Marker, Survey
from mlcore.bert.model import BertModel, validation_rows
from mlcore.corpus import Document, Example
from mlcore.evaluation.calibration import sigmoid
from mlcore.language.cleaning import clean
from mlcore.language.tokens import words as words_of
from mlcore.model import load

LABEL = "reasoning"
WORD_TEXTS = 4
WORD_CHARACTERS = range(150, 350)
TRIPLE_WORDS = 25
BEAM_TEXTS = 5
BATCH = 32
CAPTUM_BATCHES = (8, BATCH)
PAPERS_MARKERS = ("поэтому", "значит", "следовательно")


def classifier(corpus: Corpus, folder: Path | None) -> BertModel:
    if folder and (folder / "model.json").exists():
        model = load(folder)
        assert isinstance(model, BertModel)
        return model
    model = BertModel(corpus.scheme, {"encoder": encoders.MULTILINGUAL})
    model.fit(corpus.given_split()[0])
    if folder:
        model.save(folder)
    return model


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - began


class Plain:
    """The same weights in transformers' own BERT, loaded once."""

    def __init__(self, model: BertModel) -> None:
        folder = encoders.fetch(model.settings["encoder"], model.settings["revision"]).folder
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.bert = transformers.AutoModel.from_pretrained(folder, add_pooling_layer=False).eval()
        self.bert.load_state_dict(model.weights, strict=False)
        self.head = {name: model.weights[f"head.{name}"] for name in ("centre", "scale", "weight", "bias")}
        self.pooled = (model.settings["frozen"], -2)

    @torch.no_grad()
    def __call__(self, texts: list[str]) -> np.ndarray:
        batch = self.tokenizer([clean(text).text for text in texts], padding=True, return_tensors="pt")
        layers = self.bert(**batch, output_hidden_states=True).hidden_states
        lengths = batch["attention_mask"].sum(1)
        means = [
            torch.stack([x[1 : n - 1].mean(0) for x, n in zip(layers[k], lengths, strict=True)]) for k in self.pooled
        ]
        standard = (torch.cat([layers[-1][:, 0], *means], 1) - self.head["centre"]) * self.head["scale"]
        return torch.nn.functional.linear(standard, self.head["weight"], self.head["bias"]).softmax(1).numpy()


class Bench:
    """On validation texts, which the classifier was not trained on. Loading is never timed."""

    def __init__(self, corpus: Corpus, model: BertModel) -> None:
        self.model, self.label = model, model.scheme.labels.index(LABEL)
        train = corpus.given_split()[0]
        self.held = train.take(np.random.default_rng(0).permutation(np.flatnonzero(validation_rows(train.groups))))
        model.log_odds(self.held.examples[:4])

    def explanation(self, text: str) -> Explanation:
        return Explanation(Ablation(self.model, Example(Document(text, [((0, len(text)),)]), 0)), self.label)

    def plain(self) -> Callable[[str, Sequence[Struck]], np.ndarray]:
        """The probability after each deletion, by transformers in fp32 and in batches."""
        score = Plain(self.model)
        score([self.held.examples[0].text[:200]] * 4)

        def probabilities(text: str, deletions: Sequence[Struck]) -> np.ndarray:
            ablation = Ablation(self.model, Example(Document(text, [((0, len(text)),)]), 0))
            texts = [ablation.variant(struck).text for struck in deletions]
            return np.vstack([score(texts[n : n + BATCH]) for n in range(0, len(texts), BATCH)])[:, self.label]

        return probabilities

    def beginnings(self) -> list[str]:
        """The first TRIPLE_WORDS words of texts, where the model finds reasoning in them."""
        found = [(example.text, words_of(example.text)) for example in self.held.examples]
        texts = [text[: words[TRIPLE_WORDS - 1][1]] + "." for text, words in found if len(words) >= TRIPLE_WORDS]
        texts = [text for text in texts[: 8 * BEAM_TEXTS] if len(words_of(text)) == TRIPLE_WORDS]
        return [text for text, odds in zip(texts, self.model.text_log_odds(texts), strict=True) if odds[self.label] > 0]

    def best_triple(self, text: str) -> tuple[float, Explanation]:
        """All that `klauza explain` does, the table of pairs included."""
        explanation = self.explanation(text)
        triples = [struck for struck in explanation.combinations() if len(struck) == 3]
        return (explanation.drop(triples[0])["drop"] if triples else 0.0), explanation

    def words(self) -> None:
        from captum.attr import FeatureAblation

        plain = self.plain()
        texts = [e.text for e in self.held.examples if len(e.text) in WORD_CHARACTERS][:WORD_TEXTS]
        seconds, gaps = np.zeros(2 + len(CAPTUM_BATCHES)), []
        for text in texts:

            def ours(text: str = text) -> list[float]:
                explanation = self.explanation(text)
                return [explanation.drop(struck)["drop"] for struck in explanation.stretches()]

            def forward(kept: torch.Tensor, text: str = text) -> torch.Tensor:
                return torch.from_numpy(plain(text, [tuple(np.flatnonzero(row == 0).tolist()) for row in kept]))

            drops, took = timed(ours)
            singles = [(), *((word,) for word in range(len(drops)))]
            loop, looped = timed(np.fromiter, (plain(text, [struck])[0] for struck in singles), float)
            kept, times = torch.ones(1, len(drops)), [took, looped]
            for batch in CAPTUM_BATCHES:
                found, took = timed(FeatureAblation(forward).attribute, kept, perturbations_per_eval=batch)
                assert np.allclose(found[0], loop[0] - loop[1:], atol=1e-3), "Captum must do the same job"
                times.append(took)
            seconds += times
            gaps += np.abs(loop[0] - loop[1:] - drops).tolist()
        print(f"{len(gaps)} words of {len(texts)} texts: {seconds[0]:.1f} s")
        names = ["a plain fp32 loop", *(f"Captum, {batch} at once" for batch in CAPTUM_BATCHES)]
        for name, took in zip(names, seconds[1:], strict=True):
            print(f"  {name}: {took:.1f} s, {took / seconds[0]:.1f}× as long")
        print(f"  drops differ from the loop's by {np.mean(gaps):.4f} on average, and {max(gaps):.4f} at most")

    def triples(self) -> None:
        plain, text = self.plain(), self.beginnings()[0]
        (drop, explanation), took = timed(self.best_triple, text)
        every, slow = timed(plain, text, [(), *combinations(range(TRIPLE_WORDS), 3)])
        print(f"the best triple: a drop of {drop:.3f} in {took:.1f} s and {len(explanation.ablation.known)} deletions")
        print(f"  all triples, plainly: {every[0] - every[1:].min():.3f} in {slow:.0f} s, {slow / took:.0f}× as long")

    def beam(self) -> None:
        """The true best comes from trying all triples by the fast path, on other texts than in `triples`."""
        shares = []
        for text in self.beginnings()[1 : 1 + BEAM_TEXTS]:
            (drop, explanation), took = timed(self.best_triple, text)
            falls = explanation.falls(combinations(range(TRIPLE_WORDS), 3))
            best = explanation.drop(max(falls, key=falls.__getitem__))["drop"]
            shares.append(drop / best)
            print(f"  {drop:.3f} of {best:.3f} in {took:.1f} s; on average {np.mean(shares):.1%}", flush=True)

    def markers(self) -> None:
        """The list that the page would show, and then every validation text with one of the paper's markers."""
        survey = Survey(self.model, self.held.examples)
        found, took = timed(survey.find_markers)
        ranked = sorted(found, key=lambda marker: -marker.weight[0, self.label])
        ranks = {marker.lemma: rank for rank, marker in enumerate(ranked, 1)}
        sure = np.mean(abs(sigmoid(survey.log_odds[:, self.label]) - 0.5) > 0.45)
        print(f"{len(found)} lemmas in {len(survey.lemmas)} texts, {took:.0f} s; {sure:.0%} of texts beyond 0.05-0.95")
        firsts = [{lemma: word for word, lemma in reversed(lemmas.items())} for lemmas in survey.lemmas]
        papers = [Marker(x, [(row, at[x]) for row, at in enumerate(firsts) if x in at]) for x in PAPERS_MARKERS]
        survey.try_out(papers, len(firsts), np.inf)
        for marker in ranked[:15] + [marker for marker in papers if marker.drops]:
            drops = np.array(marker.drops)[..., self.label]
            print(
                f"  {marker.lemma}: rank {ranks.get(marker.lemma)}, {len(drops)} texts; mean {drops[:, 0].mean():.3f},",
                f"largest {drops[:, 0].max():.2f}, in log-odds {drops[:, 1].mean():.2f};",
                f"falls in {(drops[:, 1] > 0).sum()}",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", default=["words", "triples", "beam", "markers"])
    parser.add_argument("--model", type=Path)
    asked = parser.parse_args()
    reasoning = load_corpus(asked.folder, "reasoning")
    bench = Bench(reasoning, classifier(reasoning, asked.model))
    for part in asked.parts:
        getattr(bench, part)()
