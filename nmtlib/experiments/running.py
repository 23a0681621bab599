"""Running rows of the table: as they stand, for their records; or on a notebook's corpus."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nmtlib.config import Config
from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import leaked, split_corpus
from nmtlib.evaluation import Evaluation, alignment_accuracy, evaluate
from nmtlib.experiments.table import recorded, row
from nmtlib.files import write_atomically
from nmtlib.log import log
from nmtlib.records import Record, make_record
from nmtlib.training.run import Run, train


class Trial(NamedTuple):
    run: Run
    test: Evaluation
    record: Record


def train_and_score(
    name: str,
    config: Config,
    corpus: Corpus,
    runs_dir: str | Path | None = None,
    reuse: bool = True,
) -> Trial:
    log.info(f"{name}, seed {config.training.seed}:")
    run = train(corpus, config, runs_dir=runs_dir, reuse=reuse)
    dev, test = evaluate(run.translator, corpus, "dev"), evaluate(run.translator, corpus, "test")
    record = make_record(name, run.record, test, dev)
    if config.data.split == "shuffle":
        flags = leaked(test.sources, split_corpus(corpus, config.data).train)
        record["leaked"] = "".join(str(int(flag)) for flag in flags)
    return Trial(run, test, record)


def reproduce(names: list[str], folder: Path, seeds: list[int] | None = None) -> Iterator[Path]:
    """Train (or resume, or reuse) and score each row, and yield each record as it is written."""
    corpus_named = cache(load_corpus)
    plan = [
        (name, seed, row(name).config(seed)) for name in names for seed in seeds or row(name).seeds
    ]
    for name, seed, config in plan:
        corpus = corpus_named(row(name).corpus)
        folder.mkdir(parents=True, exist_ok=True)
        run, _, record = train_and_score(name, config, corpus)
        if corpus.synthetic:
            record["alignment"] = alignment_accuracy(run.translator)
        path = folder / f"{name}.seed{seed}.json"
        write_atomically(path, json.dumps(record, ensure_ascii=False) + "\n")
        yield path


@dataclass
class Lab:
    """The table under a notebook's parameters. `pairs` and `epochs`, if set, replace a row's."""

    corpus: Corpus
    protocol: str = "sound"
    pairs: int | None = None
    epochs: int | None = None
    seed: int = 0
    runs_dir: str | Path | None = None
    reuse: bool = True
    train_all: bool = False
    _trials: dict[Config, Trial] = field(default_factory=dict, init=False, repr=False)

    @property
    def label(self) -> str:
        """Where the figures of `records` come from."""
        return "Trained here" if self.train_all else "Recorded"

    def config(self, name: str, protocol: str | None = None, seed: int = 0) -> Config:
        """A row's config under `protocol`, or else the notebook's."""
        changed = replace(row(name), protocol=protocol or self.protocol)
        budget = {"training.epochs": self.epochs, "training.steps": None} if self.epochs else {}
        return changed.but(budget, pairs=self.pairs or changed.pairs).config(self.seed + seed)

    def train(self, name: str, config: Config | None = None) -> Trial:
        """Train a row now, or `config` under that name."""
        config = config or self.config(name)
        if config not in self._trials:
            self._trials[config] = train_and_score(
                name, config, self.corpus, self.runs_dir, self.reuse
            )
        trial = self._trials[config]
        return trial._replace(record=trial.record | {"name": name})

    def records(self, *names: str) -> list[Record]:
        """Every seed of these rows under their own protocol: recorded, unless `train_all`."""
        if not self.train_all:
            return recorded(*names)
        return [
            self.train(name, self.config(name, row(name).protocol, seed)).record
            for name in names
            for seed in row(name).seeds
        ]
