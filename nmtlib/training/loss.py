"""Cross-entropy and accuracy in which padding never counts."""

from typing import Any

from nmtlib import backend
from nmtlib.backend import Tensor, keras, ops
from nmtlib.models.base import TranslationModel
from nmtlib.tokenization import PAD


@backend.fuse
def _scores(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each position: the log of the softmax's divisor, the label's and the mean logit, and
    whether the label wins. In bfloat16 logits often tie, and those that do share the win."""
    scores = ops.cast(logits, "float32")  # (positions, vocabulary)
    top = ops.max(scores, axis=-1)
    log_total = top + ops.log(ops.sum(ops.exp(scores - top[:, None]), axis=-1))
    chosen = ops.cast(ops.take_along_axis(logits, labels[:, None], axis=-1)[:, 0], "float32")
    winners = ops.sum(ops.cast(scores == top[:, None], "float32"), axis=-1)
    return log_total, chosen, ops.mean(scores, axis=-1), ops.where(chosen == top, 1 / winners, 0.0)


@backend.fuse
def _error(
    logits: Tensor, labels: Tensor, log_total: Tensor, weight: Tensor, smoothing: float
) -> Tensor:
    """The gradient of cross-entropy: the probabilities minus the wanted ones."""
    vocabulary = logits.shape[-1]
    is_label = ops.cast(labels[:, None] == ops.arange(vocabulary, dtype="int32"), "float32")
    wanted = is_label * (1 - smoothing) + smoothing / vocabulary
    probabilities = ops.exp(ops.cast(logits, "float32") - log_total[:, None])
    return ops.cast((probabilities - wanted) * weight[:, None], logits.dtype)


def masked_totals(
    logits: Tensor, labels: Tensor, label_smoothing: float = 0.0
) -> dict[str, Tensor]:
    """Sums over the real tokens. logits: (..., vocabulary); labels: (...)."""
    logits, labels = ops.reshape(logits, (-1, logits.shape[-1])), ops.reshape(labels, (-1,))
    real = ops.cast(labels != PAD, "float32")  # (positions,)
    log_total, chosen, mean, correct = _scores(ops.stop_gradient(logits), labels)
    loss = log_total - chosen  # -log p(label)

    # The logits are the largest array of a step, and automatic differentiation would pass over
    # them a dozen times.
    @ops.custom_gradient
    def smoothed(logits: Tensor) -> tuple[Tensor, Any]:
        def gradient(upstream: Tensor) -> Tensor:
            return _error(logits, labels, log_total, upstream * real, label_smoothing)

        return ops.sum((loss + label_smoothing * (chosen - mean)) * real), gradient

    return {
        "tokens": ops.sum(real),
        "loss": ops.sum(loss * real),
        "smoothed": smoothed(logits),
        "correct": ops.sum(correct * real),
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
