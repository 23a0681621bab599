"""The state of an unfinished run, in one file that is replaced whole after each epoch."""

import json
from dataclasses import asdict
from pathlib import Path

from nmtlib.backend import keras
from nmtlib.models.base import TranslationModel, assign_variables, read_variables
from nmtlib.training.averaging import Weights
from nmtlib.training.history import History
from nmtlib.training.optimizer import Optimizer
from nmtlib.translation.folder import read_tensors, write_tensors


def _variables(model: TranslationModel, optimizer: Optimizer) -> dict[str, keras.Variable]:
    state = {f"optimizer/{name}": variable for name, variable in optimizer.named_state().items()}
    return model.named_weights() | state


def save_checkpoint(
    path: Path,
    model: TranslationModel,
    optimizer: Optimizer,
    history: History,
    recent: list[Weights],
) -> None:
    tensors = read_variables(_variables(model, optimizer))
    for number, weights in enumerate(recent):
        tensors |= {f"recent/{number}/{name}": values for name, values in weights.items()}
    write_tensors(path, tensors, {"history": json.dumps(asdict(history))})


def load_checkpoint(
    path: Path, model: TranslationModel, optimizer: Optimizer
) -> tuple[History, list[Weights]]:
    tensors, notes = read_tensors(path)
    assign_variables(_variables(model, optimizer), tensors)
    names = model.named_weights()
    count = sum(name.startswith("recent/") for name in tensors) // len(names)
    recent = [{name: tensors[f"recent/{n}/{name}"] for name in names} for n in range(count)]
    return History(**json.loads(notes["history"])), recent
