"""Runs a Transformer in CTranslate2, which starts at once and needs no TensorFlow."""

import itertools

import ctranslate2

from nmtlib import hardware
from nmtlib.numerics import length_limit
from nmtlib.tokenization import BOS, EOS, PAD, SPECIAL_PIECES, Tokenizers
from nmtlib.translation.search import Found, Ids, Search


class CTranslate2Engine:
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

    def search(self, sources: list[Ids], search: Search) -> list[Found]:
        """`sources` come sorted by length. A batch holds one length, as it has one limit."""
        pending = []
        for length, group in itertools.groupby(sources, len):
            results = self.translator.translate_batch(
                [self.source.pieces(ids) for ids in group],
                asynchronous=True,
                max_batch_size=search.batch_size,
                beam_size=search.beam,
                # Given a penalty, CTranslate2 would stop once poor early endings fill the beam.
                length_penalty=0,
                num_hypotheses=search.beam,
                max_input_length=0,
                max_decoding_length=length_limit(length + 1) - 1,
                suppress_sequences=[[SPECIAL_PIECES[token]] for token in (PAD, BOS)],
                disable_unk=True,
                return_end_token=True,
                return_scores=True,
            )
            pending += results
        found = []
        for result in (waiting.result() for waiting in pending):
            score, pieces = max(
                (log_probability / len(pieces) ** search.length_penalty, pieces)
                for log_probability, pieces in zip(result.scores, result.hypotheses, strict=True)
            )
            ids = [self.ids[piece] for piece in pieces]
            ended = ids[-1] == EOS
            found.append(Found(ids[:-1] if ended else ids, score, not ended))
        return found
