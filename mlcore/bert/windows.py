"""From examples to sequences of tokens: a unit among its neighbours, a long text in several windows."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import BertWordPieceTokenizer, Tokenizer

from mlcore.bert.encoders import VOCABULARIES, first_in
from mlcore.corpus import Example
from mlcore.language.cleaning import clean
from mlcore.language.parse import Piece

CHARACTERS_A_TOKEN = 8  # a generous bound, for cutting out a context before it is tokenised


class Window(NamedTuple):
    ids: np.ndarray
    own: slice  # the unit's tokens, as against its context and the marks
    owner: int  # the example's number
    share: float  # of the example's tokens


class Reader:
    def __init__(self, folder: Path) -> None:
        file, about = first_in(folder, VOCABULARIES), folder / "tokenizer_config.json"
        if file and file.suffix == ".txt":
            options = json.loads(about.read_text(encoding="utf-8")) if about.exists() else {}
            lower, strip = options.get("do_lower_case", True), options.get("strip_accents")
            built = BertWordPieceTokenizer(str(file), lowercase=lower, strip_accents=strip)
            self.tokenizer = Tokenizer.from_str(built.to_str())
        else:
            self.tokenizer = Tokenizer.from_file(str(file))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # «[SEP]» in a text is text
        self.opening, self.separator = self.tokenizer.encode("").ids

    def tokens(self, texts: list[str]) -> list[list[int]]:
        cleaned = [clean(text).text for text in texts]
        return [encoded.ids for encoded in self.tokenizer.encode_batch_fast(cleaned, add_special_tokens=False)]

    def windows(self, examples: Sequence[Example], length: int, context: int) -> list[Window]:
        """[CLS] unit [SEP], or with `context` tokens on each side [CLS] before [SEP] unit [SEP] after [SEP].

        A unit that does not fit into `length` is cut into equal parts, each with the unit's context.
        """
        reach, windows = context * CHARACTERS_A_TOKEN, []
        for owner, example in enumerate(examples):
            opening, closing = [self.opening], [self.separator]
            if context:
                text, start, end = example.document.text, example.pieces[0][0], example.pieces[-1][1]
                before, ids, after = self.tokens(
                    [text[max(0, start - reach) : start], example.text, text[end : end + reach]]
                )
                opening += [*before[-context:], self.separator]
                closing += [*after[:context], self.separator]
            else:
                [ids] = self.tokens([example.text])
            count = max(1, -(-len(ids) // (length - len(opening) - len(closing))))
            for low, high in pairwise(len(ids) * part // count for part in range(count + 1)):
                own = slice(len(opening), len(opening) + max(1, high - low))  # an empty unit is its closing mark
                share = (high - low) / len(ids) if ids else 1.0
                windows.append(Window(np.array(opening + ids[low:high] + closing, dtype=np.int32), own, owner, share))
        return windows

    def places(self, example: Example) -> list[Piece]:
        """Where each of the unit's own tokens lies in `example.text`."""
        view = clean(example.text)
        return view.original(self.tokenizer.encode(view.text, add_special_tokens=False).offsets)


def in_packs(windows: Sequence[Window], tokens: int) -> Iterator[list[Window]]:
    """Shortest first, in packs of about equal size and about `tokens` tokens at most."""
    total = sum(len(window.ids) for window in windows)
    size = total / max(1, -(-total // tokens))
    pack: list[Window] = []
    filled = 0.0
    for window in sorted(windows, key=lambda window: len(window.ids)):
        pack.append(window)
        filled += len(window.ids)
        if filled >= size:
            yield pack
            pack, filled = [], filled - size
    if pack:
        yield pack
