"""The state of an unfinished run, in one file that is replaced whole after each epoch."""

import json
from dataclasses import asdict
from pathlib import Path

from nmtlib.backend import keras
from nmtlib.models.base import TranslationModel, assign_variables, read_variables
from nmtlib.training.history import History
from nmtlib.training.optimizer import Optimizer
from nmtlib.translation.folder import read_tensors, write_tensors


def _variables(model: TranslationModel, optimizer: Optimizer) -> dict[str, keras.Variable]:
    state = {f"optimizer/{name}": variable for name, variable in optimizer.named_state().items()}
    return model.named_weights() | state


def save_checkpoint(
    path: Path, model: TranslationModel, optimizer: Optimizer, history: History
) -> None:
    notes = {"history": json.dumps(asdict(history))}
    write_tensors(path, read_variables(_variables(model, optimizer)), notes)


def load_checkpoint(path: Path, model: TranslationModel, optimizer: Optimizer) -> History:
    tensors, notes = read_tensors(path)
    assign_variables(_variables(model, optimizer), tensors)
    return History(**json.loads(notes["history"]))
