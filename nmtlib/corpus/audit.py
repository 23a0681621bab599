"""What a corpus holds, in numbers."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from nmtlib.config import DataConfig
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import group_references, split_corpus


def word_counts(texts: Iterable[str]) -> Counter[str]:
    """Words as spaces mark them off, in lower case and without punctuation at their ends."""
    words = (word.strip(".,;:!?\"'()„“”«»¿¡") for text in texts for word in text.lower().split())
    return Counter(filter(None, words))


def vocabulary_growth(texts: list[str], points: int = 30) -> dict[int, int]:
    """The number of distinct words in the first n texts, for growing n."""
    seen: set[str] = set()
    growth, start = {}, 0
    for end in np.unique(np.geomspace(1, len(texts), points).round().astype(int)).tolist():
        seen.update(word_counts(texts[start:end]))
        growth[end], start = len(seen), end
    return growth


def audit(corpus: Corpus) -> dict[str, Any]:
    splits = split_corpus(corpus, DataConfig())
    kept = splits.train + splits.dev + splits.test
    references = group_references(kept)
    findings = {
        "corpus": corpus.label,
        "fingerprint": corpus.fingerprint,
        "pairs": len(corpus.pairs),
        "dropped": splits.dropped,
        "kept": len(kept),
        "split": {"train": len(splits.train), "dev": len(splits.dev), "test": len(splits.test)},
        "distinct_sources": len(references),
        "sources_with_several_translations": sum(len(row) > 1 for row in references.values()),
        "copies": sum(pair.source == pair.target for pair in kept),
    }
    for side, texts in zip(("source", "target"), zip(*kept, strict=True), strict=False):
        lengths = np.array([len(text.split()) for text in texts])
        findings[f"{side}_words"] = {
            "mean": round(float(lengths.mean()), 1),
            "longest": int(lengths.max()),
            "distinct": len(word_counts(texts)),
        }
    return findings
