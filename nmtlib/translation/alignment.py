"""Attention between the words of a sentence and of its translation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nmtlib.tokenization import EOS, PAD, SPECIAL_PIECES, Tokenizer, Tokenizers


@dataclass(frozen=True)
class Alignment:
    source: list[str]
    target: list[str]
    weights: np.ndarray  # (target, source); each row sums to 1
    translation: str

    @classmethod
    def of(
        cls,
        source: list[int],
        target: list[int],
        weights: np.ndarray,
        tokenizers: Tokenizers,
        words: bool,
    ) -> Self:
        """Label attention between token ids. A source word gets the sum over its pieces, and a
        target word the mean."""
        source_labels, columns = _label([*source, EOS], tokenizers.source, words)
        target_labels, rows = _label([*target, EOS], tokenizers.target, words)
        if weights.shape[1] > len(source) + 1:
            source_labels.append(SPECIAL_PIECES[PAD])
            columns.append(slice(len(source) + 1, None))
        weights = np.stack([weights[:, span].sum(axis=1) for span in columns], axis=1)
        weights = np.stack([weights[span].mean(axis=0) for span in rows])
        return cls(source_labels, target_labels, weights, tokenizers.target.decode(target))

    def strongest(self) -> list[tuple[str, str]]:
        """Each target word, with the source word that it attends to most."""
        return [
            (word, self.source[row.argmax()])
            for word, row in zip(self.target, self.weights, strict=True)
        ]


def _label(ids: list[int], tokenizer: Tokenizer, words: bool) -> tuple[list[str], list[slice]]:
    if not words:
        return tokenizer.pieces(ids), [slice(n, n + 1) for n in range(len(ids))]
    spans = tokenizer.word_spans(ids)
    return [
        tokenizer.decode(ids[s]).strip() or tokenizer.vocabulary[ids[s.stop - 1]] for s in spans
    ], spans
