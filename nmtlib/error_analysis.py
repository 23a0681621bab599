"""Where a model goes wrong: long sentences, rare words, and words written twice or not at all."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nmtlib.corpus.pairs import Pair
from nmtlib.corpus.splits import source_key
from nmtlib.evaluation import LENGTH_BANDS, Evaluation
from nmtlib.metrics import bleu_of

RARITY_BANDS = {"never": 0, "1-4": 4, "5-19": 19, "20+": np.inf}  # times seen in training


def words_of(text: str) -> list[str]:
    return source_key(text).split()


def repeats_a_word(hypothesis: str, references: Sequence[str]) -> bool:
    """A word stands twice or more, and more often than in any reference."""
    allowed: Counter[str] = Counter()
    for reference in references:
        allowed |= Counter(words_of(reference))
    return any(n > max(1, allowed[word]) for word, n in Counter(words_of(hypothesis)).items())


def drops_words(hypothesis: str, references: Sequence[str]) -> bool:
    """At least two words shorter than every reference. One word less may be a mere rewording."""
    return len(words_of(hypothesis)) <= min(len(words_of(text)) for text in references) - 2


def diagnose(evaluation: Evaluation, training: Sequence[Pair]) -> pd.DataFrame:
    """A row for each sentence: its length, how often its rarest word was seen, and its faults."""
    seen = Counter(word for pair in training for word in words_of(pair.source))
    rarest = [min((seen[w] for w in words_of(text)), default=0) for text in evaluation.sources]
    lengths = [len(text.split()) for text in evaluation.sources]
    outputs = list(zip(evaluation.hypotheses, evaluation.references, strict=True))

    def banded(values: list[int], bands: dict[str, float]) -> pd.Categorical:
        return pd.cut(values, [-1, *bands.values()], labels=list(bands))

    return pd.DataFrame(
        {
            "source": evaluation.sources,
            "translation": evaluation.hypotheses,
            "length": banded(lengths, LENGTH_BANDS),
            "rarest word seen": banded(rarest, RARITY_BANDS),
            "repeats": [repeats_a_word(*output) for output in outputs],
            "drops": [drops_words(*output) for output in outputs],
        }
    )


def breakdown(evaluation: Evaluation, diagnosis: pd.DataFrame, by: str) -> pd.DataFrame:
    """sacreBLEU and the share of each fault, for each value of one column of `diagnose`."""
    rows = {
        band: {
            "sentences": len(group),
            "sacreBLEU": bleu_of(evaluation.statistics[group.index].sum(axis=0)),
            "% with repeats": 100 * group["repeats"].mean(),
            "% with drops": 100 * group["drops"].mean(),
        }
        for band, group in diagnosis.groupby(by, observed=True)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(by).round(1)
