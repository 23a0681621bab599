"""What a system scores without translating: by copying its source, or by one constant output."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
from sacrebleu.metrics import BLEU

from nmtlib import metrics

MAX_SENTENCES, COMMON_WORDS, MAX_WORDS = 1000, 100, 60


def floor_outputs(
    sources: list[str], dev_references: metrics.References, metric: str
) -> dict[str, list[str]]:
    """The output of each floor for `sources`. The constant is chosen on dev, for `metric`."""
    return {"copy": sources, "constant": [best_constant(dev_references, metric)] * len(sources)}


def best_constant(references: metrics.References, metric: str) -> str:
    """The text that scores the highest `bleu` or `chrf` as the translation of every sentence.

    It is the best of the references themselves, and of a string grown word by word from the
    commonest ones. Both are scored against each sentence's first reference.
    """
    texts = [row[0] for row in references[:: 1 + len(references) // MAX_SENTENCES]]
    score = constant_scorer(texts, metric)
    counts = Counter(word for text in texts for word in text.split())
    words = [word for word, _ in counts.most_common(COMMON_WORDS)]
    grown = [""]
    for _ in range(min(MAX_WORDS, 2 * counts.total() // len(texts))):
        grown.append(max((f"{grown[-1]} {word}".strip() for word in words), key=score))
    return max([*texts, *grown[1:]], key=score)


def constant_scorer(references: list[str], metric: str) -> Callable[[str], float]:
    """The corpus score of a constant output, in a time that does not grow with the corpus."""
    tokenizer = BLEU(tokenize=metrics.fitting_tokenizer([[text] for text in references])).tokenizer
    orders = range(1, 5 if metric == "bleu" else 7)

    def units(text: str) -> Sequence[str]:
        return tuple(tokenizer(text).split()) if metric == "bleu" else "".join(text.split())

    def occurrences(text: Sequence[str], order: int) -> Iterable[Hashable]:
        """Each n-gram, with whether this is its first, second or later time."""
        counts = Counter(text[n : n + order] for n in range(len(text) - order + 1))
        return ((gram, time) for gram, count in counts.items() for time in range(count))

    split = [units(text) for text in references]
    holding = Counter(key for text in split for order in orders for key in occurrences(text, order))
    lengths = np.array([len(text) for text in split])
    theirs = [int(np.maximum(lengths - order + 1, 0).sum()) for order in orders]
    # chrF counts our n-grams only against references that are long enough to have one.
    counted = [len(split) if metric == "bleu" else int((lengths >= n).sum()) for n in orders]

    def score(text: str) -> float:
        own = units(text)
        matches = [sum(holding[key] for key in occurrences(own, order)) for order in orders]
        ours = [max(0, len(own) - n + 1) * rows for n, rows in zip(orders, counted, strict=True)]
        if metric == "bleu":
            return metrics.bleu_of(np.array([ours[0], theirs[0], *matches, *ours]))
        return metrics.chrf_of(np.array([ours, theirs, matches]).T.ravel())

    return score


def floor_scores(
    sources: list[str], references: metrics.References, dev_references: metrics.References
) -> dict[str, dict[str, float]]:
    """sacreBLEU and chrF of each floor."""
    scores: dict[str, dict[str, float]] = {}
    for metric in ("bleu", "chrf"):
        for name, outputs in floor_outputs(sources, dev_references, metric).items():
            scores.setdefault(name, {})[metric] = metrics.corpus_score(metric, outputs, references)
    return scores
