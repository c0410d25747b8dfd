"""The bundled analyser: slovnet's tagger and parser, with pymorphy3's lemmas.

The networks are slovnet's own, run here in a cheaper order: a batch is one unpadded sequence, the first and widest
layer is computed once for each distinct word, and only the chosen arcs are labelled.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from slovnet.exec.model import Morph, Syntax
from slovnet.exec.pack import Pack
from slovnet.shape import word_shape

from mlcore.language import dictionary
from mlcore.language.embedding import bundled_embedding, natasha_file
from mlcore.language.parse import Token
from mlcore.language.tokens import LETTER_OR_DIGIT, Tokens
from mlcore.language.trees import best_tree

DICTIONARY_WEIGHT = 12  # added to the score of each tag that the dictionary allows for the word
FORBIDDEN = 1e4  # taken from the score of a choice that is allowed only when there is no other


class Form(NamedTuple):
    """What the networks need of a word form, whatever its sentence."""

    input: tuple[int, str]  # row of its vector, and its shape
    tag_bias: np.ndarray


class Network:
    """One of slovnet's models, whose encoder is three convolutions of width three."""

    def __init__(self, name: str, kind: type, labels: str) -> None:
        with Pack(natasha_file(f"model/slovnet_{name}_news_v1.tar")) as pack:
            model = pack.load_model(kind)
            self.model = model.inject_arrays(dict(pack.load_arrays(model.weights)))
            self.shapes = pack.load_vocab("shape")
            self.labels: list[str] = pack.load_vocab(labels).items
        self._layers = []
        for layer in self.model.encoder.layers:
            scale = layer.norm.weight.array / layer.norm.std.array
            shift = layer.norm.bias.array - layer.norm.mean.array * scale
            taps = np.ascontiguousarray(layer.conv.weight.array.transpose(2, 1, 0))
            self._layers.append((taps, layer.conv.bias.array, scale, shift))

    def encode(self, vectors: np.ndarray, shapes: list[str], sequence: np.ndarray) -> np.ndarray:
        """A state for each token. `sequence` holds rows of `vectors` and `shapes`, and -1 around every sentence."""
        shape_vectors = self.model.emb.shape.weight.array[[self.shapes.encode(shape) for shape in shapes]]
        states = np.hstack([vectors, shape_vectors])
        gaps = sequence < 0
        for depth, (taps, bias, scale, shift) in enumerate(self._layers):
            products = states @ taps
            if depth == 0:
                products = products.take(sequence, axis=1)
                products[:, gaps] = 0
            left, states, right = products
            states[1:] += left[:-1]
            states[:-1] += right[1:]
            states += bias
            np.maximum(states, 0, out=states)
            states *= scale
            states += shift
            states[gaps] = 0
        return states[~gaps]


class Bundled:
    def __init__(self) -> None:
        self.embedding = bundled_embedding()
        self.tagger = Network("morph", Morph, "tag")
        self.parser = Network("syntax", Syntax, "rel")
        self.tags = [(label.partition("|")[0], dictionary.feats_from(label)) for label in self.tagger.labels]
        self._form = lru_cache(maxsize=100_000)(self._form_of)
        self._bias = lru_cache(maxsize=5000)(self._bias_of)
        self._allowed = cache(self._allowed_by)
        self._word = lru_cache(maxsize=100_000)(self._word_of)

    def __call__(self, batch: Sequence[Tokens]) -> list[list[Token]]:
        rows: dict[tuple[int, str], int] = {}
        sequence = [-1]
        for sentence in batch:
            sequence += [rows.setdefault(self._form(form).input, len(rows)) for form in sentence.forms]
            sequence.append(-1)
        inputs = self.embedding.rows([word for word, _ in rows]), [shape for _, shape in rows], np.array(sequence)
        forms = [form for sentence in batch for form in sentence.forms]
        scores = self.tagger.model.head(self.tagger.encode(*inputs))
        scores += np.array([self._form(form).tag_bias for form in forms])
        words = list(map(self._word, forms, scores.argmax(axis=1).tolist()))
        is_mark = np.array([pos == "PUNCT" for _, _, pos, _ in words])
        heads, rels = self._arcs(self.parser.encode(*inputs), [len(sentence.forms) for sentence in batch], is_mark)
        analysed = zip(words, heads, rels, strict=True)
        return [
            [
                Token(start, end, form, lemma, pos, feats, head, rel)
                for (start, end), ((form, lemma, pos, feats), head, rel) in zip(sentence.pieces, analysed, strict=False)
            ]
            for sentence in batch
        ]

    def _form_of(self, form: str) -> Form:
        ids, lower = self.embedding.ids, form.lower()
        word = ids.get(lower, ids.get(dictionary.normal(form)))
        if word is None and dictionary.readings(lower) and (form.islower() or dictionary.is_common(form)):
            word = self.embedding.rhyme(lower)  # vectors made from news lack most terms
        bias = self._bias(dictionary.open_class_readings(form))
        return Form((ids["<unk>"] if word is None else word, word_shape(form)), bias)

    def _bias_of(self, readings: frozenset[dictionary.Grammar]) -> np.ndarray:
        allowed = np.any([self._allowed(grammar) for grammar in readings], axis=0)
        bias = np.zeros(len(self.tags), dtype=np.float32) + np.float32(DICTIONARY_WEIGHT) * allowed
        bias[self.tagger.labels.index("<pad>")] = -FORBIDDEN
        return bias

    def _allowed_by(self, grammar: dictionary.Grammar) -> np.ndarray:
        case = dict(grammar[1]).get("Case")  # checked here as well, since it rules out most tags cheaply
        return np.array(
            [feats.get("Case") == case and dictionary.allows(grammar, pos, feats) for pos, feats in self.tags]
        )

    def _word_of(self, form: str, tag: int) -> tuple[str, str, str, dict[str, str]]:
        pos, feats = self.tags[tag]
        if not LETTER_OR_DIGIT.search(form):
            return form, form, "SYM" if pos == "SYM" else "PUNCT", dictionary.feats_from("")
        return form, dictionary.lemma_of(form, pos, feats), "X" if pos == "PUNCT" else pos, feats

    def _arcs(self, states: np.ndarray, sizes: list[int], is_mark: np.ndarray) -> tuple[list[int], list[str]]:
        arc: Any = self.parser.model.head
        as_dependent, as_head = arc.head(states) @ arc.kernel.array, arc.tail(states)
        penalty = is_mark * np.float32(FORBIDDEN)
        roots = as_dependent @ arc.tail(arc.root.array) - 2 * penalty
        heads: list[int] = []
        for size in sizes:
            part = slice(len(heads), len(heads) + size)
            heads += best_tree(as_dependent[part] @ as_head[part].T - penalty[part], roots[part])
        is_root = np.array(heads) < 0
        head_rows = np.repeat(np.cumsum(sizes) - sizes, sizes) + heads
        rel, names = self.parser.model.rel, self.parser.labels
        by_label = (rel.head(states)[head_rows] @ rel.kernel.array).reshape(len(states), len(names), -1)
        scores = (by_label @ rel.tail(states)[:, :, None])[:, :, 0]
        scores[:, [names.index(name) for name in ("<pad>", "root", "punct")]] = -np.inf
        labels = scores.argmax(axis=1)
        labels[is_mark] = names.index("punct")
        labels[is_root] = names.index("root")
        return heads, [names[label] for label in labels.tolist()]
