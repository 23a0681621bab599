"""A line as runs of tokens for the model, and their translations joined into a line again."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from nmtlib.corpus.cleaning import normalize
from nmtlib.protection.masking import Masked
from nmtlib.tokenization import Tokenizers
from nmtlib.translation.search import Found

Run = tuple[int, ...]  # a sentence, or a part of one that is too long for the model
_SPACE_AFTER_CJK_STOP = re.compile(r"(?<=[。！？]) ")


class Translation(NamedTuple):
    text: str
    score: float  # length-normalised log-probability, averaged over the line's sentences
    truncated: bool  # the model never ended a sentence, and was stopped
    unknown_words: list[str]  # source words that a word model could not read
    unplaced: list[str]  # names and numbers that the model lost, and that end their sentence


class Line:
    def __init__(self, sentences: Iterable[Masked], cut: Callable[[str], list[Run]]) -> None:
        self.sentences = [(sentence, cut(sentence.text)) for sentence in sentences]
        self.runs = [run for _, runs in self.sentences for run in runs]

    def translations(
        self, found: Mapping[Run, list[Found]], count: int, tokenizers: Tokenizers
    ) -> list[Translation]:
        """The best `count` that differ in their text."""
        distinct: dict[str, Translation] = {}
        for parts in _combinations([found[run] for run in self.runs]):
            translation = self._join(parts, tokenizers)
            distinct.setdefault(translation.text, translation)
            if len(distinct) == count:
                break
        return list(distinct.values())

    def _join(self, parts: list[Found], tokenizers: Tokenizers) -> Translation:
        texts = (tokenizers.target.decode(part.ids) for part in parts)
        written = [(s, " ".join(islice(texts, len(runs)))) for s, runs in self.sentences]
        restored = [sentence.restore(text) for sentence, text in written]
        unknown = (tokenizers.source.unknown_words(s.text) for s, _ in self.sentences)
        return Translation(
            text=_SPACE_AFTER_CJK_STOP.sub("", normalize(" ".join(restored))),
            score=sum(part.score for part in parts) / max(1, len(parts)),
            truncated=any(part.truncated for part in parts),
            unknown_words=[word for words in unknown for word in words],
            unplaced=[span for s, text in written if s.spans for span in s.unmask([text])[1]],
        )


def _combinations(ranked: list[list[Found]]) -> Iterator[list[Found]]:
    """The best translation of every run; then with one run changed, the cheapest change first."""
    best = [options[0] for options in ranked]
    yield best
    changes = [(place, other) for place, options in enumerate(ranked) for other in options[1:]]
    for place, other in sorted(changes, key=lambda pair: best[pair[0]].score - pair[1].score):
        yield [*best[:place], other, *best[place + 1 :]]
