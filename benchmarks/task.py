"""The corpora that the systems race on, as files that each of them can read."""

import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nmtlib import metrics
from nmtlib.config import DataConfig, TokenizerConfig
from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.download import fetch
from nmtlib.corpus.sources import CATALOGUE
from nmtlib.corpus.splits import Splits, group_references, split_corpus
from nmtlib.tokenization import EOS, Tokenizer, fit_tokenizers

RECORDS = Path(__file__).resolve().parent / "records"
BEAM = 4
CORPORA = ("tatoeba-deu", "multi30k", "europarl-fr-en")


@dataclass(frozen=True)
class Task:
    name: str

    @cached_property
    def arguments(self) -> list[str]:
        """How the `nmt` command names this corpus. The split cuts its dev side, for all alike."""
        entry = CATALOGUE.get(self.name)
        return list(map(str, fetch(*entry.train[0]))) if entry and entry.dev else [self.name]

    @cached_property
    def splits(self) -> Splits:
        return split_corpus(load_corpus(*self.arguments), DataConfig())

    @cached_property
    def dev(self) -> dict[str, list[str]]:
        return group_references(self.splits.dev)

    def dev_bleu(self, hypotheses: list[str]) -> float:
        return metrics.corpus_score("bleu", hypotheses, list(self.dev.values()))

    def write_for_peer(self, folder: Path, vocabulary_size: int) -> Tokenizer:
        """Our split, shuffled and cut into subwords. Peers are not charged for this work."""
        folder.mkdir(exist_ok=True)
        pairs = random.Random(0).sample(self.splits.train, len(self.splits.train))
        config = TokenizerConfig(vocabulary_size=vocabulary_size)
        tokenizer = fit_tokenizers(self.splits.train, config).source
        texts = {
            "train.src": [pair.source for pair in pairs],
            "train.tgt": [pair.target for pair in pairs],
            "dev.src": list(self.dev),
            "few.src": [pair.source for pair in self.splits.dev[:8]],
            "few.tgt": [pair.target for pair in self.splits.dev[:8]],
        }
        for name, lines in texts.items():
            rows = (" ".join(tokenizer.pieces(ids)) for ids in tokenizer.encode_all(lines))
            (folder / name).write_text("".join(f"{row}\n" for row in rows), "utf-8")
        pieces = tokenizer.vocabulary[EOS + 1 :]
        (folder / "vocabulary").write_text("".join(f"{piece}\n" for piece in pieces), "utf-8")
        return tokenizer
