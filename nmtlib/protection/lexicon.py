"""What a model's training sources say about words: which it knows, and how they are cased."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import regex

from nmtlib.corpus.pairs import Pair
from nmtlib.protection.spans import MARKS, Kind, Span, find_spans, places_of

FAMILIAR = 8  # times that a model must have seen a name, to be trusted with its spelling
ENOUGH_COPIES = 100  # of a kind of span in the corpus, for a model to learn its marks
WORD = regex.compile(r"\p{LC}[\p{LC}\p{M}]*")


def _hash(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))


@dataclass(frozen=True, repr=False)
class Lexicon:
    hashes: frozenset[int]  # of the words to leave to the model, as they are cased mid-sentence
    kinds: tuple[Kind, ...]  # of marks that the model learns
    copies_names: bool  # false where capitals do not mark names, or names are respelt
    capital_first: bool

    @classmethod
    def fit(cls, pairs: Sequence[Pair]) -> Self:
        words: set[str] = set()
        inside: set[str] = set()  # words seen where their place does not explain their case
        seen: Counter[str] = Counter()
        copied: Counter[str] = Counter()
        copies: Counter[Kind] = Counter()
        for source, target in pairs:
            words.update(WORD.findall(source))
            for span in find_spans(source):
                is_copy = bool(places_of(span.text, target))
                copies[span.kind] += is_copy
                if span.is_word:
                    seen[span.text] += 1
                    copied[span.text] += is_copy
                    if not span.opens or not span.text[0].isupper():
                        inside.add(span.text)
        known = {word for word in words if word.islower()} | {
            word if word in inside else word.lower()
            for word, count in seen.items()
            if count >= FAMILIAR or 2 * copied[word] < count
        }
        once = [copied[word] for word in inside if seen[word] == 1]  # the nearest thing to unseen
        kinds = tuple(kind for kind in MARKS if copies[kind] >= ENOUGH_COPIES)
        return cls(
            frozenset(map(_hash, known)),
            kinds,
            copies_names=2 * sum(once) > len(once) if once else "name" in kinds,
            capital_first=sum(source[0].islower() for source, _ in pairs) < len(pairs) / 20,
        )

    def __contains__(self, word: str) -> bool:
        return _hash(word) in self.hashes

    def usual_case(self, word: str) -> str:
        forms = (word.lower(), word.capitalize(), word.upper())
        return next((form for form in forms if form in self), word)

    def is_ordinary(self, span: Span) -> bool:
        """A common word, which has its capital only from its place."""
        return span.is_word and span.opens and span.text.lower() in self

    def must_copy(self, span: Span) -> bool:
        if not span.is_word:
            return True
        unknown = span.text not in self and not self.is_ordinary(span)
        return unknown and (self.copies_names or not span.text.isalpha())

    def marks(self, kind: Kind) -> str:
        """The marks for a kind of span; the other kind's, if the model learned only those."""
        return MARKS[kind if kind in self.kinds else self.kinds[0]] if self.kinds else ""
