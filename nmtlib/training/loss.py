"""Cross-entropy and accuracy in which padding never counts."""

from typing import Any

from nmtlib.backend import Tensor, keras, ops
from nmtlib.models.base import TranslationModel
from nmtlib.tokenization import PAD


def masked_totals(
    logits: Tensor, labels: Tensor, label_smoothing: float = 0.0
) -> dict[str, Tensor]:
    """Sums over the real tokens. logits: (..., vocabulary); labels: (...)."""
    logits = ops.cast(logits, "float32")
    real = ops.cast(labels != PAD, "float32")
    loss = ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)
    correct = ops.cast(ops.argmax(logits, axis=-1) == labels, "float32")
    smoothed = loss
    if label_smoothing:  # adds -mean(log p), which is loss + the label's logit - mean(logits)
        chosen = ops.take_along_axis(logits, labels[..., None], axis=-1)[..., 0]
        smoothed = loss + label_smoothing * (chosen - ops.mean(logits, axis=-1))
    totals = {"tokens": 1.0, "loss": loss, "smoothed": smoothed, "correct": correct}
    return {name: ops.sum(values * real) for name, values in totals.items()}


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
