"""Named bundles of settings. An experiment is a preset, a protocol and overrides."""

from typing import Any

from nmtlib.config import Config
from nmtlib.errors import NmtError

Settings = dict[str, Any]

# Each of these is one fault of report A's method, and can be switched on alone.
REPORT_FAULTS: Settings = {
    "data.sample": "first",
    "data.cleaning": "ascii",
    "data.split": "shuffle",
    "evaluation.metric": "report",
}

PROTOCOLS: dict[str, Settings] = {
    "sound": {},
    "report": REPORT_FAULTS
    | {
        "data.deduplicate": False,
        "data.protect": False,
        "tokenizer.kind": "words",
        "tokenizer.vocabulary_size": 100_000,
        "tokenizer.fit_on": "all",
        "evaluation.beam": 1,
    },
}

# How report A trains is the config's default: Adam on batches of 64, and no regularization.
# This recipe was chosen on the dev side of 15,000 German pairs.
TUNED_RECIPE: Settings = {
    "tokenizer.vocabulary_size": 3000,
    "model.embedding_size": 128,
    "model.tie_embeddings": True,
    "model.embedding_dropout": 0.3,
    "model.output_dropout": 0.3,
    "training.epochs": 12,
    "training.patience": 5,
    "training.batch_size": 128,
    "training.optimizer": "muon",
    "training.learning_rate": 0.008,
    "training.warmup_steps": 50,
    "training.decay": 0.7,
    "training.weight_decay": 0.05,
    "training.label_smoothing": 0.1,
}

OUR_TRAINING = {key: value for key, value in TUNED_RECIPE.items() if key.startswith("training.")}

# As wide as the baseline, so that the two can be compared.
_ATTENTION: Settings = TUNED_RECIPE | {
    "model.encoder_units": 128,
    "model.decoder_units": 256,
    "model.attention_units": 128,
}

PRESETS: dict[str, Settings] = {
    "attention": _ATTENTION,
    # The same without any of report A's remedies, for measuring them. Chosen on dev.
    "narrow": _ATTENTION
    | {
        "model.embedding_dropout": 0.0,
        "model.output_dropout": 0.0,
        "training.epochs": 8,
        "training.patience": None,
        "training.weight_decay": 0.0,
        "training.batch_size": 64,
    },
    "transformer": {
        "model.architecture": "transformer",
        "training.epochs": 4,
        "training.batch_tokens": 2048,
        "training.optimizer": "muon",
        "training.learning_rate": 0.005,
        "training.warmup_steps": 100,
        "training.decay": 0.7,
        "training.weight_decay": 0.05,
        "training.label_smoothing": 0.1,
    },
    # Report A's. It gives no widths for its first attention models; the defaults are assumed.
    "baseline": {
        "model.attention": "none",
        "model.teacher_forcing": False,
        "model.bidirectional": False,
        "model.decoder_units": 256,
        "training.patience": 3,
    },
    "plain-attention": {"training.patience": 3},
    "final": {
        "model.embedding_size": 512,
        "model.encoder_units": 512,
        "model.decoder_units": 1024,
        "model.attention_units": 1024,
        "model.embedding_dropout": 0.5,
        "model.output_dropout": 0.5,
        "model.constrained": ("encoder_input", "encoder_recurrent"),
        "training.epochs": 6,
    },
    # Report B's. It gives no batch size or optimizer, so it has ours.
    "feeding": OUR_TRAINING
    | {
        "data.max_tokens": 31,
        "tokenizer.kind": "words",
        "tokenizer.vocabulary_size": 30_000,
        "model.embedding_size": 100,
        "model.encoder_units": 512,
        "model.attention_position": "feeding",
        "training.epochs": 4,
    },
    # Report C's first design. It gives no widths.
    "positionwise": {
        "tokenizer.kind": "words",
        "model.architecture": "positionwise",
        "training.epochs": 15,
        "training.batch_size": 512,
        "training.learning_rate": 0.01,
        "evaluation.beam": 1,
    },
    # Report D's. Its LSTMs are assumed to be as wide as its embedding.
    "seq2seq": {
        "model.attention": "none",
        "model.bidirectional": False,
        "model.decoder_units": 256,
        "training.epochs": 100,
        "training.batch_size": 128,
        "training.optimizer": "rmsprop",
    },
    # Report E's, from scratch and at DistilBERT's size. It gives no widths for its GRUs.
    "bert": TUNED_RECIPE
    | {
        "model.encoder": "bert",
        "model.encoder_layers": 6,
        "model.encoder_units": 768,
        "model.encoder_dropout": 0.1,
        "model.cell": "gru",
        "model.decoder_layers": 3,
        "model.decoder_units": 256,
        "model.residual": True,
        "model.attention": "none",
        "model.attention_units": 128,
        "training.epochs": 6,
        "training.batch_size": 64,
        "training.bert_rate": 0.02,
    },
}


def make_config(
    preset: str = "attention",
    protocol: str = "sound",
    *,
    pairs: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    chosen: Settings | None = None,
) -> Config:
    """A preset under a protocol. `settings` takes dotted keys, such as `model.cell`.

    Any budget given here (epochs, steps or minutes) replaces the preset's own.
    `chosen` is for the automatic recipe: it changes the preset, and yields to all the rest.
    """
    for kind, name, table in (("preset", preset, PRESETS), ("protocol", protocol, PROTOCOLS)):
        if name not in table:
            raise NmtError(f"unknown {kind} {name!r}; choose from {', '.join(table)}")
    shortcuts = {
        "data.pairs": pairs,
        "training.epochs": epochs,
        "training.minutes": minutes,
        "training.seed": seed,
    }
    given = {key: value for key, value in shortcuts.items() if value is not None} | (settings or {})
    budgets = dict.fromkeys(("training.epochs", "training.steps", "training.minutes"))
    if any(given.get(key) is not None for key in budgets):
        given = budgets | given
    return Config().override(PRESETS[preset] | (chosen or {}) | PROTOCOLS[protocol] | given)


def protocol_of(config: Config) -> str:
    """`sound`, `report`, or `mixed` when only some faults of a report are on."""
    faults = [config.get(key) == value for key, value in REPORT_FAULTS.items()]
    if all(faults):
        return "report"
    faults += [config.tokenizer.fit_on == "all", config.data.cleaning != "keep"]
    return "mixed" if any(faults) or not config.training.shift_labels else "sound"
