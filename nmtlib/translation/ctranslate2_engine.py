"""Runs a Transformer in CTranslate2, which starts at once and needs no TensorFlow."""

from typing import Any

import ctranslate2

from nmtlib import hardware
from nmtlib.numerics import length_limit
from nmtlib.tokenization import BOS, EOS, PAD, SPECIAL_PIECES, Tokenizers
from nmtlib.translation.search import Found, Ids, Search, in_batches


class CTranslate2Engine:
    batch_rows = 128

    def __init__(self, files: dict[str, bytes], tokenizers: Tokenizers, precision: str) -> None:
        ctranslate2.set_log_level(40)  # errors only
        # A batch to each core is faster than all cores on one batch.
        self.translator = ctranslate2.Translator(
            "nmtlib",
            files=files,
            compute_type=precision,
            inter_threads=hardware.cores(),
            intra_threads=1,
        )
        self.source = tokenizers.source
        self.ids = {piece: number for number, piece in enumerate(tokenizers.target.vocabulary)}

    def search(self, sources: list[Ids], search: Search) -> list[list[Found]]:
        batches = in_batches(sources, search.batch_size, hardware.cores())
        pending = [waiting for batch in batches for waiting in self._start(batch, search.beam)]
        # A batch has one length limit. A sentence that passed its own is searched again, alone.
        for number, source in enumerate(sources):
            if max(map(len, pending[number].result().hypotheses)) > _most_tokens(source):
                (pending[number],) = self._start([source], search.beam)
        return [self._ranked(waiting.result(), search.length_penalty) for waiting in pending]

    def _start(self, batch: list[Ids], beam: int) -> Any:
        return self.translator.translate_batch(
            [self.source.pieces(ids) for ids in batch],
            asynchronous=True,
            beam_size=beam,
            # Given a penalty, CTranslate2 would stop once poor early endings fill the beam.
            length_penalty=0,
            num_hypotheses=beam,
            max_input_length=0,
            max_decoding_length=max(map(_most_tokens, batch)),
            suppress_sequences=[[SPECIAL_PIECES[token]] for token in (PAD, BOS)],
            disable_unk=True,
            return_end_token=True,
            return_scores=True,
        )

    def _ranked(self, result: Any, length_penalty: float) -> list[Found]:
        found = []
        for log_probability, pieces in zip(result.scores, result.hypotheses, strict=True):
            ids = [self.ids[piece] for piece in pieces]
            ended, score = ids[-1] == EOS, log_probability / len(ids) ** length_penalty
            found.append(Found(ids[:-1] if ended else ids, score, not ended))
        return sorted(found, key=lambda hypothesis: -hypothesis.score)


def _most_tokens(source: Ids) -> int:
    return length_limit(len(source) + 1) - 1
