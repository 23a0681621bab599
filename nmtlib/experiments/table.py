"""The experiment table. Adding an experiment is adding a row."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from nmtlib import records
from nmtlib.config import Config
from nmtlib.corpus.pairs import Corpus
from nmtlib.errors import NmtError
from nmtlib.presets import OUR_TRAINING, TUNED_RECIPE, Settings, make_config


@dataclass(frozen=True)
class Experiment:
    preset: str
    protocol: str = "sound"
    settings: Settings = field(default_factory=dict)
    pairs: int | None = 15_000
    corpus: str = "tatoeba-deu"
    seeds: tuple[int, ...] = (0,)
    against: str | None = None  # the row that this one changes

    def config(self, seed: int = 0) -> Config:
        return make_config(
            self.preset, self.protocol, pairs=self.pairs, seed=seed, settings=self.settings
        )

    def but(self, settings: Settings | None = None, **fields: Any) -> Experiment:
        """This row with further settings, and with one seed unless `seeds` is given."""
        fields.setdefault("seeds", (0,))
        return replace(self, settings=self.settings | (settings or {}), **fields)


_THREE = (0, 1, 2)
_NO_ATTENTION: Settings = {"model.attention": "none"}
_UNMASKED: Settings = {"model.masking": False}
_LONGER: Settings = {"training.epochs": 30}

# Report A's steps. As there, each builds on the last one kept.
_narrow = Experiment("narrow")
_25k = _narrow.but(pairs=25_000, seeds=_THREE)
_dropout = _25k.but({"model.embedding_dropout": 0.3, "model.output_dropout": 0.3}, seeds=_THREE)
_stopping = _dropout.but({"training.patience": 2})
_unit_norm = _stopping.but({"model.constraint": "unit_norm"})
_max_norm = _stopping.but(
    {"model.constrained": ("encoder_input", "encoder_recurrent")}, seeds=_THREE
)
_FULL_SIZE: Settings = {  # the widths that we assume for the report; `narrow` has half of each
    "model.embedding_size": 256,
    "model.encoder_units": 256,
    "model.decoder_units": 512,
    "model.attention_units": 256,
    "training.batch_size": 256,
}
_plain_final = Experiment("final", settings={"training.patience": 2}, pairs=50_000)
# Muon's cost is the same for any batch, and grows with the cube of the width: hence large batches.
_final = _plain_final.but(OUR_TRAINING | {"training.epochs": 6, "training.batch_size": 512})
_REPORT_A = {
    "baseline": Experiment("baseline"),
    "15k-unmasked": _narrow.but(_UNMASKED),
    "15k": _narrow,
    "20k": _narrow.but(pairs=20_000),
    "25k": _25k,
    "30k": _narrow.but(pairs=30_000),
    "encoder-dropout": _25k.but({"model.encoder_dropout": 0.3}),
    "embedding-dropout": _25k.but({"model.embedding_dropout": 0.3}),
    "dropout": _dropout,
    "wide-decoder": _dropout.but({"model.decoder_units": 512}),
    "early-stopping": _stopping,
    "unit-norm": _unit_norm.but({"model.constrained": ("encoder_input",)}),
    "unit-norm-both": _unit_norm.but({"model.constrained": ("encoder_input", "decoder_input")}),
    "max-norm-input": _stopping.but({"model.constrained": ("encoder_input",)}),
    "max-norm": _max_norm,
    "lstm-dropout": _max_norm.but(
        {"model.encoder_input_dropout": 0.2, "model.encoder_recurrent_dropout": 0.2}, seeds=_THREE
    ),
    "full-size-50k": _max_norm.but(_FULL_SIZE, pairs=50_000),
    "final": _final,
}

_attention = Experiment("attention", seeds=_THREE)
_HALF_WIDTH: Settings = {
    "model.embedding_size": 64,
    "model.encoder_units": 64,
    "model.decoder_units": 128,
    "model.attention_units": 64,
}
_small = _attention.but(_HALF_WIDTH, seeds=_THREE)
_changed = _small.but(against="small")
_constant = _changed.but({"training.decay": 0.0})
_four_layers = _changed.but({"model.encoder_layers": 4, "model.decoder_layers": 4})
_words = _changed.but({"tokenizer.kind": "words", "tokenizer.vocabulary_size": 100_000})
_folded = _small.but({"data.sample": "first", "data.cleaning": "ascii"})
# As many epochs as fit into the time of `small`.
_transformer = Experiment(
    "transformer",
    against="small",
    settings={
        "tokenizer.vocabulary_size": 3000,
        "model.width": 96,
        "model.feed_forward": 192,
        "model.encoder_layers": 2,
        "model.decoder_layers": 2,
        "model.dropout": 0.05,
        "training.epochs": 9,
        "training.batch_tokens": 1024,
        "training.learning_rate": 0.009,
        "training.weight_decay": 0.3,
    },
)
_BEST: Settings = {  # chosen on dev
    "tokenizer.kind": "subwords",
    "tokenizer.vocabulary_size": 4000,
    "tokenizer.fit_on": "train",
    "model.width": 192,
    "model.feed_forward": 512,
    "model.encoder_layers": 3,
    "model.decoder_layers": 2,
    "model.dropout": 0.1,
    "training.epochs": 22,
    "training.learning_rate": 0.006,
    "training.weight_decay": 0.3,
    "evaluation.beam": 4,
}

EXPERIMENTS = {
    **_REPORT_A,
    **{f"report-{name}": replace(row, protocol="report") for name, row in _REPORT_A.items()},
    # Notebook 04: from the baseline to attention, one change a row.
    "tuned-baseline": Experiment("baseline", settings=TUNED_RECIPE),
    "teacher-forcing": Experiment(
        "baseline", settings=TUNED_RECIPE | {"model.teacher_forcing": True}
    ),
    "no-attention": _attention.but(_NO_ATTENTION),
    "attention": _attention,
    "unmasked": _attention.but(_UNMASKED),
    "feeding": _attention.but({"model.attention_position": "feeding"}),
    "attention-30": _attention.but(_LONGER),
    "no-attention-30": _attention.but(_NO_ATTENTION | _LONGER),
    "starter-attention": _attention.but(corpus="starter"),
    "report-plain-attention": Experiment("plain-attention", "report"),
    "report-attention": _attention.but(_LONGER | {"model.embedding_size": 256}, protocol="report"),
    # Notebook 06: past the report's sizes, and its test set without the leak.
    "50k": _narrow.but(pairs=50_000),
    "whole-file": _narrow.but(pairs=None),
    "report-50k": _narrow.but(pairs=50_000, protocol="report"),
    "purged-25k": _25k.but({"data.split": "purged"}, protocol="report"),
    "purged-50k": _narrow.but({"data.split": "purged"}, pairs=50_000, protocol="report"),
    # Notebook 07: the final model, trained as the report trains it.
    "report-plain-final": _plain_final.but(protocol="report"),
    # Notebook 08: one change a row.
    "small": _small,
    "short-sentences": _changed.but({"data.sample": "first"}),
    "two-layers": _changed.but({"model.encoder_layers": 2, "model.decoder_layers": 2}),
    "four-layers": _four_layers,
    "four-residual": _four_layers.but({"model.residual": True}, against="four-layers"),
    "dot": _changed.but({"model.attention": "dot"}),
    "general": _changed.but({"model.attention": "general"}),
    "clipping": _changed.but({"training.clip_norm": 1.0}),
    "half-rate": _changed.but({"training.learning_rate": 0.004}),
    "double-rate": _changed.but({"training.learning_rate": 0.016}),
    "adam": _changed.but({"training.optimizer": "adam"}),
    "constant-rate": _constant,
    "averaging": _constant.but({"training.average_epochs": 4}, against="constant-rate"),
    "duplicates": _folded.but({"data.deduplicate": False}),
    "no-duplicates": _folded.but(against="duplicates"),
    "words": _words,
    "words-unk": _words.but({"tokenizer.min_count": 2}, against="words"),
    "no-rare-characters": _changed.but({"data.min_character_count": 10}),
    "no-smoothing": _changed.but({"training.label_smoothing": 0.0}),
    "untied": _changed.but({"model.tie_embeddings": False}),
    "transformer": _transformer,
    "report-best": Experiment("transformer", "report", _BEST, pairs=50_000),
}


def row(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise NmtError(f"unknown experiment {name!r}; `nmt reproduce` lists them")
    return EXPERIMENTS[name]


def recorded(*names: str) -> list[records.Record]:
    """The records that ship with the project, for every seed of each experiment."""
    return [record for name in names for record in records.load_records(name)]


def recorded_run(config: Config, corpus: Corpus, name: str) -> records.Record | None:
    """The record of exactly this config on exactly this corpus, if one ships, under `name`."""
    for record in recorded(*EXPERIMENTS):
        same_corpus = record["corpus"]["fingerprint"] == corpus.fingerprint and not corpus.extra
        if same_corpus and Config.check(record["config"]) == config:
            return record | {"name": name}
    return None


def listing() -> pd.DataFrame:
    """Every row, with what one of its recorded runs cost."""
    rows = {}
    for name, experiment in EXPERIMENTS.items():
        runs = recorded(name)
        rows[name] = {
            "corpus": experiment.corpus,
            "pairs": experiment.pairs or "all",
            "seeds recorded": f"{len(runs)} of {len(experiment.seeds)}",
            "minutes a seed, roughly": round(runs[0]["seconds"] / 60) if runs else "",
            "on": runs[0]["hardware"]["processor"] if runs else "",
        }
    return pd.DataFrame(rows).T
