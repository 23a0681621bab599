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
    """`sound`, `report`, or `mixed` when only some of the report's faults are on."""
    faults = [config.get(key) == value for key, value in REPORT_FAULTS.items()]
    if all(faults):
        return "report"
    return "mixed" if any(faults) or config.tokenizer.fit_on == "all" else "sound"
