"""Ablation on BERT-base beside plain transformers and Captum: `python -m benchmarks.ablation DATA_FOLDER [PART…]`.

The parts are words, triples, beam, markers and paper; "sampled" is "triples" with the slow side timed on a sample.
The classifier is trained on reasoning.jsonl. `--model FOLDER` keeps it between runs, or names a saved model, which for
the last three parts may be of any kind. The part "words" needs `pip install captum`.
"""

import argparse
import random
import re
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
from mlcore.bert.deletion import Ablation, Struck, scorer_of
from mlcore.bert.markers import Marker, Survey
from mlcore.bert.model import BertModel, validation_rows
from mlcore.corpus import Document, Example
from mlcore.language.cleaning import clean
from mlcore.language.tokens import words as words_of
from mlcore.model import Model, load

LABEL = "reasoning"
WORD_TEXTS = 4
WORD_CHARACTERS = range(150, 350)
TRIPLE_WORDS = 25
SAMPLED_TRIPLES = 95
BEAM_TEXTS = 10
AROUND = 300  # characters on each side of one of the paper's markers
BATCH = 32
CAPTUM_BATCHES = (8, BATCH)
PAPERS_MARKERS = ("поэтому", "значит", "следовательно")


def classifier(corpus: Corpus, folder: Path | None) -> Model:
    if folder and (folder / "model.json").exists():
        return load(folder)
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

    def __init__(self, corpus: Corpus, model: Model) -> None:
        self.model, self.label = model, model.scheme.labels.index(LABEL)
        train = corpus.given_split()[0]
        self.held = train.take(np.random.default_rng(0).permutation(np.flatnonzero(validation_rows(train.groups))))
        scorer_of(model)(self.held.examples[:1])

    def explanation(self, text: str) -> Explanation:
        return Explanation(Ablation(self.model, Example(Document(text, [((0, len(text)),)]), 0)), self.label)

    def plain(self) -> Callable[[str, Sequence[Struck]], np.ndarray]:
        """The probability after each deletion, by transformers in fp32 and in batches."""
        assert isinstance(self.model, BertModel)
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
        texts = [text for text in texts[: 4 * BEAM_TEXTS] if len(words_of(text)) == TRIPLE_WORDS]
        return [text for text in texts if self.explanation(text).base > 0]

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

    def triples(self, tried: int | None = None) -> None:
        plain, text = self.plain(), self.beginnings()[0]
        (drop, explanation), took = timed(self.best_triple, text)
        print(f"the best triple: a drop of {drop:.3f} in {took:.1f} s and {len(explanation.ablation.known)} deletions")
        every = list(combinations(range(TRIPLE_WORDS), 3))
        chosen = random.Random(0).sample(every, tried or len(every))
        found, slow = timed(plain, text, [(), *chosen])
        slow *= (len(every) + 1) / (len(chosen) + 1)
        print(f"  {len(chosen)} triples in transformers: a drop of {found[0] - found[1:].min():.3f}")
        print(f"  at that rate all take {slow:.0f} s, {slow / took:.1f}× as long")

    def sampled(self) -> None:
        self.triples(SAMPLED_TRIPLES)

    def beam(self) -> None:
        """The true best comes from trying all triples by the fast path."""
        shares = []
        for text in self.beginnings()[:BEAM_TEXTS]:
            (drop, explanation), took = timed(self.best_triple, text)
            falls = explanation.falls(combinations(range(TRIPLE_WORDS), 3))
            best = explanation.drop(max(falls, key=falls.__getitem__))["drop"]
            shares.append(drop / best)
            print(f"  {drop:.3f} of {best:.3f} in {took:.1f} s; on average {np.mean(shares):.1%}", flush=True)

    def markers(self) -> None:
        """The list that the page would show."""
        found, took = timed(Survey(self.model, self.held.examples).find_markers)
        print(f"{len(found)} lemmas in {took:.0f} s")
        self.show(sorted(found, key=lambda marker: -marker.weight[0, self.label])[:20])

    def paper(self) -> None:
        """The paper's markers in every text that has one, and a word drawn at random from each of those texts."""
        pattern = re.compile(rf"\b({'|'.join(PAPERS_MARKERS)})\b", re.IGNORECASE)
        found = {lemma: Marker(lemma, []) for lemma in (*PAPERS_MARKERS, "any word")}
        draw = random.Random(0)
        for example in self.held.examples:
            if marked := pattern.search(example.text):
                start = example.text.rfind(" ", 0, max(0, marked.start() - AROUND)) + 1
                explanation = self.explanation(example.text[start : marked.end() + AROUND])
                written = [explanation.ablation.written(n).lower() for n in range(len(explanation.ablation.words))]
                if (lemma := marked[0].lower()) in written:
                    for name, word in ((lemma, written.index(lemma)), ("any word", draw.randrange(len(written)))):
                        drops = list(explanation.drop((word,)).values())
                        found[name].drops.append(np.outer(drops, np.ones(len(self.model.scheme.labels))))
        self.show([marker for marker in found.values() if marker.drops])

    def show(self, markers: list[Marker]) -> None:
        for marker in markers:
            drops, odds = np.array(marker.drops)[..., self.label].T
            print(
                f"  {marker.lemma}: {len(drops)} texts, falls in {(odds > 0).sum()}; mean {drops.mean():.3f},",
                f"largest {drops.max():.2f}; in log-odds {odds.mean():.2f}",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", default=["words", "triples", "beam", "markers", "paper"])
    parser.add_argument("--model", type=Path)
    asked = parser.parse_args()
    reasoning = load_corpus(asked.folder, "reasoning")
    bench = Bench(reasoning, classifier(reasoning, asked.model))
    for part in asked.parts:
        getattr(bench, part)()
