"""Attention between the words of a sentence and of its translation."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from nmtlib.protection.masking import Masked
from nmtlib.tokenization import EOS, PAD, SPACE, SPECIAL_PIECES, Tokenizer, Tokenizers

RIVALS, LEAST_RIVAL = 4, 0.005  # how many to keep, and the lowest probability


class Choice(NamedTuple):
    """How sure the model was of a word, and what else it might have begun in that place."""

    probability: float
    rivals: list[tuple[str, float]]


@dataclass(frozen=True)
class Alignment:
    source: list[str]
    target: list[str]
    weights: np.ndarray  # (target, source); each row sums to 1
    translation: str
    choices: list[Choice] = field(default_factory=list, repr=False)  # one for each of `target`

    @classmethod
    def of(
        cls,
        source: list[int],
        target: list[int],
        weights: np.ndarray,
        logits: np.ndarray,
        tokenizers: Tokenizers,
        sentence: Masked,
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
        return cls(
            sentence.unmask(source_labels)[0],
            sentence.unmask(target_labels)[0],
            weights,
            sentence.restore(tokenizers.target.decode(target)),
            _choices([*target, EOS], rows, logits, tokenizers.target, sentence),
        )

    def strongest(self) -> list[tuple[str, str]]:
        """Each target word, with the source word that it attends to most."""
        return [
            (word, self.source[row.argmax()])
            for word, row in zip(self.target, self.weights, strict=True)
        ]


def _choices(
    ids: list[int], spans: list[slice], logits: np.ndarray, tokenizer: Tokenizer, sentence: Masked
) -> list[Choice]:
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))  # (target, vocabulary)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    written = probabilities[np.arange(len(ids)), ids]

    def rivals(position: int) -> list[tuple[str, float]]:
        likeliest = np.argsort(-probabilities[position])[: RIVALS + 1].tolist()
        others = [token for token in likeliest if token != ids[position]][:RIVALS]
        names = [sentence.unmask([piece])[0][0].strip(SPACE) for piece in tokenizer.pieces(others)]
        named = zip(names, probabilities[position, others].tolist(), strict=True)
        return [(name, share) for name, share in named if name and share >= LEAST_RIVAL]

    return [Choice(float(written[span].prod()), rivals(span.start)) for span in spans]


def _label(ids: list[int], tokenizer: Tokenizer, words: bool) -> tuple[list[str], list[slice]]:
    if not words:
        return tokenizer.pieces(ids), [slice(n, n + 1) for n in range(len(ids))]
    spans = tokenizer.word_spans(ids)
    return [
        tokenizer.decode(ids[s]).strip() or tokenizer.vocabulary[ids[s.stop - 1]] for s in spans
    ], spans
