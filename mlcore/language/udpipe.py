"""UDPipe's tags, lemmas and dependencies, on our own tokens."""

from collections.abc import Sequence

from ufal import udpipe

from mlcore.language.dictionary import feats_from, normal
from mlcore.language.parse import Token
from mlcore.language.paths import configured_file
from mlcore.language.tokens import Tokens
from mlcore.problem import Problem


class UDPipe:
    def __init__(self) -> None:
        self.path = configured_file("KLAUZA_UDPIPE")
        self.model = udpipe.Model.load(str(self.path))
        if self.model is None:
            raise self._unusable()

    def __call__(self, batch: Sequence[Tokens]) -> list[list[Token]]:
        return [self._analyse(sentence) for sentence in batch]

    def _analyse(self, sentence: Tokens) -> list[Token]:
        analysed = udpipe.Sentence()
        for form in sentence.forms:
            analysed.addWord(form)
        if not (self.model.tag(analysed, self.model.DEFAULT) and self.model.parse(analysed, self.model.DEFAULT)):
            raise self._unusable()
        words = list(analysed.words)[1:]  # the first stands for the root
        tokens = [
            Token(
                start, end, form, normal(word.lemma), word.upostag, feats_from(word.feats), word.head - 1, word.deprel
            )
            for form, (start, end), word in zip(sentence.forms, sentence.pieces, words, strict=True)
        ]
        root, *other_roots = (index for index, token in enumerate(tokens) if token.head < 0)
        for index in other_roots:  # only from a model trained without `single_root`
            tokens[index].head, tokens[index].rel = root, "parataxis"
        return tokens

    def _unusable(self) -> Problem:
        return Problem(
            "KLAUZA_UDPIPE names {path}, which is not a UDPipe 1 model with a tagger and a parser. Correct the path.",
            path=self.path,
        )
