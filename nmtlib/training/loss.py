"""Cross-entropy and accuracy. What is reported never counts padding, unless its name says so."""

from typing import Any

from nmtlib import backend
from nmtlib.backend import Tensor, devices, keras, ops
from nmtlib.models.base import TranslationModel, to_width
from nmtlib.tokenization import BOS, EOS, PAD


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
    logits: Tensor, labels: Tensor, label_smoothing: float = 0.0, writes_padding: bool = False
) -> dict[str, Tensor]:
    """Sums over the real tokens. logits: (..., vocabulary); labels: (...).

    A model that `writes_padding` does so by repeating the end token, and learns those positions.
    """
    real = ops.cast(ops.reshape(labels, (-1,)) != PAD, "float32")  # (positions,)
    if writes_padding:  # but not in a row without labels, which only fills its batch
        labels = ops.where((labels == PAD) & (labels[:, :1] != PAD), EOS, labels)
    logits, labels = ops.reshape(logits, (-1, logits.shape[-1])), ops.reshape(labels, (-1,))
    learned = ops.cast(labels != PAD, "float32")
    log_total, chosen, mean, correct = _scores(ops.stop_gradient(logits), labels)
    loss = log_total - chosen  # -log p(label)

    # The logits are the largest array of a step, and automatic differentiation would pass over
    # them a dozen times.
    @ops.custom_gradient
    def smoothed(logits: Tensor) -> tuple[Tensor, Any]:
        def gradient(upstream: Tensor) -> Tensor:
            return _error(logits, labels, log_total, upstream * learned, label_smoothing)

        return ops.sum((loss + label_smoothing * (chosen - mean)) * learned), gradient

    return {
        "tokens": ops.sum(real),
        "loss": ops.sum(loss * real),
        "smoothed": smoothed(logits),
        "correct": ops.sum(correct * real),
        "learned": ops.sum(learned),
        "learned_correct": ops.sum(correct * learned),
    }


class Objective(keras.Model):
    """A translation model as `fit` sees it: a batch goes in, and a loss comes out."""

    def __init__(
        self, model: TranslationModel, label_smoothing: float = 0.0, shift_labels: bool = True
    ) -> None:
        super().__init__(name="objective", dtype="float32")
        self.model, self.label_smoothing, self.shift_labels = model, label_smoothing, shift_labels
        self.cross_entropy = keras.metrics.Mean(name="cross_entropy")
        self.accuracy = keras.metrics.Mean(name="accuracy")
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        previous, labels = batch["previous"], batch["labels"]
        if not self.shift_labels:  # report E's fault; the start tokens stay, to mark the sentences
            previous = ops.where(previous == BOS, BOS, labels)
        logits, _ = self.model(batch["source"], previous, training=training)
        if self.model.writes_padding:
            labels = to_width(labels, logits.shape[1])
        return masked_totals(logits, labels, self.label_smoothing, self.model.writes_padding)

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *unused: Any, **also_unused: Any) -> Tensor:
        return y_pred["smoothed"] / devices.total(y_pred["learned"])

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        tokens, loss, correct = devices.total(
            [y_pred[key] for key in ("tokens", "loss", "correct")]
        )
        # Each batch weighs as much as it has real tokens.
        self.cross_entropy.update_state(loss / tokens, sample_weight=tokens)
        self.accuracy.update_state(correct / tokens, sample_weight=tokens)
        return self.get_metrics_result()
