"""Beam search under a lens: its tree, a sweep of its settings, and report A's fault in it."""

import copy
import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmtlib import backend, metrics
from nmtlib.backend import Tensor, ops
from nmtlib.decoding import IMPOSSIBLE, beam_search
from nmtlib.evaluation import Evaluation
from nmtlib.models.base import State, Step, take_rows
from nmtlib.numerics import length_limit
from nmtlib.tokenization import EOS, SPACE
from nmtlib.translation.keras_engine import KerasEngine
from nmtlib.translation.translator import Translator

Prefix = tuple[int, ...]


class Node(NamedTuple):
    """A translation so far, that the search kept or that ended."""

    prefix: Prefix
    label: str  # of its last token
    score: float  # log-probability
    won: bool  # it is part of the best translation


def search_tree(translator: Translator, text: str, beam: int) -> list[Node]:
    """Watch the real search on one sentence, and return its hypotheses."""
    source = ops.array([[*translator.source_ids(text), EOS]], "int32")
    longest = length_limit(source.shape[1])
    step, first = translator.keras.start(source, beam, longest)
    scores: dict[Prefix, float] = {}
    after: dict[Prefix, np.ndarray] = {}  # the log-probability of each next token

    def watched(tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
        inner, written = state  # the search reorders both, so a row's tokens stay with it
        written = ops.concatenate([written, tokens[:, None]], axis=1)
        logits, inner, weights = step(tokens, inner)
        rows = backend.to_numpy([written, ops.log_softmax(logits)])
        for row, log_probabilities in zip(*rows, strict=True):
            prefix = tuple(row[1:].tolist())
            if min(prefix, default=EOS + 1) > EOS:  # else it is an empty place in the beam
                after[prefix] = log_probabilities
                scores[prefix] = score_of(prefix)
        return logits, [inner, written], weights

    def score_of(prefix: Prefix) -> float:
        return scores[prefix[:-1]] + float(after[prefix[:-1]][prefix[-1]]) if prefix else 0.0

    state, penalty = [first, ops.zeros((beam, 0), "int32")], translator.config.evaluation
    with backend.eagerly():
        found = beam_search(
            watched, state, ops.array([longest]), longest, beam, penalty.length_penalty
        )
    tokens, totals = (part[0] for part in backend.to_numpy(found))
    ended = [tuple(row[row >= EOS].tolist()) for row in tokens[totals > IMPOSSIBLE / 1e4]]
    scores |= {prefix: score_of(prefix) for prefix in ended}
    pieces = translator.tokenizers.target.vocabulary
    return [
        Node(prefix, pieces[prefix[-1]].strip(SPACE) if prefix else "<s>", score, won)
        for prefix, score in scores.items()
        for won in [prefix == ended[0][: len(prefix)]]
    ]


class SharedState(KerasEngine):
    """Report A's search: all the hypotheses of a sentence go on from one decoder state."""

    def start(self, source: Tensor, beam: int, longest: Tensor) -> tuple[Step, State]:
        step, first = super().start(source, beam, longest)

        def faulty(tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
            logits, state, weights = step(tokens, state)
            rows = ops.arange(ops.shape(tokens)[0], dtype="int32")
            # Each overwrites the state of the one before, so the last one's is left.
            return logits, take_rows(state, rows // beam * beam + beam - 1), weights

        return faulty, first


def sweep(
    translator: Translator,
    side: Evaluation,
    widths: Iterable[int] = (1, 2, 3, 4, 6, 8, 10),
    sentences: int = 1000,
) -> pd.DataFrame:
    """Quality, length and time for each width and kind of search, on a sample of a scored side."""
    stride = 1 + (len(side.sources) - 1) // sentences
    sources, references = side.sources[::stride], side.references[::stride]
    shared = SharedState(translator.description, translator.folder.weights())
    kinds = {"normalised": (1.0, None), "raw": (0.0, None), "one state": (1.0, shared)}
    rows = []
    for width in widths:
        for kind, (penalty, engine) in kinds.items() if width > 1 else [("greedy", (1.0, None))]:
            if engine and translator.engine_name != "keras":
                continue
            variant = copy.copy(translator)
            variant.engine = engine or translator.engine
            variant.config = translator.config.override({"evaluation.length_penalty": penalty})
            variant.translate_in_detail(sources[:1], width)  # so that compiling is not timed
            started = time.perf_counter()
            texts = [found.text for found in variant.translate_in_detail(sources, width)]
            seconds = time.perf_counter() - started
            totals = metrics.bleu_statistics(texts, references).sum(axis=0)
            rows.append(
                {
                    "search": kind,
                    "width": width,
                    "sacreBLEU": metrics.bleu_of(totals),
                    "length ratio": totals[0] / totals[1],
                    "sentences/s": len(sources) / seconds,
                }
            )
    return pd.DataFrame(rows)
