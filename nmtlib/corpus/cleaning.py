"""Normalising text, and dropping unusable pairs with a count of each reason."""

import string
import unicodedata
from collections import Counter
from collections.abc import Callable

import regex

from nmtlib.config import DataConfig
from nmtlib.corpus.pairs import Pair

MAX_CHARACTERS = 2000
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


def normalize(text: str) -> str:
    """One spelling for text that looks the same: composed accents and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text.replace("\ufeff", "")).split())


def fold_to_ascii(text: str) -> str:
    """Report A's cleaning: lowercase ASCII words, without punctuation or tokens with digits."""
    folded = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
    words = folded.lower().translate(_NO_PUNCTUATION).split()
    return " ".join(word for word in words if word.isalpha())


def keep_letters(text: str) -> str:
    """The cleaning of reports C and D: lowercase words, with their accents, and nothing else."""
    return " ".join(_LETTERS.findall(text.lower().replace("'", "").replace("’", "")))


_FOLDS: dict[str, Callable[[str], str]] = {"ascii": fold_to_ascii, "letters": keep_letters}


def clean_target(text: str, config: DataConfig) -> str:
    """What the model should write for normalised `text`."""
    return _FOLDS.get(config.cleaning, str)(text)


def clean_source(text: str, config: DataConfig) -> str:
    """What the model reads for normalised `text`, in training and in translation alike."""
    return clean_target(text, config).replace("’", "'")


def clean(pairs: list[Pair], config: DataConfig) -> tuple[list[Pair], dict[str, int]]:
    """The pairs to keep, in order, and how many were dropped for each reason."""
    kept: list[Pair] = []
    seen: set[Pair] = set()
    dropped: Counter[str] = Counter()
    for source, target in pairs:
        pair = Pair(clean_source(source, config), clean_target(target, config))
        if reason := _fault(pair) or ("duplicate" if pair in seen else None):
            dropped[reason] += 1
            continue
        kept.append(pair)
        if config.deduplicate:
            seen.add(pair)
    return kept, dict(dropped)


def without_rare_characters(pairs: list[Pair], min_count: int) -> list[Pair]:
    counts = Counter(character for pair in pairs for text in pair for character in text)
    rare = {character for character, count in counts.items() if count < min_count}
    return [pair for pair in pairs if rare.isdisjoint(pair.source + pair.target)]


def _fault(pair: Pair) -> str | None:
    if not pair.source or not pair.target:
        return "empty"
    if max(len(pair.source), len(pair.target)) > MAX_CHARACTERS:
        return "too_long"
    # In UTF-8 bytes, a Chinese sentence is about as long as its English translation.
    first, second = len(pair.source.encode()), len(pair.target.encode())
    return "length_ratio" if max(first, second) > 6 * min(first, second) + 60 else None
