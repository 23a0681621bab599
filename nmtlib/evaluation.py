"""Scoring a model on sentences that it did not train on."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nmtlib import metrics
from nmtlib.corpus.cleaning import clean
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import group_references, short_hash, side_of, source_hash, split_corpus
from nmtlib.corpus.starter import aligned_pairs
from nmtlib.errors import NmtError
from nmtlib.presets import protocol_of
from nmtlib.translation.translator import Translator

LENGTH_BANDS = {"1-4": 4, "5-6": 6, "7-8": 8, "9-11": 11, "12+": np.inf}  # source words


@dataclass(frozen=True, repr=False)
class Evaluation:
    sources: list[str]
    hypotheses: list[str]
    references: list[list[str]]
    scores: dict[str, Any]
    statistics: np.ndarray  # BLEU's counts for each sentence, which paired tests need

    @classmethod
    def of(
        cls,
        sources: list[str],
        hypotheses: list[str],
        references: list[list[str]],
        report_weights: bool = False,
    ) -> Evaluation:
        """Score translations, whoever wrote them."""
        statistics = metrics.bleu_statistics(hypotheses, references)
        scores = metrics.score(hypotheses, references, report_weights=report_weights) | {
            "test_set": hashlib.sha256(repr((sources, references)).encode()).hexdigest()[:16],
            "by_length": bleu_by_length(sources, statistics),
        }
        return cls(sources, hypotheses, references, scores, statistics)


def evaluate(
    translator: Translator,
    corpus: Corpus,
    side: Literal["dev", "test"] = "test",
    beam: int | None = None,
) -> Evaluation:
    """Score one side of the model's own corpus, or of one that comes with that side.

    Of any other corpus, it scores every row. Rows that the model trained on are always left out.
    """
    config, skipped, own_side = translator.config, 0, getattr(corpus, side)
    own_corpus = corpus.fingerprint == translator.description.corpus_fingerprint
    if (
        not own_corpus
        and corpus.reversed().fingerprint == translator.description.corpus_fingerprint
    ):
        corpus, own_corpus = corpus.reversed(), True
    if own_corpus:
        pairs = getattr(split_corpus(corpus, config.data), side)
        dropped: dict[str, int] = {}
    else:
        trained_on = translator.folder.training_sources()
        cleaned, dropped = clean(own_side or corpus.pairs, config.data)
        pairs = [pair for pair in cleaned if short_hash(pair.source) not in trained_on]
        skipped = len(cleaned) - len(pairs)
    if not pairs:
        why = f"its {side} side is empty" if own_corpus else f"{skipped:,} rows were trained on"
        raise NmtError(f"{corpus.name} leaves nothing to score: {why}")

    as_report = config.evaluation.metric == "report"
    if as_report:
        sources, references = [p.source for p in pairs], [[p.target] for p in pairs]
    else:
        grouped = group_references(pairs)
        sources, references = list(grouped), list(grouped.values())
    translations = translator.translate_in_detail(sources, beam)
    scored = Evaluation.of(sources, [found.text for found in translations], references, as_report)
    scores = scored.scores | {
        "corpus": corpus.label,
        "side": side if own_corpus or own_side else "all",
        "protocol": protocol_of(config),
        "beam": beam or config.evaluation.beam,
        "skipped_as_trained_on": skipped,
        "dropped": dropped,
        "truncated": sum(translation.truncated for translation in translations),
    }
    return replace(scored, scores=scores)


def bleu_by_length(sources: list[str], statistics: np.ndarray) -> dict[str, dict[str, float]]:
    bands = np.searchsorted(list(LENGTH_BANDS.values()), [len(text.split()) for text in sources])
    return {
        name: {"sentences": len(rows), "bleu": metrics.bleu_of(rows.sum(axis=0))}
        for band, name in enumerate(LENGTH_BANDS)
        if len(rows := statistics[bands == band])
    }


def alignment_accuracy(
    translator: Translator, sentences: int = 300, layer: int | None = None, head: int | None = None
) -> dict[str, float]:
    """On `starter` test sentences: how often a German word attends most to its English source.

    `diagonal` is the share reached by guessing the source word at the same relative position.
    """
    percent = translator.description.held_out_percent
    if percent is None:
        raise NmtError("alignments are known only for the sound protocol's words")
    held_out = [
        s for s in aligned_pairs() if side_of(source_hash(s.pair.source), percent) == "test"
    ]
    right, diagonal = [], []
    for pair, links in held_out[:: max(1, len(held_out) // sentences)]:
        weights = translator.attend(*pair, layer=layer, head=head).weights  # (target, source)
        slope = weights.shape[1] / weights.shape[0]
        right += [weights[target].argmax() == source for target, source in links.items()]
        diagonal += [int((target + 0.5) * slope) == source for target, source in links.items()]
    return {
        "words": len(right),
        "attention": float(np.mean(right)),
        "diagonal": float(np.mean(diagonal)),
    }
