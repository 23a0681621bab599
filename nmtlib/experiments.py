"""The experiment table. Adding an experiment is adding a row."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from nmtlib import records
from nmtlib.config import Config
from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.pairs import Corpus
from nmtlib.errors import NmtError
from nmtlib.evaluation import alignment_accuracy, evaluate
from nmtlib.files import write_atomically
from nmtlib.presets import TUNED_RECIPE, Settings, make_config
from nmtlib.training.run import train


@dataclass(frozen=True)
class Experiment:
    preset: str
    protocol: str = "sound"
    settings: Settings = field(default_factory=dict)
    pairs: int | None = 15_000
    corpus: str = "tatoeba-deu"
    seeds: tuple[int, ...] = (0,)
    published: tuple[float, float, float, float] | None = None  # the report's BLEU-1 to 4

    def config(self, seed: int = 0) -> Config:
        return make_config(
            self.preset, self.protocol, pairs=self.pairs, seed=seed, settings=self.settings
        )


_MASKED_BLEU = (0.6249, 0.5145, 0.4552, 0.3046)
_NO_ATTENTION: Settings = {"model.attention": "none"}
_UNMASKED: Settings = {"model.masking": False}
_LONGER: Settings = {"training.epochs": 30}

EXPERIMENTS = {
    # From the baseline to attention, one change a row.
    "baseline": Experiment("baseline"),
    "tuned-baseline": Experiment("baseline", settings=TUNED_RECIPE),
    "teacher-forcing": Experiment(
        "baseline", settings=TUNED_RECIPE | {"model.teacher_forcing": True}
    ),
    "no-attention": Experiment("attention", settings=_NO_ATTENTION),
    "attention": Experiment("attention"),
    # One change each from `attention`.
    "unmasked": Experiment("attention", settings=_UNMASKED),
    "feeding": Experiment("attention", settings={"model.attention_position": "feeding"}),
    "attention-30": Experiment("attention", settings=_LONGER),
    "no-attention-30": Experiment("attention", settings=_NO_ATTENTION | _LONGER),
    "starter-attention": Experiment("attention", corpus="starter"),
    # Beside report A's figures.
    "report-baseline": Experiment("baseline", "report", published=(0.4953, 0.3695, 0.2916, 0.1433)),
    "report-plain-attention": Experiment("plain-attention", "report", published=_MASKED_BLEU),
    "report-attention": Experiment(
        "attention", "report", _LONGER | {"model.embedding_size": 256}, published=_MASKED_BLEU
    ),
}


def reproduce(names: list[str], folder: Path, seeds: list[int] | None = None) -> Iterator[Path]:
    """Train (or resume, or reuse) and score each row, and yield each record as it is written."""
    if unknown := [name for name in names if name not in EXPERIMENTS]:
        raise NmtError(f"unknown experiment {unknown[0]!r}; `nmt reproduce` lists them")
    for name in names:
        experiment = EXPERIMENTS[name]
        corpus = load_corpus(experiment.corpus)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds or experiment.seeds:
            run = train(corpus, experiment.config(seed))
            record = records.make_record(name, run.record, evaluate(run.translator, corpus))
            if corpus.synthetic:
                record["alignment"] = alignment_accuracy(run.translator)
            path = folder / f"{name}.seed{seed}.json"
            write_atomically(path, json.dumps(record, ensure_ascii=False) + "\n")
            yield path


def recorded(*names: str) -> list[records.Record]:
    """The records that ship with the project, for every seed of each experiment."""
    return [record for name in names for record in records.load_records(name)]


def recorded_run(config: Config, corpus: Corpus, name: str) -> records.Record | None:
    """The record of exactly this config on exactly this corpus, if one ships, under `name`."""
    for record in recorded(*EXPERIMENTS):
        same_corpus = record["corpus"]["fingerprint"] == corpus.fingerprint
        if same_corpus and Config.check(record["config"]) == config:
            return record | {"name": name}
    return None


def beside_published(*names: str) -> pd.DataFrame:
    """BLEU-1 to 4 as the report published them, each above our recorded run of that row."""
    columns, rows = [f"BLEU-{order}" for order in range(1, 5)], {}
    for name in names:
        rows[name, "published"] = EXPERIMENTS[name].published
        rows[name, "recorded"] = tuple(records.table(recorded(name)).iloc[0][columns])
    return pd.DataFrame(rows, index=columns).T


def listing() -> pd.DataFrame:
    """Every row, with what its recorded runs cost."""
    rows = {}
    for name, experiment in EXPERIMENTS.items():
        runs = recorded(name)
        rows[name] = {
            "corpus": experiment.corpus,
            "pairs": experiment.pairs or "all",
            "seeds": len(experiment.seeds),
            "minutes, roughly": round(runs[0]["seconds"] / 60) if runs else "",
            "on": runs[0]["hardware"]["processor"] if runs else "",
        }
    return pd.DataFrame(rows).T
