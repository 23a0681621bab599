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
        "tokenizer.kind": "words",
        "tokenizer.vocabulary_size": 100_000,
        "tokenizer.fit_on": "all",
        "evaluation.beam": 1,
    },
}

# From the baseline to masked attention, one change at a time.
_ATTENTION: Settings = {"training.patience": 3}
_UNMASKED = _ATTENTION | {"model.masking": False}
_BIDIRECTIONAL = _UNMASKED | {"model.attention": "none"}
_TEACHER_FORCED = _BIDIRECTIONAL | {"model.bidirectional": False, "model.decoder_units": 256}

PRESETS: dict[str, Settings] = {
    "baseline": _TEACHER_FORCED | {"model.teacher_forcing": False, "model.masking": True},
    "attention": _ATTENTION,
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
DEFAULT_PRESET = "attention"


def make_config(
    preset: str = DEFAULT_PRESET,
    protocol: str = "sound",
    *,
    pairs: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
) -> Config:
    """A preset under a protocol. `settings` takes dotted keys, such as `model.cell`.

    Any budget given here (epochs, steps or minutes) replaces the preset's own.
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
    return Config().override(PRESETS[preset] | PROTOCOLS[protocol] | given)


def protocol_of(config: Config) -> str:
    """`sound`, `report`, or `mixed` when only some of the report's faults are on."""
    faults = [config.get(key) == value for key, value in REPORT_FAULTS.items()]
    if all(faults):
        return "report"
    return "mixed" if any(faults) or config.tokenizer.fit_on == "all" else "sound"
