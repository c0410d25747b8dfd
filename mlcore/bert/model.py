"""The fine-tuned BERT classifier."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save_file

from mlcore.batching import by_size
from mlcore.bert import encoders
from mlcore.bert.classifier import PACK, Classifier, Weights
from mlcore.bert.frozen import Frozen
from mlcore.bert.network import Encoder, first_tokens, load_encoder
from mlcore.bert.recipes import RECIPES, Recipe
from mlcore.bert.tuning import Tuning
from mlcore.bert.windows import Window, in_packs
from mlcore.corpus import Dataset, Document, Example
from mlcore.evaluation.calibration import sigmoid
from mlcore.evaluation.splits import VALIDATION_SHARE, in_validation
from mlcore.evaluation.thresholds import always_labelled, decide_held_out, tune
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent

FILE = "tuned.safetensors"
CHARACTERS_AT_ONCE = 200_000
EXAMPLES_AT_ONCE = 2000
EVIDENCE_WORDS = 3
WORD = re.compile(r"\w[\w\u0300-\u036f\xad-]*")


class BertModel(Model):
    kind = "bert"
    needs_parse = False
    pool_characters = 400_000
    retrain_share = 0.25

    classifier: Classifier
    weights: Weights

    @property
    def encoder(self) -> Encoder:
        return self.classifier.frozen.encoder

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        settings: dict[str, Any] = {"encoder": encoders.DEFAULT, "recipe": "default"} | self.settings
        encoders.check_allowed(settings["encoder"])
        progress(0, stage="loading", curve=[], steps=[], seconds_left=None)
        encoder = load_encoder(settings["encoder"], settings.get("revision"), progress)
        chosen = {field.name: settings[field.name] for field in fields(Recipe) if field.name in settings}
        recipe = replace(RECIPES[settings["recipe"]], **chosen)
        window = min(recipe.window, encoder.longest)
        recipe = replace(recipe, window=window, context=min(recipe.context, window // 4) * (self.scheme.unit != "text"))
        depth = encoder.depth - max(1, round(recipe.tuned_share * encoder.depth))
        multi = self.scheme.multi
        exclusive = always_labelled(data.targets, multi) and len(self.scheme.labels) > 1
        self.settings = settings | asdict(recipe)
        self.settings |= {"revision": encoder.revision, "frozen": depth, "exclusive": exclusive}

        held, windows = validation_rows(data.groups), []
        for start, batch in _in_batches(data.examples):
            progress(0, stage="loading")
            read = encoder.reader.windows(batch, recipe.window, recipe.context)
            windows += [window._replace(owner=start + window.owner) for window in read]
        frozen = Frozen(encoder, depth)
        tuning = Tuning(frozen, recipe, windows, data.targets, data.groups, held, multi, exclusive, self.seed, progress)
        best = tuning.run()
        self._hold(encoder, best.weights)
        self.report = {
            "curve": tuning.meter.curve,
            "best_epoch": best.epoch,
            "tuned_say": best.say,
            "layers": encoder.depth,
            "frozen": depth,
            "device": encoder.device.type,
            "precision": str(encoder.dtype).removeprefix("torch."),
        }
        # Validation alone is too few groups for thresholds, so the probe's cross-validated scores join it.
        scores, known = np.zeros(data.targets.shape), held | (tuning.crossed is not None)
        scores[held] = best.scores
        if tuning.crossed is not None:
            scores[~held] = tuning.crossed
        self.thresholds = tune(scores[known], data.targets[known], multi, data.targets)
        if not held.any():
            return None
        predicted = decide_held_out(scores[known], data.targets[known], data.groups[known], multi, data.targets)
        return HeldOut("validation", np.flatnonzero(held), best.scores, predicted[held[known]])

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        return sigmoid(self.log_odds(examples, keep=True))

    def log_odds(self, examples: Sequence[Example], keep: bool = False) -> np.ndarray:
        """Examples × labels. `keep` stores the frozen layers' output, for texts that will be seen again."""
        log_odds = np.zeros((len(examples), len(self.scheme.labels)))
        for start, batch in _in_batches(examples):
            features = self.classifier.example_features(self.windows(batch), keep=keep)
            log_odds[start : start + len(batch)] = self.classifier.log_odds(features).cpu().numpy()
        return log_odds

    def text_log_odds(self, texts: Sequence[str]) -> np.ndarray:
        """Each text is read as one unit with no neighbours."""
        return self.log_odds([Example(Document(text, [((0, len(text)),)]), 0) for text in texts])

    def windows(self, examples: Sequence[Example]) -> list[Window]:
        return self.encoder.reader.windows(examples, self.settings["window"], self.settings["context"])

    @torch.no_grad()
    def layer_vectors(self, examples: Sequence[Example], progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """[CLS] after each layer, tuned and untuned: each is layers × examples × width, with layer 1 first.

        The frozen layers are run once for both. A long text gets the mean of its windows.
        """
        encoder, depth = self.encoder, self.classifier.frozen.depth
        untuned = [encoder.layer(number) for number in range(depth, encoder.depth)]
        vectors = np.zeros((2, encoder.depth, len(examples), encoder.width), dtype=np.float32)
        done = 0.0
        for start, batch in _in_batches(examples):
            for pack in in_packs(self.windows(batch), PACK):
                shared, entering = [], encoder.embed(pack)
                for number in range(depth):
                    entering = encoder.run(encoder.layer(number), entering, pack)
                    shared.append(first_tokens(entering, pack))
                for side, layers in enumerate([self.classifier.layers, untuned]):
                    firsts, x = [*shared], entering
                    for layer in layers[:-1]:
                        x = encoder.run(layer, x, pack)
                        firsts.append(first_tokens(x, pack))
                    firsts.append(encoder.run_first(layers[-1], x, pack))
                    for window, found in zip(pack, torch.stack(firsts, dim=1).cpu().numpy(), strict=True):
                        vectors[side, :, start + window.owner] += window.share * found
                done += sum(window.share for window in pack)
                progress(min(1.0, done / len(examples)))
        return vectors[0], vectors[1]

    @torch.no_grad()
    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        """The head is linear in the mean token, so each word has its own term in that part of the log-odds."""
        classifier, head, width = self.classifier, self.classifier.head, self.encoder.width
        if not classifier.pooled:
            return super().evidence(examples, predicted)
        weights = (head["weight"] - classifier.exclusive * head["weight"].mean(0)) * head["scale"]
        found = []
        for example, labels in zip(examples, predicted, strict=True):
            direction, terms = weights[np.flatnonzero(labels), width:].sum(0), []
            for window in self.windows([example]) if labels.any() else []:
                tokens = torch.cat(classifier.states([window]), dim=1)
                terms += ((tokens[window.own] - head["centre"][width:]) @ direction).tolist()
            found.append(_strongest_words(example, self.encoder.reader.places(example), terms))
        return found

    def save_weights(self, folder: Path) -> None:
        save_file(self.weights, folder / FILE)

    def load_weights(self, folder: Path) -> None:
        try:
            weights = load((folder / FILE).read_bytes())  # not mapped: the version may be pruned while it is loaded
        except SafetensorError as error:
            raise ValueError(error) from error
        self._hold(load_encoder(self.settings["encoder"], self.settings["revision"]), weights)

    def _hold(self, encoder: Encoder, weights: Weights) -> None:
        frozen = Frozen(encoder, self.settings["frozen"])
        self.classifier = Classifier(frozen, [], {}, self.settings["probe"], self.settings["exclusive"]).holding(
            weights
        )
        self.weights = weights


def validation_rows(groups: np.ndarray) -> np.ndarray:
    """The usual cut, unless a few groups make it empty or lopsided: then the same order of groups is cut elsewhere."""
    held = in_validation(groups)
    if VALIDATION_SHARE / 4 <= held.mean() <= 2 * VALIDATION_SHARE:
        return held
    cuts = (in_validation(groups, share) for share in np.linspace(0, 1, 201))
    usable = [cut for cut in cuts if 0 < cut.mean() <= 0.6]
    return min(usable, key=lambda cut: abs(cut.mean() - VALIDATION_SHARE), default=np.zeros_like(held))


def _in_batches(examples: Sequence[Example]) -> Iterator[tuple[int, Sequence[Example]]]:
    """With the number of each batch's first example. Memory then does not depend on how many there are."""
    start = 0
    for batch in by_size(examples, lambda x: x.pieces[-1][1] - x.pieces[0][0], CHARACTERS_AT_ONCE, EXAMPLES_AT_ONCE):
        yield start, batch
        start += len(batch)


def _strongest_words(example: Example, places: list[Piece], terms: list[float]) -> list[Piece]:
    """`places` are in `example.text`; the words that are returned are in the document."""
    by_character = np.zeros(len(example.text) + 1)
    for (_, end), term in zip(places, terms, strict=False):
        by_character[max(0, end - 1)] += term
    words, offset = [], 0
    for start, end in example.pieces:
        for word in WORD.finditer(example.document.text, start, end):
            low, high = (place - start + offset for place in word.span())
            words.append((by_character[low:high].sum(), word.span()))
        offset += end - start + 1
    return sorted(span for term, span in sorted(words, reverse=True)[:EVIDENCE_WORDS] if term > 0)
