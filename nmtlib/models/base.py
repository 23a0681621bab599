"""What training and decoding ask of every model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nmtlib.backend import Tensor, keras, ops
from nmtlib.errors import NmtError

State = Any  # nested tensors, each with one row for each hypothesis
# step(tokens, state) -> logits (rows, vocabulary), next state, attention (rows, source)
Step = Callable[[Tensor, State], tuple[Tensor, State, Tensor]]


class TranslationModel(keras.Model):
    writes_padding = False  # if so, it has a fixed number of outputs, and must learn the spare ones

    def call(
        self, source: Tensor, previous: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Score every target position at once, given the true previous tokens.

        source: (batch, source); previous: (batch, target), beginning with the start token.
        Returns logits (batch, target, vocabulary) and attention (batch, target, source).
        """
        raise NotImplementedError

    def look(self, source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """As `call`, but with all attention apart: (batch, layers, heads, target, source)."""
        logits, weights = self(source, previous)
        return logits, weights[:, None, None]

    def start(self, source: Tensor, beam: int, longest: Tensor) -> tuple[Step, State]:
        """Encode `source`, and return the step function and first state of `beam` rows each.

        The step function will be called at most `longest` times.
        """
        raise NotImplementedError

    def make(self, kind: Any, name: str, inputs: int | None, *sizes: Any, **options: Any) -> Any:
        """A built Keras layer, for vectors of `inputs` numbers."""
        layer = kind(*sizes, name=name, dtype=self.dtype_policy, **options)
        layer.supports_masking = True  # masks are passed by hand; this stops a false warning
        layer.build((None, None, inputs))
        return layer

    def named_weights(self) -> dict[str, keras.Variable]:
        """Weights under the names that saved models use: the layer's, then the weight's."""
        return {f"{layer.name}/{w.name}": w for layer in self.layers for w in layer.weights}


def to_width(tokens: Tensor, width: int) -> Tensor:
    """(batch, width): padded on the right, or cut."""
    return ops.reshape(ops.pad(tokens, [[0, 0], [0, width]])[:, :width], (-1, width))


def take_rows(tensors: Any, rows: Tensor) -> Any:
    """The given rows of each of some nested tensors."""
    return keras.tree.map_structure(
        lambda part: None if part is None else ops.take(part, rows, axis=0), tensors
    )


def sentence_of_each_row(source: Tensor, beam: int) -> Tensor:
    """Part of every state, so that a step knows its sources after some have left the search."""
    return ops.arange(ops.shape(source)[0] * beam, dtype="int32") // beam


def read_variables(variables: Mapping[str, keras.Variable]) -> dict[str, np.ndarray]:
    return {name: ops.convert_to_numpy(variable) for name, variable in variables.items()}


def assign_variables(
    variables: Mapping[str, keras.Variable], values: Mapping[str, np.ndarray]
) -> None:
    for name, variable in variables.items():
        if name not in values or values[name].shape != tuple(variable.shape):
            raise NmtError(f"the saved weights do not fit the model in config.json, at {name}")
        variable.assign(values[name])
