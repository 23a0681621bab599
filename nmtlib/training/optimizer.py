"""Adam, Muon, RMSprop and SGD, on a schedule that warms up, holds, and decays to zero."""

from typing import Any

from nmtlib import backend
from nmtlib.backend import Tensor, devices, keras, ops
from nmtlib.config import TrainingConfig

EPSILON, RMSPROP_RHO = 1e-7, 0.9
MUON_MOMENTUM, NEWTON_SCHULZ_STEPS = 0.9, 4
_SLOTS = {"adam": ["mean", "square"], "muon": ["mean"], "rmsprop": ["square"], "sgd": []}


def is_hidden_matrix(name: str, shape: tuple[int, ...]) -> bool:
    """Muon suits maps between hidden layers, not vectors or tables with a row for each token.

    On BERT's large matrices it would cost a CPU several times the rest of a step.
    """
    excluded = any(part in name for part in ("embed", "softmax", "bert"))
    return len(shape) == 2 and min(shape) > 1 and not excluded


def orthogonalize(matrix: Tensor) -> Tensor:
    """Push the singular values of a matrix of norm 1 towards 1 (Newton-Schulz, Jordan 2024)."""
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = ops.transpose(matrix) if tall else matrix
    identity = ops.eye(matrix.shape[0], dtype=matrix.dtype)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = ops.matmul(matrix, ops.transpose(matrix))  # (short side, short side)
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * ops.matmul(gram, gram)
        matrix = ops.matmul(factor, matrix)
    return ops.transpose(matrix) if tall else matrix


@backend.fuse
def _adam(
    weight: Any, mean: Any, square: Any, gradient: Tensor, rate: Tensor, keep: Tensor, betas: Any
) -> None:
    gradient = ops.cast(gradient, "float32")
    new_mean = mean + (1 - betas[0]) * (gradient - mean)
    new_square = square + (1 - betas[1]) * (gradient * gradient - square)
    weight.assign(keep * weight - rate * new_mean / (ops.sqrt(new_square) + EPSILON))
    mean.assign(new_mean)
    square.assign(new_square)


@backend.fuse
def _rms_scaled(square: Any, gradient: Tensor) -> Tensor:
    gradient = ops.cast(gradient, "float32")
    new_square = square + (1 - RMSPROP_RHO) * (gradient * gradient - square)
    square.assign(new_square)
    return gradient * ops.rsqrt(new_square + EPSILON)


@backend.fuse
def _momentum(mean: Any, gradient: Tensor, dtype: str) -> Tensor:
    """The direction of Nesterov momentum, scaled to norm 1."""
    gradient = ops.cast(gradient, "float32")
    new_mean = MUON_MOMENTUM * mean + gradient
    mean.assign(new_mean)
    direction = gradient + MUON_MOMENTUM * new_mean
    return ops.cast(direction * ops.rsqrt(ops.sum(direction * direction) + 1e-20), dtype)


@backend.fuse
def _descend(weight: Any, update: Tensor, rate: Tensor, keep: Tensor) -> None:
    weight.assign(keep * weight - rate * ops.cast(update, "float32"))


class Optimizer(keras.optimizers.Optimizer):
    """Each weight is updated in one fused pass, which on a CPU costs a fraction of Keras's Adam."""

    def __init__(
        self, config: TrainingConfig, weights: dict[str, keras.Variable], precision: str
    ) -> None:
        super().__init__(config.learning_rate, name="optimizer")
        self.settings, self.precision = config, precision
        self.planned_steps = self.add_variable((), "ones", "float32", name="planned_steps")
        self._names = {id(weight): name for name, weight in weights.items()}

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._slots, self._rules, self._shares = [], [], []
        self._named_state = {"iterations": self._iterations}
        for variable in variables:
            name = self._names[id(variable)]
            rule = self.settings.optimizer
            if rule == "muon" and not is_hidden_matrix(name, variable.shape):
                rule = "adam"
            self._rules.append(rule)
            self._shares.append(self.settings.bert_rate if name.startswith("bert") else 1.0)
            slots = _SLOTS[rule]
            self._slots.append([self.add_variable_from_reference(variable, slot) for slot in slots])
            self._named_state |= zip([f"{name}/{s}" for s in slots], self._slots[-1], strict=True)

    def named_state(self) -> dict[str, keras.Variable]:
        """All that a resumed run needs, under the names that checkpoints use."""
        return dict(self._named_state)

    def schedule(self, step: Tensor) -> Tensor:
        """The share of the peak rate at `step`, counted from 1."""
        share = ops.minimum(1.0, step / max(1, self.settings.warmup_steps))
        if not self.settings.decay:
            return share
        left = (self.planned_steps - step + 1) / (self.settings.decay * self.planned_steps)
        return ops.clip(left, 0.0, share)

    def apply(self, gradients: list[Tensor], variables: list[Any] | None = None) -> None:
        if limit := self.settings.clip_norm:  # Keras would clip each device's share by itself
            gradients = list(map(backend.dense, gradients))
            length = ops.sqrt(sum(ops.sum(part * part) for part in devices.total(gradients)))
            gradients = [part * (limit / ops.maximum(length, limit)) for part in gradients]
        super().apply(gradients, variables)

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        index, step = self._get_variable_index(variable), ops.cast(self.iterations + 1, "float32")
        rate = learning_rate * self.schedule(step) * self._shares[index]
        keep = 1 - rate * self.settings.weight_decay * (len(variable.shape) == 2)
        weight, gradient = backend.raw(variable), backend.plain_gradient(gradient, variable.shape)
        slots, betas = [backend.raw(slot) for slot in self._slots[index]], self.settings.adam_betas
        match self._rules[index]:
            case "muon":
                # Not fused: XLA's matrix products are slower on a CPU than TensorFlow's own.
                update = orthogonalize(_momentum(*slots, gradient, self.precision))
                # This scale gives the update about the size of Adam's, so one rate serves both.
                _descend(weight, update, rate * 0.3 * max(weight.shape) ** 0.5, keep)
            case "adam":
                first, second = (1 - ops.power(beta, step) for beta in betas)
                _adam(weight, *slots, gradient, rate * ops.sqrt(second) / first, keep, betas)
            case "rmsprop":
                _descend(weight, _rms_scaled(*slots, gradient), rate, keep)
            case "sgd":
                _descend(weight, gradient, rate, keep)
