"""Cross-entropy and accuracy in which padding never counts."""

from typing import Any

from nmtlib.backend import Tensor, keras, ops
from nmtlib.models.base import TranslationModel
from nmtlib.tokenization import PAD


def masked_totals(
    logits: Tensor, labels: Tensor, label_smoothing: float = 0.0
) -> dict[str, Tensor]:
    """Sums over the real tokens. logits: (..., vocabulary); labels: (...)."""
    vocabulary = logits.shape[-1]
    logits, labels = ops.reshape(logits, (-1, vocabulary)), ops.reshape(labels, (-1,))
    real = ops.cast(labels != PAD, "float32")  # (positions,)

    scores = ops.cast(ops.stop_gradient(logits), "float32")  # (positions, vocabulary)
    top = ops.max(scores, axis=-1)
    odds = ops.exp(scores - top[:, None])
    total = ops.sum(odds, axis=-1)
    chosen = ops.take_along_axis(scores, labels[:, None], axis=-1)[:, 0]
    loss = top + ops.log(total) - chosen  # -log p(label)

    # The logits are the largest array of a step, and automatic differentiation would pass over
    # them a dozen times. The gradient is simply the probabilities minus the wanted ones.
    @ops.custom_gradient
    def smoothed(logits: Tensor) -> tuple[Tensor, Any]:
        def gradient(upstream: Tensor) -> Tensor:
            share = label_smoothing / vocabulary
            wanted = ops.one_hot(labels, vocabulary) * (1 - label_smoothing) + share
            error = odds * (1 / total)[:, None] - wanted
            return ops.cast(error * (upstream * real)[:, None], logits.dtype)

        spread = label_smoothing * (chosen - ops.mean(scores, axis=-1))
        return ops.sum((loss + spread) * real), gradient

    return {
        "tokens": ops.sum(real),
        "loss": ops.sum(loss * real),
        "smoothed": smoothed(logits),
        "correct": ops.sum(ops.cast(ops.argmax(scores, axis=-1) == labels, "float32") * real),
    }


class Objective(keras.Model):
    """A translation model as `fit` sees it: a batch goes in, and a loss comes out."""

    def __init__(self, model: TranslationModel, label_smoothing: float = 0.0) -> None:
        super().__init__(name="objective", dtype="float32")
        self.model, self.label_smoothing = model, label_smoothing
        self.cross_entropy = keras.metrics.Mean(name="cross_entropy")
        self.accuracy = keras.metrics.Mean(name="accuracy")
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        logits, _ = self.model(batch["source"], batch["previous"], training=training)
        return masked_totals(logits, batch["labels"], self.label_smoothing)

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *unused: Any, **also_unused: Any) -> Tensor:
        return y_pred["smoothed"] / y_pred["tokens"]

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        tokens = y_pred["tokens"]  # each batch weighs as much as it has real tokens
        self.cross_entropy.update_state(y_pred["loss"] / tokens, sample_weight=tokens)
        self.accuracy.update_state(y_pred["correct"] / tokens, sample_weight=tokens)
        return self.get_metrics_result()
