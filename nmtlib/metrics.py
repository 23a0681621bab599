"""Scores of translations against references: sacreBLEU, chrF, BLEU-1 to 4 and token F1.

`references[n]` is always the list of acceptable translations of `hypotheses[n]`.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from nmtlib.errors import NmtError
from nmtlib.significance import bootstrap_interval

References = Sequence[Sequence[str]]
BLEU_TOKENIZERS = ("13a", "intl", "zh", "char", "none")
_HAN = re.compile(r"[\u3400-\u9fff]")
# Kana, Hangul, Thai, Lao, Myanmar and Khmer: spaces, if any, do not mark off the words.
_UNSPACED = re.compile(r"[\u3040-\u30ff\uac00-\ud7af\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")


def check_references(hypotheses: Sequence[str], references: References) -> None:
    if isinstance(hypotheses, str) or not all(isinstance(text, str) for text in hypotheses):
        raise NmtError("hypotheses must be a list of strings")
    if isinstance(references, str) or any(isinstance(row, str) or not row for row in references):
        raise NmtError("each hypothesis needs a list of references, such as [['Geh.', 'Lauf!']]")
    if len(hypotheses) != len(references):
        raise NmtError(
            f"{len(hypotheses):,} hypotheses but {len(references):,} lists of references: "
            "give one list for each hypothesis"
        )
    if not len(hypotheses):
        raise NmtError("there is nothing to score")


def fitting_tokenizer(references: References) -> str:
    """sacreBLEU's `13a` would take a whole Chinese or Japanese sentence for one word."""
    text = "".join(row[0] for row in references[:1000])
    if len(_UNSPACED.findall(text)) > 0.15 * len(text):
        return "char"
    return "zh" if len(_HAN.findall(text)) > 0.15 * len(text) else "13a"


def sentence_statistics(
    metric: Any, hypotheses: Sequence[str], references: References
) -> np.ndarray:
    """(sentences, counts): a corpus score is a function of the sum of these rows."""
    check_references(hypotheses, references)
    streams = [
        [row[n] if n < len(row) else None for row in references]
        for n in range(max(map(len, references)))
    ]
    return np.array(metric._extract_corpus_statistics(list(hypotheses), streams))


def bleu_statistics(hypotheses: Sequence[str], references: References) -> np.ndarray:
    """For each sentence: its length, the reference length, then matches and totals of 1-4 grams."""
    check_references(hypotheses, references)
    metric = BLEU(tokenize=fitting_tokenizer(references), force=True)
    return sentence_statistics(metric, hypotheses, references)


def bleu_of(totals: np.ndarray) -> float:
    """sacreBLEU from summed rows of `bleu_statistics`."""
    length, reference_length, *counts = totals.tolist()
    return BLEU.compute_bleu(counts[:4], counts[4:], length, reference_length, "exp").score


def chrf_of(totals: np.ndarray) -> float:
    """chrF from summed rows of its `sentence_statistics`."""
    return float(CHRF()._compute_score_from_stats(totals.tolist()).score)


def corpus_score(metric: str, hypotheses: Sequence[str], references: References) -> float:
    """Only `bleu` or only `chrf`, without the cost of the rest of `score`."""
    if metric == "bleu":
        return bleu_of(bleu_statistics(hypotheses, references).sum(axis=0))
    return chrf_of(sentence_statistics(CHRF(), hypotheses, references).sum(axis=0))


def bleu_1_to_4(
    hypotheses: list[list[str]], references: list[list[list[str]]], report_weights: bool = False
) -> list[float]:
    """NLTK's corpus BLEU up to each n-gram order, unsmoothed, from 0 to 1."""
    from nltk.translate.bleu_score import corpus_bleu

    weights = [(1 / order,) * order for order in range(1, 5)]
    if report_weights:
        weights[2] = (0.3, 0.3, 0.3)  # they sum to 0.9, which inflates the score
    with warnings.catch_warnings(action="ignore"):  # NLTK warns of an order without matches
        return [round(float(score), 10) for score in corpus_bleu(references, hypotheses, weights)]


def token_f1(hypothesis: list[str], reference: list[str]) -> float:
    """The harmonic mean of precision and recall of words, whatever their order."""
    shared = (Counter(hypothesis) & Counter(reference)).total()
    return 2 * shared / max(1, len(hypothesis) + len(reference))


def score(
    hypotheses: Sequence[str],
    references: References,
    tokenizer: str | None = None,
    report_weights: bool = False,
) -> dict[str, Any]:
    """Every metric. `bleu` and `chrf` run from 0 to 100, the others from 0 to 1."""
    check_references(hypotheses, references)
    if tokenizer not in (None, *BLEU_TOKENIZERS):
        raise NmtError(f"unknown tokenizer {tokenizer!r}; choose from {', '.join(BLEU_TOKENIZERS)}")
    bleu = BLEU(tokenize=tokenizer or fitting_tokenizer(references), force=True)
    scores: dict[str, Any] = {"sentences": len(hypotheses)}
    for name, metric in (("bleu", bleu), ("chrf", CHRF())):
        statistics = sentence_statistics(metric, hypotheses, references)

        def total_score(totals: np.ndarray, metric: Any = metric) -> float:
            return float(metric._compute_score_from_stats(totals.tolist()).score)

        scores[name] = total_score(statistics.sum(axis=0))
        scores[f"{name}_interval"] = bootstrap_interval(statistics, total_score)
        scores[f"{name}_signature"] = str(metric.get_signature())

    words = [bleu.tokenizer(text).split() for text in hypotheses]
    reference_words = [[bleu.tokenizer(text).split() for text in row] for row in references]
    for order, value in enumerate(bleu_1_to_4(words, reference_words, report_weights), 1):
        scores[f"bleu_{order}"] = value
    best_f1 = [
        max(token_f1(hypothesis, reference) for reference in row)
        for hypothesis, row in zip(words, reference_words, strict=True)
    ]
    return scores | {"f1": float(np.mean(best_f1))}
